"""Lay the planes of another program's mask on a series, or say how they differ from it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.imaging.geometry import Floats, Geometry
from app.imaging.masks.mask import Mask
from consensus.masks import MaskError

# Positions are rounded in files. A mask may be off by this share of the smaller side of a pixel.
TOLERANCE_PIXELS = 0.25


def misfit(difference: str) -> MaskError:
    return MaskError(
        f"The mask does not fit the series: {difference}. Draw it on this series, and save it "
        "without resampling."
    )


def place_plane(plane: NDArray[Any], corner: Floats, steps: Floats, geometry: Geometry) -> Mask:
    """A plane whose first pixel is at `corner`, with `steps` (2, 3) mm along its two axes.

    It may be flipped, transposed or smaller than a slice, but each pixel must be one of a slice's.
    """
    wanted = np.array([geometry.row_step, geometry.column_step])
    lengths = np.linalg.norm(steps, axis=1)
    cosines = (steps / lengths[:, None]) @ (wanted.T / geometry.pixel_spacing)
    if abs(cosines[0, 1]) > abs(cosines[0, 0]):
        plane, steps, lengths, cosines = plane.T, steps[::-1], lengths[::-1], cosines[::-1]
    if (angle := np.degrees(np.arccos(min(1, np.abs(cosines.diagonal()).min())))) > 0.5:
        raise misfit(f"it is turned by {angle:.1f}°")
    if not np.allclose(lengths, geometry.pixel_spacing, rtol=0.005):
        sizes = *lengths, *geometry.pixel_spacing
        raise misfit("its pixels are {:.3f} × {:.3f} mm, not {:.3f} × {:.3f}".format(*sizes))
    last = np.array(plane.shape) - 1
    for axis in np.flatnonzero(cosines.diagonal() < 0).tolist():
        plane, corner = np.flip(plane, axis), corner + last[axis] * steps[axis]
    steps = steps * np.sign(cosines.diagonal())[:, None]
    number = int(np.abs(geometry.heights - corner @ geometry.normal).argmin())
    start = np.rint((corner - geometry.origins[number]) @ np.linalg.pinv(wanted)).astype(int)
    if (spare := geometry.shape[1:] - last - 1).min() < 0:
        sizes = *plane.shape, *geometry.shape[1:]
        raise misfit("its slices have {} × {} pixels, not {} × {}".format(*sizes))
    start = np.clip(start, 0, spare)
    ends = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * last
    apart = corner + ends @ steps - geometry.origins[number] - (start + ends) @ wanted
    distance = np.linalg.norm(apart, axis=1).max()
    if not distance <= TOLERANCE_PIXELS * min(geometry.pixel_spacing):
        raise misfit(f"it lies {distance:.2f} mm from slice {number + 1}, the nearest")
    return Mask.from_array(plane[None], geometry.shape, [number, *start])
