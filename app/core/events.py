"""A step says what has happened, and `app.workflow.events` says what follows.

Events wait until the outermost `db.writing()` block ends, and are followed before it commits. So
an event and all that follows from it are stored together, or not at all.
"""

from collections.abc import Hashable

from app.core import db


def announce(event: Hashable) -> None:
    """Call this inside `db.writing()`. Equal events that wait together count as one."""
    session = db.session()
    session.require_writing()
    session.events[event] = None


def follow_now() -> None:
    """For a block that needs what follows from its events, such as a new task, before it ends."""
    db.session().follow_events()
