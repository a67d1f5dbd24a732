"""A project's jobs, as a manager sees and cancels them."""

from datetime import datetime
from typing import Literal, get_args

from sqlalchemy import Select, select
from typing_extensions import TypedDict

from app.core import db, jobs, lanes
from app.core.errors import NotFoundError
from app.core.installation import current
from app.core.models import Job, JobState
from app.projects.models import Project

#: A cancelled job is stored as a failed one.
State = Literal["queued", "running", "done", "failed", "cancelled"]
STATES = get_args(State)


class JobRecord(TypedDict):
    id: int
    kind: str
    title: str
    lane: lanes.Lane
    state: JobState | Literal["cancelled"]
    stage: str
    done: int
    total: int | None
    started_by: str
    created_at: datetime
    finished_at: datetime | None
    cancelled_by: str | None
    may_cancel: bool


def query(project: Project, state: str | None = None) -> Select[Job]:
    """Newest first."""
    found = select(Job).filter_by(project_id=project.id).order_by(Job.id.desc())
    if state == "cancelled":
        return found.where(Job.cancelled_by.is_not(None))
    return found.filter_by(state=JobState(state), cancelled_by=None) if state else found


def as_record(job: Job) -> JobRecord:
    """Without its result or error, which can show answers or name a patient's file."""
    kind = lanes.of(job.kind)
    return {
        "id": job.id,
        "kind": job.kind,
        "title": kind.title,
        "lane": kind.lane,
        "state": "cancelled" if job.cancelled_by else job.state,
        "stage": job.stage,
        "done": job.done,
        "total": job.total,
        "started_by": job.actor,
        "created_at": job.created_at,
        "finished_at": job.finished_at,
        "cancelled_by": job.cancelled_by,
        "may_cancel": kind.may_cancel and not job.is_finished,
    }


def cancel(project: Project, job_id: int) -> Job:
    job = db.session().get(Job, job_id)
    if job is None or job.project_id != project.id:
        raise NotFoundError(f"{project} has no job {job_id}.")
    jobs.cancel(job)
    for key in jobs.inputs(job.arguments):
        current().store.delete(key)
    return job
