"""The Jobs page, and the same in the API."""

from flask import g, render_template, request
from flask.typing import ResponseReturnValue

from app.core import db, web
from app.core.access import May, allow
from app.core.paging import paginate
from app.operations import health, job_list
from app.projects.models import Project
from radquorum.errors import InputError

pages = web.page_blueprint("jobs", __name__)
api = web.api_blueprint("jobs", __name__)


def _state() -> str | None:
    if (state := request.args.get("state")) and state not in job_list.STATES:
        raise InputError(f"`state` is one of {', '.join(job_list.STATES)}.")
    return state


@pages.get("/projects/<project>/jobs")
@allow(May.MANAGE)
def index(project: Project) -> ResponseReturnValue:
    page = paginate(job_list.query(project, _state()))
    # Unfinished jobs come first, however many newer ones have ended since.
    states = () if _state() or page.number > 1 else ("running", "queued")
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


@api.get("/projects/<project>/jobs")
@allow(May.MANAGE)
def list_jobs(project: Project) -> ResponseReturnValue:
    """Newest first, 200 a `?page=`. `?state=` is queued, running, done, failed or cancelled."""
    page = paginate(job_list.query(project, _state()), 200)
    return {"jobs": [job_list.as_record(job) for job in page.rows], "has_next": page.has_next}


@api.post("/projects/<project>/jobs/<int:job_id>/cancel")
@allow(May.MANAGE)
def cancel_job(project: Project, job_id: int) -> ResponseReturnValue:
    """Stop a job whose `may_cancel` is true. What it has stored so far stays."""
    return job_list.as_record(job_list.cancel(project, job_id))
