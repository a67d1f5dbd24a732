"""Connections and transactions.

Every change happens inside `writing()`, and writers take turns on both databases. A rule that is
checked inside the block therefore still holds at its commit, with no row locks to get wrong.
Keep the block short: compute first, then write.
"""

import fcntl
import logging
import sqlite3
import traceback
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

from flask import g
from pydantic_core import from_json
from sqlalchemy import Engine, Select, create_engine, event, func, inspect, make_url
from sqlalchemy.exc import ArgumentError, OperationalError
from sqlalchemy.orm import ORMExecuteState, Session

from app.core.columns import Base
from app.core.installation import current
from radquorum.errors import InputError

_WRITER_LOCK = 0x7261_6471  # Any number that no other user of the database picks.
_DRIVERS = {
    "sqlite": "sqlite",
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
}

log = logging.getLogger(__name__)


def connect(address: str) -> Engine:
    try:
        url = make_url(address)
        url = url.set(drivername=_DRIVERS[url.get_backend_name()])
    except (ArgumentError, KeyError, ValueError):
        raise InputError(
            "RADQUORUM_DATABASE_URL must look like sqlite:///FILE or postgresql://USER@HOST/NAME."
        ) from None
    options: dict[str, Any] = {"hide_parameters": True, "pool_size": 10, "max_overflow": 30}
    options["json_deserializer"] = from_json
    if url.drivername != "sqlite":
        return create_engine(url, pool_pre_ping=True, pool_use_lifo=True, **options)
    # With no isolation level the driver begins nothing itself; `writing` and `snapshot` do.
    engine = create_engine(url, connect_args={"isolation_level": None, "timeout": 60}, **options)
    event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


class _Session(Session):
    #: What to call after the commit, inside `writing`; None outside it.
    callbacks: list[Callable[[], object]] | None = None

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine, expire_on_commit=False)
        #: Those that wait to be followed, in order. See `app.core.events`.
        self.events: dict[Hashable, None] = {}

    def follow_events(self) -> None:
        while waiting := list(self.events):
            self.events.clear()
            current().follow(waiting)

    def require_writing(self) -> None:
        if self.callbacks is None:
            raise RuntimeError("Change the database only inside `with db.writing():`.")


@event.listens_for(_Session, "before_flush")
def _check_flush(flushing: _Session, *_: object) -> None:
    flushing.require_writing()


@event.listens_for(_Session, "do_orm_execute")
def _check_statement(state: ORMExecuteState) -> None:
    if state.is_insert or state.is_update or state.is_delete:
        session().require_writing()


@lru_cache(4)
def _without_implicit_begin(engine: Engine) -> Engine:
    """As on SQLite. Rolling back a plain read would make psycopg drop its prepared statements."""
    is_postgresql = engine.dialect.name == "postgresql"
    return engine.execution_options(isolation_level="AUTOCOMMIT") if is_postgresql else engine


def session() -> _Session:
    """The session of this request, command or job."""
    found: _Session | None = g.get("session")
    if found is None:
        found = g.session = _Session(_without_implicit_begin(current().engine))
    return found


def close(_error: BaseException | None = None) -> None:
    if "session" in g:
        with suppress(OperationalError):  # The database went away, with nothing left to commit.
            g.pop("session").close()


def is_sqlite() -> bool:
    return current().engine.dialect.name == "sqlite"


@contextmanager
def _queue_on_this_machine() -> Iterator[None]:
    """Writers wait here, holding no connection. In SQLite they would poll, up to 100 ms apart, and
    in PostgreSQL each would keep a server process, whose caches are cold when its turn comes."""
    with (current().config.home / "writer.lock").open("ab", buffering=0) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            yield
        finally:
            fcntl.flock(lock, fcntl.LOCK_UN)  # A forked child may hold the file open too.


@contextmanager
def writing() -> Iterator[Session]:
    """The writer's turn: commits at the end, or rolls back on an error. Blocks may nest.

    Objects loaded earlier are read afresh when next used.
    """
    active = session()
    if active.callbacks is not None:
        yield active
        return
    active.flush()  # Raises if something was changed outside a block, which would be lost.
    active.rollback()
    active.expire_all()
    with _queue_on_this_machine():
        callbacks = active.callbacks = []
        try:
            active.connection().exec_driver_sql(
                "BEGIN IMMEDIATE"
                if is_sqlite()
                else f"BEGIN; SELECT pg_advisory_xact_lock({_WRITER_LOCK})"
            )
            yield active
            active.follow_events()
            active.commit()
        except BaseException:
            active.rollback()
            raise
        finally:
            active.callbacks = None
            active.events.clear()
    for callback in callbacks:
        callback()


def attempt(change: Callable[[], object]) -> bool:
    """Make a change that may fail alone, inside a `writing` block: it is then undone and logged,
    with what follows from it. For sweeps over many rows, which one bad row must not stop."""
    active = session()
    active.follow_events()
    try:
        with active.begin_nested():
            change()
            active.follow_events()
    except OperationalError:
        raise
    except Exception as error:
        active.events.clear()
        # An error's own text could quote what a person typed.
        frames = "".join(traceback.format_tb(error.__traceback__))
        log.error("A row was passed over, after %s\n%s", type(error).__name__, frames)
        return False
    return True


def count(query: Select[*tuple[Any, ...]]) -> int:
    counting = query.with_only_columns(func.count(), maintain_column_froms=True)
    return session().scalar(counting.order_by(None)) or 0


def reload(row: Base, query: Select[Any]) -> None:
    """Refresh a row that `writing` has expired, by a query that takes its `id` and joins more."""
    state = inspect(row)
    if state.expired and state.identity:
        session().execute(query, {"id": state.identity[0]}).all()


def after_commit(callback: Callable[[], object]) -> None:
    """Call this once the enclosing `writing` block has committed, and not if it fails."""
    active = session()
    active.require_writing()
    assert active.callbacks is not None
    active.callbacks.append(callback)


@contextmanager
def snapshot() -> Iterator[Session]:
    """Many queries on one unchanging view of the database, without holding up writers."""
    active = session()
    if active.callbacks is not None:
        raise RuntimeError("Take a snapshot outside `db.writing()`.")
    active.rollback()
    active.expire_all()
    active.connection().exec_driver_sql(
        "BEGIN" if is_sqlite() else "BEGIN ISOLATION LEVEL REPEATABLE READ"
    )
    try:
        yield active
    finally:
        active.rollback()


def flush_log() -> None:
    """Empty SQLite's write-ahead log, which still has the old pages of deleted rows."""
    if is_sqlite():
        session().rollback()
        session().connection().exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
