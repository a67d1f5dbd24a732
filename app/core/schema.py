"""Brings a database to this release's schema, and checks that it belongs to this key."""

import sqlite3
from contextlib import closing
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import select

import migrations
from app.core import db
from app.core.installation import current
from app.core.keys import KEY_FILE
from app.core.models import KeyFingerprint
from tabular.errors import InputError


def alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", f"{migrations.__name__}:.")
    config.attributes["connection"] = db.session().connection()
    return config


def _stored_revision() -> str | None:
    return MigrationContext.configure(db.session().connection()).get_current_revision()


def upgrade() -> None:
    scripts = ScriptDirectory.from_config(alembic_config())
    stored = _stored_revision()
    if stored == scripts.get_current_head():
        return
    if stored and stored not in {script.revision for script in scripts.walk_revisions()}:
        raise InputError(
            f"The database has schema {stored}, from a newer radquorum than this one. "
            "Upgrade radquorum, or restore a backup that this version made."
        )
    if stored and db.is_sqlite():
        copy_sqlite(current().config.home / f"before-upgrade-from-{stored}.db")
    with db.writing():
        command.upgrade(alembic_config(), "head")
        # In the writer's turn, since PostgreSQL refuses two who make one table at once.
        current().queue.storage.initialize_schema()


def copy_sqlite(destination: Path) -> None:
    """A consistent copy of the embedded database, taken while others use it."""
    with (
        closing(current().engine.raw_connection()) as source,
        closing(sqlite3.connect(destination)) as target,
    ):
        source.backup(target)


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
