"""How writers wait for each other, and for how long. `app.core.db` opens the transactions."""

import fcntl
import os
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from flask import has_request_context
from sqlalchemy import text

#: Seconds that a request waits for a lock, and that a job or a command does.
REQUEST_WAIT, WAIT = 10.0, 60.0
#: After one request has waited in vain, and until one gets through. The server has few places for
#: requests, and those who only read need them too.
_SHORT_WAIT = 0.25
#: PostgreSQL ends a writer that sends nothing for this many seconds, which frees its locks.
REQUEST_SILENCE, SILENCE = 15.0, 60.0
#: Writes count as stuck once someone has held a lock for this many seconds.
STUCK_AFTER = 5.0

#: The tables whose rows can be held, in the order in which they are taken.
ORDER = ("members", "cases", "assignments", "projects", "jobs")
_INSTALLATION = 0x7261_6471  # Any number that no other user of the database picks.

#: Ids, by table.
Rows = Mapping[str, Collection[int]]

NO_SILENCE_LIMIT = "SET LOCAL idle_in_transaction_session_timeout = 0"
LONGEST_HELD = text(
    "SELECT extract(epoch FROM clock_timestamp() - min(xact_start)) "
    "FROM pg_locks JOIN pg_stat_activity USING (pid) "
    f"WHERE locktype = 'advisory' AND objid = {_INSTALLATION} AND granted "
    "AND datname = current_database()"
)

_is_stuck = threading.Event()
_lines: dict[Path, threading.Lock] = {}
os.register_at_fork(after_in_child=_lines.clear)


class StuckError(Exception):
    """A writer has waited too long for another."""


def patience() -> float:
    if not has_request_context():
        return WAIT
    return _SHORT_WAIT if _is_stuck.is_set() else REQUEST_WAIT


def note_wait(*, in_vain: bool) -> None:
    if in_vain:
        _is_stuck.set()
    else:
        _is_stuck.clear()


def _begin() -> str:
    silence = REQUEST_SILENCE if has_request_context() else SILENCE
    return (
        f"BEGIN; SET LOCAL lock_timeout = {patience() * 1000:.0f}; "
        f"SET LOCAL idle_in_transaction_session_timeout = {silence * 1000:.0f}; "
    )


def begin_turn() -> str:
    """For PostgreSQL, as are the three below. Each is one round trip."""
    return f"{_begin()}SELECT pg_advisory_xact_lock({_INSTALLATION})"


def begin_holding(rows: Rows) -> str:
    return f"{_begin()}SELECT pg_advisory_xact_lock_shared({_INSTALLATION}); {holding(rows)}"


def holding(rows: Rows) -> str:
    return "; ".join(
        f"SELECT FROM {table} WHERE id IN ({', '.join(f'{id_:d}' for id_ in ids)}) "
        # Without the range, PostgreSQL reads the whole table for a batch of a thousand.
        f"AND id BETWEEN {min(ids):d} AND {max(ids):d} ORDER BY id FOR NO KEY UPDATE"
        for table in sorted(rows, key=ORDER.index)
        if (ids := rows[table])
    )


def begin_snapshot_between_writers() -> str:
    """The last statement takes the snapshot before it lets writers in again."""
    return (
        f"{_begin()}SELECT pg_advisory_lock({_INSTALLATION}); COMMIT; "
        f"BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_advisory_unlock({_INSTALLATION})"
    )


@contextmanager
def file_turn(path: Path, seconds: float) -> Iterator[None]:
    """SQLite's writers queue here. In SQLite itself they would poll, up to 100 ms apart.

    A thread waits for the others of its process first, and then for other processes.
    """
    line = _lines.setdefault(path, threading.Lock())
    if not line.acquire(timeout=seconds):
        raise StuckError
    with ExitStack() as leaving:
        leaving.callback(line.release)
        file = leaving.enter_context(path.open("ab", buffering=0))
        leaving.callback(fcntl.flock, file, fcntl.LOCK_UN)  # A forked child may have it open too.
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            _wait_for(file, seconds, leaving)
        yield


def _wait_for(file: IO[bytes], seconds: float, leaving: ExitStack) -> None:
    """`flock` has no time-out, so a thread waits in it. If it is left behind, it does the leaving
    once it has the lock, and until then keeps this process's line waiting."""
    waiter = threading.Thread(target=fcntl.flock, args=(file, fcntl.LOCK_EX), daemon=True)
    waiter.start()
    try:
        waiter.join(seconds)
        if waiter.is_alive():
            raise StuckError
    except BaseException:
        later = leaving.pop_all()

        def leave() -> None:
            with later:
                waiter.join()

        threading.Thread(target=leave, daemon=True).start()
        raise
