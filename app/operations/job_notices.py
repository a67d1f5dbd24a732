"""A job that fails in the background is shown above every page, until someone has dealt with it."""

from datetime import timedelta
from typing import Any

from flask import g, session
from sqlalchemy import String, cast, exists, select

from app.core import audit, db, jobs, lanes
from app.core.access import May
from app.core.columns import now
from app.core.errors import ConflictError, NotFoundError
from app.core.models import AuditEvent, Job, JobState
from app.projects import guard
from app.projects.models import Project

#: An older failure is only on the Jobs page.
_RECENT = timedelta(days=7)
_MOST = 20
_DISMISSED = "job.dismissed"


def _concerns_viewer(job: Job) -> bool:
    """Managers answer for a job that completes a change, whoever's action queued it."""
    if lanes.of(job.kind).may_cancel:
        return bool(job.actor == g.user.name)
    return guard.may(May.MANAGE)


def _was_tried_again(job: Job) -> bool:
    later = select(Job.arguments).filter_by(project_id=job.project_id, kind=job.kind)
    later = later.where(Job.id > job.id).order_by(Job.id.desc()).limit(_MOST)
    return any(
        lanes.of(job.kind).replaces_earlier or (each or {}) == (job.arguments or {})
        for each in db.session().scalars(later).all()
    )


def _failures(project: Project) -> list[Job]:
    is_dismissed = exists().where(
        AuditEvent.project_id == project.id,
        AuditEvent.subject == cast(Job.id, String),
        AuditEvent.action == _DISMISSED,
    )
    failed = select(Job).filter_by(state=JobState.FAILED, project_id=project.id, cancelled_by=None)
    failed = failed.where(Job.finished_at > now() - _RECENT, ~is_dismissed)
    return [
        job
        for job in db.session().scalars(failed.order_by(Job.id.desc()).limit(_MOST)).all()
        if _concerns_viewer(job) and not _was_tried_again(job)
    ]


def note_shown(job: Job) -> str:
    """A page shows this job itself. Its starter needs no further word of a failure that left
    nothing half done."""
    g.setdefault("jobs_shown", set()).add(job.id)
    seen = session.get("failures_seen", [])
    if job.state == JobState.FAILED and lanes.of(job.kind).may_cancel and job.id not in seen:
        session["failures_seen"] = [*seen[-_MOST:], job.id]
    return ""


def banner(project: Project) -> dict[str, Any] | None:
    """The failures, and the viewer's unfinished jobs, which the page watches in case they fail."""
    shown = {*g.get("jobs_shown", ()), *session.get("failures_seen", ())}
    unfinished = select(Job).filter_by(project_id=project.id, actor=g.user.name)
    unfinished = unfinished.where(Job.state.in_((JobState.QUEUED, JobState.RUNNING)))
    watched = db.session().scalars(unfinished.order_by(Job.id.desc()).limit(3)).all()
    told = [*_failures(project), *filter(_concerns_viewer, watched)]
    rows = [(job, lanes.of(job.kind)) for job in told if job.id not in shown]
    return {"rows": rows} if rows else None


def _failure(project: Project, job_id: int) -> Job:
    job = db.session().get(Job, job_id)
    if job is None or job.project_id != project.id or not _concerns_viewer(job):
        raise NotFoundError(f"{project} has no job {job_id} that you answer for.")
    if job.state != JobState.FAILED:
        raise ConflictError(f"Job {job_id} has not failed.")
    return job


def dismiss(project: Project, job_id: int) -> None:
    audit.record(_DISMISSED, str(job_id), project.id, kind=_failure(project, job_id).kind)


def try_again(project: Project, job_id: int) -> None:
    """Only for a job that completes a change. Any other is started afresh from its own page."""
    with db.writing():
        job = _failure(project, job_id)
        if lanes.of(job.kind).may_cancel:
            raise ConflictError("Start this again from its own page.")
        if not _was_tried_again(job):
            jobs.submit(job.kind, project.id, **job.arguments or {})
