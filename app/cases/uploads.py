"""The staging area: the one place where original files lie, until their import has stored them."""

import secrets
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from flask import Request
from sqlalchemy import delete, select
from werkzeug.datastructures import FileStorage

from app.cases import report
from app.cases.models import Upload, UploadPart
from app.core import db, jobs
from app.core.columns import now
from app.core.errors import ConflictError, NotFoundError
from app.core.installation import current
from app.core.models import Job, JobState
from app.imaging.sources import Source, folder_order
from app.projects.models import Project
from radquorum.errors import InputError

PREFIX = "staging"
GIB = 2**30
MAX_REQUEST_BYTES = 8 * GIB
#: Room in a request for what the form adds to its files.
FORM_BYTES = 2**20
MAX_REQUEST_FILES = 2000
MAX_BYTES = 500 * GIB
MAX_FILES = 500_000
MAX_NAME = 1000
MAX_TABLE_BYTES = GIB // 2
#: An upload may not bring the disk closer to full than this, since reads must still be saved.
RESERVE_BYTES = GIB // 2
ABANDONED_AFTER = timedelta(hours=6)


def folder() -> Path:
    """The staging area on this machine: in a local store, or else beside the database."""
    installation = current()
    path = (installation.store.folder or installation.config.home) / PREFIX
    path.mkdir(mode=0o700, exist_ok=True)
    return path


class StagingRequest(Request):
    """Spools large files in the staging area, nameless, and not in the system's shared folder."""

    def _get_file_stream(self, total_content_length: int | None, *_: Any, **__: Any) -> IO[bytes]:
        size = total_content_length or 0
        if size > 2**24 and shutil.disk_usage(folder()).free < 2 * size + RESERVE_BYTES:
            raise InputError("The server lacks the disk space for this upload. Free some first.")
        return SpooledTemporaryFile(2**16, dir=str(folder()))


def begin(project: Project, fingerprint: str | None = None) -> Upload:
    """A sender who gives a fingerprint of their files gets the upload that they began before."""
    id_ = current().keys.hash("upload", f"{project.id} {fingerprint or secrets.token_hex()}")[:24]
    with db.writing() as session:
        if (upload := session.get(Upload, id_)) is None:
            session.add(upload := Upload(id=id_, project_id=project.id))
        upload.touched_at = now()
    return upload


def count_parts(upload: Upload) -> int:
    return db.count(select(UploadPart).filter_by(upload_id=upload.id))


def find(project: Project, upload_id: str) -> Upload:
    upload = db.session().get(Upload, upload_id)
    if upload is None or upload.project_id != project.id:
        raise NotFoundError("This upload has been imported or swept away. Start a new one.")
    return upload


def _stage(upload: Upload, file: FileStorage) -> list[str]:
    """The file's name, which is only ever a label, and its key."""
    key = f"{PREFIX}/{upload.id}-{secrets.token_hex(8)}"
    file.stream.seek(0)
    current().store.put(key, file.stream)
    return [(file.filename or "").replace("\\", "/").strip("/")[-MAX_NAME:] or "file", key]


def _require_room(upload: Upload, count: int, size: int) -> None:
    if upload.job_id is not None:
        raise ConflictError("This upload's import has started. Send further files as a new upload.")
    if upload.files + count > MAX_FILES or upload.size + size > MAX_BYTES:
        raise InputError(
            f"An upload may hold {MAX_FILES:,} files and {MAX_BYTES >> 30} GiB. Send it in parts, "
            "or import it from the server's own disks.",
            hint="`radquorum import` does that.",
        )


def _has_part(upload: Upload, part: int | None) -> bool:
    if part is not None and part > (count := count_parts(upload)):
        raise ConflictError(f"Part {count} has not arrived. Send the parts in order.")
    return part is not None and part < count


