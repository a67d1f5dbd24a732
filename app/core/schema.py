"""Brings a database to this release's schema, and checks that it belongs to this key."""

import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Engine, NullPool, create_engine, select

import migrations
from app.core import db, ids
from app.core.installation import current
from app.core.keys import KEY_FILE
from app.core.models import KeyFingerprint
from app.core.storage import sync
from radquorum.errors import InputError


def alembic_config(connection: Connection | None = None) -> Config:
    config = Config()
    config.set_main_option("script_location", f"{migrations.__name__}:.")
    config.attributes["connection"] = connection or db.session().connection()
    return config


def revision(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def is_current(connection: Connection, what: str = "database") -> bool:
    """Whether it has this release's schema. One from a later release is refused."""
    scripts, stored = ScriptDirectory.from_config(alembic_config(connection)), revision(connection)
    if stored and stored not in {script.revision for script in scripts.walk_revisions()}:
        raise InputError(
            f"The {what} has schema {stored}, from a newer radquorum than this one. "
            "Upgrade radquorum, or restore a backup that this version made."
        )
    return stored == scripts.get_current_head()


def upgrade() -> None:
    if is_current(db.session().connection()):
        return
    if db.is_sqlite():
        migrate_sqlite(current().engine, _keep_a_copy)
        return
    with db.writing():
        command.upgrade(alembic_config(), "head")
        # In the writer's turn, since PostgreSQL refuses two who make one table at once.
        current().queue.storage.initialize_schema()


def _keep_a_copy(stored: str) -> None:
    copy_sqlite(current().config.home / f"before-upgrade-from-{stored}.db")


def migrate_sqlite(engine: Engine, before: Callable[[str], object] | None = None) -> None:
    """All or nothing. `before` gets the old revision, once nobody else can write or migrate."""
    with engine.connect() as connection:
        connection.detach()
        # SQLite alters a table by rebuilding it, and the keys that point at it would forbid that.
        connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        if is_current(connection):
            return
        if before and (stored := revision(connection)):
            before(stored)
        given = ids.highest(connection)
        command.upgrade(alembic_config(connection), "head")
        ids.count_on_from(connection, given)
        if broken := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise InputError(
                f"The upgrade was undone: rows of {broken[0]} would refer to nothing. "
                "Run `radquorum check` with the earlier version."
            )
        connection.commit()


def engine_of(path: Path, *, writable: bool = False) -> Engine:
    """For a copy of the database in a SQLite file."""
    uri = f"{path.resolve().as_uri()}?mode={'rwc' if writable else 'ro'}"
    return create_engine(
        "sqlite://",
        creator=lambda: sqlite3.connect(uri, uri=True, isolation_level=None),
        poolclass=NullPool,
        hide_parameters=True,
    )


def empty_log(tries: int = 20) -> bool:
    """Empty SQLite's write-ahead log, which has the old pages of deleted rows.

    Writers wait while it does, so it soon gives up, returning False, if a reader needs them.
    """
    if not db.is_sqlite():
        return True
    db.session().rollback()
    with closing(sqlite3.connect(str(current().engine.url.database), timeout=0.02)) as connection:
        for _ in range(tries):
            with suppress(sqlite3.OperationalError):
                connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
                if not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]:
                    return True
            time.sleep(0.1)
    return False


def copy_sqlite(destination: Path) -> None:
    """A consistent copy of the embedded database, taken while others use it. Whole, or absent."""
    draft = destination.with_name(f"{destination.name}.partial")
    draft.unlink(missing_ok=True)
    try:
        with (
            closing(current().engine.raw_connection()) as source,
            closing(sqlite3.connect(draft)) as target,
        ):
            source.backup(target)
            target.execute("PRAGMA journal_mode=DELETE")
        draft.replace(destination)
    finally:
        draft.unlink(missing_ok=True)
    sync(destination.parent)


def check_key() -> None:
    """Two keys would give one patient two hashes, and so a place in both training and test."""
    installation = current()
    stored = db.session().scalar(select(KeyFingerprint.value))
    if stored is None:
        with db.writing() as session:
            stored = session.scalar(select(KeyFingerprint.value))
            if stored is None:
                stored = installation.keys.fingerprint
                session.add(KeyFingerprint(value=stored))
    if stored != installation.keys.fingerprint:
        raise InputError(
            f"{installation.config.home / KEY_FILE} is not the key that this database was made "
            f"with. Replace it with the {KEY_FILE} of the first machine, or of a backup."
        )
