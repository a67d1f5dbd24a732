"""Storing a reader's side and mask, and amending them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import select

from app.cases import cases, identity
from app.cases.models import Case, Series
from app.core import audit, db
from app.core.errors import ConflictError
from app.imaging.masks.mask import Mask
from app.projects import members
from app.questions import drafts, objects, sides
from app.questions.models import Answer, Laterality, Target
from app.work import leases
from app.work.models import Assignment
from radquorum.errors import InputError


@dataclass(frozen=True)
class Given:
    """What a reader says. With neither a side nor a mask, they did not see the finding."""

    side: Laterality | None = None
    mask: Mask | None = None
    comment: str = ""
    active_seconds: float | None = None
    is_imported: bool = False


def counted(target: Target) -> Sequence[Answer]:
    query = select(Answer).filter_by(target_id=target.id, counted=True).order_by(Answer.id)
    return db.session().scalars(query).all()


def latest(assignment: Assignment) -> Answer | None:
    query = select(Answer).filter_by(assignment_id=assignment.id).order_by(Answer.revision.desc())
    return db.session().scalar(query.limit(1))


def mask_of(answer: Answer) -> Mask | None:
    return objects.mask_at(answer.mask_key) if answer.mask_key else None


def require_whole(target: Target, side: Laterality | None, mask: Mask | None) -> None:
    """Refuse anything but what the ontology asks for."""
    for name, needed, given in (
        ("side", target.needs_side, side),
        ("mask", target.needs_mask, mask),
    ):
        if needed and not given:
            raise InputError(f"This finding needs a {name}. Give one, or say that it is not there.")
        if given and not needed:
            raise InputError(f"This finding takes no {name}. Leave it out.")


def submit(
    assignment: Assignment,
    target: Target,
    *,
    side: Laterality | None = None,
    mask: Sequence[int] | None = None,
    not_seen: bool = False,
    confirmed: bool = False,
    draft_revision: int | None = None,
    replaces: int | None = None,
    comment: str = "",
    active_seconds: float | None = None,
) -> Answer:
    """Store a reader's answer, with these runs as its mask, or else their draft. Safe to repeat."""
    earlier = latest(assignment)
    if not_seen:
        if side or mask:
            raise InputError("An answer of “not seen” has no side and no mask. Leave them out.")
        drawn = None
    elif mask is not None:
        drawn = Mask.from_runs(mask, drafts.shape_of(target)) or None
    elif earlier:
        drawn = mask_of(earlier)
    else:
        drafts.require_revision(assignment, draft_revision)
        drawn = drafts.current(assignment, target)[1] or None
    if earlier and (earlier.side, mask_of(earlier)) == (side, drawn):
        return earlier
    if not not_seen:
        require_whole(target, side, drawn)
    if not confirmed:
        sides.query(target.series, side, drawn)
    return store(assignment, target, Given(side, drawn, comment, active_seconds), replaces)


def store(assignment: Assignment, target: Target, given: Given, replaces: int | None) -> Answer:
    with prepared(target.case, target.series, given) as answer:
        return leases.holding(assignment, lambda: record(assignment, target, answer, replaces))


@contextmanager
def prepared(case: Case, series: Series, given: Given) -> Iterator[Answer]:
    """An answer whose mask is in the store, which is slow work to do before taking any lock."""
    answer = Answer(
        not_seen=not (given.side or given.mask),
        side=given.side,
        comment=identity.scrub(case, given.comment) if given.comment else "",
        active_seconds=given.active_seconds,
        is_imported=given.is_imported,
    )
    if given.mask:
        given.mask.require_fusable()
        answer.volume_ml = given.mask.volume_ml(objects.geometry_of(series))
    with objects.storing(given.mask) as answer.mask_key:
        yield answer


def record(assignment: Assignment, target: Target, answer: Answer, replaces: int | None) -> Answer:
    with db.writing() as session:
        if earlier := latest(assignment):
            _require_amendable(target, earlier, replaces)
            if not answer.is_imported:
                members.require_qualified(assignment.member)
            counts, earlier.counted = earlier.counted, False
        else:
            counts = leases.complete(assignment, by_manager=answer.is_imported)
            if counts and assignment.member.excluded_because is not None:
                leases.vacate(assignment)
                counts = False
        answer.revision, answer.counted = earlier.revision + 1 if earlier else 1, counts
        answer.target_id, answer.member_id = target.id, assignment.member_id
        answer.assignment_id = assignment.id
        session.add(answer)
        drafts.discard(assignment)
        audit.record("case.localised", target.case.name, target.project_id)
        session.flush()
        cases.note_change(target.case)
    return answer


def _require_amendable(target: Target, earlier: Answer, replaces: int | None) -> None:
    if replaces != earlier.revision:
        raise ConflictError(
            f"You have submitted this finding. To amend it, send `replaces`: {earlier.revision}."
        )
    if target.outcome and target.outcome.is_settled:
        raise ConflictError("An adjudicator has settled this finding, so it can no longer change.")


def recount(assignment_ids: Collection[int]) -> None:
    """The latest revision counts while its assignment holds a place."""
    query = select(Answer).where(Answer.assignment_id.in_(assignment_ids)).order_by(Answer.id)
    for answer in {each.assignment_id: each for each in db.session().scalars(query)}.values():
        answer.counted = answer.assignment.place is not None
