"""Storing what a reader answers about a positive finding, and amending it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select

from app.cases import cases, identity
from app.core import audit, db, events
from app.core.errors import ConflictError, NotFoundError
from app.imaging.masks.mask import Mask
from app.projects import members
from app.projects.models import Member
from app.projects.ontologies import versions
from app.questions import asking, drafts, objects, proposals, rounds, sides
from app.questions.context import Context
from app.questions.kinds import together
from app.questions.models import Answer, Outcome, Stage, Target
from app.reading.models import Read
from app.work import disclosures, leases
from app.work.models import Assignment, Purpose, State
from ontology import Question
from ontology.question import MASK, SIDE
from radquorum.errors import InputError


@dataclass(frozen=True)
class Submitted:
    """For every revision of an answer to a target, a key's too."""

    answer: Answer


def counted(target: Target) -> list[Answer]:
    query = select(Answer).filter_by(case_id=target.case_id, finding=target.finding, counted=True)
    given = db.session().scalars(query.order_by(Answer.id)).all()
    return among(target, given)


def among(target: Target, given: Sequence[Answer]) -> list[Answer]:
    """Of its finding's counted answers on its case, those that are the target's."""
    return rounds.counting(target.id, [each.id for each in asking.of_target(target)], given)


def behind(outcome: Outcome) -> Sequence[Answer]:
    query = select(Answer).where(Answer.id.in_([*map(int, outcome.answers)])).order_by(Answer.id)
    return db.session().scalars(query).all()


def latest(assignment: Assignment) -> Answer | None:
    query = select(Answer).filter_by(assignment_id=assignment.id).order_by(Answer.revision.desc())
    return db.session().scalar(query.limit(1))


def mask_of(answer: Answer) -> Mask | None:
    return objects.mask_at(answer.mask_key) if answer.mask_key else None


def are_same(
    questions: Sequence[Question],
    one: Mapping[str, Any],
    other: Mapping[str, Any],
    context: Context,
) -> bool:
    """Equal masks may have different keys, so this reads them."""
    return together.shown(questions, one, context) == together.shown(questions, other, context)


def submit(
    assignment: Assignment,
    target: Target,
    *,
    answers: Mapping[str, object] | None = None,
    side: str | None = None,
    mask: Sequence[int] | None = None,
    not_seen: bool = False,
    confirmed: bool = False,
    draft_revision: int | None = None,
    replaces: int | None = None,
    comment: str = "",
    active_seconds: float | None = None,
) -> Answer:
    """Store a reader's answers. Safe to repeat.

    `side` and `mask` are short for two of the `answers`. By default the mask is the draft.
    """
    context, earlier = Context(target.case), latest(assignment)
    questions = asking.of_target(target, assignment.ontology_version)
    given = {id_: each for id_, each in ((SIDE.id, side), (MASK.id, mask)) if each} | {
        **(answers or {})
    }
    if not_seen and given:
        raise InputError("“Not seen” comes with no side, mask or other answer. Leave them out.")
    if earlier is None or replaces == earlier.revision:
        drafts.require_revision(assignment, drafts.slot(assignment), draft_revision)
    if not (not_seen or MASK.id in given or mask is not None):
        drawn = drafts.current(assignment, drafts.slot(assignment))[1]
        given |= {MASK.id: drawn} if drawn else {}
    # A question may have been retired since this page was opened.
    then = asking.asked(
        versions.tree(target.case.project, assignment.ontology_version), target.finding
    )
    now = asking.asked(versions.tree(target.case.project), target.finding)
    gone = {q.id for q in then} - {q.id for q in (*now, *questions)}
    given = {id_: each for id_, each in given.items() if id_ not in gone}
    contents = {} if not_seen else together.check(questions, given, context)
    comment = comment and identity.scrub(target.case, comment)
    if (
        earlier
        and (replaces != earlier.revision or comment == earlier.comment)
        and are_same(questions, earlier.contents, contents, context)
    ):
        return earlier
    if not confirmed:
        sides.query(contents, context)
    fields: dict[str, Any] = {
        "questions": tuple(each.id for each in questions),
        "contents": contents,
    }
    fields |= {"not_seen": not_seen, "comment": comment, "active_seconds": active_seconds}
    with context.storing():
        answer = leases.holding(
            assignment, lambda: record(assignment, target, Answer(**fields), replaces, context)
        )
    proposals.compare(answer)
    return answer


