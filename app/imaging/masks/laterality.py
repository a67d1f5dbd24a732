"""On which side of the patient a mask lies. The midline is the head's own, not the scanner's."""

from dataclasses import dataclass

import numpy as np

from app.imaging.geometry import Geometry
from app.imaging.masks.mask import Mask, grid_of
from app.imaging.masks.regions import SliceValues

# Heads lie turned and midlines shift, so what is this close to the midline is on neither side.
MIDLINE_MM = 6.0
_SLICES, _VOXELS, _STRIDE = 9, 20_000, 2


@dataclass(frozen=True)
class Shares:
    """The shares of a mask's volume that are clearly on the patient's left and right."""

    left: float
    right: float

    @property
    def middle(self) -> float:
        return 1 - self.left - self.right

    def contradict(self, side: str) -> bool:
        lesser, greater = sorted((self.left, self.right))
        return {
            "left": self.right > 0.2,
            "right": self.left > 0.2,
            "bilateral": lesser < 0.01 and greater > 0.5,
            "midline": self.middle < 0.05 or greater - lesser > 0.8,
        }[side]

    @property
    def side(self) -> str | None:
        """The one side that the mask does not contradict, if there is just one."""
        fitting = [
            side for side in ("left", "right", "bilateral", "midline") if not self.contradict(side)
        ]
        return fitting[0] if len(fitting) == 1 else None


def find_midline(values: SliceValues, geometry: Geometry) -> float:
    """The x, in LPS mm, of the centre of all that is denser than air in a few slices."""
    count = geometry.shape[0]
    numbers = np.unique(np.linspace(0, count - 1, _SLICES).round().astype(int))
    planes = np.array([values(number)[::_STRIDE, ::_STRIDE] for number in numbers], dtype=float)
    # Only CT goes far below zero. In any other image, the background is darker than the mean.
    tissue = planes > (-300 if planes.min() < -500 else planes.mean())
    slices, rows, columns = np.nonzero(tissue if tissue.any() else ~tissue)
    return float(
        grid_of(geometry).points(numbers[slices], rows * _STRIDE, columns * _STRIDE)[:, 0].mean()
    )


def find_shares(mask: Mask, geometry: Geometry, midline: float) -> Shares:
    """From voxels taken evenly through a mask that is not empty."""
    ends = np.cumsum(mask.runs[1::2])
    taken = np.linspace(0, ends[-1] - 1, min(ends[-1], _VOXELS)).astype(int)
    run = np.searchsorted(ends, taken, side="right")
    slices, rows, columns = np.unravel_index(
        mask.edges[1::2][run] - (ends[run] - taken), mask.shape
    )
    x = grid_of(geometry).points(slices, rows, columns)[:, 0] - midline
    weights = geometry.voxel_volumes[slices]
    return Shares(*(float(np.average(sign * x > MIDLINE_MM, weights=weights)) for sign in (1, -1)))
