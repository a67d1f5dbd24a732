"""A series in memory."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.imaging.geometry import Geometry


@dataclass(frozen=True, eq=False)
class Volume:
    """Pixels as they were acquired, with what turns them into HU and places them in the patient."""

    pixels: NDArray[Any]
    """(slices, rows, columns) of int16, uint16 or float32, before rescaling."""
    geometry: Geometry
    slopes: tuple[float, ...] = ()
    """One for each slice; 1 if left out."""
    intercepts: tuple[float, ...] = ()
    """One for each slice; 0 if left out."""
    padding: int | None = None
    """The pixel value, before rescaling, that marks what lies outside the scanned field."""

    def __post_init__(self) -> None:
        if self.pixels.shape != self.geometry.shape:
            raise ValueError(f"Pixels of {self.pixels.shape} on a grid of {self.geometry.shape}.")
        count = len(self.pixels)
        object.__setattr__(self, "slopes", tuple(map(float, self.slopes)) or (1.0,) * count)
        object.__setattr__(self, "intercepts", tuple(map(float, self.intercepts)) or (0.0,) * count)

    def values(self, number: int | None = None) -> NDArray[np.float32]:
        """Rescaled values (HU for CT) of every slice, or of slice `number`. Padding included."""
        chosen = slice(None) if number is None else number
        values = self.pixels[chosen].astype(np.float32)
        values *= np.array(self.slopes, dtype=np.float32)[chosen, None, None]
        values += np.array(self.intercepts, dtype=np.float32)[chosen, None, None]
        return values

    @property
    def whole_valued(self) -> bool:
        """Whether every rescaled value is a whole number that int16 can hold."""
        scales = np.array([self.slopes, self.intercepts])
        if self.pixels.dtype.kind == "f" or (scales % 1).any():
            return False
        ends = np.array([self.pixels.min(axis=(1, 2)), self.pixels.max(axis=(1, 2))])
        ends = ends * scales[0] + scales[1]
        return bool(ends.min() >= -(2**15) and ends.max() < 2**15)


def storable(pixels: NDArray[Any]) -> NDArray[Any]:
    """The same values as int16 or uint16 where they fit, and otherwise as float32."""
    if pixels.dtype.name in ("int16", "uint16"):
        return pixels.astype(pixels.dtype.name, copy=False)
    if pixels.min() >= -(2**15) and pixels.max() < 2**15:
        narrow = pixels.astype(np.int16)
        if pixels.dtype.kind != "f" or (narrow == pixels).all():
            return narrow
    return pixels.astype(np.float32, copy=False)
