"""A study reader's work: training, taking a case, and rating it."""

from collections.abc import Mapping

import numpy as np
from sqlalchemy import Select, func, select
from typing_extensions import TypedDict

from app.core import audit, db
from app.core.columns import now
from app.core.errors import ConflictError, ForbiddenError, NotFoundError
from app.predictions import outputs
from app.predictions.models import ModelCase, ModelMask
from app.projects.models import Member
from app.reader_studies import schedule, studies
from app.reader_studies.models import Arm, Enrolment, Rating, Study
from app.work import leases, offers, tasks
from app.work.models import Assignment, Purpose, Task
from radquorum.errors import InputError

SCALE = {
    1: "Absent",
    2: "Very unlikely",
    3: "Unlikely",
    4: "More likely than not",
    5: "Likely",
    6: "Very likely",
    7: "Certain",
}
#: Stands in where validation cases gave the model no threshold.
PLAIN_THRESHOLD = 0.5


class ModelCall(TypedDict):
    finding: str
    confidence: float
    threshold: float
    side: str | None
    has_mask: bool


class Aid(TypedDict):
    """What the aided arm shows: the model's calls, most confident first, and what it lacks."""

    findings: list[ModelCall]
    unscored: list[str]


def enrolment_in(member: Member, study: str) -> Enrolment:
    for enrolment in studies.enrolments_of(member):
        if enrolment.study.name.casefold() == study.casefold():
            return enrolment
    raise NotFoundError(f"You are in no study {study[:100]!r}. Ask a manager to add you.")


def place_of(assignment: Assignment) -> tuple[Enrolment, Arm]:
    task = assignment.task
    for enrolment in studies.enrolments_of(assignment.member):
        if enrolment.study_id == task.study_id:
            return enrolment, next(arm for arm in Arm if arm.kind == task.kind)
    raise NotFoundError(f"Assignment {assignment.id} is another kind of work.")


def finish_training(enrolment: Enrolment) -> None:
    with db.writing():
        if enrolment.trained_at is None:
            enrolment.trained_at = now()
            audit.record("study.trained", enrolment.study.name, enrolment.study.project_id)


def next_for(enrolment: Enrolment, number: int = 1) -> tuple[list[Assignment], schedule.Position]:
    with db.writing() as session:
        studies.require_blind(enrolment.member)
        position = schedule.position(enrolment)
        if position.stage == "finished":
            return [], position
        if position.stage != "rating" or position.arm is None:
            raise ForbiddenError(_refusal(position))
        kind, order = position.arm.kind, schedule.untouched(enrolment, position.arm)

        def choose(offered: Select[Task]) -> Task | None:
            found = (session.scalar(offered.where(Task.case_id == case_id)) for case_id in order)
            return next(filter(None, found), None)

        of_study = [Task.study_id == enrolment.study_id]
        given = leases.hand_out(enrolment.member, [kind], number, where=of_study, choose=choose)
    return given, position


def _refusal(position: schedule.Position) -> str:
    if position.stage == "training":
        return "Read the study's definitions first, and confirm that you have."
    return "A manager has closed this study." if position.stage == "closed" else f"{position}."


def submit(assignment: Assignment, scores: Mapping[str, int], active_seconds: float | None) -> None:
    """Store the ratings; any finding that is not named is at 1. Safe to repeat."""

    def store() -> None:
        session, (enrolment, arm) = db.session(), place_of(assignment)
        for finding, score in scores.items():
            if finding not in enrolment.study.findings:
                raise InputError(
                    f"{finding[:100]!r} is not one of the study's findings. Use an id."
                )
            if score not in SCALE:
                raise InputError(f"{finding} is rated {score}. Give a whole number from 1 to 7.")
        raised = {finding: score for finding, score in scores.items() if score > 1}
        if earlier := session.get(Rating, assignment.id):
            if earlier.scores != raised:
                raise ConflictError("You have rated this case already, and a rating is final.")
            return
        _require_present_arm(enrolment, arm)
        offers.require_fit(assignment)
        seconds = _seconds(enrolment, assignment, active_seconds)
        leases.complete(assignment)
        session.add(
            Rating(
                assignment_id=assignment.id,
                enrolment_id=enrolment.id,
                case_id=assignment.case_id,
                arm=arm,
                scores=raised,
                seconds=seconds,
            )
        )
        audit.record("case.rated", assignment.case.name, assignment.case.project_id)

    leases.holding(assignment, store)


def _require_present_arm(enrolment: Enrolment, arm: Arm) -> None:
    if enrolment.study.is_closed:
        raise ConflictError("A manager has closed this study. Your draft is kept.")
    second = tasks.is_about(enrolment.arms[1].kind, enrolment.study_id)
    begun = select(Assignment.id).filter_by(member_id=enrolment.member_id, purpose=Purpose.STUDY)
    if arm == enrolment.first_arm and db.session().scalar(begun.join(Task).where(second).limit(1)):
        raise ConflictError(f"The {arm} arm is over, so this case can no longer be rated in it.")


def _seconds(enrolment: Enrolment, assignment: Assignment, active: float | None) -> float:
    """The page's count of active time; without one, the time since the case came up."""
    start = assignment.created_at
    if active is None:
        # A case that was fetched ahead came up only when the one before it was rated.
        last = select(func.max(Rating.created_at)).filter_by(enrolment_id=enrolment.id)
        start = max(start, db.session().scalar(last) or start)
    elapsed = max((now() - start).total_seconds(), 0)
    return elapsed if active is None else min(active, elapsed)


def aid(study: Study, case_id: int) -> Aid:
    row = db.session().get(ModelCase, (study.model_id, case_id))
    values = outputs.unpack(study.model, row.scores if row else b"").tolist()
    scores = {k: v for k, v in zip(study.model.findings, values, strict=True) if not np.isnan(v)}
    masks = select(ModelMask.finding).filter_by(model_id=study.model_id, case_id=case_id)
    masked = set(db.session().scalars(masks))
    calls: list[ModelCall] = [
        {
            "finding": finding,
            "confidence": scores[finding],
            "threshold": threshold,
            "side": row.sides.get(finding) if row else None,
            "has_mask": finding in masked,
        }
        for finding in study.findings
        if scores.get(finding, -1) >= (threshold := study.thresholds.get(finding, PLAIN_THRESHOLD))
    ]
    return {
        "findings": sorted(calls, key=lambda call: -call["confidence"]),
        "unscored": [finding for finding in study.findings if finding not in scores],
    }


def aid_mask(assignment: Assignment, finding: str) -> ModelMask:
    enrolment, arm = place_of(assignment)
    calls = aid(enrolment.study, assignment.case_id)["findings"] if arm == Arm.AIDED else []
    if not any(call["finding"] == finding and call["has_mask"] for call in calls):
        raise NotFoundError("This assignment has no such overlay.")
    return db.session().get_one(ModelMask, (enrolment.study.model_id, assignment.case_id, finding))
