"""Writing a release to a folder. An export that is cut short never has `labels.csv`."""

import shutil
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from app.core import audit
from app.core.errors import ConflictError
from app.core.storage import sync
from app.releases import files
from app.releases.models import Release

Progress = Callable[[int, int | None, str], object]

_STAGING = ".incomplete"
_LAST = (files.CHECKSUMS, files.MANIFEST, "labels.csv")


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
    progress: Progress = lambda *_: None,
) -> None:
    earlier, staging = replaceable(folder), folder / _STAGING
    for path in sorted(
        earlier, key=lambda path: (path.name == files.CHECKSUMS, path.name not in _LAST)
    ):
        path.unlink()
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    try:
        _copy_files(release, staging, progress)
        if formats:
            from app.releases.imaging.writing import write_formats

            write_formats(release, staging, formats, source_uids=source_uids, progress=progress)
    except BaseException:
        shutil.rmtree(staging, ignore_errors=True)
        raise
    audit.record(
        "release.exported",
        release.name,
        release.project_id,
        formats=sorted(formats),
        source_uids=source_uids,
    )
    for name in (*(path.name for path in staging.iterdir() if path.name not in _LAST), *_LAST):
        (staging / name).rename(folder / name)
    staging.rmdir()
    sync(folder)


def _copy_files(release: Release, folder: Path, progress: Progress) -> None:
    sources = {name: files.chunks(release, name) for name in files.exported(release)}

    def copy(name: str) -> None:
        with (folder / name).open("wb") as file:
            file.writelines(sources[name])
        sync(folder / name)

    with ThreadPoolExecutor(3) as pool:
        for done, _ in enumerate(pool.map(copy, sources), 1):
            progress(done, len(sources), "Writing labels")
