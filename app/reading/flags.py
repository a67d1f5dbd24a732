"""Cases that a reader gives up: skipped for someone else, or flagged and held for a manager."""

from sqlalchemy import Select, select

from app.cases import cases, material
from app.cases.models import Case, Series, Status
from app.core import audit, db
from app.core.errors import ConflictError, NotFoundError
from app.projects.models import Member, Project
from app.reading.models import Concern, Flag
from app.work import leases
from app.work.models import Assignment, Purpose, State
from app.work.purposes import VIEW

REASONS = {
    Concern.UNREADABLE: "Flagged as unreadable",
    Concern.IDENTITY: "Flagged as showing identity",
}


def skip(assignment: Assignment, reason: str) -> None:
    if assignment.purpose == Purpose.ASSESSMENT:
        raise ConflictError("An assessment case cannot be skipped. Give your best answer.")
    leases.skip(assignment, reason)


def raise_flag(assignment: Assignment, kind: Concern, note: str, series_id: int | None) -> None:
    """Hold the case, and with it the related study that `series_id` belongs to."""
    with db.writing() as session:
        if assignment.state == State.SKIPPED:
            if session.scalar(select(Flag.id).filter_by(assignment_id=assignment.id)):
                return
            raise ConflictError("You have skipped this case. Tell a manager what you saw.")
        raised = session.scalars(select(Flag.case_id).filter_by(assignment_id=assignment.id)).all()
        if raised and assignment.case.status == Status.HELD:
            return
        studies = {assignment.case}
        if series_id is not None:
            if series_id not in material.series_ids(assignment.case, VIEW[assignment.purpose]):
                raise NotFoundError("This assignment has no such series.")
            studies.add(session.get_one(Series, series_id).case)
        if all(study.id in raised for study in studies):
            raise ConflictError("A manager has answered your flag on this case. Speak to them.")
        if assignment.state != State.SUBMITTED:
            leases.skip(assignment, REASONS[kind])
        for study in studies:
            if study.id not in raised:
                _hold(study, Flag(assignment=assignment, kind=kind, note=note.strip()))


def _unreturned(case: Case) -> list[Flag]:
    query = select(Flag).filter_by(case_id=case.id).where(Flag.returned.is_not(True))
    return list(db.session().scalars(query.order_by(Flag.id)))


def _hold(case: Case, flag: Flag) -> None:
    # A second flag finds the case held already, and takes what it was from the first.
    first = next(iter(_unreturned(case)), None) if case.status == Status.HELD else None
    flag.status_before = first.status_before if first else case.status
    flag.status_note_before = first.status_note_before if first else case.status_note
    flag.project_id, flag.case = case.project_id, case
    db.session().add(flag)
    audit.record("case.flagged", case.name, case.project_id, kind=flag.kind)
    cases.set_status(case, Status.HELD, REASONS[flag.kind])


def answer(project: Project, flag_id: int, *, returned: bool) -> Case:
    """Answer one flag. A case goes back to its readers once all of its flags are returned."""
    with db.writing() as session:
        flag = session.get(Flag, flag_id)
        if flag is None or flag.project_id != project.id:
            raise NotFoundError(f"{project} has no flag {flag_id}.")
        case = flag.case
        if flag.returned:
            if returned:
                return case
            raise ConflictError("This flag has been answered, and its case returned.")
        flag.returned = returned
        audit.record("flag.returned" if returned else "flag.upheld", case.name, project.id)
        session.flush()
        if case.status == Status.HELD and not _unreturned(case):
            cases.set_status(case, flag.status_before, flag.status_note_before)
    return case


def holding(project: Project) -> Select[Flag]:
    """The flags whose cases are held: those that wait for an answer, then those upheld."""
    return (
        select(Flag)
        .join(Flag.case)
        .where(Flag.project_id == project.id, Flag.returned.is_not(True))
        .where(Case.status == Status.HELD)
        .order_by(Flag.returned.is_not(None), Flag.id)
    )


def skips(project: Project) -> Select[Assignment]:
    """Labellers' skipped assignments, newest first."""
    members = select(Member.id).filter_by(project_id=project.id)
    return (
        select(Assignment)
        .where(Assignment.member_id.in_(members), Assignment.state == State.SKIPPED)
        .where(Assignment.purpose.not_in([Purpose.ADJUDICATION, Purpose.STUDY]))
        .order_by(Assignment.closed_at.desc())
    )
