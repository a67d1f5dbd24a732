"""Tell a file's format from its first bytes, and read it."""

import gzip
import re
import zlib
from pathlib import Path
from typing import IO, Any

import numpy as np

from radquorum.voxels.contents import Beside, VoxelFileError, Voxels

ENDINGS = (".nii.gz", ".nii", ".seg.nrrd", ".nrrd", ".seg.nhdr", ".nhdr", ".mha", ".mhd")
# The files that hold the voxels of a .nhdr or .mhd header.
DATA_ENDINGS = (".raw", ".zraw", ".raw.gz", ".raw.bz2")
_NIFTI_STARTS = tuple(size.to_bytes(4, order) for size in (348, 540) for order in ("little", "big"))
_DAMAGE = (ValueError, LookupError, TypeError, OverflowError, OSError, EOFError, zlib.error)


def stem_of(name: str) -> str | None:
    """A file's name without its ending, or None if it is not named as one of these formats."""
    return next((name[: -len(end)] for end in ENDINGS if name.lower().endswith(end)), None)


def beside_path(path: Path) -> Beside:
    def beside(name: str) -> IO[bytes]:
        if not (path.parent / name).is_file():
            raise VoxelFileError("The file that holds this header's voxels is not beside it.")
        return (path.parent / name).open("rb")

    return beside


def read_path(path: Path) -> Voxels:
    try:
        stream = path.open("rb")
    except OSError as error:
        raise VoxelFileError(f"The file cannot be read ({error.strerror}). Mend that.") from error
    with stream:
        return read_voxels(stream, beside_path(path))


def read_voxels(stream: IO[bytes], beside: Beside | None = None) -> Voxels:
    """Read a stream that can seek. Without `beside`, a header apart from its voxels is refused."""
    # Here, since commands that only need the names above should not wait for these to load.
    from nibabel.spatialimages import HeaderDataError
    from nibabel.wrapstruct import WrapStructError
    from nrrd import NRRDError

    from radquorum.voxels import metaimage, nifti, nrrd

    file: Any = stream
    name = "compressed"
    try:
        if (start := _start(file)).startswith(b"\x1f\x8b"):
            file = gzip.GzipFile(fileobj=stream, mode="rb")
            start = _start(file)
        if start.startswith(b"NRRD"):
            name = "NRRD"
            voxels = nrrd.read_nrrd(file, beside)
        elif start.startswith(_NIFTI_STARTS):
            name = "NIfTI"
            voxels = nifti.read_nifti(file)
        elif re.search(rb"^\s*NDims\s*=", start, re.MULTILINE):
            name = "MetaImage"
            voxels = metaimage.read_metaimage(file, beside)
        elif start[128:132] == b"DICM":
            raise VoxelFileError("The file is DICOM, not NIfTI, NRRD or MetaImage. Save it as one.")
        else:
            raise VoxelFileError("The file is not NIfTI, NRRD or MetaImage. Save it as one.")
    except VoxelFileError:
        raise
    except (*_DAMAGE, HeaderDataError, WrapStructError, NRRDError):
        raise VoxelFileError(f"The {name} file is damaged or cut short. Copy it again.") from None
    if not (np.isfinite(voxels.affine).all() and abs(np.linalg.det(voxels.affine)) > 0):
        raise VoxelFileError(f"The {name} file's affine is flat. Save it again.")
    return voxels


def _start(stream: Any) -> bytes:
    start = stream.read(1024)
    stream.seek(0)
    return start
