"""What has been localised, as records, and how well each reader agrees with the others."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from sqlalchemy import Select, case, func, select
from sqlalchemy.orm import joinedload
from typing_extensions import TypedDict

from app.core import db
from app.core.errors import NotFoundError
from app.imaging.masks.mask import Mask, ProbabilityMap
from app.projects.models import Project
from app.questions import answers, disputes, objects
from app.questions.models import Answer, Laterality, Outcome, Stage, Target


class MaskPair(TypedDict):
    readers: list[str]
    dice: float
    #: Its `mean`, `percentile_95` and `greatest`.
    surface_distance_mm: dict[str, float] | None


class LoneLesion(TypedDict):
    reader: str
    volume_ml: float
    #: Slice, row and column.
    voxel: list[int]


class DisputeReason(TypedDict):
    id: str
    text: str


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
    """The targets that have been given to anyone, newest first."""
    stages = [each for each in Stage if each != Stage.WAITING and stage in (None, "", each)]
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
    figures = outcome.figures
    return {
        "source": outcome.source,
        "method": outcome.method,
        "side": outcome.side,
        "side_score": outcome.side_score,
        "volume_ml": outcome.volume_ml,
        "note": outcome.note,
        "pairs": figures["pairs"],
        "lone_lesions": figures["lone_lesions"],
        "reasons": [{"id": id_, "text": disputes.REASONS[id_]} for id_ in figures["reasons"]],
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
    readers: dict[int, list[AnswerRecord]] = defaultdict(list)
    query = select(Answer).where(
        Answer.target_id.in_([each.id for each in targets]), Answer.counted
    )
    for answer in db.session().scalars(query.order_by(Answer.id)).all():
        readers[answer.target_id].append(answer_record(answer))
    return [
        {
            "case": target.case.name,
            "finding": target.finding,
            "stage": target.stage if target.is_positive else "withdrawn",
            "outcome": outcome_record(outcome) if (outcome := current_outcome(target)) else None,
            "readers": readers[target.id],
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
    judged = (Target.stage == Stage.FINISHED) & Answer.side.is_not(None)
    agrees = case((judged & (Answer.side == Outcome.side), 1.0), (judged, 0.0))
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
        .join(Answer.target)
        .outerjoin(Target.outcome)
        .where(Target.project_id == project.id, Answer.counted)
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
