"""Lay another program's mask on a series, or say how the two differ.

A file with one affine cannot follow tilted or unequally spaced slices. For such a series it is
either the slices stacked evenly, as ITK loads them, or the grid on which we export them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from app.imaging import resampling
from app.imaging.geometry import Floats, Geometry
from app.imaging.limits import MAX_SIDE
from app.imaging.masks.mask import Mask, corner_of, grid_of
from consensus.masks import MaskError, label_lesions

# Positions are rounded in files. A mask may be off by this share of the smaller side of a pixel.
TOLERANCE_PIXELS = 0.25


def misfit(difference: str, geometry: Geometry) -> MaskError:
    remedy = "Draw it on this series, and save it without resampling."
    if not geometry.regular:
        remedy = (
            "The series is tilted or unequally spaced: draw on its slices as they were acquired, "
            "or on its exported NIfTI image, and save the mask without resampling."
        )
    return MaskError(f"The mask does not fit the series: {difference}. {remedy}")


@dataclass(frozen=True, eq=False)
class Planes:
    """A mask whose axes run as a series' do."""

    voxels: NDArray[np.bool_]
    """(planes, rows, columns)"""
    corner: Floats
    steps: Floats
    """(3, 3): the move in LPS mm along each of those axes."""

    @classmethod
    def turned(
        cls, voxels: NDArray[Any], corner: Floats, steps: Floats, geometry: Geometry
    ) -> Self:
        """From an array in any axis order, whose pixels must be of the series' size and angle."""
        wanted = _units(np.array([geometry.normal, geometry.row_step, geometry.column_step]))
        cosines = _units(steps) @ wanted.T
        through = int(np.abs(cosines[:, 0]).argmax())
        order = [through, *sorted({0, 1, 2} - {through}, key=lambda at: -abs(cosines[at, 1]))]
        voxels, steps, cosines = voxels.transpose(order), steps[order], cosines[order].diagonal()
        if (angle := np.degrees(np.arccos(min(1, np.abs(cosines[1:]).min())))) > 0.5:
            raise misfit(f"it is turned by {angle:.1f}°", geometry)
        lengths = np.linalg.norm(steps[1:], axis=1)
        if not np.allclose(lengths, geometry.pixel_spacing, rtol=0.005):
            sizes = *lengths, *geometry.pixel_spacing
            difference = "its pixels are {:.3f} × {:.3f} mm, not {:.3f} × {:.3f}".format(*sizes)
            raise misfit(difference, geometry)
        backwards = cosines < 0
        corner = corner + (backwards * (np.array(voxels.shape) - 1)) @ steps
        flipped = np.flip(voxels, tuple(np.flatnonzero(backwards).tolist()))
        return cls(flipped, corner, np.where(backwards[:, None], -steps, steps))

    @property
    def corners(self) -> Floats:
        """(planes, 3): the centre of each plane's first pixel."""
        return self.corner + np.outer(np.arange(len(self.voxels)), self.steps[0])


