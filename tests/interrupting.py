"""Letting somebody else act in the middle of a request or job, at a moment that a test chooses."""

import contextvars
import threading
from contextlib import contextmanager

import pytest
from flask import has_app_context
from sqlalchemy import event

from app.core import db
from app.core.installation import current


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
        is_ours = threading.current_thread() is threading.main_thread() and has_app_context()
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


def before_first_write(app, change):
    """The request has read what it needs, and has yet to take its turn."""
    waiting = [change]
    return interrupted(app, lambda is_write: is_write and waiting and waiting.pop()())
