"""Releases and the test set in the JSON API."""

from flask import Response, request
from typing_extensions import TypedDict
from werkzeug.datastructures import ContentRange

from app.core import audit, db, jobs
from app.core.access import May, allow
from app.core.api import (
    Input,
    Operations,
    Started,
    started,
)
from app.core.errors import ConflictError, NotFoundError
from app.core.frames import frame
from app.core.installation import current
from app.core.models import Job
from app.core.web import attachment
from app.projects import guard
from app.projects.models import Project
from app.releases import compare, downloads, files, releases, testset
from app.releases.models import Download
from app.releases.releases import ReleaseRecord
from app.releases.withheld import Copy, withheld_from
from radquorum.tables.writer import table_bytes

api = Operations("releases", __name__)

_SHEET_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"
_ANY_FILE = "application/octet-stream"
_MEDIA_TYPES = {"csv": "text/csv", "html": "text/html", "json": "application/json"}


class NewRelease(Input):
    name: str | None = None


class Checksum(TypedDict):
    sha256: str
    bytes: int


class ReleaseDetail(ReleaseRecord):
    files: dict[str, Checksum]
    withheld: list[str]


def start_freeze(project: Project, name: str | None) -> Job:
    releases.free_name(project, name)
    return jobs.submit("freeze", project.id, name=name)


def start_download(project: Project, name: str, contents: downloads.Contents) -> Job:
    if contents.source_uids or contents.keep_faces is not None:
        guard.require(May.MANAGE_ANSWERS)
    return downloads.request(releases.find(project, name), contents)


@api.get("/projects/<project>/releases")
@allow(May.EXPORT)
def index(project: Project) -> list[ReleaseRecord]:
    """The project's releases, newest first."""
    return [releases.as_record(release) for release in releases.everything(project)]


@api.post("/projects/<project>/releases", status=202)
@allow(May.EXPORT)
def freeze(project: Project, body: NewRelease) -> Started:
    """Freeze a release."""
    return started(start_freeze(project, body.name))


@api.get("/projects/<project>/releases/<name>")
@allow(May.EXPORT)
def show(project: Project, name: str) -> ReleaseDetail:
    """A release, with each file's size and SHA-256, and the cases that the files now lack."""
    copy = Copy(releases.find(project, name))
    sums = {
        file: Checksum(sha256=entry["sha256"], bytes=entry["bytes"])
        for file, entry in copy.checksums().items()
    }
    return {**releases.as_record(copy.release), "files": sums, "withheld": copy.withheld}


@api.get(
    "/projects/<project>/releases/<name>/files/<file>", gives=[*_MEDIA_TYPES.values(), _ANY_FILE]
)
@allow(May.EXPORT)
def file(project: Project, name: str, file: str) -> Response:
    """One of a release's files, such as `labels.parquet`."""
    release = releases.find(project, name)
    if file not in files.exported(release):
        raise NotFoundError(f"The release {release.name} has no file {file[:100]!r}.")
    audit.record("release.exported", release.name, project.id, file=file)
    kind = _MEDIA_TYPES.get(file.rpartition(".")[2], _ANY_FILE)
    copy = Copy(release)
    response = Response(copy.chunks(file), mimetype=kind)
    response.content_length = copy.checksum(file)["bytes"]
    if file.endswith(".html"):
        response.headers["Content-Security-Policy"] = _SHEET_POLICY
        return response
    return attachment(response, file)


@api.post("/projects/<project>/releases/<name>/downloads", status=202)
@allow(May.EXPORT)
def pack(project: Project, name: str, body: downloads.Contents) -> Started:
    """Pack a release as a zip."""
    return started(start_download(project, name, body))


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
def changes(project: Project, name: str, old: str) -> compare.ReleaseChanges:
    """What changed in this release since an older one."""
    return compare.summary(releases.find(project, old), releases.find(project, name))


@api.get("/projects/<project>/releases/<name>/changes/<old>/labels.csv", gives=["text/csv"])
@allow(May.EXPORT)
def changed_labels(project: Project, name: str, old: str) -> Response:
    """Each hard label that changed in this release since an older one."""
    table = compare.changed_labels(releases.find(project, old), releases.find(project, name))
    audit.record("release.exported", name, project.id, file="changed labels")
    return attachment(Response(table_bytes(table), mimetype="text/csv"), "changed-labels.csv")


@api.get("/projects/<project>/test-set")
@allow(May.EXPORT)
def test_set(project: Project) -> testset.TestSetStatus:
    """The test set's size, how much is adjudicated, and the findings that are too rare."""
    return testset.status(project)


@api.get("/projects/<project>/test-set/cases.csv", gives=["text/csv"])
@allow(May.EXPORT)
def test_cases(project: Project) -> Response:
    """The test cases, and why each was chosen."""
    audit.record("test-set.exported", "cases", project.id)
    table = table_bytes(frame(testset.chosen_cases(project)))
    return attachment(Response(table, mimetype="text/csv"), "test-cases.csv")


@api.post("/projects/<project>/test-set", status=202)
@allow(May.MANAGE_ANSWERS)
def choose(project: Project, body: testset.Wanted) -> Started:
    """Choose the test set, or top it up, and queue it for adjudication."""
    return started(jobs.submit("choose-test-set", project.id, **dict(body)))
