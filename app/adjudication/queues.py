"""Handing out the three queues' work, and putting a case aside."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import Select, select

from app.adjudication import auditing, contested, reviews
from app.adjudication.models import Queue, Review
from app.adjudication.settings import AdjudicationSettings
from app.core import db
from app.projects.models import Member
from app.work import leases, offers
from app.work.models import Assignment, Kind, Task


def kinds_in(queue: Queue) -> list[Kind]:
    return [Kind.REVIEW, Kind.AUDIT] if queue == Queue.AUDIT else [Kind.REVIEW]


def next_for(member: Member, queue: Queue, number: int = 1) -> list[Assignment]:
    # The draw scans every case, so it is made before the writer's turn, and again within it
    # only if one of its cases has left it meanwhile.
    draw = auditing.next_in_the_draw(member.project) if queue == Queue.AUDIT else []

    def choose(waiting: Select[Task]) -> Task | None:
        """Once no review waits, the contested queue and the audit open new ones."""
        while (task := db.session().scalar(waiting.limit(1))) is None:
            if queue == Queue.CONTESTED:
                return contested.start_next(member)
            if not draw:
                break
            if not auditing.start(draw.pop(0)):
                draw[:] = auditing.next_in_the_draw(member.project)
        return task

    with db.writing():
        given = leases.hand_out(
            member, kinds_in(queue), number, where=[reviews.in_queue(queue)], choose=choose
        )
        for assignment in given:
            # Its screen is drawn afresh, from today's scores.
            assignment.ontology_version = member.project.ontology_version
    return given


def defer(assignment: Assignment, note: str = "") -> None:
    hours = AdjudicationSettings.of(reviews.of(assignment).case.project).defer_hours
    leases.defer(assignment, timedelta(hours=hours), note)


def deferred_by(member: Member) -> Sequence[tuple[Assignment, Queue]]:
    """Those that are still to be decided, the first to return first."""
    query = (
        select(Assignment, Review.queue)
        .join(Assignment.task)
        .join(Review, Review.id == Task.review_id)
        .where(Assignment.member_id == member.id, Assignment.state.in_(offers.UNFINISHED))
        .where(Assignment.deferred_until.is_not(None), Review.is_pending)
        .order_by(Assignment.deferred_until)
    )
    return [(assignment, queue) for assignment, queue in db.session().execute(query)]
