"""How much adjudication is left, how long it will take, and what errors it should find."""

from statistics import median
from typing import Any

from sqlalchemy import case as sql_case
from sqlalchemy import func, select

from app.adjudication import auditing, reviews
from app.adjudication.models import FullCase, Opinion, Queue, Reason, Review
from app.adjudication.settings import AdjudicationSettings
from app.core import db
from app.projects.models import Project
from app.scoring import summaries
from app.scoring.models import CaseSummary
from app.work.models import Task

#: Seconds for a case, until the project has timed enough of its own.
_ASSUMED = {Queue.CONTESTED: 90.0, Queue.TEST: 300.0, Queue.AUDIT: 360.0}
_ENOUGH_TIMED, _LAST_TIMED = 5, 200


def _pace(project: Project, queue: Queue) -> tuple[float, bool]:
    """Seconds for a case, and whether that was measured."""
    query = select(Opinion.active_seconds).filter_by(project_id=project.id, queue=queue)
    recent = query.where(Opinion.active_seconds > 0).order_by(Opinion.id.desc()).limit(_LAST_TIMED)
    timed = [each for each in db.session().scalars(recent) if each]
    return (median(timed), True) if len(timed) >= _ENOUGH_TIMED else (_ASSUMED[queue], False)


def of(project: Project) -> dict[str, Any]:
    session, waiting = db.session(), CaseSummary.contest > 0

    def total(column: Any, where: Any) -> Any:
        return func.coalesce(func.sum(sql_case((where, column), else_=0)), 0)

    ready, errors, contested, findings, findable = session.execute(
        select(
            total(1, CaseSummary.is_ready),
            func.coalesce(func.sum(CaseSummary.expected_errors), 0.0),
            total(1, waiting),
            total(CaseSummary.contested_count, waiting),
            total(CaseSummary.contested_errors, waiting),
        ).where(summaries.all_of(project))
    ).one()
    pending = session.execute(
        select(
            Review.queue,
            Review.reason,
            total(1, Task.is_open),
            total(1, ~Task.is_open),
            total(1, Task.is_open & (Task.done > 0)),
        )
        .join(Review.task)
        .where(Review.project_id == project.id, Review.is_pending)
        .group_by(Review.queue, Review.reason)
    ).all()
    adjudicators = len(reviews.adjudicators(project))
    doubled = AdjudicationSettings.of(project).double_share * (adjudicators > 1)
    queues = {}
    for queue in Queue:
        rows = [row for row in pending if row[0] == queue]
        referred = sum(row[2] for row in rows if row[1] != Reason.ROUTINE)
        routine = contested if queue == Queue.CONTESTED else sum(r[2] for r in rows) - referred
        routine += auditing.still_to_draw(project, ready) if queue == Queue.AUDIT else 0
        half_done = sum(row[4] for row in rows)
        seconds, is_measured = _pace(project, queue)
        visits = max(routine - half_done, 0) * (1 + doubled) + half_done + referred
        queues[queue.value] = {
            "cases": routine + referred,
            "referred": referred,
            "awaiting_second": half_done,
            "without_images": sum(row[3] for row in rows),
            "seconds_per_case": seconds,
            "pace_is_measured": is_measured,
            "hours": visits * seconds / 3600,
        }
    in_full = select(func.count()).where(FullCase.project_id == project.id)
    return {
        "queues": queues,
        "hours": sum(each["hours"] for each in queues.values()),
        "contested_findings": findings,
        "test_cases": session.scalar(in_full),
        "conflicts": sum(row[2] for row in pending if row[1] == Reason.CONFLICT),
        "adjudicators": adjudicators,
        "expected_errors": float(errors),
        "expected_errors_after": max(float(errors - findable), 0.0),
    }
