"""A backup's folder: the key, the database as one SQLite file, and the objects that it names.

The database also lists each object's size and SHA-256, and is put in place last. So a folder that
has it is a whole backup, even if a later refresh was cut short.
"""

import hashlib
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

import sqlalchemy as sa

from app.core import schema
from app.core.chunks import in_chunks
from app.core.keys import KEY_FILE, Keys
from app.core.models import KeyFingerprint
from app.core.storage import Store
from app.operations.rows import Progress
from radquorum.errors import InputError

DATABASE, OBJECTS = "database.sqlite", "objects"
_THREADS = 6

CONTENTS = sa.Table(
    "backup_contents",
    sa.MetaData(),
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("size", sa.BigInteger),
    sa.Column("sha256", sa.Text),
)

Item = TypeVar("Item")
Result = TypeVar("Result")


class Sum(NamedTuple):
    size: int
    sha256: str


def sum_of(data: bytes) -> Sum:
    return Sum(len(data), hashlib.sha256(data).hexdigest())


def fetch(store: Store, key: str) -> bytes | None:
    try:
        return store.get(key)
    except FileNotFoundError:
        return None


def holds(store: Store, key: str, expected: Sum) -> bool:
    data = fetch(store, key)
    return data is not None and sum_of(data) == expected


def in_threads(
    function: Callable[[Item], Result], items: Collection[Item], progress: Progress, stage: str
) -> Iterator[tuple[Item, Result]]:
    """Each item with its result. They are handed out in batches, as there may be millions."""
    done = 0
    with ThreadPoolExecutor(_THREADS) as pool:
        for batch in in_chunks(items, 50 * _THREADS):
            for pair in zip(batch, pool.map(function, batch), strict=True):
                progress(done := done + 1, len(items), stage)
                yield pair


class Archive:
    def __init__(self, folder: Path) -> None:
        self.folder, self.database = folder, folder / DATABASE

    @classmethod
    def verified(cls, folder: Path) -> "Archive":
        """A backup whose database is sound, and belongs to its key."""
        found = cls(folder)
        for name in (DATABASE, KEY_FILE):
            if not (folder / name).is_file():
                raise InputError(
                    f"{folder} is not a whole backup: it has no {name}. "
                    "Give a folder that `radquorum backup` has finished writing."
                )
        with found.connect() as connection:
            is_sound = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() == "ok"
            fingerprint = connection.scalar(sa.select(KeyFingerprint.value))
        if not is_sound:
            raise found.damaged(DATABASE)
        if fingerprint != found.keys.fingerprint:
            raise found.damaged(KEY_FILE)
        return found

    def damaged(self, name: str) -> InputError:
        return InputError(f"{name} in the backup {self.folder} is damaged. Use another backup.")

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        try:
            with schema.engine_of(self.database).connect() as connection:
                yield connection
        except sa.exc.DatabaseError as error:
            raise self.damaged(DATABASE) from error

    @cached_property
    def keys(self) -> Keys:
        try:
            return Keys.in_folder(self.folder)
        except InputError as error:
            raise self.damaged(KEY_FILE) from error

    @cached_property
    def objects(self) -> Store:
        return Store(str(self.folder.resolve() / OBJECTS))

    def contents(self) -> dict[str, Sum]:
        with self.connect() as connection:
            return {key: Sum(*rest) for key, *rest in connection.execute(CONTENTS.select())}

    def faults(self, progress: Progress) -> list[str]:
        """The objects that are missing, or are not what was backed up."""
        store, contents = self.objects, self.contents()
        results = in_threads(
            lambda key: holds(store, key, contents[key]), contents, progress, "Reading objects"
        )
        return [key for key, is_sound in results if not is_sound]
