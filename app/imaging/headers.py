"""The fields that are taken from DICOM headers. Nothing else in a header is looked at again."""

from __future__ import annotations

import math
import re
from collections.abc import MutableSequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from pydicom import Dataset

NO_AGENT = re.compile(r"|no|none|nil|n/?a|0|-|(no|non|without|w/o)[ -]?contrast|native|plain", re.I)
# "Non-contrast", "pre contrast" and "without contrast" say the opposite, and are taken out first.
DENIES_CONTRAST = re.compile(r"\b(non?|un|pre|without|w/?o|sans|ohne)[ -]*(iv )?\w+", re.I)
SAYS_CONTRAST = re.compile(
    r"contrast|\benhanced|angio|\bct[av]\b|\bce(ct)?\b|\bc ?\+|\+ ?c\b|arterial|venous|perfusion",
    re.I,
)


def _values(dataset: Dataset, keyword: str) -> list[Any]:
    value = dataset[keyword].value if keyword in dataset else None
    return list(value) if isinstance(value, MutableSequence) else [] if value is None else [value]


def words(dataset: Dataset, keyword: str) -> list[str]:
    """The values of a field that are not empty."""
    return [word for value in _values(dataset, keyword) if (word := str(value).strip(" \0"))]


def text(dataset: Dataset, keyword: str) -> str:
    return " ".join(words(dataset, keyword))


def number(dataset: Dataset, keyword: str) -> float | None:
    """A field's first value; None if it is absent or empty. Anything but a number is an error."""
    values = _values(dataset, keyword)
    if not values or values[0] == "":
        return None
    if not math.isfinite(value := float(values[0])):
        raise ValueError(f"{keyword} is not finite.")
    return value


def modality_named(words: str) -> str | None:
    """CT or MR, from a name such as `CT head`, `CTA` or `mri`."""
    match = re.match(r"(CT|MR)[AIVT]?\b", words.upper())
    return match[1] if match else None


@dataclass(frozen=True)
class SeriesHeader:
    uid: str = ""
    frame_of_reference: str = ""
    sop_class: str = ""
    number: int | None = None
    modality: str = "CT"
    description: str = ""
    kernel: str = ""
    scanner: str = ""
    body_part: str = ""
    original: bool = True
    contrast: bool = False
    window: tuple[float, float] | None = None
    """The centre and width that the scanner suggests."""
    declared_files: int | None = None
    acquired_images: int | None = None
    """How many images its acquisition gave, which some scanners count over several series."""

    @classmethod
    def read(cls, dataset: Dataset, modality: str) -> Self:
        description = text(dataset, "SeriesDescription") or text(dataset, "ProtocolName")
        shared = (dataset.get("SharedFunctionalGroupsSequence") or [dataset])[0]
        display = (shared.get("FrameVOILUTSequence") or [dataset])[0]
        reconstruction = (shared.get("CTReconstructionSequence") or [dataset])[0]
        centre, width = number(display, "WindowCenter"), number(display, "WindowWidth")
        order, files, acquired = (
            None if (value := number(dataset, keyword)) is None else int(value)
            for keyword in ("SeriesNumber", "NumberOfSeriesRelatedInstances", "ImagesInAcquisition")
        )
        return cls(
            uid=text(dataset, "SeriesInstanceUID"),
            frame_of_reference=text(dataset, "FrameOfReferenceUID"),
            sop_class=text(dataset, "SOPClassUID"),
            number=order,
            modality=modality,
            description=description,
            kernel=text(reconstruction, "ConvolutionKernel"),
            scanner=" ".join(
                words(dataset, "Manufacturer") + words(dataset, "ManufacturerModelName")
            ),
            body_part=text(dataset, "BodyPartExamined"),
            original=words(dataset, "ImageType")[:1] != ["DERIVED"],
            contrast=bool(
                not NO_AGENT.fullmatch(text(dataset, "ContrastBolusAgent"))
                or dataset.get("ContrastBolusAgentSequence")
                or SAYS_CONTRAST.search(DENIES_CONTRAST.sub("", description.replace("_", " ")))
            ),
            window=(centre, width) if centre is not None and width and width > 0 else None,
            declared_files=files,
            acquired_images=acquired,
        )
