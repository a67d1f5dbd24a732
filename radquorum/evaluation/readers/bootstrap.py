"""Resampling readers and patients together. One set of samples serves every finding.

A sample is a weight for each reader and case: how often it, or its patient, was drawn. Sample 0 is
the study itself, so one computation gives an estimate and its distribution.
"""

from dataclasses import dataclass

import numpy as np

from radquorum.evaluation.intervals import Estimate, Inference
from radquorum.evaluation.readers.moments import FEW_LEVELS
from radquorum.evaluation.roc import mcc


@dataclass(frozen=True)
class Samples:
    """`readers` is (reader, sample) and `cases` is (case, sample)."""

    readers: np.ndarray
    cases: np.ndarray

    def over_readers(self, values: np.ndarray) -> np.ndarray:
        """The mean of (..., reader, sample) over the readers who have a value."""
        known = ~np.isnan(values)
        weight = (known * self.readers).sum(-2)
        return _ratio((np.where(known, values, 0) * self.readers).sum(-2), weight)

    def of_cases(self, chosen: np.ndarray) -> "Samples":
        return self if chosen.all() else Samples(self.readers, self.cases[chosen])


def draw_samples(readers: int, patients: np.ndarray, count: int, seed: int) -> Samples:
    """`patients` numbers each case's patient from 0."""
    generator = np.random.default_rng(seed)

    def weights(size: int) -> np.ndarray:
        result = np.ones((size, count + 1), np.float32)
        for sample in range(1, count + 1):
            result[:, sample] = np.bincount(generator.integers(size, size=size), minlength=size)
        return result

    return Samples(weights(readers), weights(int(patients.max()) + 1)[patients])


def percentile_inference(values: np.ndarray) -> Inference:
    """From a difference in each sample. Samples without one, as with no positive, are dropped."""
    drawn = values[1:][~np.isnan(values[1:])]
    if len(drawn) < 20 or np.ptp(drawn) == 0:
        return Inference(float(values[0]))
    low, high = np.quantile(drawn, [0.025, 0.975])
    tail = min(int((drawn <= 0).sum()), int((drawn >= 0).sum()))
    p = min(1.0, 2 * (tail + 1) / (len(drawn) + 1))
    variance = float(drawn.var(ddof=1))
    return Inference(float(values[0]), variance, None, (float(low), float(high)), p)


def percentile_estimate(values: np.ndarray) -> Estimate:
    if np.isnan(values[0]):
        return Estimate(None)
    return Estimate(float(values[0]), percentile_inference(values).ci)


def sampled_aucs(scores: np.ndarray, truth: np.ndarray, samples: Samples) -> np.ndarray:
    """(reader, sample) from `scores` (reader, case), NaN where not rated."""
    levels = np.unique(scores)
    levels = levels[~np.isnan(levels)]
    if len(levels) <= FEW_LEVELS:
        return _auc(*_class_totals(scores[:, None] == levels[:, None], truth, samples))
    # A model's scores are the same in every reader's row, unless their cases differ.
    done: dict[bytes, np.ndarray] = {}
    for row in scores:
        if row.tobytes() not in done:
            done[row.tobytes()] = _continuous_auc(row, truth, samples)
    return np.stack([done[row.tobytes()] for row in scores])


def sampled_counts(
    scores: np.ndarray, truth: np.ndarray, threshold: float, samples: Samples
) -> np.ndarray:
    """(class, call, reader, sample), negative before positive. A call is `score >= threshold`."""
    calls = np.stack([scores < threshold, scores >= threshold], axis=1)
    return np.stack(_class_totals(calls, truth, samples)).swapaxes(1, 2).astype(float)


def call_figures(counts: np.ndarray) -> dict[str, np.ndarray]:
    """MCC, precision, recall and specificity, each (..., reader, sample), from `sampled_counts`."""
    (tn, fp), (fn, tp) = np.moveaxis(counts, (-4, -3), (0, 1))
    return {
        "mcc": mcc(tp, fp, fn, tn),
        "precision": _ratio(tp, tp + fp),
        "recall": _ratio(tp, tp + fn),
        "specificity": _ratio(tn, tn + fp),
    }


def sampled_means(values: np.ndarray, samples: Samples) -> np.ndarray:
    """(..., sample) from (..., case), NaN where there is no value."""
    return _ratio(np.nan_to_num(values) @ samples.cases, ~np.isnan(values) @ samples.cases)


def _class_totals(
    members: np.ndarray, truth: np.ndarray, samples: Samples
) -> tuple[np.ndarray, np.ndarray]:
    """Negative and positive cases, (reader, level, sample), from (reader, level, case) flags."""
    flat = members.reshape(-1, len(truth)).astype(np.float32)
    shape = (*members.shape[:2], samples.cases.shape[1])
    positives = flat[:, truth] @ samples.cases[truth]
    return (flat @ samples.cases - positives).reshape(shape), positives.reshape(shape)


def _continuous_auc(scores: np.ndarray, truth: np.ndarray, samples: Samples) -> np.ndarray:
    from scipy.sparse import csr_array

    # Negatives between two neighbouring positives count alike, so they share a level.
    marks = np.unique(scores[truth & ~np.isnan(scores)])
    level = marks.searchsorted(scores, "left") + marks.searchsorted(scores, "right")
    totals = []
    for members in (~truth, truth):
        cases = np.flatnonzero(members & ~np.isnan(scores))
        flags = (np.ones(len(cases), np.float32), (level[cases], cases))
        totals.append(csr_array(flags, shape=(2 * len(marks) + 1, len(scores))) @ samples.cases)
    return _auc(*totals)


def _auc(negatives: np.ndarray, positives: np.ndarray) -> np.ndarray:
    """From counts (..., level, sample) at rising levels."""
    below = negatives.cumsum(-2) - negatives / 2
    pairs = negatives.sum(-2, dtype=float) * positives.sum(-2, dtype=float)
    return _ratio(np.einsum("...ls,...ls->...s", below, positives, dtype=float), pairs)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom > 0, bottom, np.nan)
