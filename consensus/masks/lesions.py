"""The separate lesions of a mask, and those that only one reader drew."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from consensus.masks.grid import Floats, Grid, as_volumes, marked, row_runs

# A sphere 2 mm across. Anything smaller is a slip of the brush.
SMALLEST_LESION_MM3 = 4.0


@dataclass(frozen=True)
class LoneLesion:
    reader: int
    volume_mm3: float
    voxel: tuple[int, ...]
    """The index of a voxel in the middle of it."""


class _Lesions:
    """A mask's runs along rows, with the lesion of each. Work on runs needs no array of labels."""

    def __init__(self, mask: NDArray[np.bool_], grid: Grid) -> None:
        slices, rows, first, stop = row_runs(mask)
        self.lengths = stop - first
        self.starts = np.ravel_multi_index((slices, rows, first), mask.shape)
        # Upright, and with a margin, so that no neighbour is on the far side of the mask.
        shifts = grid.shifts
        height, width = shifts.max(axis=0) + mask.shape[1:] + 2
        upright = (slices * height + rows + shifts[slices, 0]) * width + first + shifts[slices, 1]
        self.numbers = 1 + _join(upright, upright + self.lengths, height, width)
        volumes = self.lengths * grid.voxel_volumes[slices]
        self.sizes = np.bincount(self.numbers, volumes, minlength=1).astype(float)

    def overlapped_by(self, other: "_Lesions") -> NDArray[np.int32]:
        """The numbers, with repeats, of the lesions that share a voxel with the other mask."""
        ended = np.searchsorted(other.starts + other.lengths, self.starts, "right")
        return self.numbers[np.searchsorted(other.starts, self.starts + self.lengths) > ended]

    def middles(self, wanted: NDArray[np.bool_]) -> NDArray[np.int64]:
        """The flat index of the middle voxel, in the array's order, of each wanted lesion."""
        runs = np.flatnonzero(wanted[self.numbers])
        runs = runs[np.argsort(self.numbers[runs], kind="stable")]
        counts = np.bincount(self.numbers[runs], self.lengths[runs], len(wanted))[wanted]
        middles = (np.cumsum(counts) - (counts + 1) // 2).astype(np.int64)
        ends = np.cumsum(self.lengths[runs])
        at = np.searchsorted(ends, middles, "right")
        return (self.starts + self.lengths)[runs[at]] - (ends[at] - middles)


def _join(starts: NDArray[Any], stops: NDArray[Any], height: int, width: int) -> NDArray[np.int32]:
    """Number the groups of runs that touch, in an array of slices of this height and width."""
    from scipy import sparse  # Slow to load, and fusing does without it.
    from scipy.sparse.csgraph import connected_components

    count = len(starts)
    graph = sparse.csr_array((count, count), dtype=bool)
    for lines in (1, height - 1, height, height + 1):
        first = np.searchsorted(stops, starts + lines * width)
        touched = np.searchsorted(starts, stops + lines * width, "right") - first
        bounds = np.concatenate([[0], np.cumsum(touched)])
        others = np.arange(bounds[-1]) + np.repeat(first - bounds[:-1], touched)
        links = np.ones(len(others), bool), others.astype(np.int32), bounds.astype(np.int32)
        graph += sparse.csr_array(links, shape=graph.shape)
    return connected_components(graph, directed=False)[1]


def label_lesions(mask: NDArray[np.bool_], grid: Grid) -> tuple[NDArray[np.int32], Floats]:
    """Number the lesions from 1, and give the mm³ of each number.

    Voxels belong together if they touch in the patient, even at a corner. On tilted slices those
    are not the voxels with neighbouring indices.
    """
    lesions, labels = _Lesions(mask, grid), np.zeros(mask.shape, np.int32)
    labels[mask] = np.repeat(lesions.numbers, lesions.lengths)
    return labels, lesions.sizes


def find_lone_lesions(
    masks: Sequence[ArrayLike], grid: Grid, *, smallest_mm3: float = SMALLEST_LESION_MM3
) -> list[LoneLesion]:
    """A reader's lesions that no other reader's mask overlaps at all, largest first."""
    volumes = as_volumes(masks)
    if len(volumes) < 2:
        return []
    readers = [_Lesions(marked(volume), grid) for volume in volumes]
    lone = []
    for reader, lesions in enumerate(readers):
        wanted = (lesions.sizes > 0) & (lesions.sizes >= smallest_mm3)
        for other in readers:
            if other is not lesions:
                wanted[lesions.overlapped_by(other)] = False
        voxels = np.column_stack(np.unravel_index(lesions.middles(wanted), volumes[0].shape))
        for size, voxel in zip(lesions.sizes[wanted].tolist(), voxels.tolist(), strict=True):
            lone.append(LoneLesion(reader, size, tuple(voxel)))
    return sorted(lone, key=lambda lesion: -lesion.volume_mm3)
