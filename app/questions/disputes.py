"""The adjudicator's queue of disputed sides and masks, and settling them."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Literal

from sqlalchemy import Select, select

from app.cases import cases, identity
from app.cases.models import Case
from app.core import audit, db
from app.core.errors import ConflictError
from app.decisions import decisions
from app.decisions.models import Verdict
from app.imaging.masks.mask import Mask
from app.projects.models import Member
from app.questions import answers, drafts, objects, queue, sides, targets
from app.questions.models import Laterality, Outcome, Stage, Target
from app.work import leases, offers
from app.work.models import Assignment, Kind, State
from radquorum.errors import InputError

Choice = Literal["fusion", "reader", "edit", "absent"]
REASONS = {
    "not-seen": "A reader did not see it",
    "side": "The side is disputed",
    "overlap": "The masks overlap poorly",
    "lone-lesion": "A lesion that only one reader drew",
    "manager": "A manager asked for a second look",
}


def waiting_for(member: Member) -> int:
    return db.count(offers.waiting_for(member, Kind.MASK_DISPUTE))


def next_for(member: Member) -> list[Assignment]:
    return queue.with_siblings(member, Kind.MASK_DISPUTE)


def put_aside(assignment: Assignment) -> None:
    """Leave a case's disputes to a colleague. If none takes them, they come back."""
    with db.writing():
        wait = timedelta(minutes=leases.LeaseSettings.of(assignment.case.project).minutes)
        for each in (*targets.siblings(assignment), assignment):
            leases.defer(each, wait)


def disputed_by(assignment: Assignment) -> Outcome:
    """The outcome that an adjudicator's assignment is about."""
    return db.session().get_one(Outcome, assignment.task.outcome_id)


def _successor(outcome: Outcome) -> Outcome:
    kept = (
        "target_id",
        "method",
        "side",
        "side_score",
        "mask_key",
        "probability_key",
        "volume_ml",
        "figures",
    )
    return Outcome(**{name: getattr(outcome, name) for name in kept})


def _adopt(target: Target, outcome: Outcome) -> None:
    db.session().add(outcome)
    target.outcome = outcome
    cases.note_change(target.case)


def reopen(target: Target) -> None:
    """Send a finished side or mask to an adjudicator. Until they settle it, no release has it."""
    with db.writing():
        if target.stage != Stage.FINISHED or target.outcome is None:
            raise ConflictError("Only a finished side or mask can be sent for a second look.")
        outcome = _successor(target.outcome)
        counted = [answer.id for answer in answers.counted(target)]
        outcome.figures = outcome.figures | {"reasons": ["manager"], "answers": counted}
        _adopt(target, outcome)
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
    if assignment.state == State.SUBMITTED:
        return _require_repeat(assignment, target, choice, side)
    outcome, chosen = _successor(disputed), None
    outcome.member_id, outcome.note, outcome.side_score = assignment.member_id, note, None
    if choice == "absent":
        outcome.method, outcome.side = "absent", None
    else:
        chosen, usual_side = _chosen(assignment, target, choice, reader, mask, draft_revision)
        outcome.side = side or usual_side
        outcome.method = _method(disputed, choice, outcome.side)
        answers.require_whole(target, outcome.side, chosen)
        if not confirmed:
            sides.query(target.series, outcome.side, chosen)
    outcome.volume_ml = chosen.volume_ml(objects.geometry_of(target.series)) if chosen else None
    with objects.storing(chosen) as outcome.mask_key, db.writing():
        _close(assignment, target, disputed)
        _adopt(target, outcome)
        if choice == "absent":
            absent = {target.finding: Verdict.ABSENT}
            decisions.record(target.case, assignment.member, absent, note=note)
        audit.record("masks.settled", target.case.name, target.project_id)
    return None


def _method(disputed: Outcome, choice: Choice, side: Laterality | None) -> str:
    """The fusion is accepted only if it stays as it was, and is itself no earlier overruling."""
    if choice == "reader":
        return "picked"
    if choice == "edit" or side != disputed.side:
        return "edited"
    return disputed.method if disputed.method in ("picked", "edited") else "accepted"


def _require_repeat(
    assignment: Assignment, target: Target, choice: Choice, side: Laterality | None
) -> None:
    stands = target.outcome
    if stands and stands.member_id == assignment.member_id and side in (None, stands.side):
        disputed = disputed_by(assignment)
        if stands.method == (
            "absent" if choice == "absent" else _method(disputed, choice, stands.side)
        ):
            return
    raise ConflictError("You have settled this. A manager can send it back for another look.")


def ruled_out_by(member: Member) -> Select[Outcome, str, str]:
    """What an adjudicator has called absent while settling masks, with its case and finding."""
    query = select(Outcome, Case.name, Target.finding).join(Target, Target.id == Outcome.target_id)
    query = query.where(Outcome.member_id == member.id, Outcome.method == "absent")
    return query.join(Target.case).order_by(Outcome.id.desc())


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
