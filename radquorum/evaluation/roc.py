"""One set of scores against the truth. A higher score means present, and a tie counts half.

`scores` (float) and `truth` (bool) have one entry for each case, with nothing missing.
"""

import math
from dataclasses import dataclass

import numpy as np

from radquorum.evaluation.intervals import Inference, infer


@dataclass(frozen=True)
class Curve:
    """The calls made at each distinct score, from the highest down; a call is `score >= it`."""

    thresholds: np.ndarray
    true_positives: np.ndarray
    false_positives: np.ndarray

    @property
    def recall(self) -> np.ndarray:
        return self.true_positives / self.true_positives[-1]

    @property
    def precision(self) -> np.ndarray:
        return self.true_positives / (self.true_positives + self.false_positives)

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.recall, prepend=0) @ self.precision)

    def roc(self) -> tuple[np.ndarray, np.ndarray]:
        """False-positive rates and sensitivities, from (0, 0) to (1, 1)."""
        rate = self.false_positives / self.false_positives[-1]
        return np.append(0, rate), np.append(0, self.recall)

    def best_threshold(self, beta: float) -> float:
        """The threshold with the highest F-beta; of equals, the highest."""
        calls = self.true_positives + self.false_positives
        f_beta = self.true_positives / (beta**2 * self.true_positives[-1] + calls)
        return float(self.thresholds[np.argmax(f_beta >= f_beta.max() * (1 - 1e-12))])


def curve(scores: np.ndarray, truth: np.ndarray) -> Curve:
    thresholds, at_threshold = np.unique(scores, return_counts=True)
    calls = np.cumsum(at_threshold[::-1])
    positives = np.sort(scores[truth])
    hits = len(positives) - np.searchsorted(positives, thresholds[::-1])
    return Curve(thresholds[::-1], hits, calls - hits)


def wins(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """For each case, how many cases of the other class are ranked correctly against it."""
    positives, negatives = scores[truth], scores[~truth]
    result = np.empty(len(scores))
    result[truth] = _count_below(positives, negatives)
    result[~truth] = len(positives) - _count_below(negatives, positives)
    return result


def _count_below(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    ordered = np.sort(others)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2


def delong(scores: np.ndarray, truth: np.ndarray, minus: np.ndarray | None = None) -> Inference:
    """The AUC with DeLong's variance; with `minus`, the paired difference of two AUCs."""
    counts = wins(scores, truth) - (0 if minus is None else wins(minus, truth))
    positives, negatives = int(truth.sum()), int((~truth).sum())
    by_positive, by_negative = counts[truth] / negatives, counts[~truth] / positives
    variance = math.nan
    if min(positives, negatives) > 1:
        variance = by_positive.var(ddof=1) / positives + by_negative.var(ddof=1) / negatives
    return infer(float(counts[truth].sum() / positives / negatives), float(variance))


def mcc(tp: np.ndarray, fp: np.ndarray, fn: np.ndarray, tn: np.ndarray) -> np.ndarray:
    """Matthews' coefficient: 0 if every call is the same, NaN if the truth has one class."""
    classes, calls = 1.0 * (tp + fn) * (fp + tn), 1.0 * (tp + fp) * (fn + tn)
    spread = np.sqrt(classes * calls)
    value = (1.0 * tp * tn - 1.0 * fp * fn) / np.where(spread > 0, spread, np.inf)
    return np.where(classes > 0, value, np.nan)


def obstacle(scores: np.ndarray, truth: np.ndarray) -> str | None:
    """Why these cases cannot give an AUC with an interval, if that is so."""
    for name, count in (("positive", truth.sum()), ("negative", (~truth).sum())):
        if count == 0:
            return f"There is no {name} case, so there is no AUC."
    for name, count in (("positive", truth.sum()), ("negative", (~truth).sum())):
        if count == 1:
            return f"There is only one {name} case, so the AUC has no variance."
    if np.nanmin(scores) == np.nanmax(scores):
        return "All scores are tied, so the AUC is 0.5 and has no variance."
    return None
