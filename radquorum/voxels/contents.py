"""What a file of voxels holds, and reading its values without trusting its declared size."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from radquorum.errors import InputError

MAX_VOXELS = 2**30
MAX_BYTES = 2**31
MAX_HEADER_BYTES = 2**22
PIECE_BYTES = 2**22
SWAP_LPS_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])

Beside = Callable[[str], AbstractContextManager[IO[bytes]]]
"""Opens the file of this name in the header's own folder."""


class VoxelFileError(InputError):
    """A file cannot be read. The message quotes no free text of it, which might name a patient."""


@dataclass(frozen=True, eq=False)
class Voxels:
    format: str
    layers: NDArray[Any]
    """(layers, i, j, k), before scaling. Time points and channels are layers too."""
    affine: NDArray[np.float64]
    """The 4 × 4 matrix from (i, j, k, 1) to LPS, in mm."""
    oriented: bool
    """False if the file does not say how it lies in the patient, so that `affine` is a guess."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    """The header. A NIfTI file's is nibabel's own."""
    slope: float = 1.0
    intercept: float = 0.0
    contradictory: bool = False
    """Whether a NIfTI file's qform and sform disagree on left and right. `affine` is the sform."""


def header_lines(stream: IO[bytes]) -> Iterator[str]:
    """Lines of text, leaving the stream just after the last one that was taken."""
    left = MAX_HEADER_BYTES
    while line := stream.readline(left + 1):
        if (left := left - len(line)) < 0:
            raise VoxelFileError(
                f"The header is over {MAX_HEADER_BYTES >> 20} MiB. Save the file again."
            )
        yield line.decode(errors="replace")


def declared_bytes(sizes: Sequence[int], dtype: np.dtype[Any]) -> int:
    if dtype.kind not in "iuf":
        raise VoxelFileError("The voxels are colours or complex numbers. Save one grey volume.")
    if min(sizes) < 1:
        raise VoxelFileError("The file declares no voxels. Save it again.")
    count = math.prod(sizes)
    if count > MAX_VOXELS or count * dtype.itemsize > MAX_BYTES:
        raise VoxelFileError(
            f"The volume of {' × '.join(map(str, sizes))} voxels is past the limit of "
            f"{MAX_VOXELS:,} voxels and {MAX_BYTES >> 30} GiB. Crop or split it."
        )
    return count * dtype.itemsize


def read_values(
    stream: IO[bytes], sizes: Sequence[int], dtype: np.dtype[Any], *, as_text: bool = False
) -> NDArray[Any]:
    """An array of `sizes`, of which the first runs fastest. Memory grows only as bytes arrive."""
    wanted, data = declared_bytes(sizes, dtype), bytearray()
    if as_text:
        values = np.fromstring(stream.read(min(32 * math.prod(sizes), MAX_BYTES)), dtype, sep=" ")
    else:
        while piece := stream.read(min(wanted - len(data), PIECE_BYTES)):
            data += piece
        stream.read(1)  # A compressed stream checks its checksum only on reaching the end.
        values = np.frombuffer(data, dtype, len(data) // dtype.itemsize)
    if values.nbytes < wanted:
        raise VoxelFileError(
            f"The file is cut short: it has {values.size:,} of the {math.prod(sizes):,} voxels "
            "that it declares. Copy it again."
        )
    return values.astype(dtype.newbyteorder("="), copy=False).reshape(sizes, order="F")


def as_layers(values: NDArray[Any], spatial: Sequence[int]) -> NDArray[Any]:
    """(layers, i, j, k), from values of which up to three axes are `spatial`."""
    shape = (*(values.shape[axis] for axis in spatial), 1, 1)[:3]
    return np.moveaxis(values, spatial, range(-len(spatial), 0)).reshape(-1, *shape)


def affine_of(steps: NDArray[Any], corner: NDArray[Any]) -> NDArray[np.float64]:
    """From the move along each axis (axes, coordinates). A flat image gets a depth of 1 mm."""
    affine = np.eye(4)
    affine[: steps.shape[1], : len(steps)] = steps.T
    affine[: len(corner), 3] = corner
    if len(steps) == 2:
        normal = np.cross(affine[:3, 0], affine[:3, 1])
        affine[:3, 2] = normal / (np.linalg.norm(normal) or 1)
    return affine


@contextmanager
def data_stream(stream: IO[bytes], name: str | None, beside: Beside | None) -> Iterator[IO[bytes]]:
    """The rest of the header's own stream, or the file that the header names."""
    if name is None:
        yield stream
        return
    name = name.removeprefix("./")
    if name.split()[0] == "LIST" or ("%" in name and len(name.split()) >= 4):
        cause = "in a list of files"
    elif {"/", "\\"} & set(name):
        cause = "in another folder"
    elif beside is None:
        cause = "in a separate file"
    else:
        with beside(name) as data:
            yield data
        return
    raise VoxelFileError(f"This header's voxels are {cause}. Save it as one .nrrd or .mha file.")


def skip(stream: IO[bytes], count: int, wanted: int) -> None:
    """Pass over bytes before the values. With -1, the values are the last `wanted` bytes."""
    if count < 0:
        start = stream.tell()
        stream.seek(max(stream.seek(0, 2) - wanted, start))
    elif count:
        stream.seek(count, 1)
