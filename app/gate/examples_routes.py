"""Pages and API of example cases."""

from flask import Response, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from typing_extensions import TypedDict

from app.cases import material
from app.cases.material import View
from app.cases.models import Series
from app.core import audit, db
from app.core.access import May, allow
from app.core.api import (
    Input,
    Operations,
    from_form,
)
from app.core.errors import NotFoundError
from app.core.web import back, page_blueprint
from app.gate import examples
from app.projects.models import Project
from app.projects.ontologies import versions

EXAMPLES = "/projects/<project>/ontology/examples"

pages = page_blueprint("examples", __name__)
api = Operations("examples", __name__)


class NewExample(Input):
    finding: str
    case: str
    note: str = ""


class ExampleMade(TypedDict):
    id: int


class ShownExample(TypedDict):
    finding: str
    note: str
    case: material.Material


@pages.get(EXAMPLES)
@allow(May.MANAGE)
def index(project: Project) -> ResponseReturnValue:
    found, tree = examples.of_project(project), versions.tree(project)
    return render_template("gate/examples.html", examples=found, tree=tree)


@pages.post(EXAMPLES)
@allow(May.MANAGE)
def attach(project: Project) -> ResponseReturnValue:
    form = from_form(NewExample)
    example = examples.attach(project, form.finding, form.case, form.note)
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


@api.post(EXAMPLES, status=201)
@allow(May.MANAGE)
def create(project: Project, body: NewExample) -> ExampleMade:
    """Attach a case to a finding. The case leaves live work and releases."""
    return {"id": examples.attach(project, body.finding, body.case, body.note).id}


@api.delete(f"{EXAMPLES}/<int:example_id>")
@allow(May.MANAGE)
def delete(project: Project, example_id: int) -> None:
    """Stop showing an example."""
    examples.remove(examples.find(project, example_id))


@api.get(f"{EXAMPLES}/<int:example_id>")
@allow(May.VIEW_PROJECT)
def describe(project: Project, example_id: int) -> ShownExample:
    """An example with its case's own series, and no report or related study."""
    example = examples.find(project, example_id)

    def url_of(series_id: int) -> str:
        return url_for(".images", example_id=example_id, series_id=series_id)

    case = material.describe(example.case, View.BLIND, url_of)
    audit.record("example.viewed", example.case.name, project.id)
    return {"finding": example.finding, "note": example.note, "case": case}


@api.get(f"{EXAMPLES}/<int:example_id>/series/<int:series_id>", gives=[material.SLICES_TYPE])
@allow(May.VIEW_PROJECT)
def images(project: Project, example_id: int, series_id: int, query: material.Slices) -> Response:
    """The compressed slices of an example's series, joined in the order asked."""
    if series_id not in material.series_ids(examples.find(project, example_id).case, View.BLIND):
        raise NotFoundError("This example has no such series.")
    return material.slices_response(db.session().get_one(Series, series_id), query)
