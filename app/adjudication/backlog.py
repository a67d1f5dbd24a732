"""How much adjudication is left, how long it will take, and what errors it should find."""

from collections.abc import Sequence
from statistics import median
from typing import Any

from sqlalchemy import case as sql_case
from sqlalchemy import false, func, select
from typing_extensions import TypedDict

from app.adjudication import auditing, contested, reviews
from app.adjudication.models import ORDINARY, FullCase, Opinion, Queue, Reason, Review
from app.cases.models import Case, Status
from app.core import db
from app.projects.models import Member, Project
from app.scoring import summaries
from app.scoring.models import CaseSummary
from app.work import offers
from app.work.models import Kind, Task

#: Seconds for a case, until the project has timed enough of its own.
_ASSUMED = {Queue.CONTESTED: 90.0, Queue.TEST: 300.0, Queue.AUDIT: 360.0}
_ENOUGH_TIMED, _LAST_TIMED = 5, 200


class QueueBacklog(TypedDict):
    cases: int
    referred: int
    #: Of `cases`, those in which readers' answers about a finding are in dispute.
    disputes: int
    awaiting_second: int
    without_images: int
    seconds_per_case: float
    pace_is_measured: bool
    hours: float


class Backlog(TypedDict):
    queues: dict[Queue, QueueBacklog]
    hours: float
    contested_findings: int
    test_cases: int
    conflicts: int
    adjudicators: int
    expected_errors: float
    expected_errors_after: float


def _pace(project: Project, queue: Queue) -> tuple[float, bool]:
    """Seconds for a case, and whether that was measured."""
    query = select(Opinion.active_seconds).filter_by(project_id=project.id, queue=queue)
    recent = query.where(Opinion.active_seconds > 0).order_by(Opinion.id.desc()).limit(_LAST_TIMED)
    timed = [each for each in db.session().scalars(recent) if each]
    return (median(timed), True) if len(timed) >= _ENOUGH_TIMED else (_ASSUMED[queue], False)


def _total(column: Any, where: Any) -> Any:
    return func.coalesce(func.sum(sql_case((where, column), else_=0)), 0)


def _may_start(project: Project, member: Member | None, kind: Kind, case_id: Any) -> Any:
    if member:
        return offers.may_start(offers.Person.of(member), kind, case_id)
    return offers.anyone_may_start(project.id, kind, case_id)


def _held_up(project: Project, member: Member | None, team: Sequence[Member]) -> int:
    """The contested cases of which no new review can be opened now."""
    query = select(CaseSummary).where(CaseSummary.project_id == project.id, contested.IS_WAITING)
    if not team or not all(each.has_several_roles for each in team):
        # Only a review that is pending can keep a case from someone who has had one role.
        pending = select(Review.case_id).filter_by(project_id=project.id, is_pending=True)
        query = select(CaseSummary).where(
            CaseSummary.case_id.in_(pending), CaseSummary.contest + 0 > 0
        )
    barred = ~_may_start(project, member, Kind.REVIEW, CaseSummary.case_id) if team else false()
    return db.count(query.where(contested.IN_HAND | barred))


def _to_draw(project: Project, member: Member | None, read_cases: int) -> int:
    number = auditing.still_to_draw(project, read_cases)
    if member is None or not number:
        return number
    drawn = select(Case).where(Case.id.in_(auditing.draw(project).limit(number)))
    return db.count(drawn.where(_may_start(project, member, Kind.AUDIT, Case.id)))


def _reviews(project: Project, member: Member | None, team: Sequence[Member]) -> Sequence[Any]:
    """For each queue and reason: how many can be handed out, have one opinion of two, and are
    about answers."""
    kinds = Kind.REVIEW, Kind.AUDIT
    if member:
        query = offers.waiting_for(member, *kinds)
    else:
        query = select(Task).where(
            Task.project_id == project.id, Task.kind.in_(kinds), Task.is_open
        )
        for kind in kinds if team else ():
            stuck = offers.beyond_everyone(project.id, kind).with_only_columns(Task.id)
            query = query.where(Task.id.not_in(stuck.correlate(None)))
    columns = (
        Review.queue,
        Review.reason,
        func.count(),
        _total(1, Task.done > 0),
        func.count(Review.outcome_id),
    )
    counts = query.join(Review, Review.id == Task.review_id).with_only_columns(*columns)
    return db.session().execute(counts.group_by(Review.queue, Review.reason)).all()


def of(project: Project, member: Member | None = None) -> Backlog:
    """With an adjudicator as `member`, each queue's cases are those that it would give them, and
    nothing tells them which have gone to two."""
    session, waiting = db.session(), contested.IS_WAITING
    ready, errors, in_doubt, findings, findable = session.execute(
        select(
            _total(1, CaseSummary.is_ready),
            func.coalesce(func.sum(CaseSummary.expected_errors), 0.0),
            _total(1, waiting),
            _total(CaseSummary.contested_count, waiting),
            _total(CaseSummary.contested_errors, waiting),
        ).where(summaries.all_of(project))
    ).one()
    adjudicators = reviews.adjudicators(project)
    team = [member] if member else [session.get_one(Member, each) for each in adjudicators]
    unopened = {
        Queue.CONTESTED: in_doubt - _held_up(project, member, team),
        Queue.AUDIT: _to_draw(project, member, ready),
    }
    pending = select(Review).filter_by(project_id=project.id, is_pending=True)
    unviewable = pending.join(Review.case).where(Case.status != Status.READY)
    found, doubled = _reviews(project, member, team), 0 if member else reviews.double_share(project)
    queues: dict[Queue, QueueBacklog] = {}
    for queue in Queue:
        rows = [row for row in found if row.queue == queue]
        referred = sum(row[2] for row in rows if row.reason not in ORDINARY)
        routine = unopened.get(queue, 0) + sum(row[2] for row in rows) - referred
        half_done = 0 if member else sum(row[3] for row in rows)
        seconds, is_measured = _pace(project, queue)
        visits = (routine - half_done) * (1 + doubled) + half_done + referred
        queues[queue] = {
            "cases": routine + referred,
            "referred": referred,
            "disputes": sum(row[4] for row in rows),
            "awaiting_second": half_done,
            "without_images": db.count(unviewable.where(Review.queue == queue)),
            "seconds_per_case": seconds,
            "pace_is_measured": is_measured,
            "hours": visits * seconds / 3600,
        }
    return {
        "queues": queues,
        "hours": sum(each["hours"] for each in queues.values()),
        "contested_findings": findings,
        "test_cases": db.count(select(FullCase).filter_by(project_id=project.id)),
        "conflicts": db.count(pending.filter_by(reason=Reason.CONFLICT)),
        "adjudicators": len(adjudicators),
        "expected_errors": float(errors),
        "expected_errors_after": max(float(errors - findable), 0.0),
    }
