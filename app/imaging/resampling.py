"""Put a tilted or unequally spaced series, and its masks, on one orthogonal grid.

The grid keeps the series' orientation and pixel spacing, so each acquired slice only slides within
its plane. It follows from the geometry alone: an image and its masks always get the same one.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.imaging.errors import ImageError
from app.imaging.geometry import Floats, Geometry
from app.imaging.limits import MAX_FILE_BYTES, MAX_SIDE, MAX_VOXELS
from app.imaging.volume import Volume

# No tissue is this far below air. Scanners pad with such values, often without declaring them.
PADDING_BELOW_HU = -1400
# On the grid, each acquired slice's depth is right to within this share, and so is any volume.
DEPTH_TOLERANCE = 0.049


@lru_cache(maxsize=8)
def orthogonal_grid(geometry: Geometry) -> Geometry:
    """The regular grid that covers all of `geometry`; itself if it is regular."""
    if geometry.regular:
        return geometry
    shifts = _shifts(geometry, geometry.origins[0])
    low, high = np.floor(shifts.min(axis=0) + 1e-3), np.ceil(shifts.max(axis=0) - 1e-3)
    rows, columns = (geometry.shape[1:] + high - low).astype(int).tolist()
    if len(shifts) * rows * columns > 2 * MAX_VOXELS:
        raise ImageError("The slices lie too far apart sideways to fit one grid. Check the series.")
    # No finer than a file of probabilities, of 4 bytes a voxel, can be read back.
    most = min(MAX_FILE_BYTES // (4 * rows * columns), MAX_SIDE) - 1
    heights, step = _even_heights(_faces(geometry), most)
    corner = geometry.origins[0] + low[0] * geometry.row_step + low[1] * geometry.column_step
    positions = corner + np.outer(heights, geometry.normal)
    return Geometry(
        rows, columns, geometry.pixel_spacing, geometry.orientation, tuple(positions), step
    )


def _faces(geometry: Geometry) -> Floats:
    """The heights, above the first slice, at which one slice's depth ends and the next begins."""
    widths = geometry.slice_widths
    return np.cumsum([-widths[0] / 2, *widths]).round(6)


def _even_heights(faces: Floats, most: int) -> tuple[Floats, float]:
    """The fewest equally spaced planes that give each slice its depth, and the step between them.

    A mask's plane is a copy of the slice that it lies in, so a slice's depth becomes a whole number
    of steps. If `most` planes cannot make all the depths right, those that come closest are taken.
    """
    widths, depths = np.diff(faces), faces - faces[0]
    # For each count, a few steps near its own, each with the first plane at a few shares of a step.
    extras = np.repeat([0, 0.2, 0.4, 0.6, 0.8], 5)[:, None]
    starts = np.tile([0.5, 0.3, 0.7, 0.1, 0.9], 5)[:, None]
    best = (np.inf, 0.0, 0.0, 0)
    for count in range(len(widths), max(most, len(widths)) + 1):
        steps = depths[-1] / (count + extras)
        below = np.ceil(depths / steps - starts)
        errors = np.abs(np.diff(below) * steps / widths - 1).max(axis=1).clip(DEPTH_TOLERANCE)
        # A plane on a face would belong to either slice, depending on how a file rounds it.
        errors[(np.abs((depths / steps - starts + 0.5) % 1 - 0.5) * steps < 1e-3).any(axis=1)] += 1
        if errors[at := errors.argmin()] < best[0]:
            best = (errors[at], steps[at, 0], starts[at, 0], int(below[at, -1]))
        if best[0] <= DEPTH_TOLERANCE:
            break
    _, step, start, count = best
    return faces[0] + (start + np.arange(count)) * step, float(step)


def slices_at(geometry: Geometry, heights: Floats) -> NDArray[np.int_]:
    """The acquired slice that each height lies in: -1 below them all, and their count above."""
    return np.searchsorted(_faces(geometry), heights - geometry.heights[0]) - 1


def whole_shifts(geometry: Geometry, corner: Floats) -> NDArray[np.int_]:
    """(slices, 2): the row and column of each slice's first pixel, on a grid from `corner`."""
    shifts = _shifts(geometry, geometry.origins[0])
    # Rounded apart, so that a shift of half a pixel goes one way whatever the corner.
    return (np.rint(shifts) + np.rint(_shifts(geometry, corner)[0])).astype(int)


def resample_mask(mask: NDArray[Any], geometry: Geometry) -> NDArray[Any]:
    """A mask or probability map (slices, rows, columns) on `orthogonal_grid`, by nearest voxel."""
    if geometry.regular:
        return mask
    grid = orthogonal_grid(geometry)
    shifts, filled = whole_shifts(geometry, grid.origins[0]), [plane.any() for plane in mask]
    result = np.zeros(grid.shape, dtype=mask.dtype)
    for plane, number in zip(result, slices_at(geometry, grid.heights), strict=True):
        if filled[number]:
            top, left = shifts[number]
            plane[top : top + geometry.rows, left : left + geometry.columns] = mask[number]
    return result


def resample_volume(volume: Volume) -> Volume:
    """The volume on `orthogonal_grid`. As in a mask, each plane is the slice that it lies in, since
    blending thick slices would thicken bone. It is slid linearly, and never draws on padding.

    A regular volume is returned as it is. Otherwise the pixels are rescaled values, and whatever
    was padding or was not scanned has the lowest value of the series.
    """
    geometry = volume.geometry
    if geometry.regular:
        return volume
    grid = orthogonal_grid(geometry)
    shifts, lies_in = _shifts(geometry, grid.origins[0]), slices_at(geometry, grid.heights)
    lowest = min(float(volume.values(number).min()) for number in range(len(shifts)))
    whole = volume.whole_valued
    result = np.empty(grid.shape, dtype=np.int16 if whole else np.float32)
    for number in np.unique(lies_in).tolist():
        values = volume.values(number)
        real = (volume.pixels[number] != volume.padding) & (values > PADDING_BELOW_HU)
        total, weight = _slide(np.stack([values * real, real]), shifts[number], grid)
        plane = np.where(weight >= 0.5, total / np.maximum(weight, 0.5), lowest)
        result[lies_in == number] = np.rint(plane) if whole else plane
    return Volume(result, grid)


def _shifts(geometry: Geometry, corner: Floats) -> Floats:
    """How far each slice's first pixel lies from `corner` in its plane: (slices, 2) pixels."""
    to_plane = np.linalg.pinv(np.array([geometry.row_step, geometry.column_step]))
    return (geometry.origins - corner) @ to_plane


def _slide(layers: NDArray[np.float32], shift: Floats, grid: Geometry) -> NDArray[np.float32]:
    """Lay (layers, rows, columns) on the grid's plane at a fractional `shift`."""
    count, rows, columns = layers.shape
    canvas = np.zeros((count, grid.rows + 2, grid.columns + 2), dtype=np.float32)
    (top, down), (left, across) = (divmod(max(round(part, 3), 0.0), 1) for part in shift.tolist())
    for row, row_weight in ((int(top), 1 - down), (int(top) + 1, down)):
        for column, column_weight in ((int(left), 1 - across), (int(left) + 1, across)):
            if weight := row_weight * column_weight:
                canvas[:, row : row + rows, column : column + columns] += weight * layers
    return canvas[:, :-2, :-2]
