"""An assignment's life: taking a place, keeping it, and giving it up or filling it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cache, partial
from itertools import count
from typing import Any, TypeVar

from pydantic import Field
from sqlalchemy import ColumnElement, Select, bindparam, select
from sqlalchemy.orm import contains_eager, joinedload, undefer

from app.cases import cases, identity, material
from app.cases.models import Case, Status
from app.core import audit, db, events
from app.core.columns import now
from app.core.errors import ConflictError, NotFoundError
from app.projects.models import Member
from app.projects.ontologies import versions
from app.projects.settings import Section
from app.work import offers, shown
from app.work.models import HAS_ROOM, Assignment, Kind, Purpose, State, Task
from app.work.purposes import GATED, ROLE

#: Given the tasks that someone may take, it picks one.
Choice = Callable[[Select[Task]], Task | None]

_Result = TypeVar("_Result")

_PLACES = select(Assignment.place).filter_by(task_id=bindparam("task"))
_EXPIRED = select(Assignment.id).where(Assignment.expires_at < bindparam("now"))
_HELD = (
    select(Assignment)
    .filter_by(id=bindparam("id"))
    .options(joinedload(Assignment.member).joinedload(Member.project))
)
_WHOLE = _HELD.options(joinedload(Assignment.task), joinedload(Assignment.case))


@dataclass(frozen=True)
class Skipped:
    assignment: Assignment


class LeaseSettings(Section):
    slug = "leases"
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


def holding(assignment: Assignment, change: Callable[[], _Result]) -> _Result:
    """Make a change to one assignment and its case, side by side with other people's work."""

    id_ = assignment.id

    def afresh() -> _Result:
        # This also reads its member, project, task and case again: in one query, not five.
        if db.session().scalar(_WHOLE, {"id": id_}) is None:
            raise NotFoundError(f"The case of assignment {id_} has been withdrawn.")
        return change()

    rows = {Member: [assignment.member_id], Case: [assignment.case_id], Assignment: [id_]}
    return db.side_by_side(afresh, rows)


def _with_cases(query: Select[Assignment]) -> Select[Assignment]:
    """For `_held`. Each row is read afresh once its case is locked, and so is its task."""
    return (
        query.join(Assignment.task)
        .join(Assignment.case)
        .options(contains_eager(Assignment.task), contains_eager(Assignment.case))
        .order_by(Case.id, Assignment.id)
        .with_for_update(of=(Case, Task, Assignment), key_share=True)
        .execution_options(populate_existing=True)
    )


def _held(query: Select[Assignment], **values: Any) -> Sequence[Assignment]:
    found = db.session().scalars(query, values).all()
    db.note_held(Case, (assignment.case_id for assignment in found))
    return found


def _renew(assignment: Assignment) -> None:
    minutes = LeaseSettings.of(assignment.member.project).minutes
    assignment.state, assignment.expires_at = State.OPEN, now() + timedelta(minutes=minutes)
    assignment.deferred_until = assignment.note = None


def _seat(assignment: Assignment) -> None:
    """Give it the first free place on its task, which grows if it is full."""
    task = assignment.task
    with db.session().no_autoflush:
        held = set(db.session().scalars(_PLACES, {"task": task.id})) if task.taken else set()
    assignment.place = next(place for place in count(1) if place not in held)
    task.wanted = task.wanted if task.has_free_place else task.taken + 1
    task.taken += 1
    task.done += assignment.state == State.SUBMITTED


def vacate(assignment: Assignment) -> None:
    """Return its place to the pool. Submitted work stays, and no longer counts."""
    with db.writing() as session:
        if assignment.place is not None:
            assignment.place = None
            assignment.task.taken -= 1
            assignment.task.done -= assignment.state == State.SUBMITTED
            cases.note_changes(assignment.task.project_id, [assignment.case_id])
        if assignment.state == State.OPEN:
            assignment.state, assignment.expires_at = State.LAPSED, None
        session.flush()


def count_again(assignment: Assignment) -> None:
    """Give submitted work its place back, on a larger task if others have filled it meanwhile."""
    with db.writing() as session:
        _seat(assignment)
        session.flush()
        cases.note_changes(assignment.task.project_id, [assignment.case_id])


