"""Finding events in the audit trail, and putting them in words."""

import re
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Select, func, select

from app.core import db
from app.core.models import AuditEvent
from app.core.paging import Paged
from app.projects.settings import SECTIONS

_JOINS = ".-_"
#: Stored actions whose words the pages do not use.
_REWORDED = {"ontology ": "findings ", "study trained": "study definitions read"}


def in_words(name: str) -> str:
    """An action or a detail's name, such as `case.viewed`."""
    return re.sub(f"[{re.escape(_JOINS)}]", " ", name).capitalize()


def action_in_words(action: str) -> str:
    words = in_words(action).lower()
    for stored, shown in _REWORDED.items():
        words = words.replace(stored, shown)
    return words.capitalize()


def _value(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Mapping):
        return ", ".join(f"{name} {_value(each)}" for name, each in value.items())
    if isinstance(value, list):
        return ", ".join(map(_value, value)) or "none"
    if isinstance(value, float):
        return f"{value:.10g}"
    return "not set" if value is None else str(value)


def details(event: AuditEvent) -> str:
    """A setting goes by its title on the Settings page."""
    said, titles = event.details or {}, {}
    if event.action == "settings.changed" and (section := SECTIONS.get(event.subject)):
        said = said.get("values", {})
        titles = {name: field.title for name, field in section.model_fields.items()}
    return "; ".join(
        f"{titles.get(name) or in_words(name)}: {_value(value)}" for name, value in said.items()
    )


def _spellings(column: Any, wanted: str, project_id: int | None) -> set[str]:
    """A pass over the column's index, after which the index finds the events. SQLite folds only
    ASCII, so the usual spellings of other letters are tried as well."""
    usual = {wanted, wanted.lower(), wanted.upper(), wanted.title(), wanted.capitalize()}
    alike = select(column).where(AuditEvent.project_id == project_id).distinct()
    alike = alike.where(func.lower(column).in_([func.lower(each) for each in usual]))
    return {wanted, *db.session().scalars(alike)}


class TrailQuery(Paged):
    """Each may be in any letter case."""

    actor: str = ""
    subject: str = ""
    action: str = ""

    def events(self, project_id: int | None) -> Select[AuditEvent]:
        """Newest first. With no project, those of the installation."""
        query = select(AuditEvent).filter_by(project_id=project_id).order_by(AuditEvent.id.desc())
        for column, wanted in ((AuditEvent.actor, self.actor), (AuditEvent.subject, self.subject)):
            if wanted := wanted.strip():
                query = query.where(column.in_(_spellings(column, wanted, project_id)))
        if wanted := self.action.strip():
            action: Any = AuditEvent.action
            for stored, shown in (dict.fromkeys(_JOINS, " ") | _REWORDED).items():
                action = func.replace(action, stored, shown)
            query = query.where(action == action_in_words(wanted).lower())
        return query
