"""How well two masks agree: their overlap, and the distance between their surfaces."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from consensus.masks.grid import Grid, as_volumes, bounding_box, marked

# Up to this many surface voxels a tree is quicker than loading Numba. Beyond it a tree can take
# minutes, as a voxel deep inside a round surface is about equally far from all of it.
TREE_UP_TO_VOXELS = 20_000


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
    return 2 * grid.volume(map(np.logical_and, one, other)) / total if total else 1.0


def surface_distance(first: ArrayLike, second: ArrayLike, grid: Grid) -> SurfaceDistance | None:
    return compare([first, second], grid)[0].distance


def compare(masks: Sequence[ArrayLike], grid: Grid) -> list[Pair]:
    """Dice and surface distance for every pair of masks."""
    volumes = as_volumes(masks)
    box = bounding_box(volumes) or (slice(0, 1),) * 3
    volumes, grid = [marked(volume[box]) for volume in volumes], grid.crop(box)
    surfaces = _surfaces(volumes)
    members = surfaces.members
    to = [_distances(surfaces, member, grid) if member.any() else None for member in members]
    pairs = []
    for first, second in combinations(range(len(volumes)), 2):
        one, other, distance = to[first], to[second], None
        if one is not None and other is not None:
            both = np.concatenate([one[members[second]], other[members[first]]])
            mean, greatest = both.mean(dtype=float), both.max()
            high = np.percentile(both, 95, overwrite_input=True)
            distance = SurfaceDistance(*map(float, (mean, high, greatest)))
        pairs.append(Pair(first, second, dice(volumes[first], volumes[second], grid), distance))
    return pairs


class _Surfaces(NamedTuple):
    """The voxels on any mask's surface, in order. Slice k's are from `bounds[k]` to the next."""

    bounds: NDArray[np.int_]
    rows: NDArray[np.int32]
    columns: NDArray[np.int32]
    members: NDArray[np.bool_]
    """(masks, voxels)"""


def _surfaces(volumes: Sequence[NDArray[np.bool_]]) -> _Surfaces:
    places, members = [], []
    for number in range(len(volumes[0])):
        planes = np.stack([_surface(volume, number).ravel() for volume in volumes])
        places.append(np.flatnonzero(planes.any(axis=0)).astype(np.int32))
        members.append(planes.take(places[-1], axis=1))
    rows, columns = np.divmod(np.concatenate(places), volumes[0].shape[2])
    return _Surfaces(np.cumsum([0, *map(len, places)]), rows, columns, np.hstack(members))


def _surface(mask: NDArray[np.bool_], number: int) -> NDArray[np.bool_]:
    """The voxels of one slice that have a face with no marked voxel behind it."""
    plane = mask[number]
    inner = np.zeros_like(plane)
    if 0 < number < len(mask) - 1:
        inner[1:-1, 1:-1] = plane[2:, 1:-1] & plane[:-2, 1:-1] & plane[1:-1, 2:] & plane[1:-1, :-2]
        inner &= mask[number - 1] & mask[number + 1]
    return plane & ~inner


def _distances(
    surfaces: _Surfaces, is_target: NDArray[np.bool_], grid: Grid
) -> NDArray[np.floating]:
    """The mm from each of the voxels to the nearest target among them."""
    bounds, rows, columns, _ = surfaces
    counts, steps = np.diff(bounds), np.array([grid.row_step, grid.column_step])
    lengths = np.linalg.norm(steps, axis=1)
    if len(rows) <= TREE_UP_TO_VOXELS or abs(steps[0] @ steps[1]) > 0.01 * lengths.prod():
        from scipy.spatial import KDTree  # Slow to load, and fusing does without it.

        points = grid.points(np.repeat(np.arange(len(counts)), counts), rows, columns)
        return KDTree(points[is_target]).query(points)[0]

    from consensus.masks.distance_transform import distances

    return distances(bounds, rows, columns, is_target, grid)
