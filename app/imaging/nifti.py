"""NIfTI in and out. NIfTI's world is RAS and its arrays run (column, row, slice)."""

import gzip
import logging
import math
import zlib
from pathlib import Path
from typing import IO, Any

import nibabel
import numpy as np
from nibabel.filebasedimages import ImageFileError
from nibabel.spatialimages import HeaderDataError
from nibabel.wrapstruct import WrapStructError
from numpy.typing import NDArray

from app.imaging.errors import ImageError
from app.imaging.geometry import COSINE_TOLERANCE, Floats, Geometry
from app.imaging.limits import MAX_FILE_BYTES, MAX_SIDE, MAX_VOXELS
from app.imaging.resampling import resample_volume
from app.imaging.volume import Volume, storable

SWAP_LPS_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
MILLIMETRES = {"meter": 1000.0, "micron": 0.001}
UNREADABLE = (ImageFileError, HeaderDataError, WrapStructError, OSError, EOFError, zlib.error)
# For slices across x, y and z: the patient axes and signs of the columns, then of the rows.
USUAL_VIEWS = (((1, 1), (2, -1)), ((0, 1), (2, -1)), ((0, 1), (1, 1)))

logging.getLogger("nibabel.global").setLevel(logging.CRITICAL)


def read_nifti(path: Path | str) -> Volume:
    with Path(path).open("rb") as stream:
        return parse_nifti(stream, compressed=str(path).lower().endswith(".gz"))


def parse_nifti(stream: IO[bytes], *, compressed: bool) -> Volume:
    """Read a volume, and turn its axes to the order of DICOM slices. No voxel is interpolated."""
    file: Any = gzip.GzipFile(fileobj=stream) if compressed else stream
    try:
        second_version = nibabel.Nifti2Header.may_contain_header(file.read(540))
        file.seek(0)
        image = (nibabel.Nifti2Image if second_version else nibabel.Nifti1Image).from_stream(file)
        affine = _checked_affine(image)
        proxy: Any = image.dataobj
        voxels = np.asarray(proxy.get_unscaled()).reshape((*image.shape, 1, 1)[:3], order="F")
        if compressed:
            file.read(1)  # gzip checks its checksum only on reaching the end.
    except ImageError:
        raise
    except (*UNREADABLE, ValueError, KeyError) as error:
        raise ImageError("The NIfTI file is damaged or cut short. Copy it again.") from error
    if voxels.dtype.kind == "f" and not (finite := np.isfinite(voxels)).all():
        voxels = np.where(finite, voxels, np.min(voxels, where=finite, initial=0))
    pixels, geometry = _as_slices(storable(voxels), affine)
    count = len(pixels)
    return Volume(pixels, geometry, (proxy.slope,) * count, (proxy.inter,) * count)


def _checked_affine(image: Any) -> Floats:
    """The matrix from voxels to LPS in mm, of an image that can be read as one volume."""
    header, shape = image.header, image.shape
    size = math.prod(shape)
    if math.prod(shape[3:]) > 1 or header.get_data_dtype().kind not in "iuf":
        raise ImageError("The NIfTI file is not one grey volume. Save each volume as its own file.")
    too_large = size > MAX_VOXELS or size * header.get_data_dtype().itemsize > MAX_FILE_BYTES
    if too_large or max(shape) > MAX_SIDE:
        raise ImageError(
            f"The NIfTI volume of {' × '.join(map(str, shape))} voxels is past the limit of "
            f"{MAX_SIDE} a side and {MAX_FILE_BYTES >> 30} GiB. Crop or split it."
        )
    if not (header["sform_code"] or header["qform_code"]):
        raise ImageError(
            "The NIfTI file has no orientation (sform and qform are unset), so left cannot be "
            "told from right. Convert it again from DICOM."
        )
    affine = SWAP_LPS_RAS @ image.affine
    affine[:3] *= MILLIMETRES.get(header.get_xyzt_units()[0], 1.0)
    if not abs(np.linalg.det(affine)) > 0:
        raise ImageError("The NIfTI file's affine is flat. Convert it again from DICOM.")
    return affine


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
        raise ImageError("The NIfTI file is sheared in every plane. Resample it first.")
    return max(
        square,
        key=lambda axis: (
            shape[axis] == 1,
            lengths[axis] > 1.5 * max(lengths[axis - 1], lengths[axis - 2]),
            abs(directions[axis, 2]),
        ),
    )


def write_nifti(volume: Volume, path: Path | str) -> None:
    """Write rescaled values (HU for CT): exact for a regular series, and otherwise resampled."""
    volume = resample_volume(volume)
    values = np.empty(volume.pixels.shape, dtype=np.int16 if volume.whole_valued else np.float32)
    for number in range(len(values)):
        values[number] = volume.values(number)
    write_array(values, volume.geometry, path)


def write_array(array: NDArray[Any], geometry: Geometry, path: Path | str) -> None:
    """Write (slices, rows, columns) that lie on a regular `geometry`."""
    if array.shape != geometry.shape:
        raise ValueError(f"An array of {array.shape} on a grid of {geometry.shape}.")
    affine = SWAP_LPS_RAS @ geometry.affine
    # Rounded direction cosines leave a trace of shear, for which ITK refuses a file.
    lengths = np.linalg.norm(affine[:3, :3], axis=0)
    left, _, right = np.linalg.svd(affine[:3, :3] / lengths)
    affine[:3, :3] = left @ right * lengths
    array = array.view(np.uint8) if array.dtype == bool else array
    image = nibabel.Nifti1Image(array.T, affine, dtype=array.dtype)
    image.set_sform(affine, code="scanner")
    image.set_qform(affine, code="scanner")
    image.header.set_xyzt_units("mm")
    image.to_filename(path)
