"""Measurements by several readers: each case's value, and each reader's bias and spread.

    value[case, reader] = truth[case] + bias[reader] + spread[reader] × error

Errors follow Student's t with 4 degrees of freedom, so that a slipped decimal point moves nothing.
Biases are drawn from one normal curve around zero, and spreads are pulled toward their common
value, so a reader with few cases counts as an ordinary one. The fit is variational EM. Each case's
estimate is then the median of its exact posterior, and the interval holds 95% of that.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from consensus.names import align, look_up, positions
from radquorum.errors import InputError

MOST_READERS_OF_A_CASE = 200
_FREEDOM = 4
#: The common spread weighs as much as this many of a reader's own measurements.
_STRENGTH = 8
#: Where a posterior is evaluated, in spreads from each reader's value.
_STEPS = np.sinh(np.linspace(-4, 4, 33))
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Measurements:
    """`case`, `reader` and `value` have an item for each measurement, in the order of cases."""

    cases: Sequence[Any]
    readers: Sequence[Any]
    case: np.ndarray
    reader: np.ndarray
    value: np.ndarray

    @classmethod
    def from_records(cls, records: Iterable[tuple[Any, Any, float]]) -> Self:
        """From (case, reader, value) for each measurement."""
        case, reader, value = list(zip(*records, strict=True)) or ((), (), ())
        cases, readers, values = sorted(set(case)), sorted(set(reader)), np.array(value, float)
        if not len(values) or not (np.abs(values) < 1e100).all():
            raise InputError("Give at least one measurement, and only finite numbers.")
        if len(set(zip(case, reader, strict=True))) < len(values):
            raise InputError("A reader has measured a case twice. Keep one measurement.")
        at, by = look_up(case, positions(cases)), look_up(reader, positions(readers))
        if np.bincount(at).max() > MOST_READERS_OF_A_CASE:
            raise InputError(f"A case may have up to {MOST_READERS_OF_A_CASE} measurements.")
        order = np.lexsort((by, at))
        return cls(cases, readers, at[order], by[order], values[order])

    @property
    def sizes(self) -> np.ndarray:
        """(case,) how many readers measured it."""
        return np.bincount(self.case, minlength=len(self.cases))

    def medians(self) -> np.ndarray:
        rising, sizes = self.value[np.lexsort((self.value, self.case))], self.sizes
        first = np.cumsum(sizes) - sizes
        return (rising[first + (sizes - 1) // 2] + rising[first + sizes // 2]) / 2


class Estimates(NamedTuple):
    """(case,) each. `low` and `high` are NaN while nothing shows how far readers differ."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True)
class NumbersModel:
    """`bias` and `spread` are (reader + 1,), in the values' unit; the last is any stranger."""

    readers: Sequence[Any]
    bias: np.ndarray
    spread: np.ndarray
    #: How many measurements the spreads rest on, beyond one for each unknown case.
    freedom: int

    @property
    def standard_deviation(self) -> np.ndarray:
        return self.spread * np.sqrt(_FREEDOM / (_FREEDOM - 2))

    def estimate(self, given: Measurements) -> Estimates:
        rows = align(given.readers, positions(self.readers))[given.reader]
        if not self.spread[-1]:
            return Estimates(given.medians(), *np.full((2, len(given.cases)), np.nan))
        centre, spread = given.value - self.bias[rows], self.spread[rows]
        sizes, found = given.sizes, np.empty((len(given.cases), 3))
        first = np.cumsum(sizes) - sizes
        for size in np.unique(sizes):
            cases = np.flatnonzero(sizes == size)
            blocks = 1 + len(cases) * size**2 * len(_STEPS) // _CELLS_AT_ONCE
            for block in np.array_split(cases, min(blocks, len(cases))):
                own = first[block, None] + np.arange(size)
                found[block] = _quantiles(centre[own], spread[own], min(_FREEDOM, self.freedom))
        return Estimates(*found.T)


