"""Whether a DICOM series' values are what its header says, and their repair where that is plain.

A CT is judged by what any body shows in HU: air around it, and soft tissue inside.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from app.imaging.dicom import Frame
from app.imaging.rescales import doubt_rescales
from app.imaging.series import SeriesImages

Change = Callable[[NDArray[Any]], NDArray[Any]]

# Nearly any CT holds air or fat, so values that never go below this are not HU.
HIGHEST_MINIMUM_HU = -50
AIR_BELOW_HU = -850
# Only padding, which is one value, lies this far below air.
IMPOSSIBLE_BELOW_HU = -1500
SAMPLED_SIDE = 128
#: Fewer pixels than this, beside padding, say nothing of a series' unit.
FEWEST_JUDGED = 32
MAP_NAMES = re.compile(
    r"\bz[ -]?eff|\beff\w*[ .-]*(z\b|atomic)|electron dens|\brho\b|iodine[ -]*(map|dens|no |\()",
    re.I,
)

MAP = "Its header says that its values are not HU, so CT windows do not apply."
UNSPECIFIED = "Its rescale type is unspecified (US). Its values look like HU, and are taken for HU."
RESIGNED = (
    "Its header calls its pixels unsigned, which would make air denser than bone. They were read "
    "as signed."
)
WRAPPED = "Some of its values seem to have wrapped around: its header may give the wrong sign."
NO_RESCALE = "It has no rescale intercept, and its values are not HU, so CT windows do not apply."
NOT_HU = (
    "Its header says HU, but air and soft tissue do not have their usual values, so CT windows do "
    "not apply."
)
SHOWN_AS_USUAL = "It asks to be shown inverted (MONOCHROME1). It is in HU, and is shown as usual."
INVERTED = "It was stored inverted (MONOCHROME1), and has been turned the usual way."


@dataclass(frozen=True)
class _Sample:
    """Some pixels of a few slices, without padding, as flat arrays."""

    pixels: NDArray[Any]
    slopes: NDArray[np.float64]
    intercepts: NDArray[np.float64]
    on_rim: NDArray[np.bool_]
    """Whether each is at an end of its row, and so nearly always outside the body."""

    @classmethod
    def of(cls, series: SeriesImages) -> Self:
        index, chosen = series.index, sorted({len(series) * part // 4 for part in (1, 2, 3)})
        step = max(index.geometry.rows // SAMPLED_SIDE, 1)
        pixels = np.stack([series.pixels(number)[::step, ::step] for number in chosen])
        real = pixels != index.padding
        rank = real.cumsum(axis=2)
        numbers = np.repeat(chosen, real.sum(axis=(1, 2)))
        on_rim = (rank == 1) | (rank == rank[..., -1:])
        slopes, intercepts = np.array([index.slopes, index.intercepts])[:, numbers]
        return cls(pixels[real], slopes, intercepts, on_rim[real])

    def values(self, change: Change = np.asarray) -> NDArray[np.float64]:
        return change(self.pixels) * self.slopes + self.intercepts

    def surroundings(self, change: Change = np.asarray) -> float:
        """The usual value around the body."""
        return float(np.median(self.values(change)[self.on_rim]))


def _share(values: NDArray[np.float64], low: float, high: float) -> float:
    return float(((values >= low) & (values <= high)).mean())


def _is_tissue(values: NDArray[np.float64]) -> bool:
    """Whether a field of view with no air in it is filled with soft tissue."""
    return bool(15 <= np.median(values) <= 100)


def check_values(series: SeriesImages, frame: Frame) -> None:
    """Settle `hounsfield`, mend the pixels and add any note or doubt. `frame` is any of its own."""
    if series.hounsfield and (
        frame.unit == "other" or MAP_NAMES.search(series.header.description.replace("_", " "))
    ):
        series.hounsfield = False
        series.notes.append(MAP)
    if not series.hounsfield:
        if frame.inverted:
            _invert(series, frame)
        return
    if (sample := _Sample.of(series)).pixels.size < FEWEST_JUDGED:
        return
    if frame.inverted and sample.surroundings() < AIR_BELOW_HU:
        series.notes.append(SHOWN_AS_USUAL)
    elif frame.inverted:
        _invert(series, frame)
        series.doubts.append(f"{INVERTED} Its values may be off by a constant.")
        sample = _Sample.of(series)
    elif _mend_sign(series, frame, sample):
        sample = _Sample.of(series)
    if not _is_in_hu(sample.values()):
        series.hounsfield = False
        series.header = replace(series.header, window=None)
        series.doubts.append(NO_RESCALE if frame.unit == "no rescale" else NOT_HU)
        return
    if frame.unit == "unspecified":
        series.notes.append(UNSPECIFIED)
    doubt_rescales(series)


def _invert(series: SeriesImages, frame: Frame) -> None:
    """Mirror the pixels within the range of their bits."""
    largest = {"uint16": 2**16 - 1, "int16": 2**15 - 1}.get(series.index.dtype, 2**24)
    signed = frame.signed and series.index.dtype != "uint16"
    top = -1 if signed else min(2**frame.bits - 1, largest)
    series.convert(lambda pixels: top - pixels)
    series.header = replace(series.header, window=None)


def _mend_sign(series: SeriesImages, frame: Frame, sample: _Sample) -> bool:
    """Read unsigned pixels as signed, if only that makes sense of them."""
    values = sample.values()
    if frame.signed:
        # Unsigned pixels under a signed header put dense bone far below air.
        below = values[(values < IMPOSSIBLE_BELOW_HU) & ~sample.on_rim]
        if frame.bits < 16 and below.size and sample.surroundings() > IMPOSSIBLE_BELOW_HU:
            series.doubts.append(WRAPPED)
        return False
    if series.index.dtype != "uint16":
        return False
    spare = 16 - frame.bits

    def signed(pixels: NDArray[Any]) -> NDArray[Any]:
        return (pixels.view(np.int16) << spare) >> spare

    has_air = values.min() < HIGHEST_MINIMUM_HU
    outside = sample.surroundings() > 1000 and sample.surroundings(signed) < AIR_BELOW_HU
    inside = not has_air and _is_tissue(values) and _share(sample.values(signed), -1050, -950) > 0
    if not (outside or inside):
        return False
    if spare and has_air:
        # It could as well be unsigned, with bright padding that it does not declare.
        series.doubts.append(WRAPPED)
        return False
    series.convert(signed)
    series.notes.append(RESIGNED)
    return True


def _is_in_hu(values: NDArray[np.float64]) -> bool:
    if values.min() >= HIGHEST_MINIMUM_HU:
        return _is_tissue(values) and _share(values, 0, 0) < 0.1
    # An intercept that was applied twice puts air near -2000 and leaves no soft tissue.
    sunk = _share(values, -np.inf, IMPOSSIBLE_BELOW_HU) > 0.1
    return not (sunk and _share(values, -100, 200) < 0.002)
