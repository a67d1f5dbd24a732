"""What stands in for identity: keyed hashes, site pseudonyms, shifted days and scrubbed text."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import date

from sqlalchemy import select

from app.cases.models import Case, Origin, Patient
from app.cases.scrubbing import Examined, Scrubber, without_codes
from app.cases.text_models import ProjectWords
from app.core import db
from app.core.installation import current
from app.imaging.study_header import StudyHeader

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


def header_marks(header: StudyHeader) -> set[str]:
    return scrubber().marks(
        patients=header.patient_names,
        names=header.names,
        codes=header.codes,
        places=header.places,
        dates=header.birth_dates,
    )


def add_marks(case: Case, marks: set[str]) -> None:
    origin = origin_of(case)
    origin.marks = tuple(sorted(marks.union(origin.marks)))


def names_of(patient_id: int) -> set[str]:
    """A patient's marks but for their numbers, of which every study brings more.

    A number is struck by its shape too, so only a change to these calls for scrubbing again.
    """
    query = select(Origin.marks).join(Origin.case).where(Case.patient_id == patient_id)
    return without_codes(set[str]().union(*db.session().scalars(query)))


def words_of(project_id: int) -> ProjectWords:
    """A project that has chosen no words has a blank row, which is not in the session."""
    blank = {"marks": (), "kept": (), "revision": 0, "applied_revision": 0}
    query = select(ProjectWords).filter_by(project_id=project_id)
    return db.session().scalar(query) or ProjectWords(project_id=project_id, **blank)


@dataclass(frozen=True)
class Rules:
    """How one patient's texts are scrubbed: by their marks, and their project's words."""

    marks: frozenset[str]
    kept: frozenset[str]

    def examine(self, text: str, *, in_haste: bool = False) -> Examined:
        return scrubber().examine(text, self.marks, self.kept, in_haste=in_haste)

    def scrub_note(self, text: str) -> str:
        """For what someone has typed, perhaps only in part, and now waits on."""
        return self.examine(text, in_haste=True).scrubbed

    def unchecked_scripts(self, text: str) -> list[str]:
        return scrubber().unchecked_scripts(text, self.marks)


def rules_of(cases: Sequence[Case]) -> dict[int, Rules]:
    """By patient, for cases of one project. A report can quote any of its patient's studies."""
    if not cases:
        return {}
    words = words_of(cases[0].project_id)
    marks = {case.patient_id: set(words.marks) for case in cases}
    query = select(Case.patient_id, Origin.marks).join(Origin.case)
    for patient_id, found in db.session().execute(query.where(Case.patient_id.in_(marks))):
        marks[patient_id].update(found)
    kept = frozenset(words.kept)
    return {patient_id: Rules(frozenset(each), kept) for patient_id, each in marks.items()}


def scrub(case: Case, text: str) -> str:
    """Free text about a case, such as a reader's comment, without anyone's identity."""
    return text and rules_of([case])[case.patient_id].scrub_note(text)


def scrub_in_project(project_id: int, text: str | None) -> str | None:
    """Free text about no one case, such as the reason for an export: it may name any patient."""
    if not text:
        return text
    words = words_of(project_id)
    marks = set(words.marks)
    query = (
        select(Origin.marks, Origin.name_marks).join(Origin.case).filter_by(project_id=project_id)
    )
    # PostgreSQL streams rows only inside a transaction.
    with nullcontext() if db.is_writing() else db.snapshot():
        for found, names in db.session().execute(query.execution_options(yield_per=2000)):
            # A project has millions of numbers, and they are struck by their shape.
            marks.update(without_codes(found), names)
    return Rules(frozenset(marks), frozenset(words.kept)).scrub_note(text)