def _units(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def place_volume(voxels: NDArray[np.bool_], affine: Floats, geometry: Geometry) -> Mask:
    """A mask (i, j, k) with its affine to LPS, on any part of the series."""
    planes = Planes.turned(voxels, affine[:3, 3], affine[:3, :3].T, geometry)
    if not geometry.regular:
        fits = [_fit(planes, stack) for stack in _stacks(planes, geometry)]
        if fits := [fit for fit in fits if not fit.difference]:
            return _laid(planes, min(fits, key=lambda fit: fit.distance), geometry)
        for grid in _export_grids(planes, geometry):
            if not _fit(planes, grid, may_shift=True).difference:
                return _gathered(planes, geometry)
    return place_planes(planes, geometry, geometry)


def place_planes(planes: Planes, stack: Geometry, geometry: Geometry) -> Mask:
    """Planes on the slices of `stack`, which is `geometry` or those slices stacked otherwise."""
    if (fit := _fit(planes, stack)).difference:
        raise misfit(fit.difference, geometry)
    return _laid(planes, fit, geometry)


def as_itk_stacks(geometry: Geometry) -> Geometry:
    """ITK stacks slices square, at the mean distance between their corners."""
    return _stacked(geometry, geometry.normal * np.linalg.norm(_travel(geometry)), 0)


def _travel(geometry: Geometry) -> Floats:
    return (geometry.origins[-1] - geometry.origins[0]) / len(geometry.gaps)


def _stacked(geometry: Geometry, step: Floats, fixed: int) -> Geometry:
    """The same slices, `step` apart, with slice `fixed` where it was."""
    moves = np.outer(np.arange(geometry.shape[0]) - fixed, step)
    return replace(geometry, positions=tuple(geometry.origins[fixed] + moves))


def _stacks(planes: Planes, geometry: Geometry) -> Iterator[Geometry]:
    """The even stacks of the acquired slices that these planes may be a part of."""
    step, export = planes.steps[0], resampling.orthogonal_grid(geometry)
    # A part shows only by its step what it was cut from, and a slight tilt makes the steps close.
    limit = min(1e-3 * np.linalg.norm(step), np.linalg.norm(step - export.slice_step))
    known = as_itk_stacks(geometry).slice_step, _travel(geometry)
    if (
        planes.voxels.shape == geometry.shape
        or planes.voxels.shape[1:] == geometry.shape[1:] != export.shape[1:]
        or any(np.linalg.norm(step - each) < limit for each in known)
    ):
        yield _stacked(geometry, step, 0)
        yield _stacked(geometry, step, len(geometry.gaps))


def _export_grids(planes: Planes, geometry: Geometry) -> Iterator[Geometry]:
    """Our own grid, and the one that runs from the first slice to the last in the planes' steps,
    if those are fine enough to miss no slice."""
    export, depth = resampling.orthogonal_grid(geometry), geometry.gaps.sum()
    yield export
    count = round(depth / (planes.steps[0] @ geometry.normal))
    if depth / geometry.slice_widths.min() - 0.05 <= count <= MAX_SIDE:
        first = export.origins[0] + (geometry.heights[0] - export.heights[0]) * geometry.normal
        moves = np.outer(np.linspace(0, depth, count + 1), geometry.normal)
        yield replace(export, positions=tuple(first + moves))


class _Fit(NamedTuple):
    starts: NDArray[np.int_]
    """(planes, 3): the slice, row and column of each plane's first pixel. It may be outside."""
    distance: float
    """The most mm that a voxel lies from its place."""
    difference: str
    """Empty if the planes fit."""


def _fit(planes: Planes, grid: Geometry, *, may_shift: bool = False) -> _Fit:
    shape, corners = np.array(planes.voxels.shape), planes.corners
    starts = np.rint(grid.to_index(corners)).astype(int)
    starts[:, 0] = starts[0, 0] + np.arange(shape[0])
    if not may_shift:
        # A mask that is as large as the series, and lies beside it, is of another scan.
        starts = np.where(shape == grid.shape, np.outer(np.arange(shape[0]), (1, 0, 0)), starts)
    ends = np.array([[0, 0, 0], [0, 0, 1], [0, 1, 0], [0, 1, 1]]) * (shape - 1)
    offsets = corners[:, None] + ends @ planes.steps - grid.to_patient(starts[:, None] + ends)
    apart = np.linalg.norm(offsets, axis=-1).max(axis=1)
    rise, difference = planes.steps[0] @ grid.normal, ""
    if min(shape[0], grid.shape[0]) > 1 and np.abs(grid.gaps / rise - 1).min() > 0.02:
        difference = f"its slices are {rise:.2f} mm apart, not {np.median(grid.gaps):.2f}"
    elif not apart.max() <= _tolerance(grid):
        number = np.clip(starts[apart.argmax(), 0] + 1, 1, grid.shape[0])
        difference = f"it lies {apart.max():.2f} mm from slice {number}"
    return _Fit(starts, float(apart.max()), difference)


def _tolerance(grid: Geometry) -> float:
    """Programs mend rounded direction cosines in different ways, which moves the far pixels."""
    cosines = np.reshape(grid.orientation, (2, 3))
    extent = np.linalg.norm(np.multiply(grid.shape[1:], grid.pixel_spacing))
    rounding = np.abs(cosines @ cosines.T - np.eye(2)).max() * extent
    return float(TOLERANCE_PIXELS * min(grid.pixel_spacing) + rounding)


def _window(plane: NDArray[Any], start: Any, geometry: Geometry) -> tuple[Any, int, int]:
    """The part of a plane, laid at a row and column, that is on a slice; and where that starts."""
    top, left = start
    rows = slice(max(-top, 0), max(geometry.rows - top, 0))
    columns = slice(max(-left, 0), max(geometry.columns - left, 0))
    return plane[rows, columns], max(top, 0), max(left, 0)


def _laid(planes: Planes, fit: _Fit, geometry: Geometry) -> Mask:
    parts, outside = [], 0
    for plane, (number, *start) in zip(planes.voxels, fit.starts.tolist(), strict=True):
        if count := np.count_nonzero(plane):
            part, top, left = _window(plane, start, geometry)
            parts.append(Mask.from_array(part[None], geometry.shape, (number, top, left)))
            outside += count - np.count_nonzero(part) * (0 <= number < geometry.shape[0])
    if outside:
        raise misfit(f"{outside:,} of its voxels are outside the series", geometry)
    return _joined(parts, geometry)


def _joined(parts: list[Mask], geometry: Geometry) -> Mask:
    edges = [np.zeros(0, np.int64), *(part.edges for part in parts)]
    return Mask.from_edges(np.concatenate(edges), geometry.shape)


def _gathered(planes: Planes, geometry: Geometry) -> Mask:
    """From a grid with several planes in a slice: what is marked on at least half of them.

    A lesion too thin for that is kept whole. What lies where nothing was scanned is left out.
    """
    numbers = resampling.slices_at(geometry, planes.corners @ geometry.normal)
    shifts = resampling.whole_shifts(geometry, planes.corner)
    sure, touched = list[Mask](), list[Mask]()
    for number in range(max(numbers[0], 0), min(numbers[-1] + 1, geometry.shape[0])):
        own = planes.voxels[slice(*np.searchsorted(numbers, [number, number + 1]))]
        if own.any():
            votes, top, left = _window(own.sum(axis=0, dtype=np.int16), -shifts[number], geometry)
            # A part that ends inside a slice has left out planes on which nothing was marked.
            depth = geometry.slice_widths[number] / (planes.steps[0] @ geometry.normal)
            half = (max(len(own), int(depth)) + 1) // 2
            for parts, least in ((sure, half), (touched, 1)):
                marked = votes[None] >= least
                parts.append(Mask.from_array(marked, geometry.shape, (number, top, left)))
    most, some = _joined(sure, geometry), _joined(touched, geometry)
    if most == some:
        return most
    box = some.box
    labels, sizes = label_lesions(some.to_array(box), grid_of(geometry).crop(box))
    thin = sizes > 0
    thin[labels[most.to_array(box)]] = False
    return most | Mask.from_array(thin[labels], geometry.shape, corner_of(box))
