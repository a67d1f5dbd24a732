"""Releases and the test set in the JSON API. Long work answers 202 with its job."""

import mimetypes

from flask import Response, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, ConfigDict, Field
from werkzeug.datastructures import ContentRange

from app.core import audit, db, jobs
from app.core.access import May, allow
from app.core.errors import ConflictError, NotFoundError
from app.core.frames import frame
from app.core.installation import current
from app.core.models import Job
from app.core.web import api_blueprint, attachment
from app.projects import guard
from app.projects.models import Project
from app.releases import compare, downloads, files, releases, testset
from app.releases.models import Download
from app.releases.withheld import Copy, withheld_from
from radquorum.tables.writer import table_bytes

api = api_blueprint("releases", __name__)

_SHEET_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"


class NewRelease(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str | None = None


class NewDownload(BaseModel):
    model_config = ConfigDict(extra="forbid")

    formats: list[str] = []
    source_uids: bool = False
    keep_faces: str | None = Field(None, description="A manager's reason not to mask faces.")


def _accepted(job: Job) -> ResponseReturnValue:
    url = url_for("projects_api.job", job_id=job.id)
    return {"job": job.id, "url": url}, 202, {"Location": url}


def start_freeze(project: Project, name: str | None) -> Job:
    releases.free_name(project, name)
    return jobs.submit("freeze", project.id, name=name)


def start_download(
    project: Project, name: str, formats: list[str], source_uids: bool, keep_faces: str | None
) -> Job:
    if source_uids or keep_faces is not None:
        guard.require(May.MANAGE_ANSWERS)
    return downloads.request(releases.find(project, name), formats, source_uids, keep_faces)


@api.get("/projects/<project>/releases")
@allow(May.EXPORT)
def index(project: Project) -> ResponseReturnValue:
    """The project's releases, newest first."""
    return [releases.as_record(release) for release in releases.everything(project)]


@api.post("/projects/<project>/releases")
@allow(May.EXPORT)
@api.input(NewRelease)
def freeze(project: Project, json_data: NewRelease) -> ResponseReturnValue:
    """Freeze a release."""
    return _accepted(start_freeze(project, json_data.name))


@api.get("/projects/<project>/releases/<name>")
@allow(May.EXPORT)
def show(project: Project, name: str) -> ResponseReturnValue:
    """A release, with each file's size and SHA-256, and the cases that the files now lack."""
    copy = Copy(releases.find(project, name))
    return releases.as_record(copy.release) | {"files": copy.checksums(), "withheld": copy.withheld}


@api.get("/projects/<project>/releases/<name>/files/<file>")
@allow(May.EXPORT)
def file(project: Project, name: str, file: str) -> ResponseReturnValue:
    """One of a release's files, such as `labels.parquet`."""
    release = releases.find(project, name)
    if file not in files.exported(release):
        raise NotFoundError(f"The release {release.name} has no file {file[:100]!r}.")
    audit.record("release.exported", release.name, project.id, file=file)
    kind = mimetypes.guess_type(file)[0] or "application/octet-stream"
    copy = Copy(release)
    response = Response(copy.chunks(file), mimetype=kind)
    response.content_length = copy.checksum(file)["bytes"]
    if file.endswith(".html"):
        response.headers["Content-Security-Policy"] = _SHEET_POLICY
        return response
    return attachment(response, file)


@api.post("/projects/<project>/releases/<name>/downloads")
@allow(May.EXPORT)
@api.input(NewDownload)
def pack(project: Project, name: str, json_data: NewDownload) -> ResponseReturnValue:
    """Pack a release as a zip, with images in any of `nifti`, `nnunet`, `monai` and `dicom-seg`."""
    return _accepted(start_download(project, name, **dict(json_data)))


def _from_range(zip_: Download) -> Response:
    """From the byte that `Range` names to the end, so that a broken download can go on."""
    start, stop = (request.range and request.range.range_for_length(zip_.size)) or (0, zip_.size)
    start = start if stop == zip_.size else 0
    response = Response(current().store.stream(zip_.key, start), mimetype="application/zip")
    response.content_length, response.accept_ranges = zip_.size - start, "bytes"
    response.set_etag(str(zip_.id))
    if start:
        response.status_code = 206
        response.content_range = ContentRange("bytes", start, zip_.size, zip_.size)
    return response


@api.get(
    "/projects/<project>/releases/<name>/downloads/<int:download_id>", gives=["application/zip"]
)
@allow(May.EXPORT)
def download(project: Project, name: str, download_id: int) -> Response:
    """A packed zip. The job that packed it gives `download` in its result."""
    release, found = releases.find(project, name), db.session().get(Download, download_id)
    if found is None or found.release_id != release.id:
        raise NotFoundError("This download has expired. Pack the release again.")
    if found.can_identify:
        guard.require(May.MANAGE_ANSWERS)
    if not downloads.is_current(found, withheld_from(release)):
        raise ConflictError("A case in this zip has since been held. Pack the release again.")
    audit.record("release.downloaded", release.name, project.id, formats=found.formats)
    return attachment(_from_range(found), f"{project.name}-{release.name}.zip")


@api.get("/projects/<project>/releases/<name>/changes/<old>")
@allow(May.EXPORT)
def changes(project: Project, name: str, old: str) -> ResponseReturnValue:
    """What changed in this release since an older one."""
    return compare.summary(releases.find(project, old), releases.find(project, name))


@api.get("/projects/<project>/releases/<name>/changes/<old>/labels.csv")
@allow(May.EXPORT)
def changed_labels(project: Project, name: str, old: str) -> ResponseReturnValue:
    """Each hard label that changed in this release since an older one."""
    table = compare.changed_labels(releases.find(project, old), releases.find(project, name))
    audit.record("release.exported", name, project.id, file="changed labels")
    return attachment(Response(table_bytes(table), mimetype="text/csv"), "changed-labels.csv")


@api.get("/projects/<project>/test-set")
@allow(May.EXPORT)
def test_set(project: Project) -> ResponseReturnValue:
    """The test set's size, how much is adjudicated, and the findings that are too rare."""
    return testset.status(project)


@api.get("/projects/<project>/test-set/cases.csv")
@allow(May.EXPORT)
def test_cases(project: Project) -> ResponseReturnValue:
    """The test cases, and why each was chosen."""
    audit.record("test-set.exported", "cases", project.id)
    table = table_bytes(frame(testset.chosen_cases(project)))
    return attachment(Response(table, mimetype="text/csv"), "test-cases.csv")


@api.post("/projects/<project>/test-set")
@allow(May.MANAGE_ANSWERS)
@api.input(testset.Wanted)
def choose(project: Project, json_data: testset.Wanted) -> ResponseReturnValue:
    """Choose the test set, or top it up, and queue it for adjudication."""
    return _accepted(jobs.submit("choose-test-set", project.id, **dict(json_data)))
