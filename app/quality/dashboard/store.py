"""Keeping the dashboard's tables, so that its pages are quick at any size.

A small project's are worked out when they are wanted. A large one's are worked out by a job, and
its pages show the last ones meanwhile.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import delete, func, select

from app.core import db, jobs
from app.core.columns import now
from app.core.errors import ConflictError, NotFoundError
from app.core.models import AuditEvent, Job
from app.gate import coverage
from app.projects import members
from app.projects.models import Project
from app.projects.ontologies import versions
from app.quality import statements
from app.quality.models import Dashboard
from app.questions.models import Outcome
from app.reading.models import Read
from app.scoring import parameters, runs
from app.work.models import Task

KIND = "dashboard"
#: The columns of a table that has no rows.
TABLES = {
    "summary": ["cases"],
    "progress": ["day", "reads", "cases_finished", "total_finished"],
    "readers": ["reader", "pseudonym", "gate", "gate_findings", "excluded_because", "reads"],
    "weeks": ["reader", "week", "reads", "median_seconds", "f1", "gold_f1"],
    "findings": ["finding"],
    "questions": ["finding", "question", "name", "positives"],
    "agreement": ["finding", "question", "name", "measure", "value"],
    "habits": ["reader", "finding", "question", "name", "measure", "value"],
    "statements": ["reader", *statements.COLUMNS],
}
#: The most reads, and the most tasks, of a small project.
SMALL = 4000
_REST, _OLDEST = timedelta(minutes=10), timedelta(hours=1)


@dataclass(frozen=True)
class Freshness:
    computed_at: datetime | None
    #: The job that is working out newer figures, or that failed to.
    job: Job | None = None


def _latest_change(project: Project) -> int:
    event = db.session().scalar(select(func.max(AuditEvent.id)).filter_by(project_id=project.id))
    fusion = db.session().scalar(select(func.max(Outcome.id)))
    return (event or 0) + (fusion or 0) + parameters.latest_id(project)


def compute(project: Project) -> None:
    # These load polars and SciPy, which a command or a server that never gets here can do without.
    from app.quality.dashboard import findings, progress, questions, readers
    from app.quality.dashboard.history import History

    with db.snapshot():
        at, change, history = now(), _latest_change(project), History.of(project)
        totals, days = progress.measure(project, history, at)
        tables = {
            "summary": [totals],
            "progress": days,
            "readers": readers.overall(project, history, at),
            "weeks": readers.weekly(history),
            "findings": findings.overall(versions.tree(project), history),
            "questions": questions.progress(project),
            "agreement": questions.between_readers(project),
            "habits": questions.of_readers(project),
            "statements": [
                {"member_id": member.id, **row}
                for member in members.everyone(project)
                for row in statements.of_member(member)
            ],
        }
    with db.writing() as session:
        session.execute(delete(Dashboard).filter_by(project_id=project.id))
        session.add_all(
            Dashboard(project_id=project.id, part=part, computed_at=at, change=change, rows=rows)
            for part, rows in tables.items()
        )


def _is_small(project: Project) -> bool:
    beyond = (
        select(each.id).filter_by(project_id=project.id).offset(SMALL) for each in (Read, Task)
    )
    return all(db.session().scalar(query.limit(1)) is None for query in beyond)


def refresh(project: Project, *, at_once: bool = False) -> Freshness:
    """Bring the figures up to date if they are behind, or begin to."""
    stored = db.session().get(Dashboard, (project.id, "summary"))
    at = stored.computed_at if stored else None
    if stored and stored.change == _latest_change(project) and now() - stored.computed_at < _OLDEST:
        return Freshness(at)
    if _is_small(project):
        compute(project)
        return Freshness(now())
    job = runs.last_job(project, KIND)
    rested = job is None or (job.finished_at and (at_once or now() - job.finished_at > _REST))
    if rested:
        job = jobs.submit(KIND, project.id)
    return Freshness(at, job if job and job.state != "done" else None)


def rows(project: Project, part: str) -> list[dict[str, Any]]:
    """A stored table. Readers are named, and their gate is today's."""
    if part not in TABLES:
        raise NotFoundError(f"There is no table {part[:40]!r}. There are: {', '.join(TABLES)}.")
    query = select(Dashboard.rows).filter_by(project_id=project.id, part=part)
    found: list[dict[str, Any]] | None = db.session().scalar(query)
    if found is None:
        raise ConflictError("The figures are being worked out. Try again in a minute.")
    if not (found and "member_id" in found[0]):
        return found
    about: dict[int, dict[str, Any]] = {}
    covered = coverage.of_passes(project) if part == "readers" else {}
    for member in members.everyone(project):
        about[member.id] = {"reader": member.name}
        if part == "readers":
            about[member.id] |= {
                "pseudonym": member.pseudonym,
                "gate": member.gate.value if member.user else None,
                "gate_findings": covered.get(member.id),
                "excluded_because": member.excluded_because,
            }
    return [about[row["member_id"]] | row for row in found]
