"""A release's files in the store. They are compressed there, and come out byte for byte."""

import hashlib
import io
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, cast

import polars as pl
import zstandard
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.core import jobs
from app.core.errors import ConflictError, NotFoundError
from app.core.installation import current
from app.releases import leftovers
from app.releases.models import Release
from ontology import Ontology, parse_yaml
from radquorum.tables.writer import write_to

#: Files whose names start so are never exported.
PRIVATE = "private_"
MANIFEST, CHECKSUMS = "release.json", "SHA256SUMS"

Entry = dict[str, Any]


class ErasedMeanwhileError(ConflictError):
    """Work that read a release, or was to make one, was overtaken by an erasure from it."""

    def __init__(self) -> None:
        super().__init__("A patient was erased from this release meanwhile. Start again.")


class _Packer(io.RawIOBase):
    def __init__(self) -> None:
        self.digest, self.size, self.packed = hashlib.sha256(), 0, io.BytesIO()
        self.compressor = zstandard.ZstdCompressor(level=1).compressobj()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.digest.update(data)
        self.packed.write(self.compressor.compress(data))
        self.size += len(data)
        return len(data)


def _store(run: jobs.Run, write: Callable[[IO[bytes]], object]) -> Entry:
    packer, key = _Packer(), leftovers.new_key("releases", run)
    write(cast(IO[bytes], packer))
    packer.packed.write(packer.compressor.flush())
    packer.packed.seek(0)
    current().store.put(key, packer.packed)
    return {"key": key, "sha256": packer.digest.hexdigest(), "bytes": packer.size}


def store_text(run: jobs.Run, text: str) -> Entry:
    return _store(run, lambda file: file.write(text.encode()))


def store_table(run: jobs.Run, name: str, frame: pl.DataFrame) -> dict[str, Entry]:
    """As Parquet, and unless it is private, as CSV too."""
    kinds = ["parquet"] if name.startswith(PRIVATE) else ["parquet", "csv"]

    def store(kind: str) -> Entry:
        return _store(run, lambda file: write_to(frame, kind, file))

    return {f"{name}.{kind}": store(kind) for kind in kinds}


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def exported(release: Release) -> dict[str, Entry]:
    """The labels come first."""
    names = sorted(release.files, key=lambda name: (not name.startswith("labels."), name))
    return {name: release.files[name] for name in names if not name.startswith(PRIVATE)}


def chunks(release: Release, name: str) -> Iterator[bytes]:
    """A file's content. It fails before the last chunk if that is not what was frozen."""
    if name not in release.files:
        raise NotFoundError(f"The release {release.name} has no file {name[:100]!r}.")
    entry, store, engine = release.files[name], current().store, current().engine
    damaged = ConflictError(
        f"{name} of the release {release.name} is damaged or missing in the store. "
        "Restore it from a backup."
    )

    def unpack() -> Iterator[bytes]:
        digest, held = hashlib.sha256(), b""
        try:
            for chunk in zstandard.ZstdDecompressor().read_to_iter(
                store.get(entry["key"]), write_size=4 << 20
            ):
                digest.update(chunk)
                yield held
                held = chunk
        except (FileNotFoundError, zstandard.ZstdError) as error:
            # A session of its own, since this may run in another thread, or after the request.
            with Session(engine) as session:
                named = leftovers.keys_of(session.scalars(select(Release.files)))
            raise (damaged if entry["key"] in named else ErasedMeanwhileError()) from error
        if digest.hexdigest() != entry["sha256"]:
            raise damaged
        yield held

    return filter(None, unpack())


def content(release: Release, name: str) -> bytes:
    return b"".join(chunks(release, name))


def table(release: Release, name: str, columns: Sequence[str] | None = None) -> pl.DataFrame:
    name = name if f"{name}.parquet" in release.files else PRIVATE + name
    wanted = None if columns is None else list(columns)
    return pl.read_parquet(content(release, f"{name}.parquet"), columns=wanted)


def ontology(release: Release) -> Ontology:
    return parse_yaml(content(release, "ontology.yaml"))
