"""Where a reader stands in a study: training, an arm, the wash-out or the end."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal, Self

import numpy as np
from sqlalchemy import Select, func, select

from app.cases.models import Case, Status
from app.core import db
from app.core.columns import now
from app.reader_studies.models import Arm, Enrolment, Rating, Study, StudyCase
from app.work import offers, tasks
from app.work.models import Assignment, Purpose, State, Task

_UNRATED = (State.OPEN, State.LAPSED, State.SKIPPED)

Stage = Literal["training", "rating", "wash-out", "finished", "closed"]


@dataclass(frozen=True)
class Position:
    stage: Stage
    arm: Arm | None = None
    done: int = 0
    total: int = 0
    opens_at: datetime | None = None

    def __str__(self) -> str:
        if self.stage == "rating":
            return f"{str(self.arm).capitalize()} arm: {self.done:,} of {self.total:,} done"
        if self.stage == "wash-out":
            return f"Wash-out: the {self.arm} arm opens on {self.opens_at:%Y-%m-%d at %H:%M} UTC"
        return "The definitions come first" if self.stage == "training" else self.stage.capitalize()


@dataclass(frozen=True)
class Pool:
    """A study's number of cases, and the few of them that nobody may be given now."""

    size: int
    held: set[int]

    @classmethod
    def of(cls, study: Study) -> Self:
        size = db.session().scalar(select(func.count()).where(StudyCase.study_id == study.id))
        held = db.session().scalars(_cases(study).where(Case.status != Status.READY))
        return cls(size or 0, set(held))


def position(enrolment: Enrolment, pool: Pool | None = None) -> Position:
    """From counts, since a study's page asks it of every reader."""
    if enrolment.study.is_closed:
        return Position("closed")
    if enrolment.trained_at is None:
        return Position("training")
    session, study = db.session(), enrolment.study
    pool = pool or Pool.of(study)
    withheld = pool.held | _met_elsewhere(enrolment)
    counts = select(Rating.arm, func.count()).filter_by(enrolment_id=enrolment.id)
    rated = Counter(dict(session.execute(counts.group_by(Rating.arm)).all()))
    aside = counts.where(Rating.case_id.in_(withheld)).group_by(Rating.arm)
    rated_aside = Counter(dict(session.execute(aside).all()) if withheld else {})
    query = _assignments(enrolment, Task.kind, Assignment.state, Assignment.case_id)
    query = query.where(Task.study_id == study.id)
    unrated = session.execute(query.where(Assignment.state.in_(_UNRATED))).all()
    second = enrolment.arms[1]
    # A case that comes back from hold does not reopen the first arm once the second has begun.
    has_begun = rated[second] > 0 or any(row.kind == second.kind for row in unrated)
    for arm in enrolment.arms[has_begun:]:
        skipped = {row.case_id for row in unrated if row[:2] == (arm.kind, State.SKIPPED)}
        left = pool.size - len(withheld | skipped) - rated[arm] + rated_aside[arm]
        if left:
            opens_at = _opens_at(enrolment, arm)
            if opens_at and opens_at > now():
                return Position("wash-out", arm, opens_at=opens_at)
            done = rated[arm] + len(skipped)
            return Position("rating", arm, done, done + left)
    return Position("finished")


def untouched(enrolment: Enrolment, arm: Arm) -> Iterator[int]:
    """The arm's cases that the reader has not been given, in the reader's own random order."""
    connection, study = db.session().connection(), enrolment.study
    cases = sorted(connection.scalars(select(StudyCase.case_id).filter_by(study_id=study.id)))
    query = _assignments(enrolment, Assignment.case_id).where(tasks.is_about(arm.kind, study.id))
    given = set(connection.scalars(query))
    rng = np.random.default_rng([study.seed, enrolment.id, arm == Arm.AIDED])
    yield from (case for case in rng.permutation(cases).tolist() if case not in given)


def _cases(study: Study) -> Select[int]:
    return select(Case.id).join(StudyCase).where(StudyCase.study_id == study.id)


def _met_elsewhere(enrolment: Enrolment) -> set[int]:
    if not enrolment.member.has_several_roles:
        return set()
    met = ~offers.may_start(offers.Person.of(enrolment.member), Arm.AIDED.kind, Case.id)
    return set(db.session().scalars(_cases(enrolment.study).where(met)))


def _assignments(enrolment: Enrolment, *columns: Any) -> Select[*tuple[Any, ...]]:
    """The reader's, in any study."""
    query = select(*columns).select_from(Assignment).join(Task)
    return query.where(
        Assignment.member_id == enrolment.member_id, Assignment.purpose == Purpose.STUDY
    )


def _opens_at(enrolment: Enrolment, arm: Arm) -> datetime | None:
    """The wash-out runs from the last sight of any of its cases, in another study too."""
    study, seen = enrolment.study, func.coalesce(Assignment.closed_at, Assignment.created_at)
    washout = timedelta(days=study.washout_days)
    last = db.session().scalar(
        _assignments(enrolment, func.max(seen))
        .where(seen > now() - washout, ~tasks.is_about(arm.kind, study.id))
        .where(Assignment.case_id.in_(select(StudyCase.case_id).filter_by(study_id=study.id)))
    )
    return None if last is None else last + washout
