"""Large objects, in a local folder or an S3-like store."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

from obstore.exceptions import GenericError
from obstore.store import LocalStore, ObjectStore, from_url

from radquorum.errors import InputError

_MIN_PART_BYTES, _MAX_PARTS = 8 << 20, 9000


def sync(path: Path) -> None:
    """Flush a file, or a folder's entries, to disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _remote(url: str) -> ObjectStore:
    """A large object may stream for hours, so it is silence that ends a request. Retries are few,
    since a person is often waiting, and a job is tried again as a whole."""
    return from_url(
        url,
        # Objects are deleted one by one, and some stores lack the call that deletes many.
        config={"disable_bulk_delete": True},
        client_options={
            "timeout": timedelta(days=1),
            "read_timeout": timedelta(seconds=60),
            # Giving any of these options hides the environment's.
            "allow_http": os.environ.get("AWS_ALLOW_HTTP", "").lower() in ("true", "1"),
        },
        retry_config={"max_retries": 4, "retry_timeout": timedelta(seconds=15)},
    )


class Store:
    """Objects by key, such as `series/ab/abcdef`.

    A missing key raises FileNotFoundError. A missing bucket or folder is an outage.
    """

    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self._folder: Path | None = None
        if parts.scheme in ("", "file"):
            self._folder = Path(url.removeprefix("file://")).resolve()
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            self._objects = LocalStore(self._folder) if self._folder else _remote(url)
        except Exception as error:
            raise InputError(
                f"RADQUORUM_STORAGE_URL is not a usable store ({parts.scheme}://…). "
                "Give a folder, or a URL such as s3://bucket/prefix."
            ) from error

    @property
    def folder(self) -> Path | None:
        """Where a local store keeps each object, as a file named by its key."""
        return self._folder

    def _require_folder(self) -> None:
        if self._folder and not self._folder.is_dir():
            raise GenericError("The store's folder is gone.")

    def require_present(self) -> None:
        """Raises unless the bucket or folder itself is there."""
        self._require_folder()
        try:
            self._objects.list_with_delimiter("health")
        except FileNotFoundError as error:
            raise GenericError("The store's bucket does not exist.") from error

    @contextmanager
    def _reaching(self) -> Iterator[ObjectStore]:
        """A store says "not found" of a missing bucket too, and the object may then still exist."""
        self._require_folder()
        try:
            yield self._objects
        except FileNotFoundError:
            self.require_present()
            raise

    def put(self, key: str, data: bytes | Path | IO[bytes]) -> None:
        """Store an object whole or not at all, and return once it is durable."""
        size = data.stat().st_size if isinstance(data, Path) else 0
        with self._reaching() as objects:
            objects.put(key, data, chunk_size=max(_MIN_PART_BYTES, size // _MAX_PARTS))
        if self._folder:
            for part in (Path(key), *Path(key).parents):
                sync(self._folder / part)

    def get(self, key: str) -> bytes:
        with self._reaching() as objects:
            return objects.get(key).bytes().to_bytes()

    def get_ranges(self, key: str, ranges: Sequence[tuple[int, int]]) -> list[bytes]:
        """The bytes of each (start, end), end excluded."""
        with self._reaching() as objects:
            parts = objects.get_ranges(
                key, starts=[start for start, _ in ranges], ends=[end for _, end in ranges]
            )
        return [part.to_bytes() for part in parts]

    def stream(self, key: str, start: int = 0) -> Iterator[bytes]:
        """In small pieces, since each stalled download keeps one in memory."""
        with self._reaching() as objects:
            found = objects.get(key, options={"range": {"offset": start}} if start else None)
            return map(bytes, found.stream(min_chunk_size=256 << 10))

    def sizes(self, prefix: str | None = None) -> Iterator[tuple[str, int]]:
        """Each key under a prefix of whole path segments, with its size in bytes."""
        with self._reaching() as objects:
            for batch in objects.list(prefix):
                for entry in batch:
                    yield entry["path"], entry["size"]

    def written_at(self, key: str) -> datetime:
        with self._reaching() as objects:
            return objects.head(key)["last_modified"]

    def delete(self, key: str) -> None:
        """Remove an object, if it is there."""
        with suppress(FileNotFoundError), self._reaching() as objects:
            objects.delete(key)
