"""Whose answers someone has been shown, and which cases must never be used at all."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, exists, insert, select

from app.cases.models import Case, Patient, Split
from app.core import db
from app.qualification.models import Sighting

OUTSIDE_TEST_SET = Patient.split.is_(None) | (Patient.split == Split.TRAINING)


def is_in_test_set(case: Case) -> bool:
    return case.patient.split not in (None, Split.TRAINING)


def record(user_id: int, case_ids: Collection[int]) -> None:
    """Call this before showing the answers."""

    def unseen() -> set[int]:
        seen = select(Sighting.case_id).filter_by(user_id=user_id)
        found = db.session().scalars(seen.where(Sighting.case_id.in_(case_ids)))
        return set(case_ids).difference(found)

    if unseen():
        with db.writing() as session:
            if rows := [{"user_id": user_id, "case_id": id_} for id_ in unseen()]:
                session.execute(insert(Sighting), rows)


def has_seen(user_id: int | None, case_id: int) -> bool:
    return db.session().get(Sighting, (user_id, case_id)) is not None


def hidden_from(user_id: Any, case_id: Any) -> ColumnElement[bool]:
    """True where the user has had no way to see the case's answer."""
    return ~exists().where(Sighting.user_id == user_id, Sighting.case_id == case_id)
