"""Turning a review's opinions into decisions, and passing on what they leave open."""

from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import select

from app.adjudication import reviews, testing
from app.adjudication.models import Opinion, Pairing, Reason, Review
from app.core import db
from app.core.errors import ConflictError
from app.decisions import decisions
from app.decisions.models import Verdict
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from app.scoring import scores
from app.work import leases
from app.work.models import Assignment, Task


def in_thread(review: Review) -> list[Opinion]:
    """The latest revision of each opinion that counts, the earliest adjudicator first."""
    query = select(Opinion).filter_by(thread=review.thread, counted=True).order_by(Opinion.id)
    return list({each.assignment_id: each for each in db.session().scalars(query)}.values())


def has_fresh_adjudicator(review: Review, *others: Member) -> bool:
    """Whether anyone is left who has given no opinion on this question."""
    spoken = {each.member_id for each in in_thread(review)} | {member.id for member in others}
    return bool(reviews.adjudicators(review.case.project) - spoken)


def settle_if_answered(review: Review) -> None:
    if review.task.done < (review.task.wanted or 1):
        return
    given = [each for each in in_thread(review) if each.assignment.task_id == review.task_id]
    review.is_pending = False
    if len(given) == 2:
        agreed, disputed = _compare(review, *given)
    else:
        agreed = {id_: Verdict(each) for id_, each in given[0].verdicts.items()}
        disputed = set(given[0].referred)
    try:
        decisions.preview(review.case, versions.tree(review.case.project, _version(given)), agreed)
    except ConflictError:
        # Another decision on the case came while these opinions waited.
        agreed, disputed = {}, {*agreed, *disputed}
    act(review, given, agreed, disputed)


def _version(given: Sequence[Opinion]) -> int:
    return max(each.ontology_version for each in given)


def act(
    review: Review,
    given: Sequence[Opinion],
    agreed: Mapping[str, Verdict],
    left_open: Collection[str],
) -> None:
    case = review.case
    if left_open:
        reason = Reason.CONFLICT if len(given) > 1 else Reason.SECOND_OPINION
        reviews.start(case, review.queue, sorted(left_open), reason, origin=review.thread)
    for opinion in given if agreed else ():
        decisions.record(
            case,
            opinion.assignment.member,
            agreed,
            basis=opinion.basis,
            note=opinion.note,
            ontology_version=_version(given),
        )
    testing.follow_review(case)


def _compare(review: Review, one: Opinion, other: Opinion) -> tuple[dict[str, Verdict], set[str]]:
    """What two opinions agree on, and what needs a third. A verdict that only one of them gives
    decides nothing, and is disputed if it would change the label."""
    case, both = review.case, (one, other)
    row, standing = scores.of_case(case).row(), decisions.of_case(case)
    first, second = (
        decisions.implied(
            versions.tree(case.project, each.ontology_version),
            {id_: Verdict(verdict) for id_, verdict in each.verdicts.items()},
        )
        for each in both
    )
    agreed, disputed = {}, {*one.referred, *other.referred}
    differed = 0
    for finding in sorted({*one.verdicts, *other.verdicts} - disputed):
        said = [each[finding] for each in (first, second) if finding in each]
        positive = finding in row and row[finding].positive
        label = standing.get(finding, Verdict.PRESENT if positive else Verdict.ABSENT)
        if said[1:] == said[:1]:
            agreed[finding] = said[0]
        elif said != [label]:
            disputed.add(finding)
            differed += 1
    # Agreeing that the many findings which nobody ticked are absent would flatter the figure.
    raised = [
        finding
        for finding, verdict in agreed.items()
        if verdict != Verdict.ABSENT or (finding in row and row[finding].ticks)
    ]
    pairing = Pairing(task_id=review.task_id, project_id=case.project_id)
    pairing.agreed, pairing.disputed = len(raised), differed
    db.session().add(pairing)
    return agreed, disputed


def release_waiting(project: Project) -> None:
    """Let a single opinion stand where a second is no longer wanted or no longer possible."""
    query = (
        select(Review)
        .join(Review.task)
        .where(Review.project_id == project.id, Review.is_pending, Task.wanted == 2, Task.done == 1)
    )
    with db.writing() as session:
        for review in session.scalars(query).all():
            if reviews.places(review) == 1:
                leases.lapse(Assignment.task_id == review.task_id)
                review.task.wanted = 1
                settle_if_answered(review)
