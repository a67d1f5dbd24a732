"""Which of a study's series is the one to read: the thin axial brain one."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from app.imaging.geometry import Geometry
from app.imaging.headers import SeriesHeader

_SHARP_WORDS = re.compile(r"bone|sharp|edge|lung|knochen|\bos\b|temporal|sinus|orbit", re.I)
# Siemens numbers its sharp kernels from 50; then Canon's, Philips' and GE's.
_SHARP_KERNELS = re.compile(
    r"\b[HJBIUQ][a-z]?[5-9]\d|\bFC(3\d|5\d|8\d)\b|^(Y[A-F]|D|E|L)$|DETAIL|BONE|EDGE|LUNG"
)
_HEAD = re.compile(r"brain|head|cran|cerebr|skull|sch[aä]e?del|kopf|hirn|t[eê]te", re.I)
_ELSEWHERE = re.compile(
    r"spine|cervi|neck|hws|chest|thora|abdom|pelvi|fac(e|ial)|maxill|mandib|aort|colon", re.I
)
_PROCESSED = re.compile(
    r"\bm(in)?ip\b|perfusion|\bcb[fv]\b|monitor|bolus|track|\bmap\b|subtr", re.I
)
#: A series this much shorter than the study's longest of its kind shows only part of the head.
PART_SHARE = 0.6
#: Past this, a longer scan covers no more of the head.
HEAD_MM = 140.0


def thickness_of(geometry: Geometry) -> float:
    """The thickest slice in mm: as declared, unless most slices lie further apart than that."""
    spacing = float(np.median(geometry.gaps)) if len(geometry.gaps) else 0.0
    return round(max(geometry.slice_thickness or 0.0, spacing), 2)


@dataclass(frozen=True)
class Candidate:
    modality: str
    unfit: list[bool]
    """Whether it is a map or a single slice; of another region; not axial."""
    length_mm: float
    sharp: bool
    contrast: bool
    thickness: float
    preferences: list[int]
    """What settles it between equals; less is better."""

    @classmethod
    def of(cls, header: SeriesHeader, geometry: Geometry) -> Self:
        words = header.description.replace("_", " ")
        region = words if _HEAD.search(words) or _ELSEWHERE.search(words) else header.body_part
        return cls(
            header.modality,
            [
                geometry.shape[0] < 3 or bool(_PROCESSED.search(words)),
                bool(_ELSEWHERE.search(region)) and not _HEAD.search(region),
                geometry.plane != "axial",
            ],
            float(geometry.slice_widths.sum()),
            bool(_SHARP_WORDS.search(words) or _SHARP_KERNELS.search(header.kernel)),
            header.contrast,
            thickness_of(geometry),
            [not header.original, -geometry.shape[0], header.number or 0],
        )


def best(candidates: list[Candidate], modality: str) -> int:
    """The index of the candidate to read, in a project of `modality`. The first wins a tie."""

    def rank(index: int) -> tuple[object, ...]:
        one = candidates[index]
        longest = max(other.length_mm for other in candidates if other.unfit == one.unfit)
        partial = one.length_mm < PART_SHARE * min(longest, HEAD_MM)
        faults = one.modality != modality, one.unfit, partial, one.sharp, one.contrast
        return *faults, one.thickness, one.preferences

    return min(range(len(candidates)), key=rank)
