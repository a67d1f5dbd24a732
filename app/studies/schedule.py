"""Where a reader stands in a study: training, an arm, the wash-out or the end."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

import numpy as np
from sqlalchemy import func, select

from app.cases.models import Case, Status
from app.core import db
from app.core.access import SEPARATE
from app.core.columns import now
from app.studies.models import Arm, Enrolment, StudyCase
from app.work import tasks
from app.work.models import Assignment, Purpose, State, Task


@dataclass(frozen=True)
class Standing:
    """`untouched` are the arm's cases that the reader has not been given, in their order."""

    stage: Literal["training", "rating", "wash-out", "finished", "closed"]
    arm: Arm | None = None
    done: int = 0
    total: int = 0
    opens_at: datetime | None = None
    untouched: tuple[int, ...] = ()

    def __str__(self) -> str:
        if self.stage == "rating":
            return f"{str(self.arm).capitalize()} arm: {self.done:,} of {self.total:,} done"
        if self.stage == "wash-out":
            return f"Wash-out: the {self.arm} arm opens on {self.opens_at:%Y-%m-%d at %H:%M} UTC"
        return "Training comes first" if self.stage == "training" else self.stage.capitalize()


def standing(enrolment: Enrolment) -> Standing:
    if enrolment.study.is_closed:
        return Standing("closed")
    if enrolment.trained_at is None:
        return Standing("training")
    given = {arm: _given(enrolment, arm) for arm in enrolment.arms}
    cases = _offered(enrolment)
    # A case that comes back from hold does not reopen the first arm once the second has begun.
    for arm in enrolment.arms[bool(given[enrolment.arms[1]]) :]:
        done = {case for case, is_done in given[arm].items() if is_done}
        if left := len(set(cases) - done):
            opens_at = _opens_at(enrolment, arm)
            if opens_at and opens_at > now():
                return Standing("wash-out", arm, opens_at=opens_at)
            seed = [enrolment.study.seed, enrolment.id, arm == Arm.AIDED]
            order = np.random.default_rng(seed).permutation(cases).tolist()
            untouched = tuple(case for case in order if case not in given[arm])
            return Standing("rating", arm, len(done), len(done) + left, None, untouched)
    return Standing("finished")


def _offered(enrolment: Enrolment) -> list[int]:
    query = (
        select(Case.id)
        .join(StudyCase)
        .where(StudyCase.study_id == enrolment.study_id, Case.status == Status.READY)
    )
    if len(SEPARATE.intersection(enrolment.member.roles_held)) > 1:
        query = query.where(~tasks.met_in_another_role(enrolment.member, Purpose.STUDY, Case.id))
    return sorted(db.session().scalars(query))


def _given(enrolment: Enrolment, arm: Arm) -> dict[int, bool]:
    """The cases that the reader has been given in an arm, and whether each is done with."""
    query = (
        select(Assignment.case_id, Assignment.state.in_([State.SUBMITTED, State.SKIPPED]))
        .join(Task)
        .where(Assignment.member_id == enrolment.member_id, Assignment.purpose == Purpose.STUDY)
        .where(Task.topic == enrolment.study.topic(arm))
    )
    return dict(db.session().execute(query).all())


def _opens_at(enrolment: Enrolment, arm: Arm) -> datetime | None:
    """The wash-out runs from the last sight of any of its cases, in another study too."""
    study = enrolment.study
    last = db.session().scalar(
        select(func.max(func.coalesce(Assignment.closed_at, Assignment.created_at)))
        .join(Task)
        .where(Assignment.member_id == enrolment.member_id, Assignment.purpose == Purpose.STUDY)
        .where(Task.topic != study.topic(arm))
        .where(Assignment.case_id.in_(select(StudyCase.case_id).filter_by(study_id=study.id)))
    )
    return None if last is None else last + timedelta(days=study.washout_days)
