"""A release's files in the store. They are compressed there, and come out byte for byte."""

import hashlib
import io
import secrets
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, cast

import polars as pl
import zstandard

from app.core.errors import ConflictError, NotFoundError
from app.core.installation import current
from app.releases.models import Release
from ontology import Ontology, parse_yaml
from radquorum.tables.writer import write_to

#: Files whose names start so are never exported.
PRIVATE = "private_"
MANIFEST, CHECKSUMS = "release.json", "SHA256SUMS"

Entry = dict[str, Any]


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


def _store(write: Callable[[IO[bytes]], object], put: Callable[[str, IO[bytes]], None]) -> Entry:
    packer, key = _Packer(), f"releases/{secrets.token_hex(16)}"
    write(cast(IO[bytes], packer))
    packer.packed.write(packer.compressor.flush())
    packer.packed.seek(0)
    put(key, packer.packed)
    return {"key": key, "sha256": packer.digest.hexdigest(), "bytes": packer.size}


def store_text(text: str) -> Entry:
    return _store(lambda file: file.write(text.encode()), current().store.put)


def store_table(name: str, frame: pl.DataFrame) -> dict[str, Entry]:
    """As Parquet, and unless it is private, as CSV too."""
    kinds = ["parquet"] if name.startswith(PRIVATE) else ["parquet", "csv"]

    def store(kind: str) -> Entry:
        return _store(lambda file: write_to(frame, kind, file), current().store.put)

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
    entry, store = release.files[name], current().store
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
            raise damaged from error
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
