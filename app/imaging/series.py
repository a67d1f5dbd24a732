"""A series on its way in: compressed for the store, with what there is to say about it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from app.imaging.headers import SeriesHeader
from app.imaging.stored import SeriesIndex, decode_slice, encode_series, encode_slice, offsets_of
from app.imaging.volume import Volume


@dataclass(eq=False)
class SeriesImages:
    header: SeriesHeader
    index: SeriesIndex
    data: bytes
    name: str
    """Its first file."""
    part: int = 0
    """Which stack it is, of a DICOM series that holds several."""
    instances: tuple[tuple[str, int], ...] = ()
    """Each slice's SOP instance UID, and its frame in that file, from 0. Empty if no UIDs name
    the slices."""
    hounsfield: bool = True
    fragment: bool = False
    """Whether it is a piece of a scan, of which a joined series shows the whole."""
    doubts: list[str] = field(default_factory=list)
    """Why a manager must look at it before anyone else does, in sentences with no identity."""
    notes: list[str] = field(default_factory=list)
    """What was unusual about it, and needs no decision."""
    pieces: list["SeriesImages"] = field(default_factory=list)
    """What it was joined from."""

    def __post_init__(self) -> None:
        self.hounsfield = self.hounsfield and self.header.modality == "CT"

    @classmethod
    def of(cls, volume: Volume, header: SeriesHeader, name: str) -> Self:
        data, index = encode_series(volume)
        return cls(header, index, data, name)

    def __len__(self) -> int:
        return len(self.index.slopes)

    @property
    def doubt(self) -> str | None:
        """Every doubt about it or its pieces."""
        doubts = (doubt for series in (self, *self.pieces) for doubt in series.doubts)
        return " ".join(dict.fromkeys(doubts)) or None

    def doubt_lettering(self, lettered: Iterable[bool]) -> None:
        """Hold the series for the first slice that seems to show text."""
        if number := next((number for number, shows in enumerate(lettered, 1) if shows), None):
            self.doubts.append(
                f"Slice {number} seems to have text burned into it, which may name the patient."
            )

    def pixels(self, number: int) -> NDArray[Any]:
        """One slice (rows, columns), before rescaling."""
        return decode_slice(self.data[slice(*self.index.byte_range(number))], self.index)

    def values(self, number: int) -> NDArray[np.float32]:
        """One slice's rescaled values. Padding included."""
        slope, intercept = self.index.slopes[number], self.index.intercepts[number]
        return self.pixels(number).astype(np.float32) * slope + intercept

    def convert(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> None:
        """Pass every pixel, and the padding value, through `change`."""
        slices = [encode_slice(change(self.pixels(number))) for number in range(len(self))]
        padding = change(np.array([self.index.padding or 0]).astype(self.index.dtype))
        self.data = b"".join(slices)
        self.index = replace(
            self.index,
            dtype=padding.dtype.name,
            padding=None if self.index.padding is None else int(padding[0]),
            offsets=offsets_of(slices),
        )

    @property
    def window(self) -> tuple[float, float]:
        """A centre and width to show it at: the scanner's, or the middle slice's usual span."""
        if self.header.window:
            return self.header.window
        middle = len(self) // 2
        values = self.values(middle)[self.pixels(middle) != self.index.padding]
        low, high = np.percentile(values[::3], [0.5, 99.5]).tolist() if values.size else (0, 0)
        return (low + high) / 2, max(high - low, 1e-6)