def _quantiles(centre: np.ndarray, spread: np.ndarray, freedom: int) -> np.ndarray:
    """(case, 3) the median and the 95% limits, from (case, reader) values and spreads."""
    points = np.sort((centre[..., None] + spread[..., None] * _STEPS).reshape(len(centre), -1))
    errors = (points[:, None] - centre[..., None]) / spread[..., None]
    log_density = -(freedom + 1) / 2 * np.log1p(errors**2 / freedom).sum(1)
    density = np.exp(log_density - log_density.max(1, keepdims=True))
    # Between readers who are far apart the points are too, and the lesser end is nearer the mark.
    height = np.sqrt(density[:, 1:] * density[:, :-1])
    mass = np.diff(points) * height
    mass /= mass.sum(1, keepdims=True)
    before = np.cumsum(mass, 1) - mass
    return np.column_stack(
        [
            points[:, 0] + (np.diff(points) * _share_below(level, before, mass)).sum(1)
            for level in (0.5, 0.025, 0.975)
        ]
    )


def _share_below(level: float, before: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """Of each stretch between points. Rounding must not tip a tie between two far readers."""
    return np.clip(0.5 + (level - before - mass / 2) / np.maximum(mass, 1e-9), 0, 1)


def fit_numbers(
    given: Measurements, *, truth: Mapping[Any, float] | None = None, max_sweeps: int = 200
) -> NumbersModel:
    """Learn the readers' habits. `truth` has the values of cases that have been decided."""
    known = np.array([(truth or {}).get(case, np.nan) for case in given.cases], float)
    is_known, readers = ~np.isnan(known), len(given.readers)
    centre = np.where(is_known, known, given.medians())
    telling = (is_known | (given.sizes > 1))[given.case]
    case, reader, value = given.case[telling], given.reader[telling], given.value[telling]
    freedom = len(value) - int((~is_known & (given.sizes > 1)).sum())
    apart = np.abs(value - centre[case])
    if not apart.any():
        return NumbersModel(given.readers, np.zeros(readers + 1), np.zeros(readers + 1), freedom)

    def by_reader(each: np.ndarray) -> np.ndarray:
        return np.bincount(reader, each, readers)

    common = float(np.median(apart[apart > 0])) ** 2
    # Readers who mostly agree to the last digit still have a spread.
    least, count = common / 100, by_reader(np.ones(len(value)))
    bias, variance, between = np.zeros(readers), np.full(readers, common), common / 4
    doubt, bias_doubt = np.zeros(len(centre)), np.zeros(readers)
    for _ in range(max_sweeps):
        squared = (value - centre[case] - bias[reader]) ** 2 + doubt[case] + bias_doubt[reader]
        trust = (_FREEDOM + 1) / (_FREEDOM + squared / variance[reader])
        weight, before = trust / variance[reader], np.append(bias, np.sqrt(variance))
        total = np.bincount(case, weight, len(centre))
        doubt = np.divide(1, total, np.zeros(len(centre)), where=~is_known & (total > 0))
        pull = np.bincount(case, weight * (value - centre[case] - bias[reader]), len(centre))
        centre = centre + doubt * pull
        bias_doubt = 1 / (by_reader(weight) + 1 / between)
        bias = bias_doubt * by_reader(weight * (value - centre[case]))
        between = float((bias @ bias + bias_doubt.sum() + common / 4) / (readers + 1))
        scatter = by_reader(trust * squared)
        own = (scatter + _STRENGTH * common) / (count + _STRENGTH)
        variance = np.maximum(own, least)
        common = max(float(np.exp(np.average(np.log(variance), weights=count))), least)
        if np.abs(np.append(bias, np.sqrt(variance)) - before).max() < 1e-4 * np.sqrt(common):
            break
    spread = np.sqrt(np.append(variance + bias_doubt, common + between))
    return NumbersModel(given.readers, np.append(bias, 0), spread, freedom)
