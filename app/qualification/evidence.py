"""Whether a reader's recent F1 is credibly below the gate: Page's CUSUM test (1954).

Each finding that a reader ticks or should tick is a hit or an error, and F1 is above a threshold t
exactly when the share of hits is above t / (2 - t). A case's hits are taken as beta-binomial, since
a hard case spoils several findings at once. The log likelihood ratio of a poor reader against one
who is just at the gate is summed over cases and never falls below zero, so that a good past does
not hide a bad present.
"""

from collections.abc import Iterable
from math import lgamma

#: A poor reader's F1 as a share of the gate's, and the evidence needed to believe in that reader:
#: one who has stopped looking, and one who is trying but falls well short.
_POOR_READERS = ((0.06, 6.8), (0.52, 9.8))
#: The correlation between the outcomes of two findings of one case.
_WITHIN_A_CASE = 0.1
#: So that neither a few dreadful cases nor a few wrong keys can pause anyone.
_MOST_FROM_A_CASE = 1.1


def _log_beta(a: float, b: float) -> float:
    return lgamma(a) + lgamma(b) - lgamma(a + b)


def _log_likelihood(hits: int, errors: int, f1: float) -> float:
    share, weight = f1 / (2 - f1), 1 / _WITHIN_A_CASE - 1
    a, b = share * weight, (1 - share) * weight
    return _log_beta(hits + a, errors + b) - _log_beta(a, b)


def suspicion(cases: Iterable[tuple[int, int]], threshold: float) -> float:
    """From each case's hits and errors, oldest first. At 1 and above, the evidence is enough."""
    sums = [0.0] * len(_POOR_READERS)
    for hits, errors in cases:
        at_gate = _log_likelihood(hits, errors, threshold)
        for index, (share, needed) in enumerate(_POOR_READERS):
            ratio = _log_likelihood(hits, errors, share * threshold) - at_gate
            sums[index] = max(sums[index] + min(ratio, _MOST_FROM_A_CASE) / needed, 0)
    return max(sums)
