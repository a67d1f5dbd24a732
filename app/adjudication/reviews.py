"""Opening a review on a case, what it asks, and who may take it."""

import secrets
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import ColumnElement, Select, exists, false, or_, select
from sqlalchemy.orm import aliased

from app.adjudication.models import Opinion, Queue, Reason, Review
from app.adjudication.settings import AdjudicationSettings
from app.cases.identity import scrub
from app.cases.models import Case, Status
from app.core import audit, db
from app.core.access import Role
from app.core.errors import ConflictError, ForbiddenError, NotFoundError
from app.core.installation import current
from app.decisions import decisions
from app.decisions.models import Verdict
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from app.work import tasks
from app.work.models import Assignment, Purpose, State, Task
from ontology import Ontology
from radquorum.errors import InputError

#: Someone waits on every review that is not routine, so it goes first.
_AHEAD = 1000.0

_OTHER, _AUDITED = aliased(Assignment, name="other"), aliased(Review, name="audited")


def new_topic(queue: Queue) -> str:
    """A case can have many reviews, and each needs a task of its own."""
    return f"{queue}-{secrets.token_hex(6)}"


def start(
    case: Case,
    queue: Queue,
    findings: Collection[str] | None,
    reason: Reason = Reason.ROUTINE,
    *,
    origin: int | None = None,
    note: str = "",
) -> Review:
    """With None for `findings`, the case is to be decided in full."""
    with db.writing() as session:
        task = tasks.ensure(
            case,
            Purpose.ADJUDICATION,
            new_topic(queue),
            wanted=1,
            priority=0.0 if reason == Reason.ROUTINE else _AHEAD,
            findings=None if findings is None else tuple(findings),
        )
        review = Review(task=task, case=case, project_id=case.project_id, queue=queue)
        review.reason, review.origin, review.note = reason, origin, note
        session.add(review)
        session.flush()
    return review


def of(assignment: Assignment) -> Review:
    review = db.session().get(Review, assignment.task_id)
    if review is None:
        raise NotFoundError(f"Assignment {assignment.id} is another kind of work.")
    return review


def pending_on(case: Case) -> Sequence[Review]:
    return db.session().scalars(select(Review).filter_by(case_id=case.id, is_pending=True)).all()


def cancel(review: Review) -> None:
    with db.writing():
        review.is_pending = False
        tasks.withdraw(review.task)


def asked(review: Review, tree: Ontology, decided: Mapping[str, Verdict]) -> list[str]:
    """The findings that still need an answer. A referral may question an earlier decision."""
    wanted = tree.leaves if review.task.findings is None else review.task.findings
    live = [each for each in wanted if each in tree and not tree[each].retired]
    reopens = review.reason not in (Reason.ROUTINE, Reason.NOT_SEEN)
    return [each for each in live if reopens or each not in decided]


def drop_overtaken(case: Case) -> None:
    """Cancel the reviews that nobody has begun and that now have nothing to ask."""
    for review in pending_on(case):
        idle = review.task.taken == 0 and not review.starts_blind
        if idle and not asked(review, versions.tree(case.project), decisions.of_case(case)):
            cancel(review)


def refer(case: Case, findings: Collection[str], reason: Reason, note: str = "") -> None:
    """Put findings at the head of the contested queue, decided or not. Safe to repeat."""
    with db.writing():
        tree = versions.tree(case.project)
        wanted = dict.fromkeys(map(tree.resolve, findings))
        if not wanted:
            raise InputError("Name at least one finding for the adjudicator to decide.")
        if retired := [each for each in wanted if tree[each].retired]:
            raise InputError(f"{retired[0]} is retired. Name a finding of the current version.")
        if case.status != Status.READY:
            raise ConflictError(f"Case {case.name} is {case.status}, so nobody can view it.")
        for review in pending_on(case):
            for finding in review.task.findings or () if review.reason != Reason.ROUTINE else ():
                wanted.pop(finding, None)
        if wanted:
            start(case, Queue.CONTESTED, wanted, reason, note=scrub(case, note))
            audit.record("case.referred", case.name, case.project_id)


def follow_not_seen(case: Case, finding: str) -> None:
    """A reader cannot find what they were asked to localise. Whether it is there is a question for
    an adjudicator; once that is decided, it is the mask that is disputed."""
    is_current = versions.tree(case.project).is_live(finding) and case.status == Status.READY
    if is_current and finding not in decisions.of_case(case):
        refer(case, [finding], Reason.NOT_SEEN)


def adjudicators(project: Project) -> set[int]:
    query = select(Member.id, Member.roles).filter_by(project_id=project.id)
    return {id_ for id_, roles in db.session().execute(query) if Role.ADJUDICATOR in roles}


def places(review: Review) -> int:
    """Two for the share of cases, picked by a keyed hash, that go blind to two adjudicators."""
    project = review.case.project
    lot = int(current().keys.hash("double-adjudication", review.case.name), 16) / 16**32
    chosen = review.reason == Reason.ROUTINE and lot < AdjudicationSettings.of(project).double_share
    return 2 if chosen and len(adjudicators(project)) > 1 else 1


def has_met(member: Member, case_id: object) -> ColumnElement[bool]:
    """True where the member has met the case's patient as a labeller or a study reader."""
    if not member.has_changed_sides:
        return false()
    return tasks.met_in_another_role(member, Purpose.ADJUDICATION, case_id)


def require_unmet(assignment: Assignment) -> None:
    """Two patients can turn out to be one after the case was handed out."""
    if db.session().scalar(select(has_met(assignment.member, assignment.case_id))):
        raise ForbiddenError("You have met this patient in another role. Take the next case.")


def has_seen(member: Member, case_id: object, *states: State) -> ColumnElement[bool]:
    """True where the member has an assignment on the case: in one of these states, if given."""
    had = exists().where(_OTHER.member_id == member.id, _OTHER.case_id == case_id)
    return had.where(_OTHER.state.in_(states)) if states else had


def open_to(member: Member, queue: Queue) -> Select[Task]:
    """The tasks of a queue's reviews that this adjudicator may take, first choice first."""
    gave_opinion = exists().where(
        Opinion.thread == Review.origin, Opinion.member_id == member.id, Opinion.counted
    )
    query = (
        tasks.open_to(member, Purpose.ADJUDICATION)
        .join(Review, Review.task_id == Task.id)
        .where(Review.queue == queue, ~gave_opinion, ~has_met(member, Task.case_id))
        # One review of a case at a time, or the votes shown in one could unblind an audit.
        .where(~has_seen(member, Task.case_id, State.OPEN))
    )
    if queue == Queue.AUDIT:
        return query.where(or_(Review.reason != Reason.ROUTINE, ~has_seen(member, Task.case_id)))
    return query.where(~awaits_audit_by(member, Task.case_id))


def awaits_audit_by(member: Member, case_id: object) -> ColumnElement[bool]:
    """True where the member has put aside an audit of the case that they could still resume."""
    return exists().where(
        _OTHER.member_id == member.id,
        _OTHER.case_id == case_id,
        _OTHER.state == State.LAPSED,
        _AUDITED.task_id == _OTHER.task_id,
        _AUDITED.queue == Queue.AUDIT,
        _AUDITED.is_pending,
    )
