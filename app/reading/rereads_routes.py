"""Pages and API of re-reads."""

from flask import render_template, request
from flask.typing import ResponseReturnValue
from pydantic import Field

from app.core import db
from app.core.access import May, allow
from app.core.api import Input, Operations, Started, started
from app.core.models import Job
from app.core.web import back, page_blueprint
from app.projects.models import Project
from app.projects.ontologies import versions
from app.reading import rereads

REREADS = "/projects/<project>/ontology/rereads"

pages = page_blueprint("rereads", __name__)
api = Operations("rereads", __name__)


class RereadOrder(Input):
    version: int | None = Field(None, description="By default, the current one.")
    findings: list[str] | None = Field(None, description="By default, all that are new in it.")
    only_ticked: bool = False


class StartedReread(Started):
    id: int


@pages.get(REREADS)
@allow(May.MANAGE)
def index(project: Project) -> ResponseReturnValue:
    orders = rereads.everything(project)
    ordered = {id_ for each in orders for id_ in each.findings}
    offers = {
        number: [id_ for id_ in rereads.new_in(project, number) if id_ not in ordered]
        for number in range(project.ontology_version, 1, -1)
    }
    return render_template(
        "reading/rereads.html",
        tree=versions.tree(project),
        offers={number: ids for number, ids in offers.items() if ids},
        orders=[
            rereads.as_record(each) | {"job": each.job_id and db.session().get(Job, each.job_id)}
            for each in orders
        ],
    )


@pages.post(REREADS)
@allow(May.MANAGE)
def order(project: Project) -> ResponseReturnValue:
    form = request.form
    version, only_ticked = form.get("version", type=int), form.get("cases") == "ticked"
    with db.writing():
        rereads.start(
            rereads.order(project, version, form.getlist("finding"), only_ticked=only_ticked)
        )
    return back("The re-reads are ordered.")


@pages.post(f"{REREADS}/<int:reread_id>/stop")
@allow(May.MANAGE)
def stop(project: Project, reread_id: int) -> ResponseReturnValue:
    rereads.stop(rereads.find(project, reread_id))
    return back("No more of these re-reads will be offered.")


@api.get(REREADS)
@allow(May.MANAGE)
def listing(project: Project) -> list[rereads.RereadRecord]:
    """The orders for re-reads, with their progress."""
    return [rereads.as_record(each) for each in rereads.everything(project)]


@api.post(REREADS, status=202)
@allow(May.MANAGE)
def create(project: Project, body: RereadOrder) -> StartedReread:
    """Order re-reads of a version's new findings. A job finds the cases."""
    with db.writing():
        job = rereads.start(reread := rereads.order(project, **body.model_dump()))
    return {"id": reread.id, **started(job)}


@api.delete(f"{REREADS}/<int:reread_id>")
@allow(May.MANAGE)
def cancel(project: Project, reread_id: int) -> None:
    """Offer no more of an order's re-reads."""
    rereads.stop(rereads.find(project, reread_id))
