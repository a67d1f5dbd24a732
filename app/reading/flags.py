"""Cases that a reader gives up: skipped for someone else, or flagged and held for a manager."""

from collections.abc import Collection

from sqlalchemy import Select, select, update
from sqlalchemy.orm import contains_eager, joinedload

from app.cases import cases, identity, review
from app.cases.models import Case, Status
from app.core import audit, db
from app.core.errors import ConflictError, NotFoundError
from app.projects.models import Member, Project
from app.reading.models import Concern, Flag
from app.work import leases
from app.work.models import Assignment, Purpose, State

REASONS = {
    Concern.UNREADABLE: "Flagged as unreadable",
    Concern.IDENTITY: "Flagged as showing identity",
}


def skip(assignment: Assignment, reason: str) -> None:
    if assignment.purpose == Purpose.ASSESSMENT:
        raise ConflictError("An assessment case cannot be skipped. Give your best answer.")
    leases.skip(assignment, identity.scrub(assignment.case, reason))


def raise_flag(assignment: Assignment, kind: Concern, note: str, study: Case) -> None:
    """Hold the case, and with it `study`, if the concern lies in one shown beside it.

    Whoever flags it gets it back if it is returned, unless it was part of their assessment.
    """
    with db.writing() as session:
        raised = session.scalars(select(Flag).filter_by(assignment_id=assignment.id)).all()
        if any(flag.case is study and flag.returned for flag in raised):
            raise ConflictError("A manager has answered your flag on this case. Speak to them.")
        if assignment.state == State.SKIPPED and not raised:
            raise ConflictError("You have skipped this case. Tell a manager what you saw.")
        if assignment.purpose == Purpose.ASSESSMENT:
            if assignment.state == State.SUBMITTED:
                # Holding it now would take it, unmarked, out of their next attempt.
                raise ConflictError("You have answered this case. Tell a manager what you saw.")
            leases.skip(assignment, REASONS[kind])
        note = identity.scrub(study, note)
        for case in {assignment.case, study} - {flag.case for flag in raised}:
            _hold(case, Flag(assignment=assignment, kind=kind, note=note))


def _unreturned(case: Case) -> list[Flag]:
    query = select(Flag).filter_by(case_id=case.id).where(Flag.returned.is_not(True))
    return list(db.session().scalars(query.order_by(Flag.id)))


def _hold(case: Case, flag: Flag) -> None:
    # A second flag finds the case held already, and takes what it was from the first.
    if first := next(iter(_unreturned(case)), None):
        flag.status_before, flag.status_note_before = first.status_before, first.status_note_before
    else:
        flag.status_before = case.status if case.status_chosen else None
        flag.status_note_before = case.status_note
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
        # A manager who has held it for a reason of their own since releases it themselves.
        if case.status_note in REASONS.values() and not _unreturned(case):
            if flag.status_before:
                cases.set_status(case, flag.status_before, flag.status_note_before)
            else:
                review.release(case)
    return case


def end(case_ids: Collection[int]) -> None:
    """These cases are no longer held, so their flags have had their answer."""
    ended = update(Flag).where(Flag.case_id.in_(case_ids), Flag.returned.is_not(True))
    db.session().execute(ended.values(returned=True))


def holding(project: Project) -> Select[Flag]:
    """The flags whose cases are held: those that wait for an answer, then those upheld."""
    return (
        select(Flag)
        .join(Flag.case)
        .where(Flag.project_id == project.id, Flag.returned.is_not(True))
        .where(Case.status == Status.HELD)
        .options(contains_eager(Flag.case), joinedload(Flag.assignment))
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
