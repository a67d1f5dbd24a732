"""Brings a backup back: the objects first, then every row in one transaction."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from flask import Flask, current_app
from sqlalchemy import Connection, func, select
from sqlalchemy.exc import DatabaseError

from app.accounts.models import User
from app.core import audit, db, jobs, schema
from app.core.columns import now
from app.core.errors import ConflictError
from app.core.installation import current
from app.core.keys import KEY_FILE
from app.core.models import AuditEvent, KeyFingerprint
from app.core.storage import Store
from app.erasure import erasing, tombstones
from app.operations import archive, backups, generations, references, rows
from app.operations.archive import Archive, Sum
from app.operations.rows import Progress
from app.projects.models import Project
from radquorum.errors import InputError


def _put_back(backup: Archive, contents: dict[str, Sum], progress: Progress) -> int:
    """Returns how many were absent or different."""
    source, target = backup.objects, current().store

    def put(key: str) -> bool:
        if archive.holds(target, key, contents[key]):
            return False
        data = archive.fetch(source, key)
        if data is None or archive.sum_of(data) != contents[key]:
            raise backup.damaged(f"{archive.OBJECTS}/{key}")
        target.put(key, data)
        return True

    return sum(new for _, new in archive.in_threads(put, contents, progress, "Copying objects"))


def _require_same_key(backup: Archive) -> None:
    if backup.keys.fingerprint != current().keys.fingerprint:
        raise ConflictError(
            f"{backup.folder} is a backup of another installation, and this one has data. "
            "Restore it with a new RADQUORUM_HOME and an empty database."
        )


def mend_store(folder: Path, progress: Progress) -> dict[str, Any]:
    """Put back the lost or damaged objects that the database names today. No row changes."""
    _require_same_key(backup := Archive.verified(folder))
    named = references.named_in(db.session().connection())
    db.session().rollback()
    contents = {key: known for key, known in backup.contents().items() if key in named}
    return {"objects": len(contents), "copied": _put_back(backup, contents, progress)}


@contextmanager
def _upgraded(backup: Archive) -> Iterator[Connection]:
    """The backup's database in this release's schema. The backup itself is never changed."""
    with backup.connect() as connection:
        is_current = schema.is_current(connection, "backup")
    with tempfile.TemporaryDirectory(dir=current().config.home) as scratch:
        path = backup.database
        if not is_current:
            path = shutil.copyfile(path, Path(scratch) / archive.DATABASE)
            schema.migrate_sqlite(schema.engine_of(path, writable=True))
        with schema.engine_of(path).connect() as connection:
            yield connection


def _finish_erasures(progress: Progress) -> None:
    """If this is cut short, a worker takes it up."""
    for stone in tombstones.in_database(db.session().connection()):
        tombstones.put(stone)
    for project_id in db.session().scalars(select(Project.id)).all():
        if erasing.due(project_id):
            jobs.run_here(erasing.JOB, project_id, progress)


def _tombstones_in(folder: Path) -> list[tombstones.Tombstone]:
    """Of a backup, or of an earlier data folder: from its database and its store."""
    store, keys = folder / "store", current().keys
    found = tombstones.in_store(Store(str(store)), keys) if store.is_dir() else []
    paths = [
        path for name in (archive.DATABASE, "radquorum.db") if (path := folder / name).exists()
    ]
    if not (paths or store.is_dir()):
        raise InputError(f"{folder} is neither a backup nor a data folder.")
    for path in paths:
        try:
            with schema.engine_of(path).connect() as connection:
                if connection.scalar(select(KeyFingerprint.value)) != keys.fingerprint:
                    raise ConflictError(f"{folder} is of another installation.")
                found += tombstones.in_database(connection)
        except DatabaseError as error:
            if not store.is_dir():
                raise InputError(f"{path} is damaged. Use another backup.") from error
    return found


def erase_again(folder: Path, progress: Progress) -> dict[str, Any]:
    """Apply the erasures that a later backup, or the earlier data folder, has a record of."""
    erased = tombstones.apply(_tombstones_in(folder))
    _finish_erasures(progress)
    return {"erased_again": erased}


def _has_data() -> bool:
    found = any(db.session().scalar(select(table.id).limit(1)) for table in (User, Project))
    db.session().rollback()
    return found


def restore(
    folder: Path, home: Path, load: Callable[[], Flask], *, replace: bool, progress: Progress
) -> dict[str, Any]:
    backup, kept = Archive.verified(folder), None
    if is_new := not (home / KEY_FILE).exists():
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        backups.copy_key(folder, home)
    with load().app_context(), _upgraded(backup) as source:
        if has_data := _has_data():
            _require_same_key(backup)
            if not replace:
                raise ConflictError(
                    "This installation has data. Restore with a new RADQUORUM_HOME and an empty "
                    "database, or add --replace to undo all work since the backup."
                )
        contents = backup.contents()
        copied = _put_back(backup, contents, progress)
        stones = tombstones.in_store(current().store, backup.keys)
        made_at = source.scalar(select(func.max(AuditEvent.at)))
        generations.advance()
        with db.writing() as session:
            db.allow_silence()
            stones += tombstones.in_database(session.connection())
            if has_data or not is_new:
                progress(0, None, "Letting running servers and workers know")
                time.sleep(generations.NOTICE_SECONDS)
            if has_data:
                kept = home / f"before-restore-{now():%Y%m%dT%H%M%S%f}"
                # In a context of its own: it reads what is committed, while writers are kept out.
                with current_app.app_context():
                    backups.keep_database(kept, progress)
            rows.replace_all(source, session.connection(), progress)
            session.expunge_all()
            erased = tombstones.apply(stones)
            generations.advance()
            audit.record("backup.restored", "installation", objects=len(contents))
            backups.copy_key(folder, home)
        schema.empty_log()
    # Opened afresh, since the key may have changed.
    with load().app_context():
        _finish_erasures(progress)
    return {
        "objects": len(contents),
        "copied": copied,
        "replaced": str(kept) if kept and kept.exists() else None,
        "erased_again": erased,
        # A database that was replaced knew of every erasure. A store may be new, or lag behind.
        "erasures_unknown_after": None
        if has_data or not made_at
        else made_at.isoformat("T", "seconds"),
    }
