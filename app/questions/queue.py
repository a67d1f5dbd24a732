"""What a reader answers next: test cases first, then by priority, finishing what is started."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from sqlalchemy import Select, bindparam, select

from app.core import db
from app.projects import members
from app.projects.models import Member
from app.projects.ontologies import acknowledgements, versions
from app.questions import asking, plans, targets
from app.questions.models import Plan, Stage, Target
from app.work import leases, offers
from app.work.models import Assignment, Kind, Task

MOST_AT_ONCE = 20

#: Given the keyed tasks that a member may take, it picks one in place of live work, or none.
Instead = Callable[[Member, Select[Task]], Task | None]


def skip_siblings(assignment: Assignment) -> None:
    """Whoever gives up a case gives up all its findings."""
    for sibling in targets.siblings(assignment):
        leases.skip(sibling, assignment.note or "")


def has_live(member: Member) -> bool:
    """Whether any live work is new to the member."""
    started = db.session().scalar(offers.new_to(member, Kind.LOCALISATION).limit(1))
    return bool(started or _best_waiting(member, plans.of_project(member.project))[1])


def next_for(member: Member, instead: Instead | None = None) -> list[Assignment]:
    """The member's next assignment, and the others that its case has for them."""
    with db.writing():
        members.require_qualified(member)
        known, is_due = plans.of_project(member.project), acknowledgements.is_due(member)

        def choose(_: Select[Task]) -> Task | None:
            if is_due:  # What is already open goes on, under the definitions that it began with.
                raise acknowledgements.refusal()
            keyed = instead and instead(member, offers.new_to(member, Kind.KEYED))
            return keyed or _choose(member, known)

        if not (first := leases.hand_out(member, [Kind.LOCALISATION, Kind.KEYED], choose=choose)):
            return []
        kind, case_id = first[0].task.kind, first[0].case_id

        def more(started: Select[Task]) -> Task | None:
            if is_due:
                return None
            if kind == Kind.KEYED:
                return db.session().scalar(started.limit(1))
            return _choose_on(member, known, case_id, started)

        where = [Task.case_id == case_id]
        return leases.hand_out(member, [kind], MOST_AT_ONCE, where=where, choose=more)


def _choose(member: Member, known: dict[str, Plan]) -> Task | None:
    task = db.session().scalar(offers.new_to(member, Kind.LOCALISATION).limit(1))
    rank, target = _best_waiting(member, known)
    if target is not None and (task is None or rank > task.priority):
        return targets.task_of(target)
    return task


def _choose_on(
    member: Member, known: dict[str, Plan], case_id: int, started: Select[Task]
) -> Task | None:
    if task := db.session().scalar(started.limit(1)):
        return task
    waiting = select(Target).filter_by(case_id=case_id, is_positive=True, stage=Stage.WAITING)
    waiting = waiting.where(
        offers.may_start(offers.Person.of(member), Kind.LOCALISATION, Target.case_id, Target.id),
        Target.finding.not_in(plans.full(member.project, known)),
    )
    for target in db.session().scalars(waiting).all():
        # A capped finding keeps its places for the cases that are first in its own line.
        if target.is_test or target.finding not in known or known[target.finding].cap is None:
            return targets.task_of(target)
    return None


def _best_waiting(member: Member, known: dict[str, Plan]) -> tuple[int, Target | None]:
    session, project = db.session(), member.project
    full = plans.full(project, known)
    findings = tuple(id_ for id_ in asking.findings(versions.tree(project)) if id_ not in full)
    for is_test in (True, False):
        heads: list[tuple[int, int]] = []
        for start in range(0, len(findings), 500):
            some = findings[start : start + 500]
            values = {"project": project.id, "member": member.id, "is_test": is_test}
            row = session.execute(_heads(some, member.has_several_roles), values).one()
            heads += [
                (known[finding].priority if finding in known else 0, -id_)
                for finding, id_ in zip(some, row, strict=True)
                if id_ is not None
            ]
        if heads:
            priority, newest = max(heads)
            return targets.rank(is_test, priority), session.get_one(Target, -newest)
    return 0, None


@lru_cache(16)
def _heads(findings: tuple[str, ...], has_several_roles: bool) -> Select[Any]:
    """The oldest waiting target of each finding: an index seek each, however many wait."""
    waiting = select(Target.id).filter_by(
        project_id=bindparam("project"),
        is_positive=True,
        stage=Stage.WAITING,
        is_test=bindparam("is_test"),
    )
    person = offers.Person(bindparam("member"), None, bindparam("project"), has_several_roles)
    waiting = waiting.where(offers.may_start(person, Kind.LOCALISATION, Target.case_id, Target.id))
    first = waiting.order_by(Target.id).limit(1)
    return select(*(first.where(Target.finding == id_).scalar_subquery() for id_ in findings))
