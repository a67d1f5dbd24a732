"""The Jobs page, and the same in the API."""

from flask import g, render_template, request
from flask.typing import ResponseReturnValue

from app.core import db, web
from app.core.access import May, allow
from app.core.api import Operations, from_query
from app.core.paging import Listed, Paged, paginate
from app.operations import health, job_list, job_notices
from app.projects.models import Project

pages = web.page_blueprint("jobs", __name__)
api = Operations("jobs", __name__)


class JobQuery(Paged):
    state: job_list.State | None = None


class Jobs(Listed):
    jobs: list[job_list.JobRecord]


@pages.get("/projects/<project>/jobs")
@allow(May.MANAGE)
def index(project: Project) -> ResponseReturnValue:
    wanted = from_query(JobQuery).state
    page = paginate(job_list.query(project, wanted))
    # Unfinished jobs come first, however many newer ones have ended since.
    states = () if wanted or page.number > 1 else ("running", "queued")
    first = [
        job for state in states for job in db.session().scalars(job_list.query(project, state))
    ]
    rows = [(job, job_list.as_record(job)) for job in dict.fromkeys([*first, *page.rows])]
    return render_template(
        "operations/jobs.html",
        page=page,
        rows=rows,
        states=job_list.STATES,
        unserved=health.unserved(),
        viewer=g.user.name,
    )


@pages.post("/projects/<project>/jobs/<int:job_id>/cancel")
@allow(May.MANAGE)
def cancel(project: Project, job_id: int) -> ResponseReturnValue:
    job_list.cancel(project, job_id)
    return web.back(f"Job {job_id} is cancelled.")


@pages.post("/projects/<project>/jobs/<int:job_id>/failure")
@allow(May.VIEW_CASES)
def answer(project: Project, job_id: int) -> ResponseReturnValue:
    if "again" in request.form:
        job_notices.try_again(project, job_id)
        return web.back("The job will run again.")
    job_notices.dismiss(project, job_id)
    return web.back()


@api.get("/projects/<project>/jobs")
@allow(May.MANAGE)
def list_jobs(project: Project, query: JobQuery) -> Jobs:
    """The project's jobs, newest first."""
    page = query.of(job_list.query(project, query.state))
    return {"jobs": [job_list.as_record(job) for job in page.rows], "has_next": page.has_next}


@api.post("/projects/<project>/jobs/<int:job_id>/cancel")
@allow(May.MANAGE)
def cancel_job(project: Project, job_id: int) -> job_list.JobRecord:
    """Stop a job whose `may_cancel` is true. What it has stored so far stays."""
    return job_list.as_record(job_list.cancel(project, job_id))
