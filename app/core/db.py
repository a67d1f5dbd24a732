"""Connections and transactions.

Every change happens inside `writing()`, where writers take turns, or inside `side_by_side()`, which
holds only some rows. Either way, a rule that is checked inside still holds at the commit. Keep it
short: compute first, then write, and touch no file and no network. docs/locks.md has the whole.
"""

import logging
import select as sockets
import sqlite3
import time
import traceback
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from typing import Any, TypeVar

from flask import g
from pydantic_core import from_json
from sqlalchemy import Engine, Select, create_engine, event, func, inspect, make_url
from sqlalchemy.exc import ArgumentError, DisconnectionError, OperationalError
from sqlalchemy.orm import ORMExecuteState, Session

from app.core import locks
from app.core.columns import Base
from app.core.installation import current
from radquorum.errors import InputError

_DRIVERS = {
    "sqlite": "sqlite",
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
}
#: A server that is cut off is given up, unless the database's address says otherwise.
_NETWORK = {
    "connect_timeout": "10",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "30000",
}
#: Seconds. A connection that has rested for longer is tried before it is used.
_TRUSTED_REST = 5
_DEADLOCK, _LOCK_TIME_OUT = "40P01", "55P03"
#: A row belongs to what the first of these columns that it has names.
_OWNERS = {
    "case_id": "cases",
    "assignment_id": "assignments",
    "member_id": "members",
    "project_id": "projects",
}

_Result = TypeVar("_Result")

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
    options |= {"json_deserializer": from_json, "pool_timeout": locks.REQUEST_WAIT}
    if url.drivername != "sqlite":
        network = {name: value for name, value in _NETWORK.items() if name not in url.query}
        engine = create_engine(url, connect_args=network, pool_use_lifo=True, **options)
        event.listen(engine, "connect", _configure_postgresql)
        _test_rested_connections(engine)
        return engine
    # With no isolation level the driver begins nothing itself; `writing` and `snapshot` do.
    driver = {"isolation_level": None, "timeout": locks.WAIT}
    engine = create_engine(url, connect_args=driver, **options)
    event.listen(engine, "connect", _configure_sqlite)
    return engine


def _test_rested_connections(engine: Engine) -> None:
    """As `pool_pre_ping` does, without three more round trips in every request."""

    @event.listens_for(engine, "checkin")
    def note(_connection: object, record: Any) -> None:
        record.info["returned"] = time.monotonic()

    @event.listens_for(engine, "checkout")
    def test(connection: Any, record: Any, _proxy: object) -> None:
        rest = time.monotonic() - record.info.get("returned", time.monotonic())
        try:
            # A server speaks unasked only to say that it is closing the connection.
            (unasked := sockets.poll()).register(connection, sockets.POLLIN)
            if rest > _TRUSTED_REST or unasked.poll(0):
                engine.dialect.do_ping(connection)
        except engine.dialect.loaded_dbapi.Error as error:
            raise DisconnectionError from error


def _configure_postgresql(connection: Any, _record: object) -> None:
    """It overrates the offer rule's many subqueries, and would spend seconds compiling them."""
    connection.execute("SET jit = off")
    connection.commit()


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


class _NeedsTurn(BaseException):
    """Only `side_by_side` may catch it."""


class _Session(Session):
    #: What to call after the commit, inside `writing`; None outside it.
    callbacks: list[Callable[[], object]] | None = None
    #: The table and id of each row that it holds, while others write beside it; otherwise None.
    held: set[tuple[str, int]] | None = None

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
    if flushing.held is not None:
        _require_own(flushing.held, (*flushing.dirty, *flushing.deleted))


@event.listens_for(_Session, "after_flush")
def _check_new_rows(flushing: _Session, *_: object) -> None:
    """Only now do they have their foreign keys."""
    if flushing.held is not None:
        _require_own(flushing.held, flushing.new)


def _require_own(held: Collection[tuple[str, int]], rows: Iterable[Any]) -> None:
    for row in rows:
        table, columns = row.__tablename__, row.__table__.c
        owners = ((to, getattr(row, name)) for name, to in _OWNERS.items() if name in columns)
        if ((table, row.id) if table in ("cases", "members") else next(owners, None)) not in held:
            raise _NeedsTurn


@event.listens_for(_Session, "do_orm_execute")
def _check_statement(state: ORMExecuteState) -> None:
    if state.is_insert or state.is_update or state.is_delete:
        session().require_writing()
        require_turn()  # Nothing says which rows it will reach.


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


def _state_of(error: BaseException) -> str | None:
    return getattr(getattr(error, "orig", None), "sqlstate", None)


@contextmanager
def _waiting() -> Iterator[None]:
    """Either database's time-out becomes a `locks.StuckError`."""
    try:
        yield
    except (locks.StuckError, OperationalError) as error:
        code = getattr(getattr(error, "orig", None), "sqlite_errorcode", 0) & 0xFF
        is_late = _state_of(error) == _LOCK_TIME_OUT or code == sqlite3.SQLITE_BUSY
        if not (is_late or isinstance(error, locks.StuckError)):
            raise
        locks.note_wait(in_vain=True)
        raise locks.StuckError("Another writer has held its lock for too long.") from error


