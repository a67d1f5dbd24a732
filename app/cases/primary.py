"""Which of a study's series is the one to read: the thin axial one of the project's region."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from app.cases.settings import PrimarySettings
from app.imaging.geometry import Geometry
from app.imaging.headers import SeriesHeader

_REGIONS = re.compile(
    r"brain|head|cran|cerebr|skull|sch[aä]e?del|kopf|hirn|t[eê]te|fac(e|ial)|maxill|mandib"
    r"|spine|cervi|neck|hws|chest|thora|abdom|pelvi|aort|colon",
    re.I,
)
_PROCESSED = re.compile(
    r"\bm(in)?ip\b|perfusion|\bcb[fv]\b|monitor|bolus|track|\bmap\b|subtr|\bv(nc|ue|nca)\b", re.I
)
#: A series this much shorter than the study's longest of its kind shows only part of the region.
PART_SHARE = 0.6


def _mentions(text: str, listed: str | None) -> bool:
    """Any of the listed words, in any case. One of up to two letters must stand by itself."""
    text = text.casefold()
    words = filter(None, map(str.strip, re.split(r"[,;\n]", (listed or "").casefold())))
    return any(word in (text if len(word) > 2 else re.findall(r"\w+", text)) for word in words)


def thickness_of(geometry: Geometry) -> float:
    """The thickest slice in mm: as declared, unless most slices lie further apart than that."""
    spacing = float(np.median(geometry.gaps)) if len(geometry.gaps) else 0.0
    return round(max(geometry.slice_thickness or 0.0, spacing), 2)


@dataclass(frozen=True)
class Candidate:
    modality: str
    unfit: list[bool]
    """Whether it is a map, a single slice or a piece of a scan; of another region; not axial."""
    length_mm: float
    sharp: bool
    """Whether its reconstruction is one that comes second."""
    contrast: bool
    thickness: float
    preferences: list[int]
    """What settles it between equals; less is better."""

    @classmethod
    def of(
        cls,
        header: SeriesHeader,
        geometry: Geometry,
        wanted: PrimarySettings,
        *,
        lesser: bool = False,
    ) -> Self:
        """`lesser` marks a CT that is not in HU, or a piece of a scan that is also there whole."""
        words = header.description.replace("_", " ")
        is_named = _mentions(words, wanted.preferred_words) or _REGIONS.search(words)
        region = words if is_named else header.body_part
        lacks_edge = wanted.kernel == "sharp" and not header.sharp
        return cls(
            header.modality,
            [
                lesser or geometry.shape[0] < 3 or bool(_PROCESSED.search(words)),
                bool(_REGIONS.search(region)) and not _mentions(region, wanted.preferred_words),
                geometry.plane != "axial",
            ],
            float(geometry.slice_widths.sum()),
            _mentions(words, wanted.avoided_words) or (header.sharp and wanted.kernel == "soft"),
            header.contrast,
            thickness_of(geometry),
            [(not header.original) + 2 * lacks_edge, -geometry.shape[0], header.number or 0],
        )


def best(candidates: list[Candidate], modality: str, wanted: PrimarySettings) -> int:
    """The index of the candidate to read, in a project of `modality`. The first wins a tie."""

    def rank(index: int) -> tuple[object, ...]:
        one = candidates[index]
        longest = max(other.length_mm for other in candidates if other.unfit == one.unfit)
        partial = one.length_mm < PART_SHARE * min(longest, wanted.length_mm)
        wrong_contrast = wanted.contrast == ("without" if one.contrast else "with")
        faults = one.modality != modality, one.unfit, partial, one.sharp, wrong_contrast
        return *faults, one.thickness, one.preferences

    return min(range(len(candidates)), key=rank)
