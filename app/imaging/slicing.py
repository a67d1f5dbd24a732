"""Turn the array and affine of a NIfTI, NRRD or MetaImage file into slices, as DICOM has them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.imaging.errors import ImageError
from app.imaging.geometry import COSINE_TOLERANCE, Floats, Geometry
from app.imaging.limits import MAX_SIDE
from app.imaging.volume import Volume, storable
from radquorum.voxels.contents import Voxels

# For slices across x, y and z: the patient axes and signs of the columns, then of the rows.
USUAL_VIEWS = (((1, 1), (2, -1)), ((0, 1), (2, -1)), ((0, 1), (1, 1)))


def as_volume(file: Voxels) -> Volume:
    """A file's one volume, with its axes in the order of DICOM slices. No voxel is interpolated."""
    if len(file.layers) > 1:
        raise ImageError(
            f"The {file.format} file is not one grey volume. Save each volume as its own file."
        )
    voxels = file.layers[0]
    if max(voxels.shape) > MAX_SIDE:
        raise ImageError(
            f"The volume of {' × '.join(map(str, voxels.shape))} voxels is past the limit of "
            f"{MAX_SIDE} a side. Crop or split it."
        )
    if voxels.dtype.kind == "f" and not (finite := np.isfinite(voxels)).all():
        voxels = np.where(finite, voxels, np.min(voxels, where=finite, initial=0))
    pixels, geometry = _as_slices(storable(voxels), file.affine)
    return Volume(pixels, geometry, (file.slope,) * len(pixels), (file.intercept,) * len(pixels))


def _as_slices(voxels: NDArray[Any], affine: Floats) -> tuple[NDArray[Any], Geometry]:
    steps, corner = affine[:3, :3].T.copy(), affine[:3, 3].copy()
    lengths = np.linalg.norm(steps, axis=1)
    directions = steps / lengths[:, None]
    through = _slice_axis(directions, lengths, voxels.shape)
    first, second = (axis for axis in range(3) if axis != through)
    facing = np.abs(np.cross(directions[first], directions[second])).argmax()
    (across_axis, across_sign), (down_axis, down_sign) = USUAL_VIEWS[facing]
    across, down = sorted((first, second), key=lambda axis: -abs(directions[axis, across_axis]))

    def flip_if(backwards: bool, axis: int) -> None:
        nonlocal voxels, corner
        if backwards:
            corner = corner + steps[axis] * (voxels.shape[axis] - 1)
            steps[axis] *= -1
            voxels = np.flip(voxels, axis)

    flip_if(steps[across, across_axis] * across_sign < 0, across)
    flip_if(steps[down, down_axis] * down_sign < 0, down)
    normal = np.cross(steps[across], steps[down])
    flip_if(steps[through] @ normal < 0, through)
    pixels = np.ascontiguousarray(voxels.transpose(through, down, across))
    return pixels, Geometry(
        pixels.shape[1],
        pixels.shape[2],
        (lengths[down], lengths[across]),
        (*steps[across] / lengths[across], *steps[down] / lengths[down]),
        tuple(corner + np.outer(np.arange(len(pixels)), steps[through])),
        round(float(steps[through] @ normal / np.linalg.norm(normal)), 4),
    )


def _slice_axis(directions: Floats, lengths: Floats, shape: tuple[int, ...]) -> int:
    """The axis across the acquired slices: a clearly coarser one, or else the most upright."""
    square = [
        axis
        for axis in range(3)
        if abs(directions[axis - 1] @ directions[axis - 2]) < COSINE_TOLERANCE
    ]
    if not square:
        raise ImageError("The volume is sheared in every plane. Resample it first.")
    return max(
        square,
        key=lambda axis: (
            shape[axis] == 1,
            lengths[axis] > 1.5 * max(lengths[axis - 1], lengths[axis - 2]),
            abs(directions[axis, 2]),
        ),
    )
