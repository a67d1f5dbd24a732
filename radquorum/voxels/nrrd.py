"""NRRD. pynrrd parses the header, but would inflate without a limit and open any path."""

import bz2
import gzip
import io
from typing import IO, Any

import nrrd
import numpy as np

from radquorum.voxels import contents
from radquorum.voxels.contents import Beside, VoxelFileError, Voxels

_TO_LPS = {
    **dict.fromkeys(("left-posterior-superior", "lps"), (1, 1, 1)),
    **dict.fromkeys(("right-anterior-superior", "ras"), (-1, -1, 1)),
    **dict.fromkeys(("left-anterior-superior", "las"), (1, -1, 1)),
}
_MILLIMETRES = {"m": 1000.0, "cm": 10.0, "um": 0.001, "µm": 0.001, "microns": 0.001}
_INFLATERS: dict[str, Any] = {"gzip": gzip, "gz": gzip, "bzip2": bz2, "bz2": bz2}
_TEXT = ("ascii", "text", "txt")


def read_nrrd(stream: IO[bytes], beside: Beside | None) -> Voxels:
    header = nrrd.read_header(contents.header_lines(stream))
    sizes, encoding = header["sizes"].tolist(), header["encoding"].lower()
    if encoding not in ("raw", *_TEXT, *_INFLATERS):
        raise VoxelFileError("The NRRD encoding is not raw, text, gzip or bzip2. Save it as gzip.")
    dtype = _dtype(header)
    wanted = contents.declared_bytes(sizes, dtype)
    spatial, affine, oriented = _placing(header)
    with contents.data_stream(stream, _field(header, "data file"), beside) as data:
        for _ in zip(
            range(_field(header, "line skip") or 0), contents.header_lines(data), strict=False
        ):
            pass
        source = _INFLATERS[encoding].open(data) if encoding in _INFLATERS else data
        contents.skip(source, _field(header, "byte skip") or 0, wanted)
        values = contents.read_values(source, sizes, dtype, as_text=encoding in _TEXT)
    return Voxels("NRRD", contents.as_layers(values, spatial), affine, oriented, dict(header))


def _field(header: dict[str, Any], name: str) -> Any:
    return header.get(name, header.get(name.replace(" ", "")))


def _dtype(header: dict[str, Any]) -> np.dtype[Any]:
    """The type of an empty array with this header: pynrrd keeps its table of types private."""
    empty = {"dimension": 1, "sizes": np.array([0]), "encoding": "raw", "type": header["type"]}
    return nrrd.read_data(empty | {"endian": header.get("endian", "little")}, io.BytesIO()).dtype


def _placing(header: dict[str, Any]) -> tuple[list[int], Any, bool]:
    """The axes that run through space, their affine, and whether it is in the patient's space."""
    count, directions = len(header["sizes"]), header.get("space directions")
    signs = _TO_LPS.get(header.get("space", "").lower()) if directions is not None else None
    if directions is None:
        kinds = header.get("kinds", ["domain"] * count)
        spatial = [axis for axis in range(count) if kinds[axis] in ("domain", "space", "???")][:3]
        steps = np.diag(np.nan_to_num(header.get("spacings", np.ones(count))[spatial], nan=1))
    else:
        spatial = [axis for axis in range(count) if np.isfinite(directions[axis]).all()][:3]
        steps = directions[spatial, :3]
    affine = contents.affine_of(steps, header.get("space origin", np.zeros(3))[:3])
    unit = _MILLIMETRES.get(header.get("space units", ["mm"])[0], 1.0)
    affine[:3] *= unit * np.array(signs or (1, 1, 1))[:, None]
    return spatial, affine, signs is not None
