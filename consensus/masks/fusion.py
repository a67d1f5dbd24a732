"""Fuse masks. Each slice is read once, into runs of voxels that got the same votes."""

import math
import mmap
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from consensus.masks.grid import Floats, Grid, MaskError, as_volumes, marked
from consensus.masks.staple import MAX_ITERATIONS, majority, staple

METHODS = ("staple", "majority")
REGIONS = ("lesion", "whole")
MAX_READERS = 64
# The region "lesion" is all that any reader marked, and this many times as much background.
BACKGROUND_RATIO = 2.0


class _Runs(NamedTuple):
    """One slice, flattened, from its first marked row to its last."""

    number: int
    start: int
    lengths: NDArray[np.int_]
    patterns: NDArray[Any]
    """Bit j is reader j's vote."""


@dataclass(frozen=True, eq=False)
class Fusion:
    """The readers' rates are in the order of their masks, and NaN if there is nothing to judge."""

    sensitivity: Floats
    specificity: Floats
    iterations: int
    converged: bool
    shape: tuple[int, ...]
    _runs: list[_Runs] = field(repr=False)
    _patterns: NDArray[Any] = field(repr=False)
    _chances: Floats = field(repr=False)
    _transposed: bool = field(repr=False)

    @cached_property
    def probability(self) -> NDArray[np.float32]:
        """For each voxel, the chance that it is in the lesion (or its share of the votes)."""
        return self._paint(self._chances.astype(np.float32))

    @cached_property
    def mask(self) -> NDArray[np.bool_]:
        """Where `probability` is above a half."""
        return self._paint(self._chances.astype(np.float32) > 0.5)

    def above_zero(self) -> tuple[NDArray[np.bool_], NDArray[np.float32]]:
        """Where `probability` is above zero, and its values there, without the whole map."""
        chances = self._chances.astype(np.float32)
        where = self._paint(chances > 0)
        if self._transposed or chances[0] or not self._runs:
            return where, self.probability[where]
        patterns = np.concatenate([each.patterns for each in self._runs])
        values = chances[np.searchsorted(self._patterns, patterns)]
        lengths = np.concatenate([each.lengths for each in self._runs])
        return where, np.repeat(values, lengths * (values > 0))

    def _paint(self, values: NDArray[Any]) -> NDArray[Any]:
        shape = self.shape[::-1] if self._transposed else self.shape
        # Mapped pages cost nothing until they are written to. NumPy would ask for huge ones.
        memory = mmap.mmap(-1, math.prod(shape) * values.itemsize, access=mmap.ACCESS_COPY)
        planes = np.frombuffer(memory, dtype=values.dtype).reshape(-1, shape[-2] * shape[-1])
        if values[0]:
            planes[:] = values[0]
        for number, start, lengths, patterns in self._runs:
            span = np.repeat(values[np.searchsorted(self._patterns, patterns)], lengths)
            planes[number, start : start + len(span)] = span
        return planes.reshape(shape).T if self._transposed else planes.reshape(shape)


def fuse(
    masks: Sequence[ArrayLike],
    *,
    method: str = "staple",
    region: str = "lesion",
    grid: Grid | None = None,
    max_iterations: int = MAX_ITERATIONS,
) -> Fusion:
    """Fuse readers' masks of one shape, in which whatever is above zero is marked.

    STAPLE's answer depends on how much background it sees. With the region `lesion` that is a fixed
    multiple of what was marked, so cropping or padding changes nothing, and a voxel that nobody
    marked has probability 0. With `whole` it is the whole array, as in SimpleITK.
    A `grid` weighs each voxel by its volume, which matters when slices are unequally spaced.
    """
    for name, value, choices in (("method", method, METHODS), ("region", region, REGIONS)):
        if value not in choices:
            raise MaskError(f"There is no {name} '{value}'. Choose {' or '.join(choices)}.")
    if not 1 <= len(masks) <= MAX_READERS:
        raise MaskError(f"{len(masks)} masks were given. Give from 1 to {MAX_READERS}.")
    volumes = as_volumes(masks)
    weights = np.ones(len(volumes[0])) if grid is None else grid.voxel_volumes
    if len(weights) != len(volumes[0]):
        raise MaskError(f"The grid has {len(weights)} slices and the masks {len(volumes[0])}.")
    # NIfTI arrays run the other way in memory, and are many times quicker to read that way.
    first = np.asarray(masks[0])
    transposed = (
        first.ndim == 3 and abs(first.strides[0]) < abs(first.strides[2]) and np.ptp(weights) == 0
    )
    if transposed:
        volumes, weights = [volume.T for volume in volumes], np.ones(first.shape[2])
    runs = _find_runs(volumes)
    patterns, amounts = _tally(runs, weights)
    drawn = amounts[1:].sum()
    whole = weights.sum() * volumes[0][0].size
    amounts[0] = BACKGROUND_RATIO * drawn if region == "lesion" and drawn else max(whole - drawn, 0)
    votes = (patterns[:, None] >> np.arange(len(volumes), dtype=np.uint64) & 1).astype(bool)
    fit = staple(votes, amounts, max_iterations) if method == "staple" else majority(votes, amounts)
    chances = fit.probability.copy()
    if region == "lesion":
        chances[0] = 0
    return Fusion(
        fit.sensitivity,
        fit.specificity,
        fit.iterations,
        fit.converged,
        first.shape,
        runs,
        patterns,
        chances,
        bool(transposed),
    )


def _find_runs(volumes: Sequence[NDArray[Any]]) -> list[_Runs]:
    word = np.min_scalar_type(2 ** len(volumes) - 1).type
    runs = []
    for number in range(len(volumes[0])):
        planes = [(reader, marked(volume[number])) for reader, volume in enumerate(volumes)]
        planes = [(reader, plane) for reader, plane in planes if plane.any()]
        if not planes:
            continue
        codes = np.zeros(planes[0][1].shape, dtype=word)
        for reader, plane in planes:
            codes |= plane * word(1 << reader)
        rows = np.flatnonzero(codes.max(axis=1))
        span = codes[rows[0] : rows[-1] + 1].ravel()
        edges = np.concatenate([[0], np.flatnonzero(span[1:] != span[:-1]) + 1, [len(span)]])
        runs.append(_Runs(number, int(rows[0]) * codes.shape[1], np.diff(edges), span[edges[:-1]]))
    return runs


def _tally(runs: Sequence[_Runs], weights: Floats) -> tuple[NDArray[np.uint64], Floats]:
    """The patterns that occur, in order from the empty one, and the weight of each."""
    found, amounts = [np.zeros(1, dtype=np.uint64)], [np.zeros(1)]
    for run in runs:
        patterns, which = np.unique(run.patterns, return_inverse=True)
        found.append(patterns.astype(np.uint64))
        amounts.append(np.bincount(which, run.lengths) * weights[run.number])
    patterns, which = np.unique(np.concatenate(found), return_inverse=True)
    return patterns, np.bincount(which, np.concatenate(amounts)).astype(float)
