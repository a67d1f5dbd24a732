"""Readers' sensitivity and specificity, with intervals that allow for the truth being unknown.

A rate is worth fewer trials than its counts suggest, because the cases' truth is itself estimated.
Louis's formula (1982) gives the information that is lost: once for each reader's own rates, and
once for what all readers share, where a higher prevalence trades against a lower sensitivity.
The interval is Wilson's, on the trials that remain.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from consensus.expectation import Expectation
from consensus.model import Rates
from consensus.odds import TINY
from consensus.threads import in_threads

_Z = 1.959964
# The prior precision of a column's logit rates under pooling, and a faint one without.
_POOLED_PRECISION, _FAINT_PRECISION = 2.0, 0.1


@dataclass(frozen=True)
class Estimate:
    """Rates, and the ends of their 95% intervals."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True)
class Performance:
    """Arrays of (reader, finding), or of (reader, label) with each label against the rest.

    A rate of which nothing is known is NaN.
    """

    votes: np.ndarray
    sensitivity: Estimate
    specificity: Estimate

    def columns(self) -> dict[str, np.ndarray]:
        """The arrays, under the names that a table gives them."""
        columns = {"votes": np.rint(self.votes).astype(int)}
        for name in ("sensitivity", "specificity"):
            rate = getattr(self, name)
            columns |= {name: rate.value, f"{name}_low": rate.low, f"{name}_high": rate.high}
        return columns

    def overall(self, prevalence: np.ndarray, columns: np.ndarray | None = None) -> "Performance":
        """(reader,) rates over all `columns`, each weighed by its present or absent votes."""
        votes = self.votes if columns is None else self.votes * columns
        prevalence = np.nan_to_num(prevalence)
        return Performance(
            votes.sum(1),
            _average(self.sensitivity, votes * prevalence),
            _average(self.specificity, votes * (1 - prevalence)),
        )


def _average(rates: Estimate, trials: np.ndarray) -> Estimate:
    trials = trials * ~np.isnan(rates.value)
    with np.errstate(invalid="ignore", divide="ignore"):
        weight = trials / trials.sum(1, keepdims=True)
        mean = (weight * np.nan_to_num(rates.value)).sum(1)
        variance = np.nansum((weight * (rates.high - rates.low) / (2 * _Z)) ** 2, axis=1)
        # Pooled rates lean on one another, so together they are never worth more than their trials.
        return wilson(mean, np.fmin(mean * (1 - mean) / variance, trials.sum(1)))


def measure_performance(
    expect: Expectation,
    posterior: Callable[[slice], np.ndarray],
    rates: Rates,
    trials: np.ndarray,
    *,
    pooled: bool,
) -> Performance:
    """`trials` is (absent or present, reader, finding)."""
    panels = expect.panels
    hit, alarm = rates.sensitivity[:-1], rates.false_positive[:-1]
    silent, ticked = expect.of(posterior, doubt=True).votes[1]
    lost = _lost_information(expect, posterior, hit, alarm)
    present = expect.asked_cases * rates.prevalence
    complete = [
        present * (1 - rates.prevalence),
        (panels.votes * rates.prevalence * hit * (1 - hit)).sum(0),
        (panels.votes * (1 - rates.prevalence) * alarm * (1 - alarm)).sum(0),
    ]
    values, vectors = np.linalg.eigh(np.stack(complete, 1)[:, :, None] * np.eye(3) - lost)
    precision = np.maximum(values, 0) + (_POOLED_PRECISION if pooled else _FAINT_PRECISION)
    shared = (vectors**2 / precision[:, None, :]).sum(2)

    def estimate(rate: np.ndarray, counted: np.ndarray, variance: np.ndarray) -> Estimate:
        spread = rate * (1 - rate)
        own = counted - (ticked * (1 - rate) ** 2 + silent * rate**2) / spread
        own = np.maximum(own, counted / 10) + TINY
        return wilson(np.where(counted > 1e-6, rate, np.nan), 1 / (1 / own + variance * spread))

    false = estimate(alarm, trials[0], shared[:, 2])
    specificity = Estimate(1 - false.value, 1 - false.high, 1 - false.low)
    return Performance(panels.votes, estimate(hit, trials[1], shared[:, 1]), specificity)


def _lost_information(
    expect: Expectation,
    posterior: Callable[[slice], np.ndarray],
    hit: np.ndarray,
    alarm: np.ndarray,
) -> np.ndarray:
    """(finding, 3, 3), for shifts in logit prevalence, sensitivity and false-positive rate."""
    panels = expect.panels
    weight = panels.weight.astype(np.float32)
    hits, alarms = (rate[panels.reader].astype(np.float32) * weight for rate in (hit, alarm))

    def in_block(block: slice) -> np.ndarray:
        lost = np.zeros((panels.shape[1], 3, 3))
        score = expect.fix_known(block, np.nan_to_num(posterior(block)))
        doubt = (score * (1 - score)).astype(np.float32)
        slopes = [1, panels.total(block, -hits, weight), panels.total(block, alarms, -weight)]
        for row, column in zip(*np.triu_indices(3), strict=True):
            lost[:, row, column] = (doubt * slopes[row] * slopes[column]).sum(0)
            lost[:, column, row] = lost[:, row, column]
        return lost

    return sum(in_threads(in_block, list(panels.blocks())), np.zeros((panels.shape[1], 3, 3)))


def wilson(rate: np.ndarray, trials: np.ndarray) -> Estimate:
    centre = (trials * rate + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * np.sqrt(trials * rate * (1 - rate) + _Z**2 / 4) / (trials + _Z**2)
    return Estimate(rate, np.clip(centre - half, 0, rate), np.clip(centre + half, rate, 1))
