"""Opening a review on a case, what it asks, and ending one that has nothing left to ask."""

from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import ColumnElement, exists, select

from app.adjudication.models import ORDINARY, Queue, Reason, Review
from app.adjudication.settings import AdjudicationSettings
from app.cases import cases
from app.cases.identity import scrub
from app.cases.models import Case, Status
from app.core import audit, db
from app.core.access import Role
from app.core.errors import ConflictError, NotFoundError
from app.core.installation import current
from app.decisions import decisions
from app.decisions.models import Verdict
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from app.questions.models import Answer, Outcome, Stage, Target
from app.work import tasks
from app.work.models import Assignment, Task
from ontology import Ontology
from radquorum.errors import InputError


def start(
    case: Case,
    queue: Queue,
    findings: Collection[str] | None,
    reason: Reason = Reason.ROUTINE,
    *,
    origin: int | None = None,
    note: str = "",
    outcome: Outcome | None = None,
) -> Review:
    """With None for `findings`, the case is to be decided in full. An `outcome` is disputed."""
    with db.writing() as session:
        review = Review(case=case, project_id=case.project_id, queue=queue, reason=reason)
        review.findings = None if findings is None else tuple(findings)
        review.origin, review.note, review.outcome = origin, note, outcome
        session.add(review)
        session.flush()
        cases.note_change(case)
    return review


def task_of(review: Review) -> Task:
    return tasks.of(review.case, review.kind, review.id)


def of(assignment: Assignment) -> Review:
    if assignment.task.review_id is None:
        raise NotFoundError(f"Assignment {assignment.id} is another kind of work.")
    return db.session().get_one(Review, assignment.task.review_id)


def in_queue(queue: Queue) -> ColumnElement[bool]:
    """A condition on tasks."""
    return exists().where(Review.id == Task.review_id, Review.queue == queue)


def pending_on(case_ids: Collection[int]) -> Sequence[Review]:
    query = select(Review).where(Review.case_id.in_(case_ids), Review.is_pending)
    return db.session().scalars(query.order_by(Review.id)).all()


def end(review: Review) -> None:
    with db.writing():
        review.is_pending = False
        cases.note_change(review.case)


def narrow(review: Review, dropped: Collection[str]) -> None:
    """It no longer asks about these findings."""
    review.findings = tuple(each for each in review.findings or () if each not in dropped)
    if not (review.findings or review.outcome_id):
        end(review)


def asked(review: Review, tree: Ontology, decided: Mapping[str, Verdict]) -> list[str]:
    """The findings that still need an answer. A referral may question an earlier decision."""
    wanted = tree.leaves if review.findings is None else review.findings
    reopens = review.reason not in (Reason.ROUTINE, Reason.NOT_SEEN)
    return [each for each in wanted if tree.is_live(each) and (reopens or each not in decided)]


def is_disputed(review: Review) -> bool:
    """The answers that it is about still wait for an adjudicator."""
    target = review.target
    return bool(target and (target.outcome_id, target.stage) == (review.outcome_id, Stage.DISPUTED))


def needs_answers(review: Review) -> bool:
    """A case that is held keeps its disputes, and the drafts of them."""
    is_wanted = review.target and (review.target.is_positive or review.case.status != Status.READY)
    return bool(is_wanted) and is_disputed(review)


def is_overtaken(review: Review) -> bool:
    """Other decisions, or a change of the tree or of the answers, have left it nothing to ask."""
    case = review.case
    return not (
        review.starts_blind
        or needs_answers(review)
        or asked(review, versions.tree(case.project), decisions.of_case(case))
    )


def refer(case: Case, findings: Collection[str], note: str = "") -> None:
    """Put findings at the head of the contested queue, decided or not, for any adjudicator.

    That takes them out of a conflict or a second opinion that waits. Safe to repeat.
    """
    note = note and scrub(case, note)
    with db.writing():
        tree = versions.tree(case.project)
        wanted = dict.fromkeys(map(tree.resolve, findings))
        if not wanted:
            raise InputError("Name at least one finding for the adjudicator to decide.")
        if retired := [each for each in wanted if tree[each].retired]:
            raise InputError(f"{retired[0]} is retired. Name a finding of the current version.")
        if case.status != Status.READY:
            raise ConflictError(f"Case {case.name} is {case.status}, so nobody can view it.")
        pending = pending_on([case.id])
        for review in pending:
            if review.reason == Reason.REQUESTED and wanted.keys() & set(review.findings or ()):
                wanted = {each: None for each in wanted if each not in (review.findings or ())}
                if note not in review.note:
                    review.note = f"{review.note}\n{note}".strip()
        if wanted:
            for review in pending:
                if review.reason != Reason.ROUTINE:
                    narrow(review, wanted)
            start(case, Queue.CONTESTED, wanted, Reason.REQUESTED, note=note)
            audit.record("case.referred", case.name, case.project_id)


def follow_not_seen(case_ids: Collection[int]) -> None:
    """A reader cannot find what they were asked to localise. Whether it is there is a question for
    an adjudicator; once that is decided, it is the answers that are disputed."""
    unseen = exists().where(Answer.target_id == Target.id, Answer.counted, Answer.not_seen)
    query = select(Target).where(Target.case_id.in_(case_ids), Target.is_positive, unseen)
    doubted = {(each.case, each.finding): None for each in db.session().scalars(query).all()}
    for review in pending_on(case_ids) if doubted else ():
        for finding in review.findings or ():
            doubted.pop((review.case, finding), None)
    for case, finding in doubted:
        if versions.tree(case.project).is_live(finding) and finding not in decisions.of_case(case):
            start(case, Queue.CONTESTED, [finding], Reason.NOT_SEEN)


def adjudicators(project: Project) -> set[int]:
    query = select(Member.id, Member.roles).filter_by(project_id=project.id)
    return {id_ for id_, roles in db.session().execute(query) if Role.ADJUDICATOR in roles}


def double_share(project: Project) -> float:
    """Of ordinary reviews, the share that go blind to two adjudicators, if there are two."""
    share = AdjudicationSettings.of(project).double_share
    return share if share and len(adjudicators(project)) > 1 else 0


def places(case_name: str, reason: Reason, share: float) -> int:
    """Two for the share of cases that a keyed hash picks."""
    if reason not in ORDINARY or not share:
        return 1
    return 1 + (int(current().keys.hash("double-adjudication", case_name), 16) / 16**32 < share)
