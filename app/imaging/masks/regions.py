"""Grow a region from a click, and remove islands. Distances and volumes are the patient's."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from app.imaging.geometry import Geometry
from app.imaging.masks.mask import Mask, corner_of, grid_of
from consensus.masks import MaskError, label_lesions

SliceValues = Callable[[int], NDArray[Any]]


def grow_region(
    values: SliceValues,
    geometry: Geometry,
    seed: Sequence[int],
    *,
    low: float,
    high: float,
    radius_mm: float,
) -> Mask:
    """The voxels from `low` to `high` that join `seed` face to face, within `radius_mm` of it.

    `seed` is (slice, row, column). `values(n)` gives slice n in HU, and is asked only for the
    slices that the region reaches.
    """
    if not all(0 <= index < size for index, size in zip(seed, geometry.shape, strict=True)):
        raise MaskError("That point is outside the series. Click inside the image.")
    region = _Region(values, geometry, seed, low, high, radius_mm)
    first = np.zeros(region.size, dtype=bool)
    first[region.reach] = True
    waiting = [(seed[0], first)]
    while waiting:
        number, touched = waiting.pop()
        if (added := region.take(number, touched)) is not None:
            waiting += [
                (beside, added) for beside in (number - 1, number + 1) if beside in region.slices
            ]
    if not (mask := region.mask()):
        value = values(seed[0])[seed[1], seed[2]]
        raise MaskError(
            f"That voxel is {value:.0f} HU, outside the range of {low:g} to {high:g}. "
            "Click inside the lesion, or widen the range."
        )
    return mask


class _Region:
    """Each slice is cut to a window straight above the seed, and labelled when first reached."""

    def __init__(
        self,
        values: SliceValues,
        geometry: Geometry,
        seed: Sequence[int],
        low: float,
        high: float,
        radius: float,
    ) -> None:
        self.values, self.geometry, self.low, self.high = values, geometry, low, high
        shifts = grid_of(geometry).shifts
        self.centres = np.array(seed[1:]) + shifts[seed[0]] - shifts
        self.left_over = radius**2 - (geometry.heights - geometry.heights[seed[0]]) ** 2
        self.slices = set(np.flatnonzero(self.left_over >= 0).tolist())
        widest = np.maximum(self.centres, geometry.shape[1:] - self.centres).max(axis=0)
        self.reach = tuple(
            np.minimum(radius // np.array(geometry.pixel_spacing), widest).astype(int)
        )
        down, across = (
            np.arange(-steps, steps + 1) * step
            for steps, step in zip(self.reach, geometry.pixel_spacing, strict=True)
        )
        self.squares = (down[:, None] ** 2 + across**2).astype(np.float32)
        self.size = self.squares.shape
        self.labels: dict[int, tuple[NDArray[Any], NDArray[np.bool_]]] = {}

    def _window(self, number: int) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
        """The part of the slice that the window covers, and where that lies in the window."""
        corner = self.centres[number] - self.reach
        low, high = np.clip([corner, corner + self.size], 0, self.geometry.shape[1:])
        return tuple(map(slice, low, high)), tuple(map(slice, low - corner, high - corner))

    def take(self, number: int, touched: NDArray[np.bool_]) -> NDArray[np.bool_] | None:
        """Take the patches of a slice that lie under `touched`. Returns those that are new."""
        if number not in self.labels:
            in_slice, in_window = self._window(number)
            values = self.values(number)[in_slice]
            allowed = np.zeros(self.size, dtype=bool)
            allowed[in_window] = (values >= self.low) & (values <= self.high)
            labels, count = ndimage.label(allowed & (self.squares <= self.left_over[number]))
            self.labels[number] = labels, np.zeros(count + 1, dtype=bool)
        labels, taken = self.labels[number]
        new = np.zeros_like(taken)
        new[labels[touched]] = True
        new[0] = False
        new &= ~taken
        taken |= new
        return new.take(labels) if new.any() else None

    def mask(self) -> Mask:
        edges = []
        for number, (labels, taken) in sorted(self.labels.items()):
            in_slice, in_window = self._window(number)
            plane = taken.take(labels[in_window])[None]
            edges.append(
                Mask.from_array(plane, self.geometry.shape, [number, *corner_of(in_slice)]).edges
            )
        return Mask.from_edges(np.concatenate(edges), self.geometry.shape)


def remove_islands(mask: Mask, geometry: Geometry, *, smaller_than_ml: float | None) -> Mask:
    """The mask without its parts below a volume; with None, only its largest part."""
    if not mask:
        return mask
    box = mask.box
    labels, sizes = label_lesions(mask.to_array(box), grid_of(geometry).crop(box))
    kept = sizes >= (sizes.max() if smaller_than_ml is None else 1000 * smaller_than_ml)
    kept[0] = False
    return Mask.from_array(kept[labels], mask.shape, corner_of(box))
