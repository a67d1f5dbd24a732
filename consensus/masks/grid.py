"""Where the voxels of a mask lie, and the box that holds them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from radquorum.errors import InputError

Floats = NDArray[np.float64]
Box = tuple[slice, ...]


class MaskError(InputError):
    """A mask cannot be used, or does not fit the others."""


@dataclass(frozen=True, eq=False)
class Grid:
    """Arrays of (slices, rows, columns) in mm. Slices may be tilted and unequally spaced."""

    origins: Floats
    """(slices, 3): the centre of each slice's first voxel."""
    row_step: Floats
    column_step: Floats
    voxel_volumes: Floats
    """(slices,): the volume of one voxel of each slice, in mm³."""

    @classmethod
    def regular(cls, shape: Sequence[int], spacing: Sequence[float] = (1.0, 1.0, 1.0)) -> Self:
        """A square grid with `spacing` mm along each axis of the array."""
        return cls.from_affine(shape, np.diag([*spacing, 1.0]))

    @classmethod
    def from_affine(cls, shape: Sequence[int], affine: ArrayLike) -> Self:
        """The grid whose 4 × 4 `affine` takes the array's own indices to mm."""
        through, down, across, corner = np.asarray(affine, dtype=float)[:3].T
        volume = abs(np.linalg.det([through, down, across]))
        origins = corner + np.outer(np.arange(shape[0]), through)
        return cls(origins, down, across, np.full(shape[0], volume))

    def crop(self, box: Box) -> Self:
        slices, rows, columns = box
        corner = rows.start * self.row_step + columns.start * self.column_step
        return replace(
            self, origins=self.origins[slices] + corner, voxel_volumes=self.voxel_volumes[slices]
        )

    def points(self, slices: NDArray[Any], rows: NDArray[Any], columns: NDArray[Any]) -> Floats:
        """The centres (voxels, 3) of the voxels with these indices."""
        return (
            self.origins[slices]
            + np.outer(rows, self.row_step)
            + np.outer(columns, self.column_step)
        )

    def volume(self, mask: Iterable[NDArray[Any]]) -> float:
        """The volume of a mask, or of its slices one after another, in mm³."""
        return float(np.dot([np.count_nonzero(plane) for plane in mask], self.voxel_volumes))

    @property
    def shifts(self) -> NDArray[np.int_]:
        """(slices, 2): rows and columns to add to a slice's indices, so that voxels with equal
        sums lie straight above one another. All zero unless the slices are tilted."""
        to_plane = np.linalg.pinv(np.array([self.row_step, self.column_step]))
        shifts = np.rint((self.origins - self.origins[0]) @ to_plane).astype(int)
        return shifts - shifts.min(axis=0)


def as_volumes(masks: Sequence[ArrayLike]) -> list[NDArray[Any]]:
    """Arrays of one shape, with three axes. A flat image becomes one slice."""
    arrays = [np.asarray(mask) for mask in masks]
    for number, array in enumerate(arrays, 1):
        if array.ndim not in (2, 3) or array.dtype.kind not in "biuf" or not array.size:
            raise MaskError(f"Mask {number} is not an array of numbers with two or three axes.")
        if array.shape != arrays[0].shape:
            raise MaskError(
                f"Mask {number} has the shape {array.shape} and mask 1 has {arrays[0].shape}. "
                "Put them on one grid."
            )
    return [array if array.ndim == 3 else array[None] for array in arrays]


def marked(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Where a mask is above zero."""
    return values if values.dtype == bool else values > 0


def row_runs(mask: NDArray[Any]) -> tuple[NDArray[np.int64], ...]:
    """The slice, row, first column and stop column of each run of marked voxels, in order."""
    _, height, width = mask.shape
    padded = np.zeros((height, width + 2), dtype=bool)
    edges = [np.zeros(0, dtype=np.int64)]
    for number, plane in enumerate(mask):
        if plane.any():
            padded[:, 1:-1] = plane
            changes = np.flatnonzero(padded[:, 1:] != padded[:, :-1])
            edges.append(changes + number * height * (width + 1))
    starts, stops = np.concatenate(edges).reshape(-1, 2).T
    lines, first = np.divmod(starts, width + 1)
    return *np.divmod(lines, height), first, first + stops - starts


def bounding_box(masks: Sequence[NDArray[Any]]) -> Box | None:
    """The smallest box that holds everything marked in any of the masks."""
    filled = np.zeros(len(masks[0]), dtype=bool)
    shadow = np.zeros(masks[0].shape[1:], dtype=bool)
    for mask in masks:
        for number, values in enumerate(mask):
            if (plane := marked(values)).any():
                filled[number] = True
                shadow |= plane
    if not filled.any():
        return None
    spans = map(np.flatnonzero, (filled, shadow.any(axis=1), shadow.any(axis=0)))
    return tuple(slice(int(span[0]), int(span[-1]) + 1) for span in spans)
