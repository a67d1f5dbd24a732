"""Writing a release to a folder. An export that is cut short never has `labels.csv`."""

import shutil
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from flask import current_app
from sqlalchemy import select

from app.cases import identity
from app.core import audit, db
from app.core.errors import ConflictError
from app.core.storage import sync
from app.releases import files
from app.releases.models import Release
from app.releases.withheld import Copy, withheld_from

Progress = Callable[[int, int | None, str], object]

_STAGING = ".incomplete"
_LAST = (files.CHECKSUMS, files.MANIFEST, "labels.csv")


class Exported(NamedTuple):
    withheld: list[str]
    faces_masked: int


def replaceable(folder: Path) -> list[Path]:
    """What an earlier export left in the folder. Refuses a folder that holds anything else."""
    if folder.exists() and not folder.is_dir():
        raise ConflictError(f"{folder} is a file. Give a new or empty folder.")
    present = [path for path in folder.glob("*") if path.name != _STAGING]
    lists = [path for path in (folder, folder / _STAGING) if (path / files.CHECKSUMS).is_file()]
    text = (lists[0] / files.CHECKSUMS).read_text(errors="replace") if lists else ""
    listed = set(text.splitlines())
    for path in present:
        if path.name == files.CHECKSUMS and any(line.endswith(files.MANIFEST) for line in listed):
            continue
        if not (listed and path.is_file() and f"{files.sha256(path)}  {path.name}" in listed):
            raise ConflictError(
                f"{folder} holds {path.name}, which an export might overwrite or be mixed up with. "
                "Give a new or empty folder."
            )
    return present


def write(
    release: Release,
    folder: Path,
    formats: Collection[str] = (),
    *,
    source_uids: bool = False,
    keep_faces: str | None = None,
    progress: Progress = lambda *_: None,
) -> Exported:
    """`keep_faces` is a manager's reason for it."""
    keep_faces = identity.scrub_in_project(release.project_id, keep_faces)
    copy, faces_masked, erasures = Copy(release), 0, release.erasures
    earlier, staging = replaceable(folder), folder / _STAGING
    for path in sorted(
        earlier, key=lambda path: (path.name == files.CHECKSUMS, path.name not in _LAST)
    ):
        path.unlink()
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    try:
        _copy_files(copy, staging, progress)
        if formats:
            from app.releases.imaging.writing import write_formats

            options = {"source_uids": source_uids, "keep_faces": bool(keep_faces)}
            faces_masked = write_formats(copy, staging, formats, progress=progress, **options)
        if held := set(withheld_from(release)).difference(copy.withheld):
            raise ConflictError(f"{min(held)} was held during the export. Export again.")
        _require_no_erasure(release, erasures)
    except BaseException as error:
        shutil.rmtree(staging, ignore_errors=True)
        if isinstance(error, ConflictError | FileNotFoundError):
            _require_no_erasure(release, erasures)
        raise
    audit.record(
        "release.exported",
        release.name,
        release.project_id,
        formats=sorted(formats),
        source_uids=source_uids,
        keep_faces=keep_faces,
        withheld=len(copy.withheld),
    )
    for name in (*(path.name for path in staging.iterdir() if path.name not in _LAST), *_LAST):
        (staging / name).rename(folder / name)
    staging.rmdir()
    sync(folder)
    return Exported(copy.withheld, faces_masked)


def _require_no_erasure(release: Release, earlier: list[Any]) -> None:
    if db.session().scalar(select(Release.erasures).filter_by(id=release.id)) != earlier:
        raise files.ErasedMeanwhileError


def _copy_files(copy: Copy, folder: Path, progress: Progress) -> None:
    context = current_app.app_context

    def write_file(name: str) -> None:
        with context(), (folder / name).open("wb") as file:
            file.writelines(copy.chunks(name))
        sync(folder / name)

    # These two list the others' checksums, so they come after them.
    lists = [files.MANIFEST, files.CHECKSUMS]
    listed = [name for name in copy.names if name not in lists]
    with ThreadPoolExecutor(3) as pool:
        for done, _ in enumerate(pool.map(write_file, listed), 1):
            progress(done, len(listed), "Writing labels")
    for name in lists:
        write_file(name)
