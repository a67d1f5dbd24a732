"""What a reader localises next: test cases first, then by priority, finishing what is started."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from sqlalchemy import Select, bindparam, select

from app.core import db
from app.localisation import plans, targets
from app.localisation.models import Plan, Stage, Target
from app.projects import members
from app.projects.models import Member
from app.projects.ontologies import versions
from app.work import leases, tasks
from app.work.models import Assignment, Purpose, Task

_MOST_AT_ONCE = 20


def with_siblings(
    member: Member,
    purpose: Purpose,
    pick: Callable[[], Task | None],
    pick_on: Callable[[int], Task | None],
) -> list[Assignment]:
    """The member's next assignment, and the others that its case has for them."""

    def ours(assignment: Assignment) -> bool:
        return targets.of_assignment(assignment) is not None

    with db.writing():
        first = leases.hand_out(member, [purpose], pick, accepts=ours)
        if not first:
            return []
        case_id = first[0].case_id
        return leases.hand_out(
            member,
            [purpose],
            lambda: pick_on(case_id),
            _MOST_AT_ONCE,
            accepts=lambda each: each.case_id == case_id and ours(each),
        )


def skip_siblings(assignment: Assignment) -> None:
    """Whoever gives up a case gives up all its findings."""
    if targets.of_assignment(assignment):
        for sibling in targets.siblings(assignment):
            leases.skip(sibling, assignment.note or "")


def next_for(member: Member) -> list[Assignment]:
    with db.writing() as session:
        members.require_qualified(member)
        known = plans.of_project(member.project)
        started = tasks.open_to(member, Purpose.LOCALISATION).limit(1)

        def pick() -> Task | None:
            task, (rank, target) = session.scalar(started), _best_waiting(member, known)
            if target is not None and (task is None or rank > task.priority):
                return targets.task_of(target)
            return task

        def pick_on(case_id: int) -> Task | None:
            if task := session.scalar(started.where(Task.case_id == case_id)):
                return task
            full = plans.full(member.project, known)
            for target in session.scalars(select(Target).filter_by(case_id=case_id)).all():
                if (
                    not target.is_positive
                    or target.stage != Stage.WAITING
                    or target.finding in full
                ):
                    continue
                # A capped finding keeps its places for the cases that are first in its own line.
                if (
                    target.is_test
                    or target.finding not in known
                    or known[target.finding].cap is None
                ):
                    return targets.task_of(target)
            return None

        return with_siblings(member, Purpose.LOCALISATION, pick, pick_on)


def _best_waiting(member: Member, known: dict[str, Plan]) -> tuple[int, Target | None]:
    session, project = db.session(), member.project
    full = plans.full(project, known)
    findings = tuple(id_ for id_ in targets.localisable(versions.tree(project)) if id_ not in full)
    for is_test in (True, False):
        heads: list[tuple[int, int]] = []
        for start in range(0, len(findings), 500):
            some = findings[start : start + 500]
            query = _heads(some, member) if member.has_changed_sides else _shared_heads(some)
            row = session.execute(query, {"project": project.id, "is_test": is_test}).one()
            heads += [
                (known[finding].priority if finding in known else 0, -id_)
                for finding, id_ in zip(some, row, strict=True)
                if id_ is not None
            ]
        if heads:
            priority, newest = max(heads)
            return targets.rank(is_test, priority), session.get_one(Target, -newest)
    return 0, None


def _heads(findings: tuple[str, ...], member: Member | None = None) -> Select[Any]:
    """The oldest waiting target of each finding: an index seek each, however many wait."""
    waiting = select(Target.id).filter_by(
        project_id=bindparam("project"),
        is_positive=True,
        stage=Stage.WAITING,
        is_test=bindparam("is_test"),
    )
    if member is not None:
        waiting = waiting.where(
            ~tasks.met_in_another_role(member, Purpose.LOCALISATION, Target.case_id)
        )
    first = waiting.order_by(Target.id).limit(1)
    return select(*(first.where(Target.finding == id_).scalar_subquery() for id_ in findings))


_shared_heads = lru_cache(maxsize=16)(_heads)
