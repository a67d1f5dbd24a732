"""Letting somebody else act in the middle of a request or job, at a moment that a test chooses."""

import contextvars
import threading
from contextlib import contextmanager
from itertools import count

import pytest
from flask import has_app_context
from sqlalchemy import event

from app.core import db
from app.core.installation import current


def is_main_thread():
    """A job's heartbeat has a thread of its own, whose timing no seed decides."""
    return threading.current_thread() is threading.main_thread()


@contextmanager
def interrupted(app, interrupt):
    """Calls `interrupt(is_write)` wherever a request or job lets other writers in: before each of
    its transactions, and before each query outside one.

    It has a database session of its own, and is not itself interrupted. Nor is the test.
    """
    transaction, tests_own, busy = db._transaction, db.session(), []

    def aside(is_write):
        with app.app_context():
            interrupt(is_write)

    def gap(is_write):
        is_ours = is_main_thread() and has_app_context()
        if is_ours and not (busy or db.session() is tests_own or db.is_writing()):
            busy.append(True)
            try:
                contextvars.Context().run(aside, is_write)
            finally:
                busy.clear()

    def before_transaction(rows):
        gap(True)
        return transaction(rows)

    def before_query(*_):
        gap(False)

    event.listen(current().engine, "before_cursor_execute", before_query)
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(db, "_transaction", before_transaction)
            yield
    finally:
        event.remove(current().engine, "before_cursor_execute", before_query)


def before_write(app, change, number=1):
    """The request has read what it needs, and has yet to begin that transaction."""
    writes = count(1)
    return interrupted(app, lambda is_write: is_write and next(writes) == number and change())


@contextmanager
def done_twice(is_undone=lambda: True):
    """A change side by side turns out, at its very end, to need the writer's turn."""
    transaction = db._transaction

    @contextmanager
    def undone(rows):
        with transaction(rows) as session:
            yield session
            if rows is not None and is_main_thread() and is_undone():
                session.follow_events()
                raise db._NeedsTurn

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(db, "_transaction", undone)
        yield
