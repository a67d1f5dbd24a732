"""Targets' sides and masks as records, and how well each reader's agree with the others'."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from sqlalchemy import Integer, Select, case, cast, func, select
from sqlalchemy.orm import joinedload
from typing_extensions import TypedDict

from app.core import db
from app.core.errors import NotFoundError
from app.imaging.masks.mask import Mask, ProbabilityMap
from app.projects.models import Project
from app.questions import answers, objects
from app.questions.kinds.records import LoneLesion, MaskPair
from app.questions.models import FIXED, Answer, Laterality, Outcome, Stage, Target
from app.questions.showing import DisputeReason, reasons_of
from ontology.question import MASK, SIDE


class OutcomeRecord(TypedDict):
    source: str
    method: str
    side: Laterality | None
    side_score: float | None
    volume_ml: float | None
    note: str
    pairs: list[MaskPair]
    lone_lesions: list[LoneLesion]
    reasons: list[DisputeReason]


class AnswerRecord(TypedDict):
    reader: str
    not_seen: bool
    side: Laterality | None
    volume_ml: float | None
    comment: str
    dice: float | None
    surface_mm: float | None
    sensitivity: float | None


class TargetRecord(TypedDict):
    case: str
    finding: str
    questions: Sequence[str]
    stage: Stage | Literal["withdrawn"]
    outcome: OutcomeRecord | None
    readers: list[AnswerRecord]


class DrawnOutcome(OutcomeRecord):
    mask: list[int]


class DrawnAnswer(AnswerRecord):
    mask: list[int]


class Overlaid(TypedDict):
    """The outcome and each reader's answer, with their masks as runs."""

    outcome: DrawnOutcome | None
    readers: list[DrawnAnswer]


class MaskAgreement(TypedDict):
    masks: int
    dice: float | None
    surface_mm: float | None
    sensitivity: float | None
    sides: int
    side_agreement: float | None
    not_seen: int


def started(
    project: Project, finding: str | None = None, stage: str | None = None
) -> Select[Target]:
    """The targets that have any answers or have been given to anyone, newest first."""
    stages = [each for each in FIXED if stage in (None, "", each)]
    query = select(Target).filter_by(project_id=project.id).where(Target.stage.in_(stages))
    query = query.where(Target.is_positive.in_([True, False]))  # The index starts with it.
    if finding:
        query = query.filter_by(finding=finding)
    return query.options(joinedload(Target.case), joinedload(Target.outcome)).order_by(
        Target.id.desc()
    )


def current_outcome(target: Target) -> Outcome | None:
    """Its outcome, unless its answers have changed since."""
    return None if target.stage in (Stage.OPEN, Stage.FUSING) else target.outcome


def outcome_record(outcome: Outcome) -> OutcomeRecord:
    side, mask = (outcome.figures.get(each.id, {}) for each in (SIDE, MASK))
    return {
        "source": outcome.source,
        "method": outcome.method,
        "side": outcome.side,
        "side_score": None if outcome.is_settled else side.get("score"),
        "volume_ml": outcome.volume_ml,
        "note": outcome.note,
        "pairs": mask.get("pairs", []),
        "lone_lesions": mask.get("lone_lesions", []),
        "reasons": reasons_of(outcome),
    }


def answer_record(answer: Answer) -> AnswerRecord:
    return {
        "reader": answer.member.pseudonym,
        "not_seen": answer.not_seen,
        "side": answer.side,
        "volume_ml": answer.volume_ml,
        "comment": answer.comment,
        "dice": answer.dice,
        "surface_mm": answer.surface_mm,
        "sensitivity": answer.sensitivity,
    }


def records(targets: Sequence[Target]) -> list[TargetRecord]:
    given = defaultdict[tuple[int, str], list[Answer]](list)
    query = select(Answer).where(Answer.case_id.in_({t.case_id for t in targets}), Answer.counted)
    for answer in db.session().scalars(query.order_by(Answer.id)).all():
        given[answer.case_id, answer.finding].append(answer)
    return [
        {
            "case": target.case.name,
            "finding": target.finding,
            "questions": target.questions,
            "stage": target.stage if target.is_positive else "withdrawn",
            "outcome": outcome_record(outcome) if (outcome := current_outcome(target)) else None,
            "readers": [
                answer_record(each)
                for each in answers.among(target, given[target.case_id, target.finding])
            ],
        }
        for target in targets
    ]


def overlaid(target: Target, outcome: Outcome | None) -> Overlaid:
    def runs(drawn: Answer | Outcome) -> list[int]:
        return objects.mask_at(drawn.mask_key).runs.tolist() if drawn.mask_key else []

    return {
        "outcome": {**outcome_record(outcome), "mask": runs(outcome)} if outcome else None,
        "readers": [{**answer_record(one), "mask": runs(one)} for one in answers.counted(target)],
    }


def mask_named(target: Target, name: str) -> Mask | ProbabilityMap:
    """`fused`, `probability`, or a reader's pseudonym."""
    outcome = current_outcome(target)
    if name == "probability" and outcome and outcome.probability_key:
        return objects.probability_at(outcome.probability_key)
    keys = {answer.member.pseudonym: answer.mask_key for answer in answers.counted(target)}
    if key := (keys | {"fused": outcome.mask_key if outcome else None}).get(name):
        return objects.mask_at(key)
    raise NotFoundError("There is no such mask yet. Ask for fused, probability or a pseudonym.")


def agreement(project: Project) -> dict[int, MaskAgreement]:
    """By member id. A side is judged against the finished one."""
    final = select(Outcome.side).select_from(Target).join(Target.outcome)
    final = final.where(Target.case_id == Answer.case_id, Target.finding == Answer.finding)
    final = final.where(Target.stage == Stage.FINISHED, Outcome.side.is_not(None))
    agrees = cast(Answer.side == final.limit(1).scalar_subquery(), Integer)
    query = (
        select(
            Answer.member_id,
            func.count(Answer.mask_key).label("masks"),
            func.avg(Answer.dice).label("dice"),
            func.avg(Answer.surface_mm).label("surface_mm"),
            func.avg(Answer.sensitivity).label("sensitivity"),
            func.count(Answer.side).label("sides"),
            func.avg(agrees).label("side_agreement"),
            func.count(case((Answer.not_seen, 1))).label("not_seen"),
        )
        .where(Answer.project_id == project.id, Answer.counted)
        .group_by(Answer.member_id)
    )
    return {
        row.member_id: {
            "masks": row.masks,
            "dice": row.dice,
            "surface_mm": row.surface_mm,
            "sensitivity": row.sensitivity,
            "sides": row.sides,
            # PostgreSQL gives a decimal.
            "side_agreement": None if row.side_agreement is None else float(row.side_agreement),
            "not_seen": row.not_seen,
        }
        for row in db.session().execute(query)
    }


def reader_measures(project: Project) -> dict[str, dict[int, float]]:
    """The columns that masks add to the reader dashboard."""
    found = agreement(project)
    names: dict[str, Literal["masks", "dice", "surface_mm", "side_agreement"]] = {
        "masks_drawn": "masks",
        "mask_dice": "dice",
        "mask_surface_mm": "surface_mm",
        "side_agreement": "side_agreement",
    }
    columns = {
        column: {
            id_: float(value) for id_, row in found.items() if (value := row[name]) is not None
        }
        for column, name in names.items()
    }
    return columns if found else {}
