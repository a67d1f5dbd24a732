"""The separate lesions of a mask, and those that only one reader drew."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from consensus.masks.grid import Floats, Grid, as_volumes, bounding_box, marked

# A sphere 2 mm across. Anything smaller is a slip of the brush.
SMALLEST_LESION_MM3 = 4.0


@dataclass(frozen=True)
class LoneLesion:
    reader: int
    volume_mm3: float
    voxel: tuple[int, ...]
    """The index of a voxel in the middle of it."""


def label_lesions(mask: NDArray[np.bool_], grid: Grid) -> tuple[NDArray[np.int32], Floats]:
    """Number the lesions from 1, and give the mm³ of each number.

    Voxels belong together if they touch in the patient, even at a corner. On tilted slices those
    are not the voxels with neighbouring indices.
    """
    from scipy import ndimage  # Slow to load, and fusing does without it.

    shifts = grid.shifts
    slices, rows, columns = mask.shape
    upright = np.zeros((slices, *(shifts.max(axis=0) + mask.shape[1:])), dtype=bool)
    places = [
        np.s_[number, top : top + rows, left : left + columns]
        for number, (top, left) in enumerate(shifts)
    ]
    for place, plane in zip(places, mask, strict=True):
        upright[place] = plane
    labels, count = ndimage.label(upright, np.ones((3, 3, 3)))
    if shifts.any():
        labels = np.stack([labels[place] for place in places])
    weights = np.repeat(grid.voxel_volumes, [np.count_nonzero(plane) for plane in mask])
    return labels, np.bincount(labels[mask], weights, count + 1).astype(float)


def find_lone_lesions(
    masks: Sequence[ArrayLike], grid: Grid, *, smallest_mm3: float = SMALLEST_LESION_MM3
) -> list[LoneLesion]:
    """A reader's lesions that no other reader's mask overlaps at all, largest first."""
    volumes = as_volumes(masks)
    box = bounding_box(volumes)
    if box is None or len(volumes) < 2:
        return []
    volumes, grid = [marked(volume[box]) for volume in volumes], grid.crop(box)
    corner = [span.start for span in box]
    votes = np.zeros(volumes[0].shape, dtype=np.uint8)
    for volume in volumes:
        votes += volume
    lone = []
    for reader, volume in enumerate(volumes):
        labels, sizes = label_lesions(volume, grid)
        sizes[labels[volume & (votes > 1)]] = 0
        places = np.flatnonzero(volume)
        numbers = labels.ravel()[places]
        wanted = (sizes[numbers] > 0) & (sizes[numbers] >= smallest_mm3)
        places = places[wanted][np.argsort(numbers[wanted], kind="stable")]
        found, counts = np.unique(numbers[wanted], return_counts=True)
        for number, middle in zip(
            found, places[np.cumsum(counts) - (counts + 1) // 2], strict=True
        ):
            voxel = np.add(np.unravel_index(middle, volume.shape), corner)
            lone.append(LoneLesion(reader, float(sizes[number]), tuple(voxel.tolist())))
    return sorted(lone, key=lambda lesion: -lesion.volume_mm3)
