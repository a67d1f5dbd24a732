"""Whether a reader's recent F1 is credibly below the gate: Page's CUSUM test (1954).

Each finding that a reader ticks or should tick is a hit or an error, and F1 is above a threshold t
exactly when the share of hits is above t / (2 - t). A case's hits are taken as beta-binomial, since
a hard case spoils several findings at once. The log likelihood ratio of a poor reader against one
who is just at the gate is summed over cases and never falls below zero, so that a good past does
not hide a bad present.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from math import lgamma

#: A poor reader's F1 as a share of the gate's, and the evidence needed to believe in that reader:
#: one who ticks nothing, one who guesses, and one who is trying but falls well short.
_POOR_READERS = ((0.06, 7.5), (0.25, 7.0), (0.52, 9.8))
#: The correlation between the outcomes of two findings of one case.
_WITHIN_A_CASE = 0.05
#: So that neither a few dreadful cases nor a few wrong keys can pause anyone.
_MOST_FROM_A_CASE = 1.5
_DOUBTED_FROM, _CHOICE_WHEN_DOUBTED = 0.04, 12


def _log_beta(a: float, b: float) -> float:
    return lgamma(a) + lgamma(b) - lgamma(a + b)


def _log_likelihood(hits: int, errors: int, f1: float) -> float:
    share, weight = f1 / (2 - f1), 1 / _WITHIN_A_CASE - 1
    a, b = share * weight, (1 - share) * weight
    return _log_beta(hits + a, errors + b) - _log_beta(a, b)


@lru_cache(maxsize=4096)
def _steps(hits: int, errors: int, threshold: float) -> list[float]:
    at_gate = _log_likelihood(hits, errors, threshold)
    return [
        min(_log_likelihood(hits, errors, share * threshold) - at_gate, _MOST_FROM_A_CASE) / needed
        for share, needed in _POOR_READERS
    ]


def trail(cases: Iterable[tuple[int, int]], threshold: float) -> Iterator[float]:
    """The suspicion after each case, from its hits and errors. From 1, the evidence is enough."""
    sums = [0.0] * len(_POOR_READERS)
    for hits, errors in cases:
        steps = _steps(hits, errors, threshold)
        sums = [max(total + step, 0) for total, step in zip(sums, steps, strict=True)]
        yield max(sums)


def choice_of_gold(suspicion: float) -> int:
    """Of how many random gold cases to give the one with most findings.

    A normal case says nothing about someone who ticks nothing.
    """
    return _CHOICE_WHEN_DOUBTED if suspicion > _DOUBTED_FROM else 1
