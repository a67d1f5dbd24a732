"""Turning a finding's answers into one side and mask, or into a dispute. A worker does it."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from statistics import fmean

from sqlalchemy import select

from app.cases import cases
from app.core import db, jobs
from app.core.errors import ConflictError
from app.imaging.geometry import Geometry
from app.imaging.masks.fused import fuse_masks
from app.projects.models import Project
from app.questions import answers, objects, sides
from app.questions.models import Answer, Laterality, Outcome, Stage, Target
from app.questions.results import LoneLesion, MaskPair
from app.questions.settings import LocalisationSettings


def run(job: jobs.Run) -> dict[str, int]:
    return {"fused": fuse_waiting(db.session().get_one(Project, job.project_id), job.progress)}


def fuse_waiting(project: Project, progress: jobs.Watcher = lambda *_: None) -> int:
    query = select(Target).filter_by(project_id=project.id, is_positive=True, stage=Stage.FUSING)
    waiting = db.session().scalars(query.order_by(Target.id)).all()
    # Noted before the sides are fitted, so that an answer that comes meanwhile is noticed.
    given = {target.id: answers.counted(target) for target in waiting}
    agreed = sides.agree(project, {target.id for target in waiting if target.needs_side})
    failures = []
    for done, target in enumerate(waiting):
        progress(done, len(waiting), "Fusing")
        try:
            _fuse(target, given[target.id], *agreed.get(target.id, (None, None)))
        except Exception as error:  # One damaged mask must not keep the others waiting.
            failures.append(error)
    if failures:
        raise failures[0]
    return len(waiting)


class _Fused:
    """The masks of some answers, fused and compared."""

    def __init__(self, drawn: Sequence[Answer], geometry: Geometry, method: str) -> None:
        each = [objects.mask_at(str(answer.mask_key)) for answer in drawn]
        fused = fuse_masks(each, geometry, method)
        self.mask, self.probability = fused.mask, fused.probability
        self.sensitivity = dict(
            zip((answer.id for answer in drawn), fused.sensitivity, strict=True)
        )
        self.pairs: list[MaskPair] = [
            {
                "readers": [
                    drawn[pair.first].member.pseudonym,
                    drawn[pair.second].member.pseudonym,
                ],
                "dice": pair.dice,
                "surface_distance_mm": asdict(pair.distance) if pair.distance else None,
            }
            for pair in fused.pairs
        ]
        self.lone_lesions: list[LoneLesion] = [
            {
                "reader": drawn[lesion.reader].member.pseudonym,
                "volume_ml": lesion.volume_mm3 / 1000,
                "voxel": list(lesion.voxel),
            }
            for lesion in fused.lone_lesions
        ]

    def mark(self, answer: Answer) -> None:
        own = [pair for pair in self.pairs if answer.member.pseudonym in pair["readers"]]
        if own:
            sensitivity = self.sensitivity[answer.id]
            answer.sensitivity = None if math.isnan(sensitivity) else sensitivity
            answer.dice = fmean(pair["dice"] for pair in own)
            distances = filter(None, (pair["surface_distance_mm"] for pair in own))
            answer.surface_mm = fmean(each["mean"] for each in distances)


def _fuse(
    target: Target, given: Sequence[Answer], side: Laterality | None, score: float | None
) -> None:
    settings, ids = LocalisationSettings.of(target.case.project), [answer.id for answer in given]
    geometry = objects.geometry_of(target.series)
    drawn = [answer for answer in given if answer.mask_key]
    fused = _Fused(drawn, geometry, settings.method) if drawn else None
    named = {answer.side for answer in given if answer.side}
    if len(named) == 1:
        (side,) = named
    reasons = []
    if any(answer.not_seen for answer in given):
        reasons.append("not-seen")
    if (
        target.needs_side
        and len(named) != 1
        and (side not in named or (score or 0) < settings.least_side_score)
    ):
        reasons.append("side")
    if fused and (
        not fused.mask or any(pair["dice"] < settings.least_dice for pair in fused.pairs)
    ):
        reasons.append("overlap")
    if fused and fused.lone_lesions:
        reasons.append("lone-lesion")
    outcome = Outcome(target_id=target.id, method=settings.method, side=side, side_score=score)
    outcome.volume_ml = fused.mask.volume_ml(geometry) if fused else None
    outcome.figures = {
        "answers": ids,
        "pairs": fused.pairs if fused else [],
        "lone_lesions": fused.lone_lesions[:50] if fused else [],
        "reasons": reasons,
    }
    try:
        with (
            objects.storing(fused.mask if fused else None) as outcome.mask_key,
            objects.storing(fused.probability if fused else None) as outcome.probability_key,
            db.writing() as session,
        ):
            if target.stage != Stage.FUSING or [each.id for each in answers.counted(target)] != ids:
                raise _OvertakenError
            session.add(outcome)
            for answer in drawn:
                if fused:
                    fused.mark(answer)
            target.outcome = outcome
            cases.note_change(target.case)
    except _OvertakenError:
        return


class _OvertakenError(ConflictError):
    """Another worker has fused it, or its answers have changed and another job is queued."""
