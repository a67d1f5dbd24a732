"""What has been localised, as records, and how well each reader agrees with the others."""

from typing import Any

from sqlalchemy import Select, case, func, select
from sqlalchemy.orm import joinedload

from app.core import db
from app.core.errors import NotFoundError
from app.imaging.masks.mask import Mask, ProbabilityMap
from app.localisation import answers, disputes, objects
from app.localisation.models import Answer, Outcome, Stage, Target
from app.projects.models import Project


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


def outcome_record(outcome: Outcome) -> dict[str, Any]:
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


def answer_record(answer: Answer) -> dict[str, Any]:
    names = "not_seen", "side", "volume_ml", "comment", "dice", "surface_mm", "sensitivity"
    return {"reader": answer.member.pseudonym} | {name: getattr(answer, name) for name in names}


def record(target: Target) -> dict[str, Any]:
    outcome = current_outcome(target)
    return {
        "case": target.case.name,
        "finding": target.finding,
        "stage": target.stage if target.is_positive else "withdrawn",
        "outcome": outcome and outcome_record(outcome),
        "readers": [answer_record(answer) for answer in answers.counted(target)],
    }


def overlaid(target: Target, outcome: Outcome | None) -> dict[str, Any]:
    """The outcome and each reader's answer, with their masks as runs."""

    def runs(key: str | None) -> dict[str, list[int]]:
        return {"mask": objects.mask_at(key).runs.tolist() if key else []}

    return {
        "outcome": outcome and outcome_record(outcome) | runs(outcome.mask_key),
        "readers": [answer_record(each) | runs(each.mask_key) for each in answers.counted(target)],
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


def agreement(project: Project) -> dict[int, dict[str, Any]]:
    """By member id. A side is judged against the finished one."""
    judged = (Target.stage == Stage.FINISHED) & Answer.side.is_not(None)
    columns = {
        "masks": func.count(Answer.mask_key),
        "dice": func.avg(Answer.dice),
        "surface_mm": func.avg(Answer.surface_mm),
        "sensitivity": func.avg(Answer.sensitivity),
        "sides": func.count(Answer.side),
        "side_agreement": func.avg(
            case((judged & (Answer.side == Outcome.side), 1.0), (judged, 0.0))
        ),
        "not_seen": func.count(case((Answer.not_seen, 1))),
    }
    query = (
        select(Answer.member_id, *columns.values())
        .join(Answer.target)
        .outerjoin(Target.outcome)
        .where(Target.project_id == project.id, Answer.counted)
        .group_by(Answer.member_id)
    )
    return {
        member: dict(zip(columns, row, strict=True)) for member, *row in db.session().execute(query)
    }


def reader_measures(project: Project) -> dict[str, dict[int, float]]:
    """The columns that masks add to the reader dashboard."""
    found = agreement(project)
    names = {
        "masks_drawn": "masks",
        "mask_dice": "dice",
        "mask_surface_mm": "surface_mm",
        "side_agreement": "side_agreement",
    }
    columns = {
        column: {member: float(row[name]) for member, row in found.items() if row[name] is not None}
        for column, name in names.items()
    }
    return columns if found else {}
