"""Which patients are kept for testing. No labeller may meet their answers."""

from collections.abc import Collection

from sqlalchemy import select, update

from app.cases.models import Case, Patient, Split
from app.core import db

OUTSIDE_TEST_SET = Patient.split.is_(None) | (Patient.split == Split.TRAINING)


def is_in_test_set(case: Case) -> bool:
    return case.patient.split not in (None, Split.TRAINING)


def keep_from_testing(case_ids: Collection[int]) -> None:
    """For cases that a model has had a hand in, and on which no model could be judged fairly."""
    theirs = select(Case.patient_id).where(Case.id.in_(case_ids))
    free = update(Patient).where(Patient.id.in_(theirs), OUTSIDE_TEST_SET)
    with db.writing() as session:
        session.execute(free.values(split=Split.TRAINING, is_model_helped=True))