def record(
    assignment: Assignment, target: Target, answer: Answer, replaces: int | None, context: Context
) -> Answer:
    """Call it inside `context.storing`."""
    with db.writing() as session:
        if earlier := latest(assignment):
            require_amendable(earlier, replaces, by_manager=bool(answer.is_imported))
            counts, earlier.counted = earlier.counted, False
            answer.started_from, assignment.draft = earlier.started_from, None
        else:
            answer.started_from = proposals.started_from(assignment)
            counts = leases.complete(assignment, by_manager=bool(answer.is_imported))
            if counts and assignment.member.excluded_because is not None:
                leases.vacate(assignment)
                counts = False
        answer.revision = earlier.revision + 1 if earlier else 1
        answer.counted = counts and target.stage != Stage.KEYED
        answer.project_id, answer.case_id = target.project_id, target.case_id
        answer.finding, answer.target_id = target.finding, target.id
        answer.member_id, answer.assignment_id = assignment.member_id, assignment.id
        if answer.counted and not answer.is_imported:
            # It lacks only what is retired. Should that come back, it gets a round of its own.
            kept = tuple(id_ for id_ in target.questions if id_ in answer.questions)
            target.questions = kept or target.questions
        session.add(answer)
        context.register()
        drafts.discard(assignment)
        audit.record("case.localised", target.case.name, target.project_id)
        session.flush()
        events.announce(Submitted(answer))
        cases.note_change(target.case)
    return answer


def require_amendable(earlier: Answer, replaces: int | None, *, by_manager: bool = False) -> None:
    if replaces != earlier.revision:
        raise ConflictError(
            "You have submitted this already, perhaps in another tab. Reopen it to amend it.",
            hint=f"Or send `replaces`: {earlier.revision}.",
        )
    if earlier.target and earlier.target.outcome and earlier.target.outcome.is_settled:
        raise ConflictError("An adjudicator has settled this finding, so it can no longer change.")
    if not by_manager:
        members.require_qualified(earlier.member)
        if disclosures.has_seen(earlier.member.user_id, earlier.case_id):
            raise ConflictError("You have seen feedback on this case, so your answers stand.")


def last_amendable(member: Member) -> list[Assignment]:
    """The member's assignments on the case that they answered last, while any can be amended."""
    session = db.session()
    own = select(Answer).filter_by(member_id=member.id, is_imported=False)
    last = session.scalar(
        own.where(Answer.target_id.is_not(None)).order_by(Answer.id.desc()).limit(1)
    )
    if last is None:
        raise NotFoundError("You have submitted no answers yet, so there is nothing to amend.")
    theirs = select(Assignment).filter_by(
        member_id=member.id, case_id=last.case_id, state=State.SUBMITTED
    )
    found, refusals = [], []
    theirs = theirs.filter_by(purpose=Purpose.LOCALISATION).order_by(Assignment.id)
    for answer in filter(None, map(latest, session.scalars(theirs).all())):
        try:
            require_amendable(answer, answer.revision)
            found.append(answer.assignment)
        except ConflictError as error:
            refusals.append(error)
    if not found:
        raise refusals[-1]
    return found


def recount(assignment_ids: Collection[int]) -> None:
    """The latest revision counts while its assignment holds a place, or while its read counts.

    Call it after `reads.recount`.
    """
    session = db.session()
    query = select(Answer).where(Answer.assignment_id.in_(assignment_ids)).order_by(Answer.id)
    given = session.scalars(query).all()
    newest = {each.assignment_id: each for each in given}
    votes = select(Read.assignment_id, Read.revision).where(Read.assignment_id.in_(newest))
    counting = set(map(tuple, session.execute(votes.where(Read.counted))))
    for answer in given:
        if answer.target is None:
            answer.counted = (answer.assignment_id, answer.revision) in counting
        elif answer is newest[answer.assignment_id] and answer.target.stage != Stage.KEYED:
            answer.counted = answer.assignment.place is not None
