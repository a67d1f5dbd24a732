"""Cases, uploads and imports in the JSON API."""

from typing import Any

from flask import request, url_for
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, ConfigDict, Field

from app.cases import cases, holding, import_job, listing, material, report, uploads
from app.cases.material import View
from app.cases.models import Series
from app.core import audit, db
from app.core.access import May, allow
from app.core.errors import NotFoundError
from app.core.models import Job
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


class PacsSearch(BaseModel):
    model_config = ConfigDict(extra="forbid")

    match: dict[str, str] = Field(min_length=1, description="Values by DICOM keyword.")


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


def _started(job: Job) -> ResponseReturnValue:
    url, page = (url_for(name, job_id=job.id) for name in (".show_import", "cases.show_import"))
    return {"id": job.id, "url": url, "page": page}, 202


def _sent() -> tuple[list[Any], Any]:
    return [file for file in request.files.getlist("files") if file], request.files.get("cases")


@api.post("/projects/<project>/imports")
@allow(May.MANAGE, max_bytes=uploads.MAX_REQUEST_BYTES)
def import_at_once(project: Project) -> ResponseReturnValue:
    """Import `files` (DICOM, zips, NIfTI) and any case table, `cases`, from one multipart form."""
    return _started(uploads.import_at_once(project, *_sent()))


@api.post("/projects/<project>/imports/pacs")
@allow(May.ADMINISTER)
@api.input(PacsSearch)
def import_from_pacs(project: Project, json_data: PacsSearch) -> ResponseReturnValue:
    """Import the matching studies from the installation's PACS. For administrators."""
    return _started(import_job.submit_pacs(project, json_data.match))


@api.get("/projects/<project>/imports/<int:job_id>")
@allow(May.MANAGE)
def show_import(project: Project, job_id: int) -> ResponseReturnValue:
    """An import's progress, result and notices, 1,000 a `?page=`. Filter by `kind`."""
    job = report.find(project, job_id)
    page = paginate(report.notices_of(job_id, request.args.get("kind")), 1000)
    fields = ("id", "state", "stage", "done", "total", "result", "error")
    notices = {"notices": [report.as_record(row) for row in page.rows], "has_next": page.has_next}
    return {field: getattr(job, field) for field in fields} | notices


@api.post("/projects/<project>/uploads")
@allow(May.MANAGE)
def begin_upload(project: Project) -> ResponseReturnValue:
    """Begin an upload that takes its files over several requests."""
    return {"id": uploads.begin(project).id}, 201


@api.post("/projects/<project>/uploads/<upload_id>/files")
@allow(May.MANAGE, max_bytes=uploads.MAX_REQUEST_BYTES)
def add_files(project: Project, upload_id: str) -> ResponseReturnValue:
    """Add `files`, each named by its path, or the case table, `cases`. Safe to repeat."""
    uploads.add(upload := uploads.find(project, upload_id), *_sent())
    return {"files": upload.files, "bytes": upload.size}


@api.post("/projects/<project>/uploads/<upload_id>/import")
@allow(May.MANAGE)
def import_upload(project: Project, upload_id: str) -> ResponseReturnValue:
    """Start the upload's import, or try a failed one again."""
    return _started(uploads.start(uploads.find(project, upload_id)))
