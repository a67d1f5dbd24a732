"""Pages and API of example cases."""

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, ConfigDict

from app.cases import material
from app.cases.material import View
from app.cases.models import Series
from app.core import audit, db
from app.core.access import May, allow
from app.core.errors import NotFoundError
from app.core.web import api_blueprint, back, page_blueprint
from app.gate import examples
from app.projects.models import Project
from app.projects.ontologies import versions

EXAMPLES = "/projects/<project>/ontology/examples"

pages = page_blueprint("examples", __name__)
api = api_blueprint("examples", __name__)


class NewExample(BaseModel):
    model_config = ConfigDict(extra="forbid")

    finding: str
    case: str
    note: str = ""


@pages.get(EXAMPLES)
@allow(May.MANAGE)
def index(project: Project) -> ResponseReturnValue:
    found, tree = examples.of_project(project), versions.tree(project)
    return render_template("gate/examples.html", examples=found, tree=tree)


@pages.post(EXAMPLES)
@allow(May.MANAGE)
def attach(project: Project) -> ResponseReturnValue:
    form = request.form
    example = examples.attach(project, form["finding"], form["case"], form.get("note", ""))
    flash(f"{example.case.name} is now an example.", "good")
    return redirect(url_for(".index"), 303)


@pages.post(f"{EXAMPLES}/<int:example_id>/remove")
@allow(May.MANAGE)
def remove(project: Project, example_id: int) -> ResponseReturnValue:
    examples.remove(examples.find(project, example_id))
    return back("The example is removed. Its case stays out of live work, since it has been seen.")


@pages.get(f"{EXAMPLES}/<int:example_id>")
@allow(May.VIEW_PROJECT)
def show(project: Project, example_id: int) -> ResponseReturnValue:
    example = examples.find(project, example_id)
    finding = versions.tree(project)[example.finding]
    return render_template("gate/example.html", example=example, finding=finding)


@api.post(EXAMPLES)
@allow(May.MANAGE)
@api.input(NewExample)
def create(project: Project, json_data: NewExample) -> ResponseReturnValue:
    """Attach a case to a finding. The case leaves live work and releases."""
    return {
        "id": examples.attach(project, json_data.finding, json_data.case, json_data.note).id
    }, 201


@api.delete(f"{EXAMPLES}/<int:example_id>")
@allow(May.MANAGE)
def delete(project: Project, example_id: int) -> ResponseReturnValue:
    """Stop showing an example."""
    examples.remove(examples.find(project, example_id))
    return "", 204


@api.get(f"{EXAMPLES}/<int:example_id>")
@allow(May.VIEW_PROJECT)
def describe(project: Project, example_id: int) -> ResponseReturnValue:
    """An example with its case's own series, and no report or related study."""
    example = examples.find(project, example_id)

    def url_of(series_id: int) -> str:
        return url_for(".images", example_id=example_id, series_id=series_id)

    case = material.describe(example.case, View.BLIND, url_of)
    audit.record("example.viewed", example.case.name, project.id)
    return {"finding": example.finding, "note": example.note, "case": case}


@api.get(f"{EXAMPLES}/<int:example_id>/series/<int:series_id>")
@allow(May.VIEW_PROJECT)
def images(project: Project, example_id: int, series_id: int) -> ResponseReturnValue:
    """The compressed slices that `?slices=3,4,2` names, joined in that order."""
    if series_id not in material.series_ids(examples.find(project, example_id).case, View.BLIND):
        raise NotFoundError("This example has no such series.")
    return material.slices_response(db.session().get_one(Series, series_id))
