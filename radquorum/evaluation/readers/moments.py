"""The sums from which the variance of a reader-averaged AUC is built (Gallas 2006, 2009).

With s(a, r, i, j) = 1, ½ or 0 as reader r in arm a ranks positive case j above, level with or
below negative case i, the variance needs sums of s(a, r, i, j) · s(b, r', i', j'). There are eight,
one for each choice of which of r, i and j the two factors share. Six follow from each case's wins.
The two that share both cases are found without forming every pair where scores take few values.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

READER, NEGATIVE, POSITIVE = range(3)
FEW_LEVELS = 12
# Above this many (arm, reader, level) columns, their Gram matrix costs more than all the pairs.
_MOST_COLUMNS = 2500
_PAIRS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Panel:
    """One finding's ratings: `scores` is (arm, reader, case), NaN where not rated."""

    scores: np.ndarray
    truth: np.ndarray

    @cached_property
    def rated(self) -> np.ndarray:
        return ~np.isnan(self.scores)

    @cached_property
    def class_sizes(self) -> tuple[np.ndarray, np.ndarray]:
        """Negative and positive cases rated, each (arm, reader)."""
        positives = self.rated[..., self.truth].sum(-1)
        return self.rated.sum(-1) - positives, positives

    @cached_property
    def pairs(self) -> np.ndarray:
        """(arm, reader)"""
        return np.multiply(*self.class_sizes)

    @cached_property
    def wins(self) -> np.ndarray:
        """(arm, reader, case), 0 where not rated."""
        negatives, positives = np.moveaxis(self.histogram, 2, 0)
        by_level = np.zeros((*self.pairs.shape, 2, negatives.shape[-1] + 1))
        by_level[..., 0, 1:] = positives[..., ::-1].cumsum(-1)[..., ::-1] - positives / 2
        by_level[..., 1, 1:] = negatives.cumsum(-1) - negatives / 2
        return by_level.take(self._cells)

    @cached_property
    def histogram(self) -> np.ndarray:
        """(arm, reader, class, level): the negative, then the positive cases at rising scores."""
        size = self.pairs.size * 2 * (self._ranks.max(initial=0).item() + 1)
        counts = np.bincount(self._cells.ravel(), minlength=size)
        return counts.reshape(*self.pairs.shape, 2, -1)[..., 1:]

    @cached_property
    def levels(self) -> np.ndarray:
        levels = np.unique(self.scores)
        return levels[~np.isnan(levels)]

    @cached_property
    def _ranks(self) -> np.ndarray:
        """Each score's level among its reader's, from 1; 0 where not rated."""
        if len(self.levels) <= FEW_LEVELS:
            return (self.scores >= self.levels[:, None, None, None]).sum(0, dtype=np.uint8)
        order = self.scores.argsort(-1)
        rises = np.diff(np.take_along_axis(self.scores, order, -1), prepend=-np.inf) > 0
        ranks = np.empty_like(order)
        np.put_along_axis(ranks, order, rises.cumsum(-1), -1)
        return ranks * self.rated

    @cached_property
    def _cells(self) -> np.ndarray:
        """Each score's place in a flat (arm, reader, class, rank) array."""
        rows = np.arange(self.pairs.size).reshape(*self.pairs.shape, 1)
        return (2 * rows + self.truth) * (self._ranks.max(initial=0).item() + 1) + self._ranks

    @cached_property
    def reader_variances(self) -> np.ndarray:
        """(arm, reader): the unbiased variance of each AUC over samples of cases."""
        squares = self.total_wins - self.histogram.prod(2).sum(-1) / 4
        apart = self.total_wins**2 - np.vecdot(self.wins, self.wins) + squares
        negatives, positives = self.class_sizes
        return self.aucs**2 - _mean(apart, 1.0 * self.pairs * (negatives - 1) * (positives - 1))

    @cached_property
    def chances(self) -> np.ndarray:
        """(arm, reader, case): the most wins that each case could have had."""
        negatives, positives = (size[..., None].astype(float) for size in self.class_sizes)
        return np.where(self.truth, negatives, positives) * self.rated

    @cached_property
    def total_wins(self) -> np.ndarray:
        return self.wins.sum(-1) / 2

    @cached_property
    def aucs(self) -> np.ndarray:
        """(arm, reader), NaN for a reader who met only one class."""
        return self.total_wins / np.where(self.pairs > 0, self.pairs, np.nan)


