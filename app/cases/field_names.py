"""What a field is called, and the columns that their names alone rule out."""

import re
import unicodedata
from collections.abc import Iterable

from radquorum.errors import InputError
from radquorum.tables.names import spellings_of
from radquorum.tables.spelling import fold

MAX_NAME = 60
#: A case table's columns that find a case, the surest first, and those that describe it.
KEYS = ("study_uid", "accession", "file", "case")
FACTS = ("report", "question", "age", "sex", "site", "patient", "date", "modality", "patient_name")
#: Fields stand beside these in a release's table of cases, and in a search's.
_TAKEN = """split fold reads scanner patient_known has_images contested decided test_reason
    same_pixels_as status reason thickness contrast use score label source reserved train test
    external all"""
_IDENTITY = {
    "a name": r"(sur|fore|first|last|user)?names?|initials",
    "a date": r"dob|dod|born|birth(day|date)?(?!_weight)|dates?|datetime|timestamp|datum",
    "a record number": r"mrn|nhs|ssn|ids?|uu?id|identifier|accession|passport"
    r"|(?<=_)(number|num|no|nr)$",
    "an address or a telephone number": r"address|street|zip(code)?|post_?code|postal|e_?mail"
    r"|(tele)?phone|fax|pager",
}


def name_of(column: str) -> str:
    """`Care setting` and `careSetting` are both `care_setting`."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", unicodedata.normalize("NFKC", column))
    return re.sub(r"[\W_]+", "_", spaced).strip("_").lower()


def refusal(column: str) -> str | None:
    """Why a column of this name cannot be kept."""
    name = name_of(column)
    if not 0 < len(name) <= MAX_NAME:
        return f"A field's name has from 1 to {MAX_NAME} letters and digits. Rename the column."
    for what, words in _IDENTITY.items():
        if re.search(rf"(?<![^\W_])(?:{words})(?![^\W\d_])", name):
            return f"Its name says that it holds {what}. If it does not, rename the column."
    for own in (*KEYS, *FACTS):
        if fold(name) in spellings_of(own):
            return f"A column of this name is read as the case table's {own}. Rename it."
    if fold(name) in map(fold, _TAKEN.split()):
        return "Cases have a column of this name already. Rename yours."
    return None


def refused(column: str, why: str) -> InputError:
    return InputError(f"The column {column[:100]!r} cannot be kept. {why}")


def accepted(columns: Iterable[str]) -> list[str]:
    """The columns' names as fields, each once."""
    names: dict[str, str] = {}
    for column in columns:
        if why := refusal(column):
            raise refused(column, why)
        names.setdefault(fold(name_of(column)), name_of(column))
    return list(names.values())