def lapse(*conditions: ColumnElement[bool]) -> None:
    """End the open leases that meet the conditions."""
    with db.writing():
        query = select(Assignment).filter_by(state=State.OPEN).where(*conditions)
        for assignment in _held(_with_cases(query)):
            vacate(assignment)


def lapse_expired() -> None:
    with db.writing() as session:
        session.flush()
        for assignment_id in session.connection().scalars(_EXPIRED, {"now": now()}).all():
            db.require_turn()
            db.attempt(partial(vacate, session.get_one(Assignment, assignment_id)))


def lapse_unfit(member: Member) -> None:
    """End the leases that need a role or a pass which the member no longer has."""
    lost = [purpose for purpose in Purpose if ROLE[purpose] not in member.roles]
    lost += () if member.is_qualified else GATED
    lapse(Assignment.member_id == member.id, Assignment.purpose.in_(lost))


def _findings_for(task: Task, member: Member) -> tuple[str, ...] | None:
    """Someone who joins a panel after a re-read of its case is asked only the rest."""
    if task.kind != Kind.PANEL or member.project.ontology_version == 1:
        return task.findings if task.kind == Kind.REREAD else None
    had = select(Assignment.findings).filter_by(member_id=member.id, case_id=task.case_id)
    asked = {id_ for findings in db.session().scalars(had) for id_ in findings or ()}
    leaves = versions.tree(member.project).leaves
    return tuple(id_ for id_ in leaves if id_ not in asked) if asked else None


def claim(task: Task, member: Member, *, by_manager: bool = False) -> Assignment:
    """Lease a place on a task that `offers` gave, in the same `writing` block.

    A manager who puts in someone's work can do so on a full task, which grows.
    """
    with db.writing() as session:
        if not (by_manager or (task.is_open and task.has_free_place)):
            raise ConflictError("This case has all the readers that it needs. Take the next one.")
        project, case, findings = member.project, task.case, _findings_for(task, member)
        material.freeze(case)
        assignment = Assignment(task=task, member=member, case=case, purpose=task.purpose)
        assignment.ontology_version, assignment.findings = project.ontology_version, findings
        assignment.draft, assignment.has_fetched_images = None, False
        assignment.withheld = shown.withheld(project, task.purpose)
        _renew(assignment)
        _seat(assignment)
        session.add(assignment)
        # The role, not the purpose: the trail must not tell gold cases from live ones.
        audit.record("case.viewed", case.name, project.id, role=ROLE[task.purpose])
        session.flush()
    return assignment


@cache
def _resumable(kinds: tuple[Kind, ...]) -> Select[Assignment]:
    is_due = Assignment.deferred_until.is_(None) | (Assignment.deferred_until <= bindparam("now"))
    return (
        _with_cases(select(Assignment))
        .where(Assignment.member_id == bindparam("member"), Assignment.state.in_(offers.UNFINISHED))
        .where(Task.kind.in_(kinds), (Assignment.state == State.OPEN) | (is_due & HAS_ROOM))
        .options(undefer(Assignment.draft))
    )


def hand_out(
    member: Member,
    kinds: Sequence[Kind],
    number: int = 1,
    *,
    where: Sequence[ColumnElement[bool]] = (),
    choose: Choice | None = None,
) -> list[Assignment]:
    """Up to `number` assignments: the member's open ones, lapsed ones with room, then new ones.

    `where` narrows the tasks to one queue's. Without `choose`, the first of them is taken. Side
    by side with other writers, the member must be held, and `choose` must use `tasks.pick`.
    """
    with db.writing() as session:
        lapse_expired()
        held, new = _resumable(tuple(kinds)), offers.new_to(member, *kinds)
        if where:
            held, new = held.where(*where), new.where(*where)
        given: list[Assignment] = []
        unfinished = _held(held, member=member.id, now=now())
        for assignment in sorted(unfinished, key=lambda each: (each.state != State.OPEN, each.id)):
            if len(given) < number and _keep(assignment):
                given.append(assignment)
        while len(given) < number:
            events.follow_now()
            task = choose(new) if choose else session.scalar(new.limit(1))
            if task is None:
                break
            given.append(claim(task, member))
    return given


