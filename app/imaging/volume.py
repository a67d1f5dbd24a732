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
