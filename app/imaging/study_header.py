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

from app.imaging.headers import items, text, words

#: Every other field that holds a person's name is known by its type.
PATIENT_NAMES = ("PatientName", "OtherPatientNames", "PatientBirthName")
CODES = (
    *("PatientID", "OtherPatientIDs", "MedicalRecordLocator", "PatientTelephoneNumbers"),
    *("AccessionNumber", "StudyID", "StudyInstanceUID", "AdmissionID", "ServiceEpisodeID"),
    *("RequestedProcedureID", "ScheduledProcedureStepID", "PerformedProcedureStepID"),
    "PlacerOrderNumberImagingServiceRequest",
    "FillerOrderNumberImagingServiceRequest",
    *("ReferringPhysicianTelephoneNumbers", "PersonTelephoneNumbers", "OrderCallbackPhoneNumber"),
    *("StationName", "DeviceSerialNumber", "ClinicalTrialSubjectID"),
)
PLACES = (
    *("InstitutionName", "InstitutionAddress", "IssuerOfPatientID"),
    *("PatientAddress", "PersonAddress", "ReferringPhysicianAddress"),
)
#: Sequences nest no deeper than this in any real header.
DEEPEST = 6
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
    patient_names: set[str] = field(default_factory=set)
    birth_dates: set[date] = field(default_factory=set)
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

    def note_identifiers(self, dataset: Dataset, depth: int = 0) -> None:
        """Collect what must be struck from free text, in sequences too: an anonymiser may leave
        the original values in one. Each series can name other people."""
        from pydicom.datadict import DicomDictionary

        for tag in list(dataset.keys()):
            kind, *_, keyword = DicomDictionary.get(tag, ("", ""))
            if keyword in PATIENT_NAMES:
                self.patient_names.update(words(dataset, keyword))
            if kind == "PN":
                self.names.update(words(dataset, keyword))
            elif keyword in CODES:
                # A step's id is often "1" or "CT HEAD", which is nobody's number.
                self.codes.update(
                    code
                    for code in words(dataset, keyword)
                    if "Procedure" not in keyword or re.search(r"\d{5}", code)
                )
            elif keyword in PLACES:
                self.places.update(words(dataset, keyword))
            elif keyword == "PatientBirthDate" and (born := _date(dataset, keyword)):
                self.birth_dates.add(born)
            elif kind == "SQ" and depth < DEEPEST and "FunctionalGroups" not in keyword:
                for item in items(dataset, keyword):
                    self.note_identifiers(item, depth + 1)


def _age(stated: str, born: date | None, day: date | None) -> int | None:
    match = re.fullmatch(r"(\d{1,3}) ?([YMWD]?)", stated.upper())
    # Anonymisers write an age of zero where they mean none.
    if match and int(match[1]):
        return int(int(match[1]) * YEARS_IN[match[2] or "Y"])
    # They also put in birth dates such as 1 January 1900.
    if born and day and born <= day and born.year > 1900:
        return day.year - born.year - ((day.month, day.day) < (born.month, born.day))
    return None
