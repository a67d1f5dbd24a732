"""Handing out the three queues' work, and putting a case aside."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import select

from app.adjudication import auditing, contested, reviews
from app.adjudication.models import Deferral, Queue, Review
from app.adjudication.settings import AdjudicationSettings
from app.cases.identity import scrub
from app.core import audit, db
from app.core.columns import now
from app.core.errors import ConflictError
from app.projects.models import Member
from app.work import leases
from app.work.models import Assignment, Purpose, State, Task


def next_for(member: Member, queue: Queue, number: int = 1) -> list[Assignment]:
    # The draw scans every case, so it is made before the writer's turn.
    draw = auditing.next_in_the_draw(member.project) if queue == Queue.AUDIT else []
    session = db.session()

    def pick() -> Task | None:
        task = session.scalar(reviews.open_to(member, queue).limit(1))
        if task is None and queue == Queue.CONTESTED:
            task = contested.start_next(member)
        if task is None and queue == Queue.AUDIT:
            task = auditing.start_next(member, draw)
        if task is not None and task.taken == 0:
            task.wanted = reviews.places(session.get_one(Review, task.id))
        return task

    def accepts(assignment: Assignment) -> bool:
        review = session.get(Review, assignment.task_id)
        if review is None or review.queue != queue or not review.is_pending:
            return False
        if session.scalar(select(reviews.has_met(member, assignment.case_id))):
            leases.vacate(assignment)
            return False
        deferral = session.get(Deferral, assignment.id)
        return assignment.state == State.OPEN or deferral is None or deferral.until <= now()

    with db.writing():
        given = leases.hand_out(member, [Purpose.ADJUDICATION], pick, number, accepts=accepts)
        for assignment in given:
            # Its screen is drawn afresh, from today's scores.
            assignment.ontology_version = member.project.ontology_version
    return given


def defer(assignment: Assignment, note: str = "") -> Deferral:
    """Put it aside with its draft. It returns later, unless a colleague has taken it by then."""
    with db.writing() as session:
        reviews.of(assignment)
        if assignment.state not in (State.OPEN, State.LAPSED):
            raise ConflictError(
                f"This assignment is {assignment.state} already. Take the next one."
            )
        case = assignment.case
        note = scrub(case, note)
        until = now() + timedelta(hours=AdjudicationSettings.of(case.project).defer_hours)
        deferral = session.merge(Deferral(assignment_id=assignment.id, until=until, note=note))
        leases.vacate(assignment)
        audit.record("case.deferred", case.name, case.project_id)
    return deferral


def deferred_by(member: Member) -> Sequence[tuple[Deferral, Queue]]:
    """Those that are still to be decided, the first to return first."""
    query = (
        select(Deferral, Review.queue)
        .join(Deferral.assignment)
        .join(Review, Review.task_id == Assignment.task_id)
        .where(Assignment.member_id == member.id, Review.is_pending)
        .where(Assignment.state.in_([State.OPEN, State.LAPSED]))
        .order_by(Deferral.until)
    )
    return [(deferral, queue) for deferral, queue in db.session().execute(query)]
