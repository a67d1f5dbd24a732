"""A model's evaluation: thresholds from validation cases, then figures from test cases."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from radquorum.errors import InputError
from radquorum.evaluation import roc
from radquorum.evaluation.intervals import Bounds, Inference, infer
from radquorum.evaluation.model import cohort
from radquorum.evaluation.model.inputs import ModelInputs, Standard
from radquorum.evaluation.model.performance import Performance, known_pairs, measure
from radquorum.evaluation.scores import few, positions

LEAST_AUC, LEAST_PRECISION, FEWEST_TRAINING_CASES = 0.80, 0.20, 50
MOST_GROUPS = 100


@dataclass(frozen=True)
class Change:
    """External minus internal."""

    estimate: float
    grade: str
    ci: Bounds | None = None


@dataclass(frozen=True)
class Subgroup:
    by: str
    group: str
    performance: Performance


@dataclass(frozen=True)
class Finding:
    """`training_cases` counts positive ones. `rival` is this model's AUC minus another's."""

    finding: str
    name: str
    criticality: int | None
    beta: float
    threshold: float | None
    threshold_source: str
    training_cases: int | None
    published_auc: float | None
    test: Performance
    fit_to_ship: bool
    shortfalls: list[str]
    external: Performance | None
    external_minus_internal: dict[str, Change]
    subgroups: list[Subgroup]
    rival: Inference | None


@dataclass(frozen=True)
class ModelAnalysis:
    cases: dict[str, int]
    findings: list[Finding]
    unmatched_cases: list[str]
    unmatched_findings: list[str]
    unscored_findings: list[str]
    notes: list[str]


def analyse_model(
    inputs: ModelInputs,
    *,
    validation_fold: str | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> ModelAnalysis:
    truth, model = inputs.truth, inputs.scores
    cases = _cases(inputs)
    columns, rows = model.columns_of(truth.findings), positions(truth.cases, model.cases)
    parts, source, notes = _parts(cases, rows >= 0, validation_fold)
    if (columns < 0).all():
        raise InputError(
            f"The scores are for {few(model.findings)}, and the truth is for "
            f"{few(truth.findings)}. Use the same names."
        )
    groups = _groups(cases, parts["test"], parts["external"], notes)
    rival = inputs.rival.aligned(truth.cases, truth.findings) if inputs.rival else None
    findings = []
    for at in np.flatnonzero(columns >= 0):
        name, labels = truth.findings[at], truth.values[:, at]
        scores = np.where(rows >= 0, model.values[rows, columns[at]], np.nan)
        standard = inputs.standards.get(name, Standard())
        other = None if rival is None else rival[:, at]
        findings.append(_finding(name, scores, labels, other, standard, parts, source, groups))
        progress(int(at) + 1, len(columns))
    if strangers := sorted(inputs.standards.keys() - truth.findings):
        notes.append(
            f"These rows of the table of findings match none, so are unused: {few(strangers)}."
        )
    known, used = set(truth.cases), set(columns.tolist())
    return ModelAnalysis(
        {name: len(members) for name, members in parts.items()},
        findings,
        [case for case in model.cases if case not in known],
        [name for at, name in enumerate(model.findings) if at not in used],
        [name for name, at in zip(truth.findings, columns, strict=True) if at < 0],
        notes,
    )


def choose_thresholds(inputs: ModelInputs, validation_fold: str | None = None) -> dict[str, float]:
    """The thresholds of `analyse_model` alone, for the findings that have one."""
    truth = inputs.truth
    scored = positions(truth.cases, inputs.scores.cases) >= 0
    rows = _parts(_cases(inputs), scored, validation_fold)[0]["validation"]
    scores = inputs.scores.aligned([truth.cases[row] for row in rows], truth.findings)
    chosen = {
        name: _threshold(
            scores[:, at], truth.values[rows, at], inputs.standards.get(name, Standard())
        )
        for at, name in enumerate(truth.findings)
    }
    return {name: threshold for name, threshold in chosen.items() if threshold is not None}


def _threshold(scores: np.ndarray, labels: np.ndarray, standard: Standard) -> float | None:
    scores, truth = known_pairs(scores, labels)
    if standard.threshold is None and truth.any() and not truth.all():
        return roc.curve(scores, truth).best_threshold(standard.beta)
    return standard.threshold


def _cases(inputs: ModelInputs) -> pl.DataFrame:
    named = pl.DataFrame({"case": inputs.truth.cases})
    cases = named.join(inputs.cases, on="case", how="left", maintain_order="left")
    cohort.refuse_shared_patients(cases)
    return cases


def grade(change: float) -> str:
    size = round(abs(change), 12)
    return "little" if size < 0.05 else "modest" if size < 0.10 else "substantial"


def _parts(
    cases: pl.DataFrame, scored: np.ndarray, fold: str | None
) -> tuple[dict[str, np.ndarray], str, list[str]]:
    """The rows of each part, what the thresholds are chosen on, and notes."""
    split = cases["split"].fill_null("").to_numpy()
    flags = {name: split == name for name in ("train", "validation", "test", "external")}
    source, notes = "validation cases", []
    if fold is not None:
        flags["validation"] = flags["train"] & (cases["fold"].fill_null("").to_numpy() == fold)
        flags["train"] &= ~flags["validation"]
        source = f"fold {fold}"
        if not (flags["validation"] & scored).any():
            raise InputError(f"No scored training case is in fold {fold}. Choose another fold.")
    elif not flags["validation"].any() and (flags["train"] & scored).any():
        flags["validation"], source = flags["train"] & scored, "scored training cases"
        notes.append(
            "Thresholds are chosen on the training cases that have scores. Those should be "
            "out-of-fold scores; otherwise name the fold that was held out."
        )
    if not (flags["test"] | flags["external"]).any():
        raise InputError(
            "No case's split is 'test' or 'external'. A release has test cases only if its test "
            "set was adjudicated in full when it was frozen."
        )
    if not flags["test"].any():
        flags["test"], flags["external"] = flags["external"], flags["test"]
        notes.append("There is no internal test case, so the external cases are the test set.")
    if not (flags["test"] & scored).any():
        raise InputError(
            "No test case has both a score and a truth. Check that the case ids are the same in "
            "each table, and that some cases' split is 'test'."
        )
    if unplaced := int(((split == "") & scored).sum()):
        notes.append(f"Scored cases left out for having no split: {unplaced:,}.")
    return {name: np.flatnonzero(members) for name, members in flags.items()}, source, notes


def _groups(
    cases: pl.DataFrame, test: np.ndarray, external: np.ndarray, notes: list[str]
) -> dict[tuple[str, str], np.ndarray]:
    rows = np.union1d(test, external)
    groups: dict[tuple[str, str], np.ndarray] = {}
    for by in cohort.groupings(cases):
        names = cohort.group_names(cases, by).gather(rows)
        if names.n_unique() > MOST_GROUPS:
            notes.append(f"There is no split by {by}, which has over {MOST_GROUPS} values.")
        elif names.is_not_null().any():
            known = names.cast(pl.String).fill_null("unknown").to_numpy()
            order = names.unique().sort(nulls_last=True).cast(pl.String).fill_null("unknown")
            groups |= {(by, name): rows[known == name] for name in order}
    return groups


def _finding(
    name: str,
    scores: np.ndarray,
    labels: np.ndarray,
    rival: np.ndarray | None,
    standard: Standard,
    parts: dict[str, np.ndarray],
    source: str,
    groups: dict[tuple[str, str], np.ndarray],
) -> Finding:
    threshold = _threshold(scores[parts["validation"]], labels[parts["validation"]], standard)
    if standard.threshold is not None:
        source = "given"
    elif threshold is None:
        source = "none, for lack of scored validation cases of both classes"

    def on(rows: np.ndarray, curves: bool = False) -> Performance:
        return measure(scores[rows], labels[rows], threshold, curves=curves)

    test = on(parts["test"], True)
    external = on(parts["external"], True) if len(parts["external"]) else None
    training = standard.training_cases
    if training is None and len(parts["train"]):
        training = int((labels[parts["train"]] > 0.5).sum())
    shortfalls = _shortfalls(test, threshold, training, standard.published_auc)
    rows = parts["test"]
    return Finding(
        name,
        standard.name or name,
        standard.criticality,
        standard.beta,
        threshold,
        source,
        training,
        standard.published_auc,
        test,
        not shortfalls,
        shortfalls,
        external,
        _changes(external, test) if external else {},
        [Subgroup(by, group, on(members)) for (by, group), members in groups.items()],
        None if rival is None else _against(scores[rows], rival[rows], labels[rows]),
    )


def _shortfalls(
    test: Performance, threshold: float | None, training: int | None, published: float | None
) -> list[str]:
    auc, precision = test.auc.estimate, test.precision.estimate
    found = []
    if auc is None:
        found.append("no AUC")
    else:
        auc = round(auc, 12)
        if auc < LEAST_AUC:
            found.append(f"AUC under {LEAST_AUC:.2f}")
        if published is not None and auc < published:
            found.append(f"AUC under the published {published:g}")
    if precision is None:
        found.append("no threshold" if threshold is None else "no positive call")
    elif precision < LEAST_PRECISION:
        found.append(f"precision under {LEAST_PRECISION:.2f}")
    if training is None:
        found.append("training cases unknown")
    elif training < FEWEST_TRAINING_CASES:
        found.append(f"under {FEWEST_TRAINING_CASES} training cases")
    return found


def _changes(external: Performance, internal: Performance) -> dict[str, Change]:
    changes = {}
    for figure in ("auc", "sensitivity", "specificity", "precision"):
        outside, inside = getattr(external, figure), getattr(internal, figure)
        if outside.estimate is None or inside.estimate is None:
            continue
        change, ci = outside.estimate - inside.estimate, None
        if figure != "auc":
            # Newcombe's interval, from the two Wilson intervals.
            down = math.hypot(outside.estimate - outside.ci[0], inside.ci[1] - inside.estimate)
            up = math.hypot(outside.ci[1] - outside.estimate, inside.estimate - inside.ci[0])
            ci = (change - down, change + up)
        elif external.auc_variance is not None and internal.auc_variance is not None:
            ci = infer(change, external.auc_variance + internal.auc_variance).within_one().ci
        changes[figure] = Change(change, grade(change), ci)
    if external.mcc is not None and internal.mcc is not None:
        changes["mcc"] = Change(external.mcc - internal.mcc, grade(external.mcc - internal.mcc))
    return changes


def _against(scores: np.ndarray, rival: np.ndarray, labels: np.ndarray) -> Inference | None:
    known = ~np.isnan(scores + rival + labels)
    truth = labels[known] > 0.5
    if not 0 < truth.sum() < len(truth):
        return None
    return roc.delong(scores[known], truth, rival[known]).within_one()
