"""The stored form of a series: one object of compressed slices, and an index into it.

docs/formats.md specifies it. The browser decodes the same bytes, so the server sends slices by byte
range and never decodes them.
"""

import hashlib
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NotRequired, Self

import numpy as np
import zstandard
from numpy.typing import NDArray
from typing_extensions import TypedDict

from app.imaging.errors import ImageError
from app.imaging.geometry import Geometry, GeometryRecord
from app.imaging.volume import Volume

CODEC = "gradient-zstd"
DTYPES = ("int16", "uint16", "float32")


class _Kept(threading.local):
    """A compressor for each thread, since setting one up for every slice is slow."""

    def __init__(self) -> None:
        # Residuals are noise, in which a search for repeats finds only runs of zeros. The least
        # search takes half the time of level 1, and gives no more bytes.
        least_search = zstandard.ZstdCompressionParameters(
            strategy=zstandard.STRATEGY_FAST,
            window_log=19,
            hash_log=8,
            min_match=7,
            write_checksum=True,
            write_content_size=True,
        )
        self.compressor = zstandard.ZstdCompressor(compression_params=least_search)


_kept = _Kept()


class IndexRecord(TypedDict):
    """docs/formats.md specifies it."""

    codec: str
    geometry: GeometryRecord
    dtype: str
    slopes: list[float]
    intercepts: list[float]
    padding: int | None
    offsets: list[int]
    thicknesses: NotRequired[list[float]]


@dataclass(frozen=True)
class SeriesIndex:
    """All that is needed to find, decode and place the slices of a stored series."""

    geometry: Geometry
    dtype: str
    slopes: tuple[float, ...]
    intercepts: tuple[float, ...]
    padding: int | None
    offsets: tuple[int, ...]
    """One more than there are slices: slice `n` is the bytes from `offsets[n]` to the next."""
    thicknesses: tuple[float, ...] = ()
    """Each slice's own in mm, where every slice declares one."""

    def byte_range(self, start: int, stop: int | None = None) -> tuple[int, int]:
        """The half-open range of bytes that holds slice `start`, or slices `start` to `stop`."""
        return self.offsets[start], self.offsets[start + 1 if stop is None else stop]

    def to_dict(self) -> IndexRecord:
        record: IndexRecord = {
            "codec": CODEC,
            "geometry": self.geometry.to_dict(),
            "dtype": self.dtype,
            "slopes": list(self.slopes),
            "intercepts": list(self.intercepts),
            "padding": self.padding,
            "offsets": list(self.offsets),
        }
        if self.thicknesses:
            record["thicknesses"] = list(self.thicknesses)
        return record

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        return cls(
            Geometry.from_dict(fields["geometry"]),
            fields["dtype"],
            tuple(fields["slopes"]),
            tuple(fields["intercepts"]),
            fields["padding"],
            tuple(fields["offsets"]),
            tuple(fields.get("thicknesses", ())),
        )


def offsets_of(slices: Sequence[bytes]) -> tuple[int, ...]:
    return tuple(accumulate(map(len, slices), initial=0))


def encode_slice(pixels: NDArray[Any]) -> bytes:
    """Compress one slice (rows, columns) without loss."""
    if pixels.dtype.name not in DTYPES or not pixels.dtype.isnative:
        raise ValueError(f"Pixels are stored as one of {DTYPES}, not {pixels.dtype}.")
    width = pixels.itemsize
    words = np.ascontiguousarray(pixels).view(f"i{width}")
    rise = words.copy()
    rise[1:] -= words[:-1]
    # Subtracting along the flattened slice is twice as quick as row by row.
    residual = np.empty_like(rise)
    np.subtract(rise.ravel()[1:], rise.ravel()[:-1], out=residual.ravel()[1:])
    residual[:, 0] = rise[:, 0]
    # Zigzag: small residuals of either sign get an empty high byte.
    np.right_shift(residual, 8 * width - 1, out=rise)
    residual += residual
    residual ^= rise
    planes = np.empty((width, *words.shape), dtype=np.uint8)
    for plane in planes:
        np.copyto(plane, residual, casting="unsafe")
        residual >>= 8
    return _kept.compressor.compress(planes.data)


def decode_slice(data: bytes | memoryview, index: SeriesIndex) -> NDArray[Any]:
    """The pixels (rows, columns) of one slice's bytes."""
    width = np.dtype(index.dtype).itemsize
    try:
        planes = np.frombuffer(zstandard.ZstdDecompressor().decompress(data), dtype=np.uint8)
        planes = planes.reshape(width, index.geometry.rows, index.geometry.columns)
    except (zstandard.ZstdError, ValueError) as error:
        raise ImageError("A stored slice is damaged. Restore it from a backup.") from error
    words = planes[-1].astype(f"u{width}")
    for plane in planes[-2::-1]:
        words <<= 8
        words |= plane
    words = (words >> 1) ^ -(words & 1)
    np.cumsum(words, axis=1, out=words)
    np.cumsum(words, axis=0, out=words)
    return words.view(index.dtype)


def encode_series(volume: Volume) -> tuple[bytes, SeriesIndex]:
    """The object to store, and its index."""
    slices = [encode_slice(pixels) for pixels in volume.pixels]
    index = SeriesIndex(
        volume.geometry,
        volume.pixels.dtype.name,
        volume.slopes,
        volume.intercepts,
        volume.padding,
        offsets_of(slices),
    )
    return b"".join(slices), index


def decode_series(data: bytes | memoryview, index: SeriesIndex) -> Volume:
    view = memoryview(data)
    pixels = np.empty(index.geometry.shape, dtype=index.dtype)
    for number in range(len(pixels)):
        pixels[number] = decode_slice(view[slice(*index.byte_range(number))], index)
    return Volume(pixels, index.geometry, index.slopes, index.intercepts, index.padding)


def pixel_digest(data: bytes, index: SeriesIndex) -> str:
    """A fingerprint of a stored series' pixels, whatever their header, position or slice order.

    Each zstd frame ends in a checksum of its uncompressed bytes. Hashing those costs nothing, and
    gives the same answer under every version of the compressor.
    """
    checksums = sorted(data[end - 4 : end] for end in index.offsets[1:])
    return hashlib.sha256(repr(index.geometry.shape).encode() + b"".join(checksums)).hexdigest()