@dataclass(frozen=True)
class Moments:
    """`sums` and their numbers of terms, (reader, negative, positive, arm, arm).

    On each of the first three axes, index 1 has the two factors share that reader or case, and
    index 0 lets them be any two.
    """

    sums: np.ndarray
    counts: np.ndarray

    @property
    def biased(self) -> np.ndarray:
        return _mean(self.sums, self.counts)

    @property
    def unbiased(self) -> np.ndarray:
        """The means where index 0 stands for two that differ."""
        return _mean(distinct(self.sums), distinct(self.counts))


def distinct(sums: np.ndarray) -> np.ndarray:
    """Turn "any two" into "two that differ" on each axis, by taking away the shared terms."""
    result = sums.copy()
    for axis in (READER, NEGATIVE, POSITIVE):
        view = np.moveaxis(result, axis, 0)
        view[0] -= view[1]
    return result


def moments(panel: Panel) -> Moments:
    sums = _marginal_sums(panel.wins, panel.truth)
    sums[:, 1, 1] = _pair_sums(panel)
    counts = _marginal_sums(panel.chances, panel.truth)
    rated = panel.rated.astype(np.float32)
    counts[:, 1, 1] = _gram_sums(rated[:, :, None, ~panel.truth], rated[:, :, None, panel.truth])
    return Moments(sums, counts)


def _mean(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return sums / np.where(counts > 0.5, counts, np.nan)


def _marginal_sums(by_case: np.ndarray, truth: np.ndarray) -> np.ndarray:
    arms = len(by_case)
    sums = np.zeros((2, 2, 2, arms, arms))
    by_positive = by_case.compress(truth, axis=-1)
    margins = {
        (0, 0): by_positive.sum(-1, keepdims=True),
        (1, 0): by_case.compress(~truth, axis=-1),
        (0, 1): by_positive,
    }
    for shared, margin in margins.items():
        for same_reader, values in enumerate((margin.sum(1), margin.reshape(arms, -1))):
            sums[same_reader, *shared] = np.einsum("ax,bx->ab", values, values)
    return sums


def _pair_sums(panel: Panel) -> np.ndarray:
    """The sums that share both cases: (any or same reader, arm, arm)."""
    negatives = panel.scores.compress(~panel.truth, axis=-1)
    positives = panel.scores.compress(panel.truth, axis=-1)
    levels = panel.levels[:, None]
    if panel.pairs.size * len(levels) <= _MOST_COLUMNS:
        at_level = (negatives[:, :, None] == levels).astype(np.float32)
        return _gram_sums(at_level, _twice_kernel(levels, positives[:, :, None])) / 4
    arms, readers, width = negatives.shape
    sums = np.zeros((2, arms, arms))
    step = max(1, _PAIRS_AT_ONCE // width)
    for start in range(0, positives.shape[-1], step):
        block = positives[..., start : start + step, None]
        total = np.zeros((arms, block.shape[2] * width), np.float32)
        for reader in range(readers):
            kernel = _twice_kernel(negatives[:, reader, None], block[:, reader]).reshape(arms, -1)
            sums[1] += np.vecdot(kernel[:, None], kernel)
            total += kernel
        sums[0] += np.einsum("ax,bx->ab", total, total, dtype=float)
    return sums / 4


def _twice_kernel(negatives: np.ndarray, positives: np.ndarray) -> np.ndarray:
    """2, 1 or 0, and 0 where a score is missing. Whole numbers add exactly in single precision."""
    above, not_below = positives > negatives, positives >= negatives
    return (above.view(np.int8) + not_below.view(np.int8)).astype(np.float32)


def _gram_sums(negatives: np.ndarray, positives: np.ndarray) -> np.ndarray:
    """`_pair_sums` where s(a, r, i, j) is the sum over levels of `negatives` times `positives`.

    Both are (arm, reader, level, case). The cost is linear in the number of cases.
    """
    shape = negatives.shape[:3]
    left, right = (side.reshape(np.prod(shape), -1) for side in (negatives, positives))
    grams = [(side @ side.T).reshape(shape * 2) for side in (left, right)]
    by_readers = np.einsum("arlbsm,arlbsm->abrs", *grams, dtype=float)
    return np.stack([by_readers.sum((2, 3)), by_readers.trace(axis1=2, axis2=3)])
