"""Who has been shown which cases' answers or votes."""

from collections.abc import Collection
from typing import Any

from flask import g
from sqlalchemy import ColumnElement, exists, insert, select

from app.cases import cases
from app.cases.models import Case
from app.core import audit, db
from app.projects.models import Project
from app.work.models import Disclosure


def record(user_id: int, case_ids: Collection[int]) -> None:
    """Call this before showing them."""

    def unseen() -> list[int]:
        seen = select(Disclosure.case_id).filter_by(user_id=user_id)
        found = db.session().scalars(seen.where(Disclosure.case_id.in_(case_ids)))
        return cases.still_there(set(case_ids).difference(found))

    if unseen():
        with db.writing() as session:
            if rows := [{"user_id": user_id, "case_id": id_} for id_ in unseen()]:
                session.execute(insert(Disclosure), rows)


def viewed(project: Project, name: str, action: str) -> Case:
    """The case whose reads, scores, decisions or masks the signed-in user is about to see."""
    case = cases.find(project, name)
    audit.record(action, case.name, project.id)
    record(g.user.id, [case.id])
    return case


def has_seen(user_id: int | None, case_id: int) -> bool:
    return bool(db.session().scalar(select(~hidden_from(user_id, case_id))))


def hidden_from(user_id: Any, case_id: Any) -> ColumnElement[bool]:
    """True where the user has had no way to see the case's answer."""
    seen = exists().where(Disclosure.user_id == user_id, Disclosure.case_id == case_id)
    return ~seen.correlate_except(Disclosure)
