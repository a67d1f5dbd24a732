"""MetaImage: lines of `Name = value`, of which the last says where the voxels are."""

import io
import zlib
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from radquorum.voxels import contents
from radquorum.voxels.contents import Beside, Voxels

_TYPES = {
    "CHAR": "i1",
    "UCHAR": "u1",
    "SHORT": "i2",
    "USHORT": "u2",
    "INT": "i4",
    "UINT": "u4",
    "LONG": "i4",
    "ULONG": "u4",
    "LONG_LONG": "i8",
    "ULONG_LONG": "u8",
    "FLOAT": "f4",
    "DOUBLE": "f8",
}
_CORNER = ("Offset", "Origin", "Position")
_DIRECTIONS = ("TransformMatrix", "Rotation", "Orientation")


def read_metaimage(stream: IO[bytes], beside: Beside | None) -> Voxels:
    header: dict[str, str] = {}
    for line in contents.header_lines(stream):
        name, _, value = map(str.strip, line.partition("="))
        header[name] = value
        if name == "ElementDataFile":
            break

    def numbers(names: tuple[str, ...], default: NDArray[Any]) -> NDArray[Any]:
        given = [header[name].split() for name in names if name in header]
        return np.array(given[0], float).reshape(default.shape) if given else default

    def holds(name: str, default: str = "False") -> bool:
        return header.get(name, default).lower().startswith(("t", "1"))

    sizes = [int(header.get("ElementNumberOfChannels", 1)), *map(int, header["DimSize"].split())]
    order = ">" if holds("BinaryDataByteOrderMSB") or holds("ElementByteOrderMSB") else "<"
    kind = header["ElementType"].removeprefix("MET_").removesuffix("_ARRAY")
    dtype, count = np.dtype(order + _TYPES[kind]), len(sizes) - 1
    wanted = contents.declared_bytes(sizes if sizes[0] != 1 else sizes[1:], dtype)
    spacing = numbers(("ElementSpacing", "ElementSize"), np.ones(count))
    steps = numbers(_DIRECTIONS, np.eye(count)) * spacing[:, None]
    affine = contents.affine_of(steps[:3, :3], numbers(_CORNER, np.zeros(count))[:3])
    name = header["ElementDataFile"]
    with contents.data_stream(stream, None if name.upper() == "LOCAL" else name, beside) as data:
        if data is not stream:
            contents.skip(data, int(header.get("HeaderSize", 0)), wanted)
        source: Any = _Inflating(data) if holds("CompressedData") else data
        values = contents.read_values(source, sizes, dtype, as_text=not holds("BinaryData", "True"))
    oriented = count >= 3 and any(name in header for name in (*_CORNER, *_DIRECTIONS))
    layers = contents.as_layers(values, range(1, min(count, 3) + 1))
    return Voxels("MetaImage", layers, affine, oriented, header)


class _Inflating(io.RawIOBase):
    """A zlib stream as a file, which the standard library offers only for gzip."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._inflater = stream, zlib.decompressobj(zlib.MAX_WBITS | 32)

    def read(self, size: int = -1) -> bytes:
        while size and not self._inflater.eof:
            packed = self._inflater.unconsumed_tail or self._stream.read(2**16)
            if piece := self._inflater.decompress(packed, size):
                return piece
            if not packed:
                raise EOFError
        return b""
