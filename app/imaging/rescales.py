"""Whether the slices of a CT whose rescale changes still have values that go together.

Slices may have rescales of their own, so a change alone proves nothing. Only the slices beside a
change are decoded, and most series have none.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.imaging.series import SeriesImages

SAMPLED_SIDE = 64
AIR_HU = (-1100, -900)
TISSUE_HU = (-100, 100)
#: The most by which they differ between neighbouring slices, in HU.
AIR_SLACK = 20
TISSUE_SLACK = 10
#: Less of a slice than this may be a sinus or the scalp, which the next slice need not have.
LEAST_SHARE = 0.05

Rescale = tuple[float, float]


def doubt_rescales(series: SeriesImages) -> None:
    """Hold a series in HU for the first change of rescale that its pixels do not bear out."""
    index = series.index
    rescales = list(zip(index.slopes, index.intercepts, strict=True))
    step = max(index.geometry.rows // SAMPLED_SIDE, 1)

    @lru_cache(2)
    def sample(number: int) -> NDArray[Any]:
        return series.pixels(number)[::step, ::step]

    for at in range(1, len(series)):
        if rescales[at - 1] == rescales[at]:
            continue
        pair = np.stack([sample(at - 1), sample(at)])
        pair = pair[:, (pair != index.padding).all(axis=0)].astype(np.float64)
        below, above = rescales[at - 1 : at + 1]
        if _belies(pair, below, above) or _belies(pair[::-1], above, below):
            series.doubts.append(
                f"The rescale slope or intercept changes between slices {at} and {at + 1}, and air "
                "or soft tissue jumps in value there: one of them may not be in HU."
            )
            return


def _belies(pair: NDArray[np.float64], first: Rescale, second: Rescale) -> bool:
    """Whether the second of two slices (2, pixels) is wrong, if the first is right."""
    trusted = pair[0] * first[0] + first[1]

    def jump(band: tuple[int, int], rescale: Rescale) -> float:
        within = (trusted >= band[0]) & (trusted <= band[1])
        if within.sum() <= LEAST_SHARE * within.size:
            return 0.0
        # A low percentile, since the head may fill most of what is air in the next slice.
        levels = np.percentile([trusted[within], pair[1, within] * rescale[0] + rescale[1]], 20, 1)
        return float(np.ptp(levels))

    if jump(AIR_HU, second) > AIR_SLACK:
        return True
    # Tissue also jumps where the head ends, but then the first slice's rescale does no better.
    better = max(TISSUE_SLACK, 2 * jump(TISSUE_HU, first))
    return jump(TISSUE_HU, second) > better and jump(AIR_HU, first) <= AIR_SLACK
