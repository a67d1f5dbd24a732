"""Write NIfTI, a slice at a time. Its world is RAS, and its arrays run (column, row, slice)."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from isal import igzip
from numpy.typing import DTypeLike, NDArray

from app.imaging.geometry import Geometry
from app.imaging.resampling import resample_volume
from app.imaging.volume import Volume


def write_nifti(volume: Volume, path: Path | str, description: str = "") -> None:
    """Write rescaled values (HU for CT): exact for a regular series, and otherwise resampled."""
    volume = resample_volume(volume)
    header = _header(volume.geometry, np.int16 if volume.whole_valued else np.float32)
    header["descrip"] = description
    _write(header, map(volume.values, range(len(volume.pixels))), path)


def write_array(array: NDArray[Any], geometry: Geometry, path: Path | str) -> None:
    """Write (slices, rows, columns) that lie on a regular `geometry`."""
    if array.shape != geometry.shape:
        raise ValueError(f"An array of {array.shape} on a grid of {geometry.shape}.")
    _write(_header(geometry, np.uint8 if array.dtype == bool else array.dtype), array, path)


def _header(geometry: Geometry, dtype: DTypeLike) -> nibabel.Nifti1Header:
    affine = geometry.affine * [[-1], [-1], [1], [1]]
    # Rounded direction cosines leave a trace of shear, for which ITK refuses a file.
    lengths = np.linalg.norm(affine[:3, :3], axis=0)
    left, _, right = np.linalg.svd(affine[:3, :3] / lengths)
    affine[:3, :3] = left @ right * lengths
    header = nibabel.Nifti1Header()
    header.set_data_dtype(dtype)
    header.set_data_shape(geometry.shape[::-1])
    header.set_sform(affine, code="scanner")
    header.set_qform(affine, code="scanner")
    header.set_xyzt_units("mm")
    return header


def _write(header: nibabel.Nifti1Header, slices: Iterable[NDArray[Any]], path: Path | str) -> None:
    with ExitStack() as stack:
        file: Any = stack.enter_context(Path(path).open("wb"))
        if str(path).lower().endswith(".gz"):
            # With no name and no time in it, the same voxels always give the same bytes.
            file = stack.enter_context(igzip.IGzipFile("", "wb", 1, file, mtime=0))
        header.write_to(file)
        for each in slices:
            file.write(np.ascontiguousarray(each, header.get_data_dtype()))
