"""Masks that start from a model's proposal.

A panel is given one proposal fewer than it has places, however many people come and go, so someone
on it always draws unaided. That reader is also the measure of what the others gain and lose.
"""

from datetime import timedelta

from sqlalchemy import ForeignKey, Select, exists, select
from sqlalchemy.orm import Mapped, mapped_column

from app.cases import splits
from app.cases.models import Case, Use
from app.core import db
from app.core.columns import Base, now
from app.imaging.masks.mask import Mask
from app.predictions import mask_files
from app.predictions.models import ModelMask
from app.predictions.settings import picked_model
from app.projects.models import Project
from app.questions import drafts, objects
from app.questions.models import Answer, MaskDraft, Stage, Target
from app.reading.models import AnswerKey
from app.work.models import Assignment, Kind, State

#: Later than this, the reader may have begun on a page that we would pull away from under them.
_JUST_HANDED_OUT = timedelta(minutes=1)


class Proposal(Base):
    """What a model had to offer when a reader was given a mask to draw."""

    __tablename__ = "proposals"

    assignment_id: Mapped[int] = mapped_column(ForeignKey("assignments.id"), primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), index=True)
    #: Its name, since this outlives the model.
    model: Mapped[str]
    #: Off for the reader who draws unaided.
    is_shown: Mapped[bool]
    #: `Mask.encode()`.
    data: Mapped[bytes] = mapped_column(deferred=True)
    #: With the reader's latest mask. It is 0 if they did not see the finding.
    dice: Mapped[float | None]


#: A condition on cases. Such a case never gets a key, which would take up the model's outline.
IS_PREFILLED = exists().where(
    Assignment.case_id == Case.id, Proposal.assignment_id == Assignment.id, Proposal.is_shown
)


def is_prefilled(case: Case) -> bool:
    return bool(db.session().scalar(select(Case.id).where(Case.id == case.id, IS_PREFILLED)))


def awaited(project: Project) -> Select[int]:
    """The cases on which a reader may yet be given one."""
    query = select(Target.case_id).filter_by(project_id=project.id, is_positive=True, is_test=False)
    return query.where(Target.stage.in_((Stage.WAITING, Stage.OPEN)), Target.needs_mask)


def _may_have_one(assignment: Assignment, target: Target) -> bool:
    """It is untouched live work, on a case that tests neither models nor readers."""
    case = assignment.case
    stored = (
        exists().where(Proposal.assignment_id == assignment.id)
        | exists().where(MaskDraft.assignment_id == assignment.id)
        | exists().where(AnswerKey.case_id == case.id)
    )
    return (
        (assignment.task.kind, assignment.state) == (Kind.LOCALISATION, State.OPEN)
        and now() - assignment.created_at < _JUST_HANDED_OUT
        and target.needs_mask
        and _places(target) > 1
        and case.use == Use.LIVE
        and not splits.is_in_test_set(case)
        and not db.session().scalar(select(stored))
    )


def _places(target: Target) -> int:
    return target.readers - len(target.read_by)


def _is_aided(assignment: Assignment, places: int) -> bool:
    """The unaided place goes round, or it would always fall to the quickest or the slowest."""
    theirs = select(Assignment).filter_by(task_id=assignment.task_id)
    earlier = db.count(theirs.where(Assignment.id < assignment.id))
    aided = db.count(theirs.join(Proposal).where(Proposal.is_shown))
    return earlier != assignment.task_id % places and aided < places - 1


def offer(assignment: Assignment, target: Target) -> None:
    """Begin its draft with the picked model's mask, if it may be. Call it outside a transaction."""
    model = picked_model(assignment.member.project)
    if model is None or not _may_have_one(assignment, target):
        return
    slot = drafts.slot(assignment)
    stored = db.session().get(ModelMask, (model.id, target.case_id, target.finding))
    if stored is None or stored.series_id != slot.series.id:
        return
    try:
        mask = mask_files.load(stored.key)
    except FileNotFoundError:  # A new import has just replaced it.
        return
    with db.writing() as session:
        if mask and _may_have_one(assignment, target):
            is_shown = _is_aided(assignment, _places(target))
            about = {"assignment_id": assignment.id, "project_id": target.project_id}
            session.add(Proposal(**about, model=model.name, is_shown=is_shown, data=mask.encode()))
            if is_shown:
                drafts.store(assignment, slot, 1, mask)
                splits.keep_from_testing([target.case_id])


def started_from(assignment: Assignment) -> str | None:
    """The name of the model whose mask its holder was given."""
    query = select(Proposal.model).filter_by(assignment_id=assignment.id, is_shown=True)
    return db.session().scalar(query)


def compare(answer: Answer) -> None:
    """Note how near a submitted mask is to the proposal, whether or not its reader saw that."""
    if proposal := db.session().get(Proposal, answer.assignment_id):
        proposed, key = Mask.decode(proposal.data), answer.mask_key
        nearness = dice(proposed, objects.mask_at(key)) if key else 0.0
        with db.writing():
            proposal.dice = nearness


def dice(one: Mask, other: Mask) -> float:
    """One of them has a voxel."""
    return 2 * (one & other).count / (one.count + other.count)
