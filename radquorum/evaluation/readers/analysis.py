"""The analysis of a reader study, a finding at a time."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict

import numpy as np

from radquorum.errors import InputError
from radquorum.evaluation import roc
from radquorum.evaluation.intervals import Estimate, Inference, benjamini_hochberg, verdicts
from radquorum.evaluation.options import Comparison
from radquorum.evaluation.readers import bootstrap
from radquorum.evaluation.readers.bootstrap import Samples, percentile_inference
from radquorum.evaluation.readers.moments import Panel, moments
from radquorum.evaluation.readers.orh import orh, usable_readers
from radquorum.evaluation.readers.ratings import Ratings
from radquorum.evaluation.readers.results import (
    Arm,
    Difference,
    Finding,
    ModelComparison,
    ReaderAnalysis,
    ReaderAuc,
    ReadingTime,
)
from radquorum.evaluation.readers.ustat import ustat
from radquorum.evaluation.scores import ScoreTable, few
from radquorum.tables.spelling import fold

ROC_GRID = np.linspace(0, 1, 51) ** 2
"""False-positive rates, closer together near 0, where ratings of rare findings lie."""


def analyse_readers(
    ratings: Ratings,
    settings: Comparison | None = None,
    *,
    model: ScoreTable | None = None,
    model_thresholds: Mapping[str, float | None] | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> ReaderAnalysis:
    asked = settings or Comparison()
    count = asked.bootstrap if asked.bootstrap is not None else 1000 if model else 0
    cut = usual_cut(ratings.scores) if asked.positive_from is None else asked.positive_from
    own = {name: getattr(asked, name) for name in Comparison.model_fields}
    settings = Comparison.model_validate(own | {"bootstrap": count, "positive_from": cut})
    if len(ratings.arms) > 2:
        raise InputError(f"The arms are {few(ratings.arms)}. Choose the two to compare.")
    notes = [*ratings.notes, *_unequal_loads(ratings)]
    if settings.positive_from is None:
        notes.append(
            "There is no MCC, precision or recall: the scores are not ratings from 1 to 7, so "
            "say from which score a rating counts as positive."
        )
    if not settings.bootstrap:
        notes.append(
            "Only AUC has intervals. Ask for bootstrap samples, such as 1,000, for the others."
        )
    samples = bootstrap.draw_samples(len(ratings.readers), ratings.patients, count, settings.seed)
    model_scores = None if model is None else model.aligned(ratings.cases, ratings.findings)
    thresholds = {fold(name): value for name, value in (model_thresholds or {}).items()}
    findings = []
    for at, name in enumerate(ratings.findings):
        panel, cases = ratings.panel(at)
        drawn = samples.of_cases(cases)
        finding = _analyse_finding(name, panel, ratings, settings, drawn)
        if model_scores is not None:
            threshold = thresholds.get(fold(name))
            scores = model_scores[cases, at]
            finding.model = _compare_model(panel, scores, threshold, settings, drawn)
        findings.append(finding)
        progress(at + 1, len(ratings.findings))
    if model is not None and (lacking := [one.finding for one in findings if not one.model]):
        notes.append(
            f"The model is not compared on {few(lacking)}: it has scored no positive case or no "
            "negative case that the readers rated."
        )
    _adjust_across(findings)
    return ReaderAnalysis(
        settings,
        ratings.arms,
        len(ratings.readers),
        len(ratings.cases),
        int(ratings.patients.max()) + 1,
        findings,
        _reading_time(ratings, samples),
        notes,
    )


def _unequal_loads(ratings: Ratings) -> list[str]:
    """A misspelt name would otherwise pass for one more reader."""
    reads = (~np.isnan(np.fmax.reduce(ratings.scores, axis=0))).sum((0, 2))
    short = [
        f"{ratings.readers[at]} ({reads[at]:,})" for at in np.flatnonzero(2 * reads < reads.max())
    ]
    return [f"Readers with under half as many reads as the busiest: {few(short)}."] if short else []


def usual_cut(scores: np.ndarray) -> float | None:
    """4 for whole ratings from 1 to 7, 1 for calls of 0 or 1, and otherwise None."""
    seen: set[float] = set()
    for finding in scores:
        levels = np.unique(finding)
        seen.update(levels[~np.isnan(levels)][:9].tolist())
    if seen == {0, 1}:
        return 1.0
    return 4.0 if seen <= set(range(1, 8)) else None


def _analyse_finding(
    name: str, panel: Panel, ratings: Ratings, settings: Comparison, samples: Samples
) -> Finding:
    readers, positives = int(panel.rated.any((0, 2)).sum()), int(panel.truth.sum())
    arms = [Arm(arm) for arm in ratings.arms]
    finding = Finding(name, readers, positives, len(panel.truth) - positives, arms)
    finding.reason = roc.obstacle(panel.scores, panel.truth)
    if not panel.pairs.any(1).all():
        finding.reason = finding.reason or (
            "In an arm, no reader rated both a positive and a negative case, so it has no AUC."
        )
        return finding
    results = _infer_auc(finding, panel, settings)
    for at, (arm, result) in enumerate(zip(arms, results, strict=False)):
        arm.auc, arm.variance, arm.df = result.estimate, result.variance, result.df
        arm.ci = result.ci
        scored = np.flatnonzero(panel.pairs[at])
        aucs, variances = panel.aucs[at].tolist(), panel.reader_variances[at].tolist()
        arm.readers = [ReaderAuc(ratings.readers[r], aucs[r], variances[r]) for r in scored]
        arm.roc = _mean_roc(panel.histogram[at, scored])
    # One case of a class, resampled, is that case again: its interval would be far too narrow.
    if min(finding.positives, finding.negatives) < 2:
        samples = Samples(samples.readers[:, :1], samples.cases[:, :1])
    if len(arms) == 2 and settings.bootstrap:
        first, second = (
            samples.over_readers(bootstrap.sampled_aucs(scores, panel.truth, samples))
            for scores in panel.scores
        )
        finding.difference.bootstrap_ci = percentile_inference(first - second).ci
    if settings.positive_from is not None:
        calls = [_calls(one, panel.truth, settings.positive_from, samples) for one in panel.scores]
        for arm, figures in zip(arms, calls, strict=True):
            for figure, values in figures.items():
                setattr(arm, figure, _estimate(values))
        if len(arms) == 2:
            change = percentile_inference(calls[0]["mcc"] - calls[1]["mcc"])
            finding.mcc_difference = _difference(change, settings.mcc_margin)
    return finding


def _infer_auc(finding: Finding, panel: Panel, settings: Comparison) -> list[Inference]:
    """Each arm's result. Sets the finding's difference, and its reason where a figure is lost."""
    usable = usable_readers(panel)
    if finding.reason is None and (panel.pairs > 0).sum(1).min() < 2:
        finding.reason = "An arm has only one reader, so the variance over readers is unknown."
    if finding.reason is None and settings.method == "orh":
        finding.reason = _orh_obstacle(panel, usable, settings)
    fallback = None
    if finding.reason is not None:
        aucs = panel.total_wins.sum(1) / panel.pairs.sum(1)
        results = [Inference(float(auc)) for auc in (*aucs, *(aucs[:-1] - aucs[1:]))]
    elif settings.method == "orh":
        results = orh(Panel(panel.scores[:, usable], panel.truth), settings.covariance)
        if left_out := finding.readers - int(usable.sum()):
            finding.reason = (
                f"Readers left out for lack of two cases of each class in every arm: {left_out}."
            )
    else:
        sums = moments(panel)
        results = ustat(panel, sums, biased=settings.method == "mle")
        if len(results) == 3 and (results[2].variance or 0) < 0:
            fallback = ustat(panel, sums, biased=True)[2]
            finding.reason = (
                "The unbiased variance of the difference is negative. Its interval, q and "
                "verdicts use the maximum-likelihood variance, which errs on the wide side."
                if fallback.ci
                else "The variance of the difference comes out negative, as it can with few cases "
                "and unequal arms, so there is no interval. Wait for more ratings."
            )
    if finding.reason is None and any(result.ci is None for result in results):
        finding.reason = (
            "An interval is missing because its variance is not above zero, as when an arm's "
            "scores are all tied or all right, or both arms' are the same."
        )
    if len(results) == 3:
        finding.difference = _difference(results[2], settings.auc_margin, fallback)
    return results


def _orh_obstacle(panel: Panel, usable: np.ndarray, settings: Comparison) -> str | None:
    if usable.sum() < 2:
        return (
            "Obuchowski–Rockette needs two readers with two cases of each class in every arm. "
            "Use the U-statistic method."
        )
    if settings.covariance != "jackknife" and not panel.rated[:, usable].all():
        return f"Some reads are missing, which the {settings.covariance} covariance does not allow."
    return None


def _compare_model(
    panel: Panel,
    scores: np.ndarray,
    threshold: float | None,
    settings: Comparison,
    samples: Samples,
) -> ModelComparison | None:
    both = panel.rated[-1] & ~np.isnan(scores)
    truth = panel.truth
    if not ((both & truth).any(1) & (both & ~truth).any(1)).any():
        return None
    if min((both.any(0) & side).sum() for side in (truth, ~truth)) < 2:
        samples = Samples(samples.readers[:, :1], samples.cases[:, :1])
    model, readers = np.where(both, scores, np.nan), np.where(both, panel.scores[-1], np.nan)
    model_auc, reader_auc = (
        samples.over_readers(bootstrap.sampled_aucs(side, truth, samples))
        for side in (model, readers)
    )
    comparison = ModelComparison(
        _estimate(model_auc),
        _difference(percentile_inference(model_auc - reader_auc), settings.auc_margin),
        int((panel.rated[-1].any(0) & np.isnan(scores)).sum()),
        _mean_roc(Panel(np.where(both.any(0), scores, np.nan)[None, None], truth).histogram[0]),
    )
    if threshold is not None and settings.positive_from is not None:
        model_mcc = _calls(model, truth, threshold, samples)["mcc"]
        change = model_mcc - _calls(readers, truth, settings.positive_from, samples)["mcc"]
        comparison.mcc = _estimate(model_mcc)
        comparison.mcc_difference = _difference(percentile_inference(change), settings.mcc_margin)
    return comparison


def _calls(
    scores: np.ndarray, truth: np.ndarray, threshold: float, samples: Samples
) -> dict[str, np.ndarray]:
    figures = bootstrap.sampled_calls(scores, truth, threshold, samples)
    return {name: samples.over_readers(values) for name, values in figures.items()}


def _estimate(values: np.ndarray) -> Estimate:
    if np.isnan(values[0]):
        return Estimate(None)
    return Estimate(float(values[0]), percentile_inference(values).ci)


def _difference(result: Inference, margin: float, fallback: Inference | None = None) -> Difference:
    conclusions = verdicts((fallback or result).ci, margin)
    return Difference(**asdict(result), verdicts=conclusions, fallback=fallback)


def _mean_roc(histograms: np.ndarray) -> list[float]:
    """Sensitivities averaged at each false-positive rate, so that the area is the mean AUC."""
    calls = np.pad(histograms[..., ::-1].cumsum(-1), ((0, 0), (0, 0), (1, 0)))
    curves = [np.interp(ROC_GRID, *rates) for rates in calls / calls[..., -1:]]
    return np.mean(curves, axis=0).round(4).tolist()


def _adjust_across(findings: list[Finding]) -> None:
    models = [finding.model for finding in findings if finding.model]
    families: list[Iterable[Difference | None]] = [
        (finding.difference for finding in findings),
        (finding.mcc_difference for finding in findings),
        (model.auc_difference for model in models),
        (model.mcc_difference for model in models),
    ]
    for family in families:
        tests = [difference for difference in family if difference]
        for test, q in zip(tests, benjamini_hochberg([t.tested.p for t in tests]), strict=True):
            test.q = q


def _reading_time(ratings: Ratings, samples: Samples) -> ReadingTime | None:
    if ratings.seconds is None or np.isnan(ratings.seconds).all((1, 2)).any():
        return None
    means = samples.over_readers(bootstrap.sampled_means(ratings.seconds, samples))
    medians = np.nanmedian(ratings.seconds, axis=(1, 2)).tolist()
    return ReadingTime(
        {arm: _estimate(values) for arm, values in zip(ratings.arms, means, strict=True)},
        dict(zip(ratings.arms, medians, strict=True)),
        percentile_inference(means[0] - means[1]) if len(means) == 2 else None,
    )
