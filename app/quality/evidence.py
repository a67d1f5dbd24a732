"""Whether a reader's recent F1 is credibly below the gate: Page's CUSUM test (1954).

Each finding that a reader ticks or should tick is a hit or an error, and F1 is above a threshold t
exactly when the share of hits is above t / (2 - t). A case's hits are taken as beta-binomial, since
a hard case spoils several findings at once. The log likelihood ratio of a poor reader against one
who is just at the gate is summed over cases and never falls below zero, so that a good past does
not hide a bad present.

Gold cases add to that sum. So do live cases, set against the rest of their panels, but only up to
half of what is needed: the reader who differs may be the one who is right. Gold must do the rest,
and gold that is read well takes away what the panels added.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from math import lgamma
from typing import NamedTuple

#: How many of a reader's latest gold cases are weighed, and how many of their live ones.
RECENT_CASES = 100
#: The share of live reads after which the evidence is weighed again. It is after every gold case.
REVIEWED_SHARE = 0.1
#: From this suspicion a reader gets the most gold, and the manager is told.
IN_DOUBT = 0.4

#: A poor reader's F1 as a share of the gate's, and the evidence needed to believe in that reader:
#: one who ticks nothing, one who guesses, and one who is trying but falls well short.
_POOR_READERS = ((0.06, 7.5), (0.25, 7.0), (0.52, 9.8))
#: The correlation between the outcomes of two findings of one case.
_WITHIN_A_CASE = 0.05
#: So that neither a few dreadful cases nor a few wrong keys can pause anyone.
_MOST_FROM_A_CASE = 1.5
_MOST_FROM_PANELS = 0.5
#: Panels are fallible, so a reader is held to only this share of the gate's F1 against them.
_GATE_AGAINST_PANELS = 0.8
_DOUBTED_FROM, _CHOICE_WHEN_DOUBTED = 0.04, 12
_MOST_GOLD = 0.5


class Outcome(NamedTuple):
    """How a read compares with its key, or else with the rest of its panel."""

    hits: int
    errors: int
    is_gold: bool = True


def against_panel(ticked: Collection[str], others: Sequence[Collection[str]]) -> Outcome | None:
    """A tick is a hit if anyone else made it, and a finding is missed if most others ticked it.

    None unless the others agree on some finding, since they may not be looking either.
    """
    ticks = Counter(finding for each in others for finding in each)
    agreed = {finding for finding, number in ticks.items() if number > max(len(others) / 2, 1)}
    if not agreed:
        return None
    hits = sum(finding in ticks for finding in ticked)
    return Outcome(hits, len(ticked) - hits + len(agreed.difference(ticked)), is_gold=False)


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


def suspicion(outcomes: Iterable[Outcome], threshold: float) -> float:
    """After these cases, the oldest first. From 1, the evidence is enough."""
    sums, from_panels = [0.0] * len(_POOR_READERS), [0.0] * len(_POOR_READERS)
    for hits, errors, is_gold in outcomes:
        gate = threshold if is_gold else _GATE_AGAINST_PANELS * threshold
        for at, step in enumerate(_steps(hits, errors, gate)):
            if not is_gold:
                step = min(max(step, -from_panels[at]), _MOST_FROM_PANELS - from_panels[at])
                from_panels[at] += step
            sums[at] = max(sums[at] + step, 0)
    return max(sums)


def share_of_gold(rate: float, suspicion: float) -> float:
    """The project's rate, rising with the suspicion. A project that wants no gold gets none."""
    if not 0 < rate < _MOST_GOLD:
        return rate
    return rate + (_MOST_GOLD - rate) * min(suspicion / IN_DOUBT, 1) ** 2


def choice_of_gold(suspicion: float) -> int:
    """Of how many random gold cases to give the one with most findings.

    A normal case says nothing about someone who ticks nothing.
    """
    return _CHOICE_WHEN_DOUBTED if suspicion > _DOUBTED_FROM else 1
