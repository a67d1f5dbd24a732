"""The analysis of a reader study, a finding at a time."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np

from radquorum.errors import InputError
from radquorum.evaluation import roc
from radquorum.evaluation.intervals import Inference, benjamini_hochberg
from radquorum.evaluation.options import Comparison
from radquorum.evaluation.readers import bootstrap
from radquorum.evaluation.readers.bootstrap import (
    Samples,
    percentile_estimate,
    percentile_inference,
)
from radquorum.evaluation.readers.family import ModelOutput, Subject, rated, subjects_of
from radquorum.evaluation.readers.headline import Headline, Sampled
from radquorum.evaluation.readers.moments import Panel, moments
from radquorum.evaluation.readers.orh import orh, usable_readers
from radquorum.evaluation.readers.ratings import Ratings, panel_of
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
    usual = 1000 if model or len(ratings.findings) > 1 else 0
    count = usual if asked.bootstrap is None else asked.bootstrap
    cut = usual_cut(ratings.scores) if asked.positive_from is None else asked.positive_from
    own = {name: getattr(asked, name) for name in Comparison.model_fields}
    settings = Comparison.model_validate(own | {"bootstrap": count, "positive_from": cut})
    if len(ratings.arms) > 2:
        raise InputError(f"The arms are {few(ratings.arms)}. Choose the two to compare.")
    subjects, on_parents = subjects_of(ratings)
    notes = [*ratings.notes, *_unequal_loads(ratings), *on_parents]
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
    output = model and ModelOutput(model, model_thresholds or {}, subjects, ratings.cases)
    headline, findings = Headline(ratings.arms, samples, settings), []
    for subject in subjects:
        panel, cases = panel_of(*rated(subject, ratings))
        drawn, sampled = samples.of_cases(cases), Sampled()
        finding = _analyse_finding(subject, panel, ratings, settings, drawn, sampled)
        if output:
            scores, calls = (values[cases] for values in output.of(subject))
            finding.model = _compare_model(panel, scores, calls, settings, drawn, sampled)
        headline.add(subject, finding.positives, sampled)
        findings.append(finding)
        progress(len(findings), len(subjects))
    if output and (lacking := [one.name for one in findings if one.arms[0].roc and not one.model]):
        notes.append(
            f"The model is not compared on {few(lacking)}: it has scored no positive case or no "
            "negative case that the readers rated."
        )
    for is_parent in (True, False):
        _adjust_across([one for one in findings if one.is_parent == is_parent])
    return ReaderAnalysis(
        settings,
        ratings.arms,
        len(ratings.readers),
        len(ratings.cases),
        int(ratings.patients.max()) + 1,
        headline.means(),
        headline.by_criticality(),
        findings[len(ratings.findings) :],
        findings[: len(ratings.findings)],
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
    subject: Subject,
    panel: Panel,
    ratings: Ratings,
    settings: Comparison,
    samples: Samples,
    sampled: Sampled,
) -> Finding:
    """It also fills `sampled`."""
    readers, positives = int(panel.rated.any((0, 2)).sum()), int(panel.truth.sum())
    arms, negatives = [Arm(arm) for arm in ratings.arms], len(panel.truth) - positives
    about = subject.finding, subject.name, subject.criticality, subject.is_parent
    finding = Finding(*about, readers, positives, negatives, arms)
    finding.reason = roc.obstacle(panel.scores, panel.truth)
    if (cut := settings.positive_from) is not None and readers:
        counts = [bootstrap.sampled_counts(one, panel.truth, cut, samples) for one in panel.scores]
        sampled.counts = np.stack(counts)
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
    used = _usable_samples(positives, negatives)
    sampled.readers["auc"] = estimates = np.array([[arm.auc] for arm in arms])
    if settings.bootstrap:
        drawn = _aucs(panel.scores, panel.truth, samples)
        # With missing reads, the chosen method may weigh readers otherwise than the samples do.
        sampled.readers["auc"] = np.clip(drawn - drawn[:, :1] + estimates, 0, 1)
        if len(arms) == 2:
            finding.difference.bootstrap_ci = percentile_inference((drawn[0] - drawn[1])[used]).ci
    if sampled.counts is not None:
        for figure, by_reader in bootstrap.call_figures(sampled.counts).items():
            values = samples.over_readers(by_reader)
            for arm, of_arm in zip(arms, values, strict=True):
                setattr(arm, figure, percentile_estimate(of_arm[used]))
            if figure == "mcc":
                sampled.readers["mcc"] = values
        if len(arms) == 2:
            finding.mcc_difference = _change(sampled.readers["mcc"][:, used], settings.mcc_margin)
    return finding


def _usable_samples(positives: int, negatives: int) -> slice:
    """One case of a class, resampled, is that case again: its interval would be far too narrow."""
    return slice(1 if min(positives, negatives) < 2 else None)


def _aucs(arms: Iterable[np.ndarray], truth: np.ndarray, samples: Samples) -> np.ndarray:
    """(arm, sample), averaged over readers."""
    by_reader = [bootstrap.sampled_aucs(scores, truth, samples) for scores in arms]
    return samples.over_readers(np.stack(by_reader))


def _change(pair: np.ndarray, margin: float) -> Difference:
    return Difference.of(percentile_inference(pair[0] - pair[1]), margin)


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
        change, fallback = results[2].within_one(), fallback and fallback.within_one()
        finding.difference = Difference.of(change, settings.auc_margin, fallback)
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
    calls: np.ndarray,
    settings: Comparison,
    samples: Samples,
    sampled: Sampled,
) -> ModelComparison | None:
    """It also fills `sampled`."""
    both = panel.rated[-1] & ~np.isnan(scores)
    truth = panel.truth
    if not ((both & truth).any(1) & (both & ~truth).any(1)).any():
        return None
    used = _usable_samples(*(int((both.any(0) & side).sum()) for side in (truth, ~truth)))
    model, readers = np.where(both, scores, np.nan), np.where(both, panel.scores[-1], np.nan)
    sampled.model["auc"] = aucs = _aucs((model, readers), truth, samples)
    comparison = ModelComparison(
        percentile_estimate(aucs[0, used]),
        _change(aucs[:, used], settings.auc_margin),
        int((panel.rated[-1].any(0) & np.isnan(scores)).sum()),
        _mean_roc(Panel(np.where(both.any(0), scores, np.nan)[None, None], truth).histogram[0]),
    )
    if not np.isnan(calls).all() and settings.positive_from is not None:
        sides = (np.where(both, calls, np.nan), 1), (readers, settings.positive_from)
        counts = np.stack(
            [bootstrap.sampled_counts(one, truth, cut, samples) for one, cut in sides]
        )
        sampled.model["mcc"] = mccs = samples.over_readers(bootstrap.call_figures(counts)["mcc"])
        comparison.mcc = percentile_estimate(mccs[0, used])
        comparison.mcc_difference = _change(mccs[:, used], settings.mcc_margin)
    return comparison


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
        {arm: percentile_estimate(values) for arm, values in zip(ratings.arms, means, strict=True)},
        dict(zip(ratings.arms, medians, strict=True)),
        percentile_inference(means[0] - means[1]) if len(means) == 2 else None,
    )
