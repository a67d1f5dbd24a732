"""Files, to and from the server. A transfer that breaks goes on from where it stopped."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from radquorum.client.connection import Connection, progress, retrying
from radquorum.errors import InputError

AnyPath = str | PathLike[str]

#: Of one request.
MOST_FILES, MOST_BYTES = 200, 64 << 20
CHUNK_BYTES = 1 << 18


class File(NamedTuple):
    #: Its path from the folder that was named, that folder included.
    name: str
    path: Path
    field: str = "files"


def files_in(paths: Iterable[AnyPath]) -> list[File]:
    found = []
    for top in (Path(each).absolute() for each in paths):
        if not top.exists():
            raise InputError(f"There is no file or folder {top}.")
        inside = sorted(each for each in top.rglob("*") if each.is_file())
        found += [
            File(each.relative_to(top.parent).as_posix(), each)
            for each in (inside if top.is_dir() else [top])
        ]
    return found


@contextmanager
def zipped(paths: Iterable[AnyPath]) -> Iterator[list[File]]:
    """Each file as it is, and each folder as a zip."""
    with TemporaryDirectory() as scratch:
        yield files_in(
            shutil.make_archive(f"{scratch}/{number}", "zip", path) if Path(path).is_dir() else path
            for number, path in enumerate(paths)
        )


def post(connection: Connection, path: str, files: Iterable[File], **fields: str) -> Any:
    """One multipart form, streamed from the disk."""
    from requests_toolbelt import MultipartEncoder

    with ExitStack() as opened:
        parts = [(f.field, (f.name, opened.enter_context(f.path.open("rb")))) for f in files]
        form = MultipartEncoder([*fields.items(), *parts])
        return connection.once("POST", path, data=form, headers={"Content-Type": form.content_type})


def _batches(files: Sequence[File]) -> Iterator[list[File]]:
    batch: list[File] = []
    size = 0
    for file in files:
        batch.append(file)
        size += file.path.stat().st_size
        if len(batch) == MOST_FILES or size >= MOST_BYTES or file is files[-1]:
            yield batch
            batch, size = [], 0


def _fingerprint(files: Sequence[File]) -> str:
    stats = ((file, file.path.stat()) for file in files)
    listed = [(file.field, str(file.path), stat.st_size, stat.st_mtime_ns) for file, stat in stats]
    return hashlib.sha256(ascii(listed).encode()).hexdigest()


def upload(connection: Connection, uploads: str, files: Sequence[File]) -> str:
    """Returns the upload's path. The server knows one of the same files, and how far it got."""
    begin = partial(connection.once, "POST", uploads, json={"fingerprint": _fingerprint(files)})
    begun, done = retrying(begin), 0
    path = f"{uploads}/{begun['id']}"
    with progress() as show:
        for number, batch in enumerate(_batches(files)):
            if number >= begun["parts"]:
                retrying(partial(post, connection, f"{path}/files", batch, part=str(number)))
            show("Uploading", done := done + len(batch), len(files))
    return path


def download(connection: Connection, path: str, target: Path) -> None:
    """What is at `path` must never change. `target` appears only once it is whole."""
    mark = hashlib.sha256((connection.url + path).encode()).hexdigest()[:12]
    target.parent.mkdir(parents=True, exist_ok=True)
    part = target.with_name(f"{target.name}.{mark}.part")

    def go_on() -> None:
        with part.open("ab") as file, progress() as show:
            # From its last byte, since a range that begins at the end is refused.
            start = max(file.tell() - 1, 0)
            with connection.open("GET", path, headers={"Range": f"bytes={start}-"}) as response:
                file.truncate(start := start if response.status_code == 206 else 0)
                total = start + int(response.headers["Content-Length"])
                for chunk in response.iter_content(CHUNK_BYTES):
                    show("Downloading", start := start + file.write(chunk), total)

    retrying(go_on)
    part.replace(target)
