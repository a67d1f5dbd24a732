"""Files on their way from a request to a job, which may run on another machine."""

import re
import secrets
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from werkzeug.datastructures import FileStorage

from app.core import jobs, working_files
from app.core.installation import current
from app.imaging.sources import Source

MAX_BYTES = 8 << 30
Held = dict[str, list[tuple[str, str]]]
"""For each field of a form, its files' names and keys."""


def hold(files: Mapping[str, Sequence[FileStorage]]) -> Held:
    held: Held = {}
    for field, uploads in files.items():
        for upload in uploads:
            key = f"uploads/evaluation/{secrets.token_hex(16)}"
            current().store.put(key, upload.stream)
            held.setdefault(field, []).append((upload.filename or "", key))
    return held


@contextmanager
def fetched(run: jobs.Run) -> Iterator[dict[str, list[Path]]]:
    """The files under their own names. They are deleted, unless the job is to be tried again."""
    held: Held = run.arguments["files"]
    store, keys = current().store, [key for files in held.values() for _, key in files]

    def discard() -> None:
        for key in keys:
            store.delete(key)

    with working_files.folder_for(run) as folder:
        paths: dict[str, list[Path]] = {}
        try:
            for field, files in held.items():
                for name, key in files:
                    # A folder each, since two files may have one name.
                    path = Path(tempfile.mkdtemp(dir=folder), _plain(name))
                    with path.open("wb") as file:
                        file.writelines(store.stream(key))
                    paths.setdefault(field, []).append(path)
            yield paths
        except Exception as error:
            if not (isinstance(error, jobs.SupersededError) or run.passing_cause(error)):
                discard()
            raise
    run.afterwards(discard)


def as_sources(paths: Sequence[Path]) -> list[Source]:
    return [Source(path.name, str(path)) for path in paths]


def _plain(name: str) -> str:
    last = re.split(r"[/\\]", name.replace("\0", ""))[-1]
    return last.encode()[-200:].decode(errors="ignore").lstrip(".") or "upload"
