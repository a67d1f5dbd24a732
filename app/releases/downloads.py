"""A release as one zip, packed by a worker for a browser or the API to fetch."""

import zipfile
from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator
from sqlalchemy import ColumnElement, select

from app.cases import identity
from app.cases.review import MAX_REASON
from app.core import db, jobs, working_files
from app.core.api import Input
from app.core.columns import now
from app.core.installation import current
from app.core.models import Job
from app.releases import export, files, leftovers
from app.releases.models import Download, Release
from app.releases.withheld import withheld_from
from radquorum.errors import InputError

FORMATS = {
    "nifti": "NIfTI images and masks",
    "nnunet": "nnU-Net v2 data set",
    "monai": "MONAI data list",
    "dicom-seg": "DICOM SEG with its series",
}
KEPT = timedelta(days=7)


class Contents(Input):
    """What an export or a zip holds, besides the labels."""

    formats: list[Literal["nifti", "nnunet", "monai", "dicom-seg"]] = Field(
        [], description="Images and masks too, in each of these formats."
    )
    source_uids: bool = Field(False, description="DICOM SEG refers to the hospital's own series.")
    keep_faces: str | None = Field(
        None, description="A manager's reason not to mask faces. The audit trail keeps it."
    )

    @model_validator(mode="after")
    def _apply(self) -> Self:
        if self.source_uids and "dicom-seg" not in self.formats:
            raise ValueError("Source UIDs apply only to DICOM SEG. Ask for that format too.")
        if self.keep_faces is not None and not self.formats:
            raise ValueError("Faces are only in images. Ask for a format too.")
        check_reason(self.keep_faces)
        return self


def check_reason(keep_faces: str | None) -> None:
    if keep_faces is not None and not 0 < len(keep_faces.strip()) <= MAX_REASON:
        raise InputError(f"To keep faces, give a reason of up to {MAX_REASON} characters.")


def request(release: Release, contents: Contents) -> Job:
    options = dict(contents) | {"formats": sorted(set(contents.formats))}
    options["keep_faces"] = identity.scrub_in_project(release.project_id, contents.keep_faces)
    return jobs.submit("pack-release", release.project_id, release=release.id, **options)


def is_current(download: Download, withheld: Collection[str]) -> bool:
    """Whether it lacks all the cases that are now withheld from its release."""
    return set(withheld) <= set(download.withheld)


def _zip(folder: Path, archive: Path, run: jobs.Run) -> None:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        for done, path in enumerate(paths):
            run.progress(done, len(paths), "Packing")
            how = zipfile.ZIP_STORED if path.suffix in (".gz", ".parquet") else None
            packed.write(path, path.relative_to(folder), how)
            path.unlink()


def _identical(run: jobs.Run) -> Download | None:
    """A zip that an earlier job packed from the same request, with a day left to fetch it."""
    release = db.session().get_one(Release, run.arguments["release"])
    packed = select(Download, Job.arguments).join(Job, Job.id == Download.job_id)
    packed = packed.where(Download.release_id == release.id)
    packed = packed.where(Download.created_at > now() - KEPT + timedelta(days=1))
    same = [each for each, asked in db.session().execute(packed) if asked == run.arguments]
    withheld = set(withheld_from(release)) if same else set()
    return next((each for each in same if set(each.withheld) == withheld), None)


def _make(run: jobs.Run) -> Download:
    db.session().expire_all()
    release = db.session().get_one(Release, run.arguments["release"])
    formats, source_uids = run.arguments["formats"], run.arguments["source_uids"]
    keep_faces = run.arguments.get("keep_faces")
    key, erasures = leftovers.new_key("downloads", run), release.erasures
    with working_files.folder_for(run) as scratch:
        folder, archive = scratch / "release", scratch / "release.zip"
        exported = export.write(
            release,
            folder,
            formats,
            source_uids=source_uids,
            keep_faces=keep_faces,
            progress=run.progress,
        )
        _zip(folder, archive, run)
        current().store.put(key, archive)
        size = archive.stat().st_size
    with db.writing() as session:
        if release.erasures != erasures:
            raise files.ErasedMeanwhileError
        download = Download(release=release, job_id=run.job_id, key=key, size=size)
        download.formats, download.source_uids = tuple(formats), source_uids
        download.faces_kept, download.withheld = bool(keep_faces), exported.withheld
        session.add(download)
    return download


@jobs.handler("pack-release")
def _pack(run: jobs.Run) -> dict[str, Any]:
    download = db.session().scalar(select(Download).filter_by(job_id=run.job_id))
    download = download or _identical(run)
    while download is None:
        with suppress(files.ErasedMeanwhileError), leftovers.cleared(run):
            download = _make(run)
    return {"release": download.release.name, "download": download.id}


def discard(condition: ColumnElement[bool]) -> None:
    for download in db.session().scalars(select(Download).where(condition)).all():
        current().store.delete(download.key)
        with db.writing() as session:
            session.delete(download)


def discard_old() -> None:
    discard(Download.created_at < now() - KEPT)
