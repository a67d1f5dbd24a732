"""An assignment's life: taking a place, keeping it, and giving it up or filling it."""

from collections.abc import Callable, Collection
from datetime import timedelta
from itertools import count
from typing import Any

from blinker import Signal
from pydantic import Field
from sqlalchemy import ColumnElement, bindparam, select
from sqlalchemy.orm import joinedload

from app.cases import material
from app.core import audit, db
from app.core.columns import now
from app.core.errors import ConflictError
from app.projects.models import Member
from app.projects.settings import Section
from app.work.models import Assignment, Purpose, State, Task
from app.work.purposes import GATED, ROLE

#: Sent with the assignment, inside the transaction that skips it.
skipped = Signal()

_PLACES = select(Assignment.place).filter_by(task_id=bindparam("task"))
_EXPIRED = select(Assignment).where(Assignment.expires_at < bindparam("now"))
_UNFINISHED = (
    select(Assignment)
    .filter_by(member_id=bindparam("member"))
    .where((Assignment.state == State.OPEN) | (Assignment.state == State.LAPSED))
)
_HELD = (
    select(Assignment)
    .filter_by(id=bindparam("id"))
    .options(joinedload(Assignment.member).joinedload(Member.project))
)
_WHOLE = _HELD.options(joinedload(Assignment.task), joinedload(Assignment.case))


class LeaseSettings(Section):
    key = "leases"
    heading = "Leases"

    minutes: float = Field(
        60,
        gt=0,
        le=20_160,
        title="Minutes before an idle case returns to the pool",
        description="Saving a draft starts the time again.",
    )


def find(assignment_id: int) -> Assignment | None:
    return db.session().scalar(_HELD, {"id": assignment_id})


def reload(assignment: Assignment) -> None:
    """Read it afresh with its member, project, task and case: in one query, not five."""
    db.reload(assignment, _WHOLE)


def _renew(assignment: Assignment) -> None:
    minutes = LeaseSettings.of(assignment.member.project).minutes
    assignment.state, assignment.expires_at = State.OPEN, now() + timedelta(minutes=minutes)


def _take_place(assignment: Assignment) -> bool:
    task = assignment.task
    if task.is_withdrawn or (task.wanted is not None and task.taken >= task.wanted):
        return False
    seat(assignment)
    return True


def seat(assignment: Assignment) -> None:
    """Give it the first free place on its task, which must have room."""
    task = assignment.task
    with db.session().no_autoflush:
        held = set(db.session().scalars(_PLACES, {"task": task.id})) if task.taken else set()
    assignment.place = next(place for place in count(1) if place not in held)
    task.taken += 1


def vacate(assignment: Assignment) -> None:
    """Return its place to the pool. Submitted work stays, and no longer counts."""
    with db.writing() as session:
        if assignment.place is not None:
            assignment.place = None
            assignment.task.taken -= 1
            assignment.task.done -= assignment.state == State.SUBMITTED
        if assignment.state == State.OPEN:
            assignment.state, assignment.expires_at = State.LAPSED, None
        session.flush()


def lapse(*conditions: ColumnElement[bool]) -> None:
    """End the open leases that meet the conditions."""
    with db.writing() as session:
        query = select(Assignment).filter_by(state=State.OPEN).where(*conditions)
        for assignment in session.scalars(query).all():
            vacate(assignment)


def lapse_expired() -> None:
    with db.writing() as session:
        for assignment in session.scalars(_EXPIRED, {"now": now()}).all():
            vacate(assignment)


def claim(task: Task, member: Member) -> Assignment:
    """Lease a place on a task that `tasks.open_to` gave, in the same `writing` block."""
    with db.writing() as session:
        project, case = member.project, task.case
        material.freeze(case)
        assignment = Assignment(task=task, member=member, case=case, purpose=task.purpose)
        assignment.ontology_version = project.ontology_version
        if not (task.is_open and _take_place(assignment)):
            raise ConflictError("This case has all the readers that it needs. Take the next one.")
        _renew(assignment)
        session.add(assignment)
        # The role, not the purpose: the trail must not tell gold cases from live ones.
        audit.record("case.viewed", case.name, project.id, role=ROLE[task.purpose])
        session.flush()
    return assignment


def hand_out(
    member: Member,
    purposes: Collection[Purpose],
    pick: Callable[[], Task | None],
    number: int = 1,
    *,
    accepts: Callable[[Assignment], bool] = lambda _: True,
) -> list[Assignment]:
    """Up to `number` assignments: the member's open ones, lapsed ones with room, then new ones.

    `pick` chooses a new task, and `accepts` narrows the unfinished assignments to one queue's.
    """
    with db.writing() as session:
        lapse_expired()
        unfinished = sorted(
            session.scalars(_UNFINISHED, {"member": member.id}),
            key=lambda each: (each.state != State.OPEN, each.id),
        )
        given: list[Assignment] = []
        for assignment in unfinished:
            if len(given) == number or assignment.purpose not in purposes:
                continue
            if accepts(assignment) and _keep(assignment):
                given.append(assignment)
        while len(given) < number and (task := pick()):
            given.append(claim(task, member))
    return given


def _is_barred(assignment: Assignment) -> bool:
    """Whether its holder has been paused or excluded since they were given this case to label."""
    return assignment.purpose in GATED and not assignment.member.is_qualified


def _keep(assignment: Assignment) -> bool:
    """Renew an open lease, or resume a lapsed one if its task has room."""
    if _is_barred(assignment):
        vacate(assignment)
    elif assignment.state == State.OPEN or (assignment.task.is_open and _take_place(assignment)):
        _renew(assignment)
        db.session().flush()
    return assignment.state == State.OPEN


def _require_unfinished(assignment: Assignment) -> None:
    if assignment.state not in (State.OPEN, State.LAPSED):
        raise ConflictError(f"This assignment is {assignment.state} already. Take the next one.")


def renew(assignment: Assignment) -> None:
    """Note that its holder is still at work."""
    with db.writing():
        _require_unfinished(assignment)
        _keep(assignment)


def save_draft(assignment: Assignment, draft: dict[str, Any]) -> None:
    with db.writing():
        renew(assignment)
        assignment.draft = draft


def complete(assignment: Assignment, *, by_manager: bool = False) -> bool:
    """Mark it submitted, in the `writing` block that stores the work. Says whether that counts:
    work that comes after its place has gone, or after a pause, is kept but does not.

    The gate does not apply to work that a manager puts in for its reader.
    """
    with db.writing():
        _require_unfinished(assignment)
        if is_barred := not by_manager and _is_barred(assignment):
            vacate(assignment)
        counts = not is_barred and (assignment.place is not None or _take_place(assignment))
        assignment.task.done += counts
        assignment.state, assignment.closed_at = State.SUBMITTED, now()
        assignment.expires_at = assignment.draft = None
        assignment.note = None if counts else "paused" if is_barred else "late"
    return counts


def skip(assignment: Assignment, reason: str) -> None:
    """Give it up for good: the task goes to someone else. Safe to repeat."""
    with db.writing():
        if assignment.state == State.SKIPPED:
            return
        _require_unfinished(assignment)
        vacate(assignment)
        assignment.state, assignment.closed_at, assignment.note = State.SKIPPED, now(), reason
        audit.record("case.skipped", assignment.case.name, assignment.case.project_id)
        skipped.send(assignment)
