"""How well two masks agree: their overlap, and the distance between their surfaces."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from consensus.masks.grid import Grid, as_volumes, bounding_box, marked


@dataclass(frozen=True)
class SurfaceDistance:
    """Over the surface voxels of both masks, the mm to the nearest surface voxel of the other."""

    mean: float
    percentile_95: float
    greatest: float


@dataclass(frozen=True)
class Pair:
    first: int
    second: int
    dice: float
    distance: SurfaceDistance | None
    """None if either mask is empty."""


def dice(first: ArrayLike, second: ArrayLike, grid: Grid | None = None) -> float:
    """Twice the shared volume over the sum of the two. Two empty masks agree, with 1."""
    one, other = map(marked, as_volumes([first, second]))
    grid = grid or Grid.regular(one.shape)
    total = grid.volume(one) + grid.volume(other)
    return 2 * grid.volume(one & other) / total if total else 1.0


def surface_distance(first: ArrayLike, second: ArrayLike, grid: Grid) -> SurfaceDistance | None:
    return compare([first, second], grid)[0].distance


def compare(masks: Sequence[ArrayLike], grid: Grid) -> list[Pair]:
    """Dice and surface distance for every pair of masks."""
    from scipy.spatial import KDTree  # Slow to load, and fusing does without it.

    volumes = as_volumes(masks)
    box = bounding_box(volumes) or (slice(0, 1),) * 3
    volumes, grid = [marked(volume[box]) for volume in volumes], grid.crop(box)
    trees = [
        KDTree(grid.points(*_surface(volume)), balanced_tree=False, compact_nodes=False)
        for volume in volumes
    ]
    pairs = []
    for first, second in combinations(range(len(volumes)), 2):
        one, other, distance = trees[first], trees[second], None
        if one.n and other.n:
            both = np.concatenate([one.query(other.data)[0], other.query(one.data)[0]])
            distance = SurfaceDistance(
                *map(float, (both.mean(), np.percentile(both, 95), both.max()))
            )
        pairs.append(Pair(first, second, dice(volumes[first], volumes[second], grid), distance))
    return pairs


def _surface(mask: NDArray[np.bool_]) -> tuple[NDArray[Any], ...]:
    """The indices of the voxels that have a face with no marked voxel behind it."""
    padded = np.pad(mask, 1)
    inner = padded[2:, 1:-1, 1:-1] & padded[:-2, 1:-1, 1:-1]
    inner &= padded[1:-1, 2:, 1:-1] & padded[1:-1, :-2, 1:-1]
    inner &= padded[1:-1, 1:-1, 2:] & padded[1:-1, 1:-1, :-2]
    return np.unravel_index(np.flatnonzero(mask & ~inner), mask.shape)
