"""STAPLE (Warfield, Zou and Wells, 2004), on patterns of votes instead of voxels.

Reader j marks a voxel of the lesion with probability p_j, and leaves any other voxel alone with
probability q_j. With a prior g, the chance that a voxel with votes d is in the lesion is

    W = a / (a + b)
    a = g ∏ p_j^d_j (1 − p_j)^(1 − d_j)
    b = (1 − g) ∏ q_j^(1 − d_j) (1 − q_j)^d_j.

W depends on the votes alone, so EM needs only the amount of each pattern: eight numbers for three
readers. The start, the fixed prior and the stopping rule are those of ITK.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from consensus.masks.grid import Floats

MAX_ITERATIONS = 2000
TOLERANCE = 1e-7
_TINY = 1e-300


@dataclass(frozen=True, eq=False)
class Estimate:
    probability: Floats
    """For each pattern, the chance that its voxels are in the lesion."""
    sensitivity: Floats
    specificity: Floats
    iterations: int = 0
    converged: bool = True


def reader_rates(votes: NDArray[np.bool_], amounts: Floats, truth: Floats) -> tuple[Floats, Floats]:
    """Each reader's sensitivity and specificity against `truth`; NaN where nothing is judged."""
    inside, outside = amounts * truth, amounts * (1 - truth)
    with np.errstate(invalid="ignore"):
        return inside @ votes / inside.sum(), outside @ ~votes / outside.sum()


def majority(votes: NDArray[np.bool_], amounts: Floats) -> Estimate:
    """The share of readers who marked each of the patterns `votes` (patterns, readers)."""
    share = votes.mean(axis=1)
    return Estimate(share, *reader_rates(votes, amounts, (share > 0.5).astype(float)))


def staple(votes: NDArray[np.bool_], amounts: Floats, max_iterations: int) -> Estimate:
    """Fit the patterns `votes` (patterns, readers), of which there are `amounts`."""
    truth = votes.mean(axis=1)
    prior = float(amounts @ truth / amounts.sum())
    if not 0 < prior < 1:
        return majority(votes, amounts)
    last = np.full((2, votes.shape[1]), np.inf)
    for iteration in range(max_iterations + 1):
        rates = np.array(reader_rates(votes, amounts, truth))
        sensitivity, specificity = rates
        inside = np.log(prior) + _log_chance(np.where(votes, sensitivity, 1 - sensitivity))
        outside = np.log1p(-prior) + _log_chance(np.where(votes, 1 - specificity, specificity))
        truth = np.exp(inside - np.logaddexp(inside, outside))
        if np.abs(rates - last).max() <= TOLERANCE:
            return Estimate(truth, sensitivity, specificity, iteration)
        last = rates
    return Estimate(truth, sensitivity, specificity, max_iterations, converged=False)


def _log_chance(chances: Floats) -> Floats:
    return np.log(np.maximum(chances, _TINY)).sum(axis=1)
