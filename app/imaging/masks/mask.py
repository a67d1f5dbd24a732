"""A mask as runs of voxels, which is how it is edited, sent and stored.

Voxels are numbered through the series' own array: (slice × rows + row) × columns + column.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Self

import numpy as np
import zstandard
from numpy.typing import ArrayLike, NDArray

from app.imaging.geometry import Floats, Geometry
from consensus.masks.grid import Box, Grid, MaskError, row_runs

Integers = NDArray[np.int64]
Shape = tuple[int, int, int]

# The largest mask that is fused with others. docs/mask-files.md states these.
MAX_MARKED_VOXELS = 30_000_000
MAX_SURFACE_VOXELS = 1_000_000
MAX_RUNS = 250_000


def grid_of(geometry: Geometry) -> Grid:
    return Grid(geometry.origins, geometry.row_step, geometry.column_step, geometry.voxel_volumes)


@dataclass(frozen=True, eq=False)
class Mask:
    shape: Shape
    edges: Integers
    """Strictly ascending: where a run starts, where it stops, where the next one starts, …"""

    @classmethod
    def empty(cls, shape: Shape) -> Self:
        return cls(shape, np.zeros(0, dtype=np.int64))

    @classmethod
    def from_array(
        cls, voxels: NDArray[Any], shape: Shape | None = None, corner: Sequence[int] = (0, 0, 0)
    ) -> Self:
        """From an array (slices, rows, columns): the whole series, or a box at `corner` of one."""
        shape = shape or (voxels.shape[0], voxels.shape[1], voxels.shape[2])
        slices, rows, first, stop = row_runs(voxels)
        lines = ((slices + corner[0]) * shape[1] + rows + corner[1]) * shape[2] + corner[2]
        return cls(shape, _joined(np.column_stack([lines + first, lines + stop]).ravel()))

    @classmethod
    def from_edges(cls, edges: Integers, shape: Shape) -> Self:
        """From ascending edges, of runs that may touch or be empty."""
        return cls(shape, _joined(edges))

    @classmethod
    def from_runs(cls, runs: ArrayLike, shape: Shape) -> Self:
        """From lengths that take turns: voxels to skip, voxels to mark, voxels to skip, …"""
        lengths, size = np.asarray(runs), math.prod(shape)
        if not lengths.size:
            return cls.empty(shape)
        if (
            lengths.ndim != 1
            or lengths.dtype.kind not in "iu"
            or len(lengths) % 2
            or lengths.min() < 0
        ):
            raise MaskError("Runs are pairs of whole numbers: voxels to skip, then voxels to mark.")
        if lengths.max() > size or lengths.sum() > size:
            raise MaskError(f"The runs go past the {size:,} voxels of the series. Check its size.")
        return cls(shape, _joined(np.cumsum(lengths, dtype=np.int64)))

    @classmethod
    def decode(cls, data: bytes) -> Self:
        words = _inflate(data, "<u4").astype(np.int64)
        slices, rows, columns = words[:3].tolist()
        return cls((slices, rows, columns), np.cumsum(words[3:]))

    def encode(self) -> bytes:
        return _deflate(np.concatenate([self.shape, self.runs]).astype("<u4"))

    @property
    def runs(self) -> Integers:
        return np.diff(self.edges, prepend=0)

    @property
    def count(self) -> int:
        return int(self.runs[1::2].sum())

    def __bool__(self) -> bool:
        return len(self.edges) > 0

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Mask)
            and self.shape == other.shape
            and np.array_equal(self.edges, other.edges)
        )

    def __or__(self, other: "Mask") -> "Mask":
        return self._combine(other, [False, True, True, True])

    def __and__(self, other: "Mask") -> "Mask":
        return self._combine(other, [False, False, False, True])

    def __sub__(self, other: "Mask") -> "Mask":
        return self._combine(other, [False, True, False, False])

    def _combine(self, other: "Mask", table: list[bool]) -> "Mask":
        """`table` says what is marked of: neither, only this, only the other, both."""
        if self.shape != other.shape:
            raise ValueError(f"Masks of {self.shape} and {other.shape} cannot be combined.")
        both = np.concatenate([self.edges, other.edges])
        order = np.argsort(both, kind="stable")
        states = np.bitwise_xor.accumulate(np.where(order < len(self.edges), 1, 2))
        changed = np.diff(np.array(table)[states], prepend=False)
        return Mask(self.shape, _joined(both[order][changed]))

    def require_fusable(self) -> None:
        """Refuse a mask that would take more than a few seconds to fuse and compare."""
        if self.count > MAX_MARKED_VOXELS:
            raise MaskError(
                f"The mask has {self.count:,} voxels, and the limit is {MAX_MARKED_VOXELS:,}. "
                "Erase what is not the finding."
            )
        if len(self.edges) > 2 * MAX_RUNS or (
            self.count > MAX_SURFACE_VOXELS and self._surface_count() > MAX_SURFACE_VOXELS
        ):
            raise MaskError(
                f"The mask is too ragged: the limits are {MAX_SURFACE_VOXELS:,} voxels on its "
                f"surface and {MAX_RUNS:,} runs along its rows. Remove its islands and fill its "
                "holes."
            )

    def _surface_count(self) -> int:
        """Each row is taken to run on into the next, which spares only the series' own edges."""
        _, rows, columns = self.shape
        inner, plane = self, rows * columns
        for step in (1, -1, columns, -columns, plane, -plane):
            inner &= Mask(self.shape, self.edges + step)
        return self.count - inner.count

    def row_runs(self) -> tuple[Integers, Integers, Integers, Integers]:
        """The slice, row, first column and stop column of each run, cut at the ends of rows."""
        _, rows, columns = self.shape
        starts, stops = self.edges[::2], self.edges[1::2]
        pieces = (stops - 1) // columns - starts // columns + 1
        run = np.repeat(np.arange(len(starts)), pieces)
        line = (starts // columns)[run] + np.arange(len(run)) - (np.cumsum(pieces) - pieces)[run]
        first = np.maximum(starts[run] - line * columns, 0)
        return line // rows, line % rows, first, np.minimum(stops[run] - line * columns, columns)

    @property
    def box(self) -> Box:
        """The smallest box that holds the mask; one voxel if it is empty."""
        if not self:
            return (slice(0, 1),) * 3
        slices, rows, first, stop = self.row_runs()
        spans = (slices, slices + 1), (rows, rows + 1), (first, stop)
        return tuple(slice(int(low.min()), int(high.max())) for low, high in spans)

    def to_array(self, box: Box | None = None) -> NDArray[np.bool_]:
        """(slices, rows, columns) of the series, or of a `box` that holds the whole mask."""
        box = box or tuple(slice(0, size) for size in self.shape)
        depth, height, width = (span.stop - span.start for span in box)
        slices, rows, first, stop = self.row_runs()
        lines = ((slices - box[0].start) * height + rows - box[1].start) * width - box[2].start
        edges = np.column_stack([lines + first, lines + stop]).ravel()
        lengths = np.diff(edges, prepend=0, append=depth * height * width)
        return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(depth, height, width)

    def pieces(self, geometry: Geometry) -> tuple[Floats, Floats]:
        """The centre (runs, 3) in LPS mm, and the mm³, of each run along a row."""
        slices, rows, first, stop = self.row_runs()
        centres = grid_of(geometry).points(slices, rows, (first + stop - 1) / 2)
        return centres, (stop - first) * geometry.voxel_volumes[slices]

    def volume_ml(self, geometry: Geometry) -> float:
        return float(self.pieces(geometry)[1].sum()) / 1000


def union(masks: Iterable[Mask]) -> Mask:
    return reduce(Mask.__or__, masks)


def corner_of(box: Box) -> list[int]:
    return [span.start for span in box]


@dataclass(frozen=True, eq=False)
class ProbabilityMap:
    """A chance for each voxel of `support`, in their order. All other voxels have none."""

    support: Mask
    chances: NDArray[np.float32]

    @classmethod
    def from_array(
        cls, chances: NDArray[Any], shape: Shape | None = None, corner: Sequence[int] = (0, 0, 0)
    ) -> Self:
        inside = chances > 0
        return cls(
            Mask.from_array(inside, shape, corner), chances[inside].astype(np.float32, copy=False)
        )

    @classmethod
    def decode(cls, data: bytes) -> Self:
        split = 4 + int.from_bytes(data[:4], "little")
        return cls(Mask.decode(data[4:split]), _inflate(data[split:], "<f4"))

    def encode(self) -> bytes:
        support = self.support.encode()
        return (
            len(support).to_bytes(4, "little") + support + _deflate(np.asarray(self.chances, "<f4"))
        )

    def to_array(self) -> NDArray[np.float32]:
        chances = np.zeros(self.support.shape, dtype=np.float32)
        chances[self.support.to_array()] = self.chances
        return chances


def _joined(edges: Integers) -> Integers:
    """Ascending edges without those that cancel: runs that touch become one, and empty ones go."""
    firsts = np.flatnonzero(np.diff(edges, prepend=edges[:1] - 1))
    return edges[firsts[np.diff(firsts, append=len(edges)) % 2 == 1]]


def _deflate(words: NDArray[Any]) -> bytes:
    return zstandard.ZstdCompressor(level=3, write_checksum=True).compress(words.data)


def _inflate(data: bytes, dtype: str) -> NDArray[Any]:
    try:
        return np.frombuffer(zstandard.ZstdDecompressor().decompress(data), dtype=dtype)
    except zstandard.ZstdError as error:
        raise MaskError("A stored mask is damaged. Restore it from a backup.") from error
