"""The terms of a search of a PACS, and whether a study's record meets them.

A term is a DICOM keyword and a value. It is matched as DICOM's query service does, in any case.
"""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

from pydicom.datadict import dictionary_VR, tag_for_keyword

from app.imaging.errors import ImageError

Terms = dict[str, str]
#: A study or a series as DICOM JSON, by tag.
Record = dict[str, Any]

_RANGES = {
    "DA": (r"\d{8}", "a date as 20240131, or a range as 20240101-20240131"),
    "TM": (r"(\d\d){1,3}(\.\d+)?", "a time as 1430, or a range as 0800-1200"),
}


class PacsError(ImageError):
    """The PACS cannot be searched so, or could not be reached."""


class PacsRefusalError(PacsError):
    """The PACS does not take this request, though it may take others."""


def checked(filters: Mapping[str, str]) -> Terms:
    terms = {}
    for keyword, value in filters.items():
        if not keyword or tag_for_keyword(keyword) is None:
            raise PacsError(
                f"{keyword!r} is not a DICOM keyword. Search by StudyDate, AccessionNumber, "
                "PatientID, ModalitiesInStudy, StudyDescription or StudyInstanceUID."
            )
        if value.strip("* ") == "":
            continue
        rule = _RANGES.get(dictionary_VR(keyword))
        if rule and not re.fullmatch(f"({rule[0]})?(-({rule[0]})?)?", value):
            raise PacsError(f"{keyword} takes {rule[1]}.")
        # A study has no one modality, and some servers find nothing by it.
        terms["ModalitiesInStudy" if keyword == "Modality" else keyword] = value.replace("\\", ",")
    return terms


def tag(keyword: str) -> str:
    return f"{tag_for_keyword(keyword):08X}"


def values(record: Record, keyword: str) -> list[str]:
    given = record.get(tag(keyword), {}).get("Value") or ()
    texts = (each.get("Alphabetic") if isinstance(each, dict) else each for each in given)
    parts = (part for each in texts if each is not None for part in str(each).split("\\"))
    return [text for part in parts if (text := part.strip(" \0^"))]


def field(record: Record, keyword: str) -> str:
    return next(iter(values(record, keyword)), "")


def count(record: Record, keyword: str) -> int:
    """0 where the record does not say."""
    return int(text) if (text := field(record, keyword)).isdecimal() else 0


def meets(record: Record, keyword: str, wanted: str) -> bool:
    found = values(record, keyword)
    if dictionary_VR(keyword) in _RANGES:
        first, dash, last = wanted.partition("-")
        last = last if dash else first
        plain = (re.sub("[-:]", "", each) for each in found)
        return any(first <= each.ljust(6, "0") and each[: len(last)] <= last for each in plain)
    patterns = [each.strip(" ^").replace("[", "[[]") for each in (wanted, *wanted.split(","))]
    return any(fnmatchcase(each.lower(), pattern.lower()) for each in found for pattern in patterns)


def widened(terms: Terms) -> Terms:
    """With `*` for whatever an address must escape, since some servers never undo the escapes."""
    return {
        keyword: re.sub(r"[^\w.,/:*-]+", "*", value, flags=re.A) for keyword, value in terms.items()
    }


def impossible(keyword: str) -> str:
    """A value that no study has."""
    by_type = {"DA": "18000101", "TM": "235959.999999", "UI": "1.2.0", "IS": "-77", "AS": "999Y"}
    return by_type.get(dictionary_VR(keyword), "NOSUCHVALUE")