def _begin_on_sqlite(active: _Session, leaving: ExitStack, seconds: float) -> None:
    leaving.enter_context(locks.file_turn(current().config.home / "writer.lock", seconds))
    driver: Any = (connection := active.connection()).connection.driver_connection
    driver.execute(f"PRAGMA busy_timeout={seconds * 1000:.0f}")
    try:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    finally:
        driver.execute(f"PRAGMA busy_timeout={locks.WAIT * 1000:.0f}")


@contextmanager
def _transaction(rows: locks.Rows | None) -> Iterator[Session]:
    active = session()
    active.flush()  # Raises if something was changed outside a block, which would be lost.
    active.rollback()
    active.expire_all()
    with _waiting(), ExitStack() as leaving:
        callbacks = active.callbacks = []
        try:
            if is_sqlite():
                _begin_on_sqlite(active, leaving, locks.patience())
            elif rows is None:
                active.connection().exec_driver_sql(locks.begin_turn())
            else:
                active.connection().exec_driver_sql(locks.begin_holding(rows))
                active.held = {(table, id_) for table, ids in rows.items() for id_ in ids}
            locks.note_wait(in_vain=False)
            yield active
            active.follow_events()
            active.commit()
        except BaseException:
            active.rollback()
            raise
        finally:
            active.callbacks = active.held = None
            active.events.clear()
    for callback in callbacks:
        callback()


def allow_silence() -> None:
    """For a restore, which must keep writers out while it works on files, however long."""
    if not is_sqlite():
        session().connection().exec_driver_sql(locks.NO_SILENCE_LIMIT)


def is_writing() -> bool:
    return session().callbacks is not None


@contextmanager
def writing() -> Iterator[Session]:
    """The writer's turn: commits at the end, or rolls back on an error. Inside another block, or
    inside `side_by_side`, it is a part of that.

    Objects loaded earlier are read afresh when next used.
    """
    if is_writing():
        yield session()
    else:
        with _transaction(None) as active:
            yield active


def side_by_side(
    change: Callable[[], _Result], holding: Mapping[type[Base], Collection[int]]
) -> _Result:
    """Make a change that needs only these rows to itself, and those that belong to them.

    If it turns out to need more, it is undone and called again in the writer's turn, so it must do
    nothing but read and write the database. On SQLite it always has the turn.
    """
    if is_writing():
        for model, ids in holding.items():
            hold(model, ids)
        return change()
    try:
        with _transaction({model.__tablename__: ids for model, ids in holding.items()}):
            return change()
    except _NeedsTurn:
        pass
    except OperationalError as error:
        if _state_of(error) != _DEADLOCK:
            raise
    with writing():
        return change()


def hold(model: type[Base], ids: Collection[int]) -> None:
    """Wait for these rows too. Call it before reading anything that belongs to them."""
    active, table = session(), model.__tablename__
    if active.held is not None and (new := [i for i in ids if (table, i) not in active.held]):
        active.connection().exec_driver_sql(locks.holding({table: new}))
        note_held(model, new)


def note_held(model: type[Base], ids: Iterable[int]) -> None:
    """The caller's own query has locked these rows."""
    if (held := session().held) is not None:
        held.update((model.__tablename__, id_) for id_ in ids)


def require_held(model: type[Base], ids: Iterable[int]) -> None:
    """For a write through the connection, which the session cannot check."""
    held = session().held
    if held is not None and not held.issuperset((model.__tablename__, id_) for id_ in ids):
        raise _NeedsTurn


def require_turn() -> None:
    """What follows cannot be done beside other writers."""
    if session().held is not None:
        raise _NeedsTurn


def is_stuck() -> bool:
    """Whether some writer has kept the others waiting for `locks.STUCK_AFTER`."""
    active = session()
    if not is_sqlite():
        return float(active.scalar(locks.LONGEST_HELD) or 0) > locks.STUCK_AFTER
    try:
        with _waiting(), ExitStack() as leaving:
            _begin_on_sqlite(active, leaving, locks.STUCK_AFTER)
            active.rollback()
    except locks.StuckError:
        return True
    return False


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
def snapshot(*, between_writers: bool = False) -> Iterator[Session]:
    """Many queries on one unchanging view of the database, without holding up writers.

    Writers side by side commit out of the order of their ids. A view that is taken
    `between_writers` has every row that will ever lie below its highest id.
    """
    active = session()
    if active.callbacks is not None:
        raise RuntimeError("Take a snapshot outside `db.writing()`.")
    active.rollback()
    active.expire_all()
    begin = "BEGIN ISOLATION LEVEL REPEATABLE READ"
    if between_writers:
        begin = locks.begin_snapshot_between_writers()
    try:
        with _waiting():
            active.connection().exec_driver_sql("BEGIN" if is_sqlite() else begin)
        yield active
    finally:
        active.rollback()
