"""Makes or refreshes a backup, while the server runs."""

import fcntl
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import delete, select

from app.accounts.models import Credential, Kind, Mail
from app.cases.models import Case, Status, Upload, UploadPart
from app.core import db, schema
from app.core.installation import current
from app.core.keys import KEY_FILE
from app.core.storage import sync
from app.operations import archive, checking, references, reserve, rows
from app.operations.archive import CONTENTS, Archive, Sum
from app.operations.models import WorkerSign
from app.operations.rows import Progress
from app.projects.models import Project
from app.releases.models import Download
from radquorum.errors import InputError

_MAX_SNAPSHOTS = 10
#: An upload holds original files, a download can be packed again, and old mail must not be sent.
_LEFT_OUT = (
    delete(UploadPart),
    delete(Upload),
    delete(Download),
    delete(WorkerSign),
    delete(Mail),
    delete(Credential).filter_by(kind=Kind.SESSION),
)


def copy_key(source: Path, destination: Path) -> None:
    draft = destination / f"{KEY_FILE}.partial"
    draft.touch(mode=0o600)
    draft.write_bytes((source / KEY_FILE).read_bytes())
    sync(draft)
    draft.replace(destination / KEY_FILE)
    sync(destination)


@contextmanager
def _claimed(folder: Path) -> Iterator[Archive]:
    """The folder, which is new, empty or an earlier backup of this installation, to ourselves."""
    installation, backup = current(), Archive(folder)
    store = installation.store.folder
    if store and folder.resolve().is_relative_to(store):
        raise InputError(f"{folder} is inside the store. Back up to another place.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    names = {path.name for path in folder.iterdir()} - {"lost+found", f"{KEY_FILE}.partial"}
    is_data_folder = bool(names & {"writer.lock", reserve.FILE})
    if names and (is_data_folder or KEY_FILE not in names):
        raise InputError(f"{folder} holds other files. Give a new folder, or an earlier backup.")
    if names and backup.keys.fingerprint != installation.keys.fingerprint:
        raise InputError(f"{folder} is a backup of another installation. Give a new folder.")
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another backup is writing to {folder}. Wait for it.") from None
        folder.chmod(0o700)
        copy_key(installation.config.home, folder)
        yield backup
    finally:
        os.close(descriptor)


def _write_database(path: Path, progress: Progress) -> None:
    """The database as it is at one moment, as a SQLite file, whichever it is kept in."""
    for stale in path.parent.glob(f"{path.name}*"):
        stale.unlink()
    if db.is_sqlite():
        progress(0, None, "Copying the database")
        schema.copy_sqlite(path)
        return
    engine = schema.engine_of(path, writable=True)
    schema.migrate_sqlite(engine)
    with db.snapshot() as session, engine.begin() as target:
        target.exec_driver_sql("BEGIN")
        rows.replace_all(session.connection(), target, progress)


def keep_database(folder: Path, progress: Progress) -> None:
    """A backup with no objects, which restores only where they are still in the store."""
    with _claimed(folder) as backup:
        _write_database(backup.database, progress)
        CONTENTS.create(schema.engine_of(backup.database, writable=True))


def _snapshot(path: Path, progress: Progress) -> Collection[str]:
    """Write the database, and return the keys that it names."""
    _write_database(path, progress)
    with schema.engine_of(path, writable=True).connect() as connection:
        connection.exec_driver_sql("PRAGMA secure_delete=ON")
        for statement in _LEFT_OUT:
            connection.execute(statement)
        return references.named_in(connection).keys()


def _copy_objects(backup: Archive, keys: Collection[str], progress: Progress) -> dict[str, Sum]:
    source, target = current().store, backup.objects

    def copy(key: str) -> Sum | None:
        if (data := archive.fetch(source, key)) is None:
            return None
        # A backup that was cut short has left many of them here.
        if archive.fetch(target, key) != data:
            target.put(key, data)
        return archive.sum_of(data)

    results = archive.in_threads(copy, keys, progress, "Copying objects")
    return {key: found for key, found in results if found}


def _erased_cases() -> int:
    return db.count(select(Case).filter_by(status=Status.ERASED))


def _has_projects() -> bool:
    with db.snapshot() as session:
        return session.scalar(select(Project.id).limit(1)) is not None


def make(folder: Path, progress: Progress) -> dict[str, Any]:
    """Objects never change, so those that an earlier backup holds are not read again."""
    with _claimed(folder) as backup:
        draft, sizes = folder / f"{archive.DATABASE}.draft", dict(backup.objects.sizes())
        earlier = backup.contents() if backup.database.exists() else {}
        if earlier and not _has_projects():
            raise InputError(
                f"This database has no project, and would replace the full backup in {folder}. "
                "Check RADQUORUM_DATABASE_URL, or give a new folder."
            )
        held = {key: known for key, known in earlier.items() if sizes.get(key) == known.size}
        reused, missing = set(held), set[str]()
        for _ in range(_MAX_SNAPSHOTS):
            erased = _erased_cases()
            keys = set(_snapshot(draft, progress))
            held |= _copy_objects(backup, keys - held.keys(), progress)
            # An object may be deleted, with its row, after the snapshot. A later one shows that.
            before, missing = missing, keys - held.keys()
            if missing <= before and erased == _erased_cases():
                break
        else:
            raise InputError("Objects kept being deleted during the backup. Run it again.")
        # Given a checksum of its own, a damaged object would pass for sound ever after.
        copied = {key: held[key].size for key in keys - missing - reused}
        missing |= checking.damaged_in(backup.objects, copied, False, progress)
        contents = [{"key": key, **held[key]._asdict()} for key in keys - missing]
        with schema.engine_of(draft, writable=True).begin() as connection:
            connection.exec_driver_sql("BEGIN")
            CONTENTS.create(connection)
            if contents:
                connection.execute(CONTENTS.insert(), contents)
        sync(draft)
        draft.replace(backup.database)
        sync(folder)
        for key in (sizes.keys() | held.keys()) - keys:
            backup.objects.delete(key)
    checking.record_if_possible("backup.made", len(contents))
    return {
        "folder": str(folder),
        "objects": len(contents),
        "copied": len(copied.keys() - missing),
        "bytes": sum(held[key].size for key in keys - missing) + backup.database.stat().st_size,
        "missing": sorted(missing),
    }
