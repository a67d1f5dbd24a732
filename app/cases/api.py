"""One case in the JSON API."""

from flask import Response, url_for
from pydantic import Field

from app.cases import cases, holding, listing, material
from app.cases.listing import CaseDetails
from app.cases.material import Material, Slices, View
from app.cases.models import Case, Series
from app.core import audit, db
from app.core.access import May, allow
from app.core.api import Input, Operations
from app.core.errors import NotFoundError
from app.projects.guard import may
from app.projects.models import Project

api = Operations("cases", __name__)


class CaseChange(Input):
    primary: int | None = Field(None, ge=1, lt=2**31, description="The id of a series.")
    strike: str | None = Field(None, description="Names or numbers to take out of its texts.")
    hold: str | None = Field(None, description="The reason.")
    exclude: str | None = Field(None, description="The reason.")
    release: bool = False
    release_series: int | None = Field(None, ge=1, lt=2**31, description="A held series' id.")
    leave_out_series: int | None = Field(None, ge=1, lt=2**31, description="A held series' id.")


class ViewedCase(CaseDetails):
    material: Material


def _view() -> View:
    return View.WITH_HELD if may(May.MANAGE) else View.EVERYTHING


def _details(case: Case) -> CaseDetails:
    return listing.details(case, blind=not may(May.VIEW_ANSWERS))


@api.get("/projects/<project>/cases/<case>")
@allow(May.VIEW_CASES)
def show(project: Project, case: str) -> ViewedCase:
    """A case, with its series and related studies. `material` is what the viewer takes."""
    found = cases.find(project, case)
    audit.record("case.viewed", found.name, project.id)

    def url_of(series_id: int) -> str:
        return url_for(".images", case=case, series_id=series_id)

    return {**_details(found), "material": material.describe(found, _view(), url_of)}


@api.patch("/projects/<project>/cases/<case>")
@allow(May.MANAGE)
def change(project: Project, case: str, body: CaseChange) -> CaseDetails:
    """Change a case's primary series, strike words from it, or hold, exclude or release it.

    A series that the import held is released or left out by its id.
    """
    holding.change(found := cases.find(project, case), **body.model_dump())
    return _details(found)


@api.get(
    "/projects/<project>/cases/<case>/series/<int:series_id>", gives=["application/octet-stream"]
)
@allow(May.VIEW_CASES)
def images(project: Project, case: str, series_id: int, query: Slices) -> Response:
    """The compressed slices that `?slices=3,4,2` names, joined in that order."""
    if series_id not in material.series_ids(cases.find(project, case), _view()):
        raise NotFoundError("This case has no such series.")
    return material.slices_response(db.session().get_one(Series, series_id), query)