def add(
    upload: Upload, files: Sequence[FileStorage], table: FileStorage | None, part: int | None = None
) -> None:
    """A numbered `part` that has come before is passed over."""
    if _has_part(upload, part):
        return
    size = sum(file.stream.seek(0, 2) for file in files)
    _require_room(upload, len(files), size)
    if table:
        from app.cases.case_table import CaseTable

        if len(data := table.read(MAX_TABLE_BYTES + 1)) > MAX_TABLE_BYTES:
            raise InputError(f"A case table may hold {MAX_TABLE_BYTES >> 20} MiB. Split it.")
        CaseTable.read(data, table.filename)
    staged = [_stage(upload, file) for file in files]
    staged_table = _stage(upload, table) if table else None
    with db.writing() as session:
        if _has_part(upload, part):
            return
        _require_room(upload, len(files), size)
        upload.files, upload.size = upload.files + len(files), upload.size + size
        upload.table, upload.touched_at = staged_table or upload.table, now()
        session.add(UploadPart(upload_id=upload.id, files=staged))


def start(upload: Upload, **arguments: Any) -> Job:
    """Queue the upload's import, unless it is queued already. One that failed is tried again."""
    with db.writing() as session:
        if not (upload.files or upload.table):
            raise InputError(
                "There is nothing to import.", hint="Send `files`, or a table as `cases`."
            )
        job = session.get(Job, upload.job_id) if upload.job_id else None
        if job is None or job.state == JobState.FAILED:
            arguments = job.arguments if job else arguments | {"upload": upload.id}
            job = jobs.submit(report.JOB, upload.project_id, **arguments)
            upload.job_id, upload.touched_at = job.id, now()
    return job


def import_at_once(
    project: Project, files: Sequence[FileStorage], table: FileStorage | None, **arguments: Any
) -> Job:
    upload = begin(project)
    try:
        add(upload, files, table)
        return start(upload, **arguments)
    except InputError:
        discard(upload.id)
        raise


def _local(key: str) -> str:
    path, store = folder() / key.rpartition("/")[2], current().store
    if store.folder is None:
        with path.open("wb") as copy:
            copy.writelines(store.stream(key))
    return str(path)


def opened(upload_id: str) -> tuple[list[Source], tuple[str, str] | None]:
    """The upload's files, and its table's path and name."""
    upload = db.session().get(Upload, upload_id)
    if upload is None:
        raise NotFoundError("The uploaded files are no longer here. Check the cases that came in.")
    parts = db.session().scalars(select(UploadPart.files).filter_by(upload_id=upload_id))
    files = sorted(
        (file for part in parts for file in part), key=lambda file: folder_order(file[0])
    )
    table = (_local(upload.table[1]), upload.table[0]) if upload.table else None
    return [Source(name, _local(key)) for name, key in files], table


def _staged(upload_id: str = "") -> list[str]:
    keys = (key for key, _ in current().store.sizes(PREFIX))
    return [key for key in keys if key.startswith(f"{PREFIX}/{upload_id}")]


def discard(upload_id: str) -> None:
    with db.writing() as session:
        session.execute(delete(UploadPart).filter_by(upload_id=upload_id))
        session.execute(delete(Upload).filter_by(id=upload_id))
    for key in _staged(upload_id):
        current().store.delete(key)
    for path in folder().glob(f"{upload_id}-*"):
        path.unlink(missing_ok=True)


def sweep() -> None:
    """Delete abandoned uploads, and whatever a killed process left in the staging area."""
    # Listed before the uploads are, so that a file of an upload that starts now is not an orphan.
    keys, paths = _staged(), list(folder().iterdir())
    kept = set()
    for upload, job in db.session().execute(select(Upload, Job).outerjoin(Job)).all():
        idle_since = job.finished_at if job else upload.touched_at
        is_imported = job is not None and job.state == JobState.DONE
        if is_imported or (idle_since and now() - idle_since > ABANDONED_AFTER):
            discard(upload.id)
        else:
            kept.add(upload.id)
    for key in keys:
        if key.removeprefix(f"{PREFIX}/").partition("-")[0] not in kept:
            current().store.delete(key)
    for path in paths:
        with suppress(FileNotFoundError):
            if path.name.partition("-")[0] not in kept and path.stat().st_mtime < time.time() - 60:
                path.unlink()
