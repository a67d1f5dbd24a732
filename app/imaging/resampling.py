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
from app.imaging.limits import MAX_VOXELS
from app.imaging.volume import Volume

# No tissue is this far below air. Scanners pad with such values, often without declaring them.
PADDING_BELOW_HU = -1400
# However close two slices lie, the grid has at most this many for each acquired one.
MAX_REFINEMENT = 4


def orthogonal_grid(geometry: Geometry) -> Geometry:
    """The regular grid that covers all of `geometry`; itself if it is regular."""
    if geometry.regular:
        return geometry
    shifts = _shifts(geometry, geometry.origins[0])
    low, high = np.floor(shifts.min(axis=0) + 1e-3), np.ceil(shifts.max(axis=0) - 1e-3)
    rows, columns = (geometry.shape[1:] + high - low).astype(int).tolist()
    depth = float(geometry.gaps.sum())
    # A step no longer than the thinnest slice's width lets no slice of a mask fall between two.
    steps = int(np.ceil(depth / geometry.slice_widths.min() - 0.05))
    steps = min(steps, MAX_REFINEMENT * len(geometry.gaps))
    if (steps + 1) * rows * columns > 2 * MAX_VOXELS:
        raise ImageError("The slices lie too far apart sideways to fit one grid. Check the series.")
    corner = geometry.origins[0] + low[0] * geometry.row_step + low[1] * geometry.column_step
    positions = corner + np.outer(np.linspace(0, depth, steps + 1), geometry.normal)
    return Geometry(
        rows,
        columns,
        geometry.pixel_spacing,
        geometry.orientation,
        tuple(positions),
        depth / steps,
    )


def resample_mask(mask: NDArray[Any], geometry: Geometry) -> NDArray[Any]:
    """A mask or probability map (slices, rows, columns) on `orthogonal_grid`, by nearest voxel."""
    if geometry.regular:
        return mask
    grid = orthogonal_grid(geometry)
    shifts = np.rint(_shifts(geometry, grid.origins[0])).astype(int)
    result = np.zeros(grid.shape, dtype=mask.dtype)
    for plane, number in zip(result, np.rint(_places(geometry, grid)).astype(int), strict=True):
        top, left = shifts[number]
        plane[top : top + geometry.rows, left : left + geometry.columns] = mask[number]
    return result


def resample_volume(volume: Volume) -> Volume:
    """The volume on `orthogonal_grid`, by linear interpolation that never draws on padding.

    A regular volume is returned as it is. Otherwise the pixels are rescaled values, and whatever
    was padding or was not scanned has the lowest value of the series.
    """
    geometry = volume.geometry
    if geometry.regular:
        return volume
    grid = orthogonal_grid(geometry)
    shifts = _shifts(geometry, grid.origins[0])
    lowest = min(float(volume.values(number).min()) for number in range(len(shifts)))

    @lru_cache(maxsize=2)
    def slid(number: int) -> NDArray[np.float32]:
        values = volume.values(number)
        real = (volume.pixels[number] != volume.padding) & (values > PADDING_BELOW_HU)
        return _slide(np.stack([values * real, real]), shifts[number], grid)

    whole = volume.whole_valued
    result = np.empty(grid.shape, dtype=np.int16 if whole else np.float32)
    for plane, place in zip(result, _places(geometry, grid).tolist(), strict=True):
        below = min(int(place), len(shifts) - 2)
        total, weight = (below + 1 - place) * slid(below) + (place - below) * slid(below + 1)
        values = np.full(plane.shape, lowest, dtype=np.float32)
        np.divide(total, weight, out=values, where=weight >= 0.5)
        plane[:] = np.rint(values) if whole else values
    return Volume(result, grid)


def _shifts(geometry: Geometry, corner: Floats) -> Floats:
    """How far each slice's first pixel lies from `corner` in its plane: (slices, 2) pixels."""
    to_plane = np.linalg.pinv(np.array([geometry.row_step, geometry.column_step]))
    return (geometry.origins - corner) @ to_plane


def _places(geometry: Geometry, grid: Geometry) -> Floats:
    """The fractional number of the acquired slice at each slice of the grid."""
    return np.interp(grid.heights, geometry.heights, np.arange(len(geometry.heights))).round(4)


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
