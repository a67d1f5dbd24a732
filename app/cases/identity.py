"""What stands in for identity: keyed hashes, site pseudonyms, shifted days and scrubbed text."""

from datetime import date

from sqlalchemy import select

from app.cases.models import Case, Origin, Patient
from app.cases.scrubbing import Scrubber
from app.core import db
from app.core.installation import current

SHIFT_DAYS = range(400, 4000)


def plain(text: str) -> str:
    """Text without the differences that typing makes."""
    return " ".join(text.casefold().split())


def hashed(project_id: int, kind: str, *parts: object) -> str:
    return current().keys.hash(kind, "\0".join(map(str, (project_id, *parts))))


def site_pseudonym(project_id: int, institution: str) -> str:
    return f"Site {hashed(project_id, 'site', plain(institution))[:6].upper()}"


def shift_of(patient: Patient) -> int:
    return SHIFT_DAYS[int(current().keys.hash("shift", patient.name), 16) % len(SHIFT_DAYS)]


def shifted_day(day: date, patient: Patient) -> int:
    return day.toordinal() - shift_of(patient)


def scrubber() -> Scrubber:
    return Scrubber(current().keys.derive("marks"))


def origin_of(case: Case) -> Origin:
    """The case's origin, made if it has none. Call it inside `db.writing()`."""
    session = db.session()
    origin = session.get(Origin, case.id)
    if origin is None:
        session.add(origin := Origin(case_id=case.id))
        session.flush()
    return origin


def marks_of(patient_id: int) -> set[str]:
    """A report can quote any of its patient's studies."""
    query = select(Origin.marks).join(Origin.case).where(Case.patient_id == patient_id)
    return {mark for marks in db.session().scalars(query) for mark in marks}


def scrub(case: Case, text: str) -> str:
    """Free text about a case, such as a reader's comment, without its patient's identity."""
    return scrubber().scrub(text, marks_of(case.patient_id))
