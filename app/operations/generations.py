"""Lets a running process notice that its database has been restored or upgraded under it.

Processes cache what never changes, by row id, and a restore gives ids to other rows. So a restore
announces itself, then holds the writer's turn for long enough that every process has looked.
"""

import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from flask import Flask
from sqlalchemy import delete, select
from sqlalchemy.exc import SQLAlchemyError

from app.core import db, schema
from app.operations.models import Generation

LOOK_EVERY_SECONDS = 1
NOTICE_SECONDS = 4 * LOOK_EVERY_SECONDS

Mark = tuple[str | None, str | None]


def advance() -> None:
    with db.writing() as session:
        session.execute(delete(Generation))
        session.add(Generation(value=secrets.token_hex(8)))


def read(app: Flask) -> Mark:
    with app.app_context():
        session = db.session()
        return schema.revision(session.connection()), session.scalar(select(Generation.value))


def settled(app: Flask) -> Mark | None:
    """The mark once no restore is under way, or None if the database is out."""
    with suppress(SQLAlchemyError, OSError):
        with app.app_context(), db.writing():
            pass
        return read(app)
    return None


def watch(app: Flask, mark: Mark, leave: Callable[[], object]) -> None:
    def look() -> None:
        while True:
            time.sleep(LOOK_EVERY_SECONDS)
            with suppress(SQLAlchemyError):
                if read(app) != mark:
                    leave()

    threading.Thread(target=look, daemon=True).start()
