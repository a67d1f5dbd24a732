"""How well one finding's scores do on one set of cases."""

from dataclasses import dataclass, field

import numpy as np

from radquorum.evaluation import roc
from radquorum.evaluation.intervals import Estimate, proportion

_MOST_POINTS = 200
Points = list[tuple[float, float]]


@dataclass
class Performance:
    """`unscored` cases have a truth but no score, and are in no other count.

    `roc` is (1 − specificity, sensitivity) and `precision_recall` is (recall, precision).
    """

    positives: int
    negatives: int
    unscored: int
    auc: Estimate = field(default_factory=lambda: Estimate(None))
    auc_variance: float | None = None
    average_precision: float | None = None
    sensitivity: Estimate = field(default_factory=lambda: Estimate(None))
    specificity: Estimate = field(default_factory=lambda: Estimate(None))
    precision: Estimate = field(default_factory=lambda: Estimate(None))
    mcc: float | None = None
    counts: dict[str, int] | None = None
    reason: str | None = None
    roc: Points = field(default_factory=list)
    precision_recall: Points = field(default_factory=list)


def known_pairs(scores: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The scores and truth of the cases that have both. A label above 0.5 is positive."""
    known = ~np.isnan(scores) & ~np.isnan(labels)
    return scores[known], labels[known] > 0.5


def measure(
    scores: np.ndarray, labels: np.ndarray, threshold: float | None, *, curves: bool = False
) -> Performance:
    """`scores` and `labels` are NaN where unknown. A call is `score >= threshold`."""
    unscored = int((np.isnan(scores) & ~np.isnan(labels)).sum())
    scores, truth = known_pairs(scores, labels)
    result = Performance(int(truth.sum()), int((~truth).sum()), unscored)
    result.reason = roc.obstacle(scores, truth)
    if unscored and not len(scores):
        result.reason = "The model has scored none of these cases."
    if result.positives and result.negatives:
        area, curve = roc.delong(scores, truth), roc.curve(scores, truth)
        ci = area.ci and (max(area.ci[0], 0.0), min(area.ci[1], 1.0))
        result.auc, result.auc_variance = Estimate(area.estimate, ci), area.variance
        result.average_precision = curve.average_precision
        if ci is None and result.reason is None:
            result.reason = "The scores part the classes completely, so DeLong's variance is zero."
        if curves:
            result.roc = _thinned(*curve.roc())
            result.precision_recall = _thinned(curve.recall, curve.precision)
    if threshold is not None and len(scores):
        calls = scores >= threshold
        tp, fp = int((calls & truth).sum()), int((calls & ~truth).sum())
        fn, tn = result.positives - tp, result.negatives - fp
        result.counts = {"tp": tp, "fp": fp, "fn": fn, "tn": tn}
        result.sensitivity = proportion(tp, tp + fn)
        result.specificity = proportion(tn, tn + fp)
        result.precision = proportion(tp, tp + fp)
        if result.positives and result.negatives:
            result.mcc = float(roc.mcc(*np.array([tp, fp, fn, tn])))
    return result


def _thinned(x: np.ndarray, y: np.ndarray) -> Points:
    """Points of the curve at about equal distances along it, its ends among them."""
    if len(x) > _MOST_POINTS:
        along = np.append(0, np.hypot(np.diff(x), np.diff(y)).cumsum())
        kept = np.unique(along.searchsorted(np.linspace(0, along[-1], _MOST_POINTS)))
        x, y = x[kept], y[kept]
    return list(zip(x.round(6).tolist(), y.round(6).tolist(), strict=True))
