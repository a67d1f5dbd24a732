"""What a DICOM header says of a study and its people.

This record holds identity, and lives in memory only: `app.cases` de-identifies it.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from pydicom import Dataset

from app.imaging.headers import text, words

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


def _age(stated: str, born: date | None, day: date | None) -> int | None:
    match = re.fullmatch(r"(\d{1,3}) ?([YMWD]?)", stated.upper())
    # Anonymisers write an age of zero where they mean none.
    if match and int(match[1]):
        return int(int(match[1]) * YEARS_IN[match[2] or "Y"])
    # They also put in birth dates such as 1 January 1900.
    if born and day and born <= day and born.year > 1900:
        return day.year - born.year - ((day.month, day.day) < (born.month, born.day))
    return None
