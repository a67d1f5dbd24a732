"""Which patients are kept for testing. No labeller may meet their answers."""

from app.cases.models import Case, Patient, Split

OUTSIDE_TEST_SET = Patient.split.is_(None) | (Patient.split == Split.TRAINING)


def is_in_test_set(case: Case) -> bool:
    return case.patient.split not in (None, Split.TRAINING)
