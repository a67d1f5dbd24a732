"""The FDA's U-statistic analysis of AUC (Gallas et al. 2009), for any pattern of missing reads.

Readers weigh by their numbers of pairs of cases. Intervals follow the FDA's iMRMC: Student's t on
whole degrees of freedom (Obuchowski, Gallas and Hillis 2012), and the normal above 50.
"""

import math
from dataclasses import replace

import numpy as np

from radquorum.evaluation.intervals import Inference, infer
from radquorum.evaluation.readers.moments import Moments, Panel, distinct

# The sums that share only the reader, only the negative case and only the positive case.
_SOURCES = ((1, 0, 0), (0, 1, 0), (0, 0, 1))


def contrasts(arms: int) -> list[np.ndarray]:
    """Weights for each arm alone and then, if there are two, for the first minus the second."""
    return [*np.eye(arms), *([np.array([1.0, -1.0])] if arms == 2 else [])]


def ustat(panel: Panel, moments: Moments, *, biased: bool = False) -> list[Inference]:
    """A result for each of `contrasts`.

    The `biased` variance is the maximum-likelihood one: too large on average, and negative only
    where reads are missing.
    """
    aucs = panel.total_wins.sum(1) / panel.pairs.sum(1)
    means = moments.biased
    if biased:
        shares = distinct(moments.counts) / moments.counts[0, 0, 0]
        covariance = np.nansum(shares * means, axis=(0, 1, 2)) - means[0, 0, 0]
    else:
        covariance = means[0, 0, 0] - moments.unbiased[0, 0, 0]
    results = []
    for weights in contrasts(len(aucs)):
        used = np.flatnonzero(weights)
        variance = float((np.outer(weights, weights) * covariance)[np.ix_(used, used)].sum())
        result = infer(float(weights @ aucs), variance)
        if result.ci is not None:
            df = _degrees_of_freedom(moments, weights, variance)
            rounded = math.floor(df) if df <= 50 else math.inf
            result = replace(infer(result.estimate, variance, rounded), df=df)
        results.append(result)
    return results


def _degrees_of_freedom(moments: Moments, weights: np.ndarray, variance: float) -> float:
    used = np.flatnonzero(weights)
    means, terms = moments.biased, moments.counts[0, 0, 0].diagonal()
    spread, fewest = 0.0, math.inf
    for source in _SOURCES:
        squares = means[source] - means[0, 0, 0]
        dfs = np.maximum(np.round(terms / moments.counts[source].diagonal() - 1), 1)[used]
        fewest = min(fewest, dfs.min())
        if len(used) == 2 and moments.counts[source][0, 1] > 0:
            spread += (weights @ squares @ weights) ** 2 / dfs.min() ** 3
        else:
            spread += (squares.diagonal()[used] ** 2 / dfs**3).sum()
    return float(max(variance**2 / spread, fewest)) if spread > 0 else math.inf
