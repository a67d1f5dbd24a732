"""The adjudicator's queue of disputed sides and masks, and settling them."""

from collections.abc import Sequence
from typing import Literal

from sqlalchemy import func, select

from app.cases import identity
from app.core import audit, db
from app.core.errors import ConflictError
from app.decisions import decisions
from app.decisions.models import Verdict
from app.imaging.masks.mask import Mask
from app.localisation import answers, drafts, objects, queue, sides, targets
from app.localisation.models import Laterality, Outcome, Stage, Target
from app.projects.models import Member, Project
from app.work import leases, tasks
from app.work.models import Assignment, Purpose, State, Task
from radquorum.errors import InputError

Choice = Literal["fusion", "reader", "edit", "absent"]
REASONS = {
    "not-seen": "A reader did not see it",
    "side": "The side is disputed",
    "overlap": "The masks overlap poorly",
    "lone-lesion": "A lesion that only one reader drew",
    "manager": "A manager asked for a second look",
}
_METHODS = {"fusion": "accepted", "reader": "picked", "edit": "edited"}


def waiting(project: Project) -> int:
    query = select(func.count(Target.id)).filter_by(
        project_id=project.id, is_positive=True, stage=Stage.DISPUTED
    )
    return db.session().scalar(query) or 0


def next_for(member: Member) -> list[Assignment]:
    session = db.session()
    offered = tasks.open_to(member, Purpose.ADJUDICATION).limit(1)
    offered = offered.where(Task.topic.startswith(targets.DISPUTE_TOPIC))
    return queue.with_siblings(
        member,
        Purpose.ADJUDICATION,
        lambda: session.scalar(offered),
        lambda case_id: session.scalar(offered.where(Task.case_id == case_id)),
    )


def disputed_by(assignment: Assignment) -> Outcome:
    """The outcome that an adjudicator's assignment is about."""
    return db.session().get_one(
        Outcome, int(assignment.task.topic.removeprefix(targets.DISPUTE_TOPIC))
    )


def _successor(outcome: Outcome) -> Outcome:
    kept = (
        "target_id",
        "member_id",
        "method",
        "side",
        "side_score",
        "mask_key",
        "probability_key",
        "volume_ml",
        "figures",
    )
    return Outcome(**{name: getattr(outcome, name) for name in kept})


def reopen(target: Target) -> None:
    """Send a finished side or mask to an adjudicator. Until they settle it, no release has it."""
    with db.writing() as session:
        if target.stage != Stage.FINISHED or target.outcome is None:
            raise ConflictError("Only a finished side or mask can be sent for a second look.")
        outcome = _successor(target.outcome)
        outcome.figures = outcome.figures | {"reasons": ["manager"]}
        session.add(outcome)
        target.outcome, target.stage = outcome, Stage.DISPUTED
        session.flush()
        targets.arrange(target)
        audit.record("masks.reopened", target.case.name, target.project_id)


def settle(
    assignment: Assignment,
    target: Target,
    *,
    choice: Choice,
    side: Laterality | None = None,
    reader: str | None = None,
    mask: Sequence[int] | None = None,
    confirmed: bool = False,
    draft_revision: int | None = None,
    note: str = "",
) -> None:
    """Accept the fusion, pick a reader's mask, store an edit, or decide that it is not there."""
    disputed, note = disputed_by(assignment), note and identity.scrub(target.case, note)
    if choice == "absent":
        if assignment.state != State.SUBMITTED or target.is_positive:
            with db.writing():
                _close(assignment, target, disputed)
                decisions.record(
                    target.case, assignment.member, {target.finding: Verdict.ABSENT}, note=note
                )
                # Should it be decided present again, its masks still need settling.
                target.stage = Stage.FUSING
        return
    if assignment.state == State.SUBMITTED:
        stands = target.outcome
        if stands and stands.method == _METHODS[choice] and side in (None, stands.side):
            return
        raise ConflictError("You have settled this. A manager can send it back for another look.")
    chosen, usual_side = _chosen(assignment, target, choice, reader, mask, draft_revision)
    side = side or usual_side
    answers.require_whole(target, side, chosen)
    if not confirmed:
        sides.query(target.series, side, chosen)
    outcome = _successor(disputed)
    outcome.member_id, outcome.method, outcome.note = assignment.member_id, _METHODS[choice], note
    outcome.side, outcome.side_score = side, None
    outcome.volume_ml = chosen.volume_ml(objects.geometry_of(target.series)) if chosen else None
    with objects.storing(chosen) as outcome.mask_key, db.writing() as session:
        _close(assignment, target, disputed)
        session.add(outcome)
        target.outcome, target.stage = outcome, Stage.FINISHED
        audit.record("masks.settled", target.case.name, target.project_id)


def _chosen(
    assignment: Assignment,
    target: Target,
    choice: Choice,
    reader: str | None,
    runs: Sequence[int] | None,
    revision: int | None,
) -> tuple[Mask | None, Laterality | None]:
    """The mask, and the side that goes with it unless another is named."""
    disputed = disputed_by(assignment)
    if choice == "reader":
        for answer in answers.counted(target):
            if answer.member.pseudonym == reader:
                return answers.mask_of(answer), answer.side
        raise InputError("Name one of this finding's readers, by their pseudonym.")
    side = None if "side" in disputed.figures["reasons"] else disputed.side
    if choice == "fusion":
        return objects.mask_at(disputed.mask_key) if disputed.mask_key else None, side
    if runs is not None:
        return Mask.from_runs(runs, drafts.shape_of(target)), side
    drafts.require_revision(assignment, revision)
    return drafts.current(assignment, target)[1], side


def _close(assignment: Assignment, target: Target, disputed: Outcome) -> None:
    stands = (
        target.is_positive and target.stage == Stage.DISPUTED and target.outcome_id == disputed.id
    )
    if not (stands and leases.complete(assignment)):
        raise ConflictError(
            "This dispute has changed, or has gone to someone else. Reload the page."
        )
    drafts.discard(assignment)
