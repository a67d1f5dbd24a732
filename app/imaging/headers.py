"""The fields that are taken from DICOM headers. Nothing else in a header is ever looked at again.

These records still hold identity, and live in memory only: `app.cases` de-identifies them.
"""

from __future__ import annotations

import math
import re
from collections.abc import MutableSequence
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from pydicom import Dataset

PATIENT_NAMES = ("PatientName", "OtherPatientNames", "PatientBirthName", "PatientMotherBirthName")
STAFF_NAMES = (
    "ReferringPhysicianName",
    "PerformingPhysicianName",
    "NameOfPhysiciansReadingStudy",
    "PhysiciansOfRecord",
    "RequestingPhysician",
    "ConsultingPhysicianName",
    "OperatorsName",
    "ResponsiblePerson",
)
CODES = (
    "PatientID",
    "OtherPatientIDs",
    "AccessionNumber",
    "StudyID",
    "AdmissionID",
    "MedicalRecordLocator",
    "PatientTelephoneNumbers",
    "StudyInstanceUID",
    "StationName",
    "DeviceSerialNumber",
)
PLACES = ("InstitutionName", "InstitutionAddress", "PatientAddress", "IssuerOfPatientID")
YEARS_IN = {"Y": 1.0, "M": 1 / 12, "W": 7 / 365.25, "D": 1 / 365.25}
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


def _date(dataset: Dataset, *keywords: str) -> date | None:
    for keyword in keywords:
        try:
            return date.fromisoformat(text(dataset, keyword).replace(".", "")[:8])
        except ValueError:
            continue
    return None


@dataclass
class StudyHeader:
    uid: str = ""
    patient_id: str = ""
    issuer: str = ""
    institution: str = ""
    accession: str = ""
    patient_name: str = ""
    birth_date: date | None = None
    study_date: date | None = None
    age: int | None = None
    sex: str = ""
    description: str = ""
    names: set[str] = field(default_factory=set)
    codes: set[str] = field(default_factory=set)
    places: set[str] = field(default_factory=set)

    @classmethod
    def read(cls, dataset: Dataset) -> Self:
        born = _date(dataset, "PatientBirthDate")
        day = _date(dataset, "StudyDate", "SeriesDate", "AcquisitionDate", "ContentDate")
        header = cls(
            uid=text(dataset, "StudyInstanceUID"),
            patient_id=text(dataset, "PatientID"),
            issuer=text(dataset, "IssuerOfPatientID"),
            institution=text(dataset, "InstitutionName"),
            accession=text(dataset, "AccessionNumber"),
            patient_name=text(dataset, "PatientName"),
            birth_date=born,
            study_date=day,
            age=_age(text(dataset, "PatientAge"), born, day),
            sex=text(dataset, "PatientSex").upper(),
            description=text(dataset, "StudyDescription"),
        )
        header.note_identifiers(dataset)
        return header

    def note_identifiers(self, dataset: Dataset) -> None:
        """Collect what must be struck from free text. Each series can name other people."""
        for known, keywords in (
            (self.names, PATIENT_NAMES + STAFF_NAMES),
            (self.codes, CODES),
            (self.places, PLACES),
        ):
            known.update(word for keyword in keywords for word in words(dataset, keyword))
        for other in dataset.get("OtherPatientIDsSequence") or ():
            self.codes.update(words(other, "PatientID"))


def modality_named(words: str) -> str | None:
    """CT or MR, from a name such as `CT head`, `CTA` or `mri`."""
    match = re.match(r"(CT|MR)[AIVT]?\b", words.upper())
    return match[1] if match else None


def _age(stated: str, born: date | None, day: date | None) -> int | None:
    match = re.fullmatch(r"(\d{1,3}) ?([YMWD]?)", stated.upper())
    # Anonymisers write an age of zero where they mean none.
    if match and int(match[1]):
        return int(int(match[1]) * YEARS_IN[match[2] or "Y"])
    # They also put in birth dates such as 1 January 1900.
    if born and day and born <= day and born.year > 1900:
        return day.year - born.year - ((day.month, day.day) < (born.month, born.day))
    return None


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
