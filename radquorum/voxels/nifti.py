"""NIfTI 1 and 2. nibabel parses the header, but would allocate whatever size that declares."""

import logging
from typing import IO, Any

import nibabel
import numpy as np

from radquorum.voxels import contents
from radquorum.voxels.contents import SWAP_LPS_RAS, VoxelFileError, Voxels

_MILLIMETRES = {1: 1000.0, 3: 0.001}

logging.getLogger("nibabel.global").setLevel(logging.CRITICAL)


def read_nifti(stream: IO[bytes]) -> Voxels:
    start = stream.read(nibabel.Nifti2Header.sizeof_hdr)
    second = nibabel.Nifti2Header.may_contain_header(start)
    kind: Any = nibabel.Nifti2Header if second else nibabel.Nifti1Header
    header = kind(start[: kind.sizeof_hdr])
    if header["magic"] != kind.single_magic:
        raise VoxelFileError("This header's voxels are in a separate file. Save it as .nii.gz.")
    sizes, dtype = header.get_data_shape(), header.get_data_dtype()
    contents.declared_bytes(sizes, dtype)
    stream.seek(min(max(header.get_data_offset(), kind.single_vox_offset), contents.MAX_BYTES))
    values = contents.read_values(stream, sizes, dtype)
    affine = SWAP_LPS_RAS @ header.get_best_affine()
    affine[:3] *= _MILLIMETRES.get(int(header["xyzt_units"]) % 8, 1.0)
    slope, intercept = header.get_slope_inter()
    return Voxels(
        "NIfTI",
        contents.as_layers(values, range(min(len(sizes), 3))),
        affine,
        bool(header["sform_code"] or header["qform_code"]),
        header,
        1.0 if slope is None else slope,
        intercept or 0.0,
        _is_contradictory(header),
    )


def _is_contradictory(header: Any) -> bool:
    """Whether the two forms are mirror images, or run opposite ways from left to right."""
    if not (header["sform_code"] and header["qform_code"]):
        return False
    one, other = header.get_sform()[:3, :3], header.get_qform()[:3, :3]
    return bool(np.linalg.det(one) * np.linalg.det(other) < 0 or one[0] @ other[0] < 0)