def _is_paused(assignment: Assignment) -> bool:
    return assignment.purpose in GATED and not assignment.member.is_qualified


def _is_fit(assignment: Assignment) -> bool:
    return not _is_paused(assignment) and offers.is_still_fit(assignment)


def _keep(assignment: Assignment) -> bool:
    """Renew an open lease, or resume a lapsed one if its task has room."""
    task = assignment.task
    if not _is_fit(assignment):
        vacate(assignment)
    elif assignment.state == State.OPEN or (task.is_open and task.has_free_place):
        if assignment.place is None:
            _seat(assignment)
        _renew(assignment)
        db.session().flush()
    return assignment.state == State.OPEN


def why_lost(assignment: Assignment) -> str | None:
    """Why unfinished work would not count if it were submitted now, in its holder's words."""
    task = assignment.task
    if _is_paused(assignment):
        return "Your live cases have been paused."
    if assignment.case.status != Status.READY:
        return "This case has been taken out of the queues for now."
    if not offers.is_still_fit(assignment):
        return "You have since met this case or its patient in other work."
    if assignment.place is not None or (task.is_open and task.has_free_place):
        return None
    if task.is_open:
        return "This case was idle for too long, and has gone to someone else."
    return "This work is no longer needed."


def require_unfinished(assignment: Assignment) -> None:
    if assignment.state not in offers.UNFINISHED:
        raise ConflictError(f"This assignment is {assignment.state} already. Take the next one.")


def renew(assignment: Assignment) -> None:
    """Note that its holder is still at work."""
    with db.writing():
        require_unfinished(assignment)
        _keep(assignment)


def complete(assignment: Assignment, *, by_manager: bool = False) -> bool:
    """Mark it submitted, in the `writing` block that stores the work. Says whether that counts:
    work that comes after its place has gone, or after a pause, is kept but does not.

    Work that a manager puts in for its reader always has a place.
    """
    with db.writing():
        is_fit = by_manager or _is_fit(assignment)
        if not by_manager:
            require_unfinished(assignment)
        if not is_fit:
            vacate(assignment)
        elif assignment.place is None and (by_manager or assignment.task.has_free_place):
            _seat(assignment)
        counts = assignment.place is not None
        assignment.task.done += counts
        assignment.state, assignment.closed_at = State.SUBMITTED, now()
        assignment.expires_at = assignment.deferred_until = assignment.draft = None
        assignment.note = None if counts else "late" if is_fit else "paused"
        cases.note_changes(assignment.task.project_id, [assignment.case_id])
    return counts


def defer(assignment: Assignment, wait: timedelta, note: str = "") -> None:
    """Put it aside with its draft. It returns later, unless someone else has taken it by then."""
    with db.writing():
        require_unfinished(assignment)
        vacate(assignment)
        assignment.deferred_until = now() + wait
        assignment.note = note and identity.scrub(assignment.case, note)
        audit.record("case.deferred", assignment.case.name, assignment.case.project_id)


def skip(assignment: Assignment, reason: str) -> None:
    """Give it up for good: the task goes to someone else. Safe to repeat."""
    with db.writing():
        if assignment.state == State.SKIPPED:
            return
        require_unfinished(assignment)
        vacate(assignment)
        assignment.state, assignment.closed_at, assignment.note = State.SKIPPED, now(), reason
        audit.record("case.skipped", assignment.case.name, assignment.case.project_id)
        events.announce(Skipped(assignment))


def take_back_skips(*conditions: ColumnElement[bool]) -> int:
    """Offer skipped work to those who skipped it again. Returns how many."""
    with db.writing() as session:
        found = session.scalars(
            select(Assignment).filter_by(state=State.SKIPPED).where(*conditions)
        )
        assignments = found.all()
        for assignment in assignments:
            assignment.state, assignment.closed_at, assignment.note = State.LAPSED, None, None
    return len(assignments)
