"""The trail of who viewed, labelled, decided, changed and exported what."""

from typing import Any

from flask import g
from sqlalchemy import insert

from app.core import db
from app.core.models import AuditEvent

# Brackets cannot appear in a user's name.
COMMAND_LINE = "(command line)"
AUTOMATIC = "(automatic)"
_APPEND = insert(AuditEvent)


def actor() -> str:
    """The signed-in user's name, or that of whoever started the running job."""
    name: str = g.get("actor", COMMAND_LINE)
    return name


def record(action: str, subject: str, project_id: int | None = None, **details: Any) -> None:
    """Append an event, such as `record("case.viewed", case.name, project.id)`.

    Inside a `writing` block it commits with the change that it describes. Details hold nothing that
    identifies a patient, and no answers: a manager who also labels can read the trail.
    """
    event = {"actor": actor(), "project_id": project_id, "action": action, "subject": subject}
    with db.writing() as session:
        session.connection().execute(_APPEND, event | {"details": details or None})
