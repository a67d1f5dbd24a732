"""Caps and priorities for each finding, and the work that is left."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from sqlalchemy import func, select
from typing_extensions import TypedDict

from app.core import audit, db
from app.projects.models import Project
from app.projects.ontologies import versions
from app.questions import targets
from app.questions.models import Answer, Plan, Stage, Target
from app.questions.settings import LocalisationSettings
from app.work.models import Kind, Task
from radquorum.errors import InputError

STARTED = [stage for stage in Stage if stage != Stage.WAITING]
_ENOUGH_TIMED = 5
_LIMITS = {"cap": (0, 10_000_000), "priority": (-targets.MAX_PRIORITY, targets.MAX_PRIORITY)}


class _Counts(TypedDict):
    positive: int
    over_cap: int
    waiting: int
    in_progress: int
    in_adjudication: int
    finished: int
    hours: float


class FindingPlan(_Counts):
    finding: str
    name: str
    side: bool
    mask: bool
    cap: int | None
    priority: int
    test: int
    minutes: float
    is_timed: bool


class MaskProgress(_Counts):
    findings: list[FindingPlan]


def of_project(project: Project) -> dict[str, Plan]:
    found = db.session().scalars(select(Plan).filter_by(project_id=project.id))
    return {plan.finding: plan for plan in found}


def resolve(project: Project, text: str) -> str:
    """The id of a localisable finding, from its id, name or synonym."""
    tree = versions.tree(project)
    finding = tree.resolve(text)
    if finding not in targets.localisable(tree):
        raise InputError(
            f"{tree[finding].name} takes neither a side nor a mask. Change that in the ontology."
        )
    return finding


def change(project: Project, finding: str, values: Mapping[str, int | None]) -> None:
    """Set a finding's `cap` (None for none), its `priority`, or both."""
    for name, value in values.items():
        low, high = _LIMITS[name]
        if value is not None and not low <= value <= high:
            raise InputError(f"The {name} is {value}. Give a whole number from {low} to {high:,}.")
    with db.writing() as session:
        finding = resolve(project, finding)
        plan = session.get(Plan, (project.id, finding)) or Plan(
            project_id=project.id, finding=finding
        )
        plan.cap = values.get("cap", plan.cap)
        plan.priority = values.get("priority", plan.priority) or 0
        session.add(plan)
        session.flush()
        targets.rerank(project, Target.finding == finding)
        audit.record("masks.planned", finding, project.id, **values)


def full(project: Project, plans: Mapping[str, Plan]) -> set[str]:
    """The findings that have reached their cap."""
    caps = {finding: plan.cap for finding, plan in plans.items() if plan.cap is not None}
    if not caps:
        return set()
    query = (
        select(Target.finding, func.count())
        .filter_by(project_id=project.id, is_positive=True)
        .where(Target.stage.in_(STARTED), Target.finding.in_(caps))
        .group_by(Target.finding)
    )
    started = dict(db.session().execute(query).all())
    return {finding for finding, cap in caps.items() if started.get(finding, 0) >= cap}


def overview(project: Project) -> MaskProgress:
    """For each localisable finding: its plan, its cases at each stage, and the hours left."""
    session, tree, plans = db.session(), versions.tree(project), of_project(project)
    settings = LocalisationSettings.of(project)
    stages: dict[str, Counter[str]] = defaultdict(Counter)
    keys = Target.stage, Target.finding, Target.is_test
    counts = select(*keys, func.count()).filter_by(project_id=project.id, is_positive=True)
    for stage, finding, is_test, number in session.execute(counts.group_by(*keys)):
        stages[finding].update({stage: number, "positive": number, "test": number * is_test})
    unfilled = (
        select(Target.finding, func.sum(Task.wanted - Task.done))
        .join(Target, Target.id == Task.target_id)
        .where(Task.project_id == project.id, Task.kind == Kind.LOCALISATION, Task.is_open)
        .group_by(Target.finding)
    )
    places = dict(session.execute(unfilled).all())
    timings = (
        select(Target.finding, func.avg(Answer.active_seconds))
        .join(Answer.target)
        .where(Target.project_id == project.id, Answer.counted, Answer.active_seconds > 0)
        .group_by(Target.finding)
        .having(func.count() >= _ENOUGH_TIMED)
    )
    timed = {finding: seconds / 60 for finding, seconds in session.execute(timings)}
    rows: list[FindingPlan] = []
    for id_ in targets.localisable(tree):
        count, plan = stages[id_], plans.get(id_) or Plan(priority=0)
        waiting = to_start = count[Stage.WAITING]
        if plan.cap is not None:
            to_start = min(waiting, max(0, plan.cap - count["positive"] + waiting))
        usual = settings.minutes_for_a_mask if tree[id_].mask else settings.minutes_for_a_side
        minutes = timed.get(id_, usual)
        rows.append(
            {
                "finding": id_,
                "name": tree[id_].name,
                "side": tree[id_].side,
                "mask": tree[id_].mask,
                "cap": plan.cap,
                "priority": plan.priority,
                "positive": count["positive"],
                "test": count["test"],
                "over_cap": waiting - to_start,
                "waiting": to_start,
                "in_progress": count[Stage.OPEN] + count[Stage.FUSING],
                "in_adjudication": count[Stage.DOUBTED] + count[Stage.DISPUTED],
                "finished": count[Stage.FINISHED],
                "minutes": minutes,
                "is_timed": id_ in timed,
                "hours": (to_start * settings.readers + (places.get(id_) or 0)) * minutes / 60,
            }
        )
    rows.sort(key=lambda row: (-row["priority"], -row["positive"]))
    return {
        "findings": rows,
        "positive": sum(row["positive"] for row in rows),
        "over_cap": sum(row["over_cap"] for row in rows),
        "waiting": sum(row["waiting"] for row in rows),
        "in_progress": sum(row["in_progress"] for row in rows),
        "in_adjudication": sum(row["in_adjudication"] for row in rows),
        "finished": sum(row["finished"] for row in rows),
        "hours": sum(row["hours"] for row in rows),
    }
