"""Uploads and imports in the JSON API."""

from flask import url_for
from pydantic import Field, JsonValue
from typing_extensions import TypedDict

from app.cases import import_job, report, uploads
from app.core.access import May, allow
from app.core.api import Input, Operations, Started, Upload
from app.core.models import Job, JobState
from app.core.paging import Listed, Paged
from app.projects.models import Project

api = Operations("imports", __name__)


class Studies(Input):
    files: list[Upload] = Field([], description="DICOM, zips or NIfTI, each named by its path.")
    cases: Upload | None = Field(None, description="A case table.")


class UploadPart(Studies):
    part: int | None = Field(None, ge=0, description="Numbered from 0, each is taken only once.")


class NewUpload(Input):
    fingerprint: str | None = Field(
        None, max_length=200, description="The same one gives the same upload, to go on with."
    )


class PacsSearch(Input):
    match: dict[str, str] = Field(min_length=1, description="Values by DICOM keyword.")


class NoticeQuery(Paged):
    kind: str | None = None


class UploadState(TypedDict):
    id: str
    files: int
    bytes: int
    parts: int


class ImportStarted(Started):
    id: int
    page: str


class ImportProgress(Listed):
    id: int
    state: JobState
    stage: str
    done: int
    total: int | None
    result: dict[str, JsonValue] | None
    error: str | None
    notices: list[report.NoticeRecord]


def _started(job: Job) -> ImportStarted:
    url, page = (url_for(name, job_id=job.id) for name in (".show", "cases.show_import"))
    return {"id": job.id, "job": job.id, "url": url, "page": page}


def _state(project: Project, upload_id: str) -> UploadState:
    upload = uploads.find(project, upload_id)
    parts = uploads.count_parts(upload)
    return {"id": upload.id, "files": upload.files, "bytes": upload.size, "parts": parts}


@api.post("/projects/<project>/imports", status=202)
@allow(May.MANAGE, max_bytes=uploads.MAX_REQUEST_BYTES)
def at_once(project: Project, form: Studies) -> ImportStarted:
    """Import studies and any case table from one multipart form."""
    return _started(uploads.import_at_once(project, form.files, form.cases))


@api.post("/projects/<project>/imports/pacs", status=202)
@allow(May.ADMINISTER)
def from_pacs(project: Project, body: PacsSearch) -> ImportStarted:
    """Import the matching studies from the installation's PACS. For administrators."""
    return _started(import_job.submit_pacs(project, body.match))


@api.get("/projects/<project>/imports/<int:job_id>")
@allow(May.MANAGE)
def show(project: Project, job_id: int, query: NoticeQuery) -> ImportProgress:
    """An import's progress and result, with a page of its notices."""
    job, page = report.find(project, job_id), query.of(report.notices_of(job_id, query.kind))
    return {
        "id": job.id,
        "state": job.state,
        "stage": job.stage,
        "done": job.done,
        "total": job.total,
        "result": job.result,
        "error": job.error,
        "notices": [report.as_record(row) for row in page.rows],
        "has_next": page.has_next,
    }


@api.post("/projects/<project>/uploads", status=201)
@allow(May.MANAGE)
def begin_upload(project: Project, body: NewUpload) -> UploadState:
    """Begin an upload that takes its files over several requests."""
    return _state(project, uploads.begin(project, body.fingerprint).id)


@api.post("/projects/<project>/uploads/<upload_id>/files")
@allow(May.MANAGE, max_bytes=uploads.MAX_REQUEST_BYTES)
def add_files(project: Project, upload_id: str, form: UploadPart) -> UploadState:
    """Add studies, or the case table. Safe to repeat."""
    uploads.add(uploads.find(project, upload_id), form.files, form.cases, form.part)
    return _state(project, upload_id)


@api.post("/projects/<project>/uploads/<upload_id>/import", status=202)
@allow(May.MANAGE)
def start(project: Project, upload_id: str) -> ImportStarted:
    """Start the upload's import, or try a failed one again."""
    return _started(uploads.start(uploads.find(project, upload_id)))
