"""The Obuchowski–Rockette analysis of AUC with Hillis's degrees of freedom (Hillis 2007).

Readers and cases are both random, and readers weigh the same. Every reader of the panel has rated
at least two cases of each class in every arm.
"""

import math
from dataclasses import dataclass

import numpy as np

from radquorum.evaluation.intervals import Inference, infer
from radquorum.evaluation.options import Covariance
from radquorum.evaluation.readers.moments import Panel, moments
from radquorum.evaluation.readers.ustat import contrasts


@dataclass(frozen=True)
class Components:
    """Variance components of a study of two arms, in Obuchowski and Rockette's notation."""

    var_tr: float
    var_error: float
    cov1: float
    cov2: float
    cov3: float


def orh(panel: Panel, covariance: Covariance = "jackknife") -> list[Inference]:
    """A result for each of `contrasts`. Only the jackknife allows missing reads."""
    arms, readers = panel.aucs.shape
    _, between_readers = _error_covariances(panel, covariance)
    results = []
    for weights in contrasts(arms):
        values = weights @ panel.aucs
        from_readers = float(values.var(ddof=1)) / readers
        variance = from_readers + max(float(weights @ between_readers @ weights), 0)
        df = (readers - 1) * (variance / from_readers) ** 2 if from_readers > 1e-20 else math.inf
        results.append(infer(float(values.mean()), variance, df))
    return results


def components(panel: Panel) -> Components:
    within, between = _error_covariances(panel, "jackknife")
    error, cov1 = float(within.diagonal().mean()), float(within[0, 1])
    cov2, cov3 = float(between.diagonal().mean()), float(between[0, 1])
    mean_square = float((panel.aucs[0] - panel.aucs[1]).var(ddof=1)) / 2
    return Components(mean_square - error + cov1 + cov2 - cov3, error, cov1, cov2, cov3)


def usable_readers(panel: Panel) -> np.ndarray:
    return (np.minimum(*panel.class_sizes) >= 2).all(0)


def _error_covariances(panel: Panel, covariance: Covariance) -> tuple[np.ndarray, np.ndarray]:
    """Mean covariances of two AUCs over samples of cases, (arm, arm): one reader's, and two's."""
    if covariance == "unbiased":
        within, between = _mean_products(panel.aucs[..., None])
        means = moments(panel).unbiased
        return within - means[1, 0, 0], between - means[0, 0, 0]
    aucs = panel.aucs[..., None]
    if covariance == "jackknife":
        cases = len(panel.truth)
        left_out = (panel.total_wins[..., None] - panel.wins) / (
            panel.pairs[..., None] - panel.chances
        )
        return _mean_products((left_out - aucs) * math.sqrt((cases - 1) / cases))
    in_class = np.where(panel.truth, panel.truth.sum(), (~panel.truth).sum())
    return _mean_products((panel.wins / panel.chances - aucs) / np.sqrt(in_class * (in_class - 1)))


def _mean_products(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    readers = values.shape[1]
    same = np.einsum("arc,brc->ab", values, values)
    totals = values.sum(1)
    return same / readers, (totals @ totals.T - same) / (readers * (readers - 1))
