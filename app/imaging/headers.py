"""The fields that are taken from DICOM headers. Nothing else in a header is looked at again.

Reading a field never fails: an odd value reads as none, and whoever needs it says so by name.
"""

from __future__ import annotations

import math
import re
from collections.abc import MutableSequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from pydicom import Dataset

PLACEHOLDER = re.compile(r"[0x\W_]*|anon[a-z]*|none|null|unknown|removed|redacted", re.I)
NO_AGENT = re.compile(r"no|none|nil|n/?a|0|-|(no|non|without|w/o)[ -]?contrast|native|plain", re.I)
# "Non-contrast", "pre contrast" and "without contrast" say the opposite, and are taken out first.
DENIES_CONTRAST = re.compile(r"\b(non?|un|pre|without|w/?o|sans|ohne)[ -]*(iv )?\w+", re.I)
SAYS_CONTRAST = re.compile(
    r"[ck]ontrast|\benhanced|angio|\bct[av]\b|\bce(ct)?\b|\bc ?\+|\+ ?c\b|arterial|venous"
    r"|perfusion|\bkm\b|\bgad|\b(with|w/?) (iv|c)\b",
    re.I,
)
DOSES = ("ContrastBolusVolume", "ContrastBolusTotalDose", "ContrastFlowRate")
# Siemens numbers its sharp kernels from 50; then Canon's, Philips' and GE's.
SHARP_KERNELS = re.compile(
    r"\b[HJBIUQ][a-z]?[5-9]\d|\bFC(3\d|5\d|8\d)\b|^(Y[A-F]|D|E|L)$|DETAIL|BONE|EDGE|LUNG"
)


@cache
def _entry(keyword: str) -> tuple[Any, str]:
    """A field's tag and its usual type."""
    from pydicom import datadict, tag

    return tag.Tag(keyword), datadict.dictionary_VR(keyword)


def _values(dataset: Dataset, keyword: str) -> list[Any]:
    tag, usual = _entry(keyword)
    element = dataset.get_item(tag, keep_deferred=True)
    if element is None:
        return []
    value, kind = element.value, element.VR or usual
    # The commonest types need no character set, and are read here in a fifth of pydicom's time.
    if element.is_raw and kind == "US" and value and len(value) == 2:
        return [int.from_bytes(value, "little" if element.is_little_endian else "big")]
    if element.is_raw and kind not in ("DS", "IS", "CS", "UI"):
        try:
            value = dataset[tag].value
        except Exception:  # pydicom raises errors of every kind.
            value = element.value
    if isinstance(value, bytes):
        value = value.decode("latin-1")
    if isinstance(value, str):
        return value.split("\\")
    return list(value) if isinstance(value, MutableSequence) else [] if value is None else [value]


def words(dataset: Dataset, keyword: str) -> list[str]:
    """The values of a field that are not empty."""
    return [word for value in _values(dataset, keyword) if (word := str(value).strip(" \0"))]


def text(dataset: Dataset, keyword: str) -> str:
    return " ".join(words(dataset, keyword))


def identifier(dataset: Dataset, keyword: str) -> str:
    """A UID or an id; empty if an anonymiser has put a placeholder there."""
    return "" if PLACEHOLDER.fullmatch(value := text(dataset, keyword)) else value


def numbers(dataset: Dataset, keyword: str) -> tuple[float, ...]:
    """A field's values, with decimal points or commas; none if any is not a finite number."""
    try:
        found = tuple(float(word.replace(",", ".")) for word in words(dataset, keyword))
    except ValueError:
        return ()
    return found if all(map(math.isfinite, found)) else ()


def number(dataset: Dataset, keyword: str) -> float | None:
    return next(iter(numbers(dataset, keyword)), None)


def whole_number(dataset: Dataset, keyword: str) -> int | None:
    return None if (value := number(dataset, keyword)) is None else int(value)


def items(dataset: Dataset, keyword: str) -> list[Dataset]:
    """The items of a sequence."""
    return [item for item in _values(dataset, keyword) if hasattr(item, "get_item")]


def has_bolus(dataset: Dataset) -> bool:
    """Whether a file records that contrast was given."""
    doses = [dose for keyword in DOSES for dose in numbers(dataset, keyword)]
    if any(doses) or items(dataset, "ContrastBolusAgentSequence"):
        return True
    if agent := text(dataset, "ContrastBolusAgent"):
        return not NO_AGENT.fullmatch(agent)
    # A protocol can fill these in for every scan, and then gives a dose of zero.
    details = (text(dataset, f"ContrastBolus{part}") for part in ("Route", "Ingredient"))
    return not doses and any(detail and not NO_AGENT.fullmatch(detail) for detail in details)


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
    study_uid: str = ""
    declared_files: int | None = None
    acquired_images: int | None = None
    """How many images its acquisition gave, which some scanners count over several series."""

    @property
    def sharp(self) -> bool:
        return bool(SHARP_KERNELS.search(self.kernel))

    @classmethod
    def read(cls, dataset: Dataset, modality: str) -> Self:
        description = text(dataset, "SeriesDescription") or text(dataset, "ProtocolName")
        shared = (items(dataset, "SharedFunctionalGroupsSequence") or [dataset])[0]
        display = (items(shared, "FrameVOILUTSequence") or [dataset])[0]
        reconstruction = (items(shared, "CTReconstructionSequence") or [dataset])[0]
        centre, width = number(display, "WindowCenter"), number(display, "WindowWidth")
        return cls(
            uid=identifier(dataset, "SeriesInstanceUID"),
            frame_of_reference=identifier(dataset, "FrameOfReferenceUID"),
            sop_class=text(dataset, "SOPClassUID"),
            number=whole_number(dataset, "SeriesNumber"),
            modality=modality,
            description=description,
            kernel=text(reconstruction, "ConvolutionKernel"),
            scanner=" ".join(
                words(dataset, "Manufacturer") + words(dataset, "ManufacturerModelName")
            ),
            body_part=text(dataset, "BodyPartExamined"),
            original=words(dataset, "ImageType")[:1] != ["DERIVED"],
            contrast=bool(
                SAYS_CONTRAST.search(DENIES_CONTRAST.sub("", description.replace("_", " ")))
            ),
            window=(centre, width) if centre is not None and width and width > 0 else None,
            study_uid=text(dataset, "StudyInstanceUID"),
            declared_files=whole_number(dataset, "NumberOfSeriesRelatedInstances"),
            acquired_images=whole_number(dataset, "ImagesInAcquisition"),
        )
