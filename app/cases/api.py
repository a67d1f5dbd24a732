"""Cases in the JSON API."""

from flask import request, url_for
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, ConfigDict, Field

from app.cases import cases, holding, listing, material
from app.cases.material import View
from app.cases.models import Series
from app.core import audit, db
from app.core.access import May, allow
from app.core.errors import NotFoundError
from app.core.paging import paginate
from app.core.web import api_blueprint
from app.projects.guard import may
from app.projects.models import Project

api = api_blueprint("cases", __name__)


class CaseChange(BaseModel):
    model_config = ConfigDict(extra="forbid")

    primary: int | None = Field(None, ge=1, lt=2**31, description="The id of a series.")
    strike: str | None = Field(None, description="Names or numbers to take out of its texts.")
    hold: str | None = Field(None, description="The reason.")
    exclude: str | None = Field(None, description="The reason.")
    release: bool = False
    release_series: int | None = Field(None, ge=1, lt=2**31, description="A held series' id.")
    leave_out_series: int | None = Field(None, ge=1, lt=2**31, description="A held series' id.")


def _view() -> View:
    return View.WITH_HELD if may(May.MANAGE) else View.EVERYTHING


@api.get("/projects/<project>/cases")
@allow(May.VIEW_CASES)
def index(project: Project) -> ResponseReturnValue:
    """The project's cases, 1,000 a `?page=`. Filter by `status`, or `held_series=true`."""
    status = listing.parse_status(request.args.get("status"))
    held = request.args.get("held_series") == "true"
    page = paginate(listing.rows(project, status, held_series=held), 1000)
    return {"cases": [row._asdict() for row in page.rows], "has_next": page.has_next}


@api.get("/projects/<project>/cases/<case>")
@allow(May.VIEW_CASES)
def show(project: Project, case: str) -> ResponseReturnValue:
    """A case, with its series and related studies. `material` is what the viewer takes."""
    found = cases.find(project, case)
    audit.record("case.viewed", found.name, project.id)

    def url_of(series_id: int) -> str:
        return url_for(".images", case=case, series_id=series_id)

    return listing.details(found) | {"material": material.describe(found, _view(), url_of)}


@api.patch("/projects/<project>/cases/<case>")
@allow(May.MANAGE)
@api.input(CaseChange)
def change(project: Project, case: str, json_data: CaseChange) -> ResponseReturnValue:
    """Change a case's primary series, strike words from it, or hold, exclude or release it.

    A series that the import held is released or left out by its id.
    """
    holding.change(found := cases.find(project, case), **json_data.model_dump())
    return listing.details(found)


@api.get("/projects/<project>/cases/<case>/series/<int:series_id>")
@allow(May.VIEW_CASES)
def images(project: Project, case: str, series_id: int) -> ResponseReturnValue:
    """The compressed slices that `?slices=3,4,2` names, joined in that order."""
    if series_id not in material.series_ids(cases.find(project, case), _view()):
        raise NotFoundError("This case has no such series.")
    return material.slices_response(db.session().get_one(Series, series_id))
