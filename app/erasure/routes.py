"""Erasure, as a page and in the JSON API."""

from collections.abc import Iterable

from flask import g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import Field
from sqlalchemy import Select, select

from app.cases import duplicates
from app.core import jobs
from app.core.access import May, allow
from app.core.api import Input, Operations, Started, started
from app.core.models import Job, JobState
from app.core.paging import Listed, Paged, paginate
from app.core.web import page_blueprint
from app.erasure import erasing, finding, outcomes
from app.erasure.models import Erasure
from app.projects import guard
from app.projects.models import Project

pages = page_blueprint("erasure", __name__)
api = Operations("erasure", __name__)


class Withdrawal(Input):
    patient: str
    everywhere: bool = Field(
        False, description="In every project that has the same images. For an administrator."
    )


class Erasures(Listed):
    erasures: list[outcomes.ErasureRecord]


def _listed(project: Project) -> Select[Erasure]:
    return select(Erasure).filter_by(project_id=project.id).order_by(Erasure.created_at.desc())


def _records(project: Project, erasures: Iterable[Erasure]) -> list[outcomes.ErasureRecord]:
    pairs = duplicates.open_pairs(project.id)
    return [outcomes.as_record(each, pairs, named=g.user.is_admin) for each in erasures]


def _start(project: Project, name: str, given: str, *, everywhere: bool) -> Job:
    if everywhere:
        guard.require(May.ADMINISTER)
    arguments = erasing.arguments(finding.find(project, name), given, everywhere=everywhere)
    return jobs.submit(erasing.JOB, project.id, **arguments)


@pages.route("/projects/<project>/releases/erasure", methods=["GET", "POST"])
@allow(May.MANAGE)
def index(project: Project) -> ResponseReturnValue:
    """The patient is named in a form's body, so that a source identifier never enters a URL."""
    form, preview = request.form, None
    if "confirmed" in form:
        _start(project, form["patient"], form.get("given", ""), everywhere="everywhere" in form)
        return redirect(url_for(".index"), 303)
    if request.method == "POST":
        patient = finding.find(project, form["patient"])
        preview = outcomes.preview(patient, form["patient"], named=g.user.is_admin)
    page = paginate(_listed(project))
    return render_template(
        "erasure/index.html",
        preview=preview,
        page=page,
        records=_records(project, page.rows),
        jobs=[
            job for job in jobs.latest(erasing.JOB, project.id, 10) if job.state != JobState.DONE
        ],
        outcomes=outcomes,
    )


@api.get("/projects/<project>/erasures")
@allow(May.MANAGE)
def listing(project: Project, query: Paged) -> Erasures:
    """What each erasure did, and where the same person may remain."""
    page = query.of(_listed(project))
    return {"erasures": _records(project, page.rows), "has_next": page.has_next}


@api.post("/projects/<project>/erasures", status=202)
@allow(May.MANAGE)
def erase(project: Project, body: Withdrawal) -> Started:
    """Erase a withdrawn patient's images and labels, from releases too. It cannot be undone."""
    return started(_start(project, body.patient, body.patient, everywhere=body.everywhere))
