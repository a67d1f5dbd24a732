"""Caps and priorities for each finding, and the work that is left."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from sqlalchemy import Integer, case, cast, func, select
from typing_extensions import TypedDict

from app.core import audit, db
from app.projects.models import Project
from app.projects.ontologies import versions
from app.questions import asking, kinds, targets
from app.questions.models import FIXED, Answer, Plan, Stage, Target
from app.questions.settings import LocalisationSettings
from app.work.models import Kind, Task
from ontology.question import MASK, SIDE
from radquorum.errors import InputError

#: A finding of a case is counted under the last of these that any of its targets is at.
_PROGRESS = {
    "finished": (Stage.FINISHED,),
    "waiting": (Stage.WAITING,),
    "in_progress": (Stage.OPEN, Stage.FUSING),
    "in_adjudication": (Stage.DOUBTED, Stage.DISPUTED),
}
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
    #: The names of all that it asks.
    questions: list[str]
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
    """The id of a finding that has questions, from its id, name or synonym."""
    tree = versions.tree(project)
    finding = tree.resolve(text)
    if finding not in asking.findings(tree):
        raise InputError(
            f"{tree[finding].name} takes no side, mask or other answer. Add one in the ontology."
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
        select(Target.finding, func.count(Target.case_id.distinct()))
        .filter_by(project_id=project.id, is_positive=True, is_started=True)
        .where(Target.stage.in_(FIXED), Target.finding.in_(caps))
        .group_by(Target.finding)
    )
    started = dict(db.session().execute(query).all())
    return {finding for finding, cap in caps.items() if started.get(finding, 0) >= cap}


def _counts(project: Project, readers: int) -> dict[str, Counter[str]]:
    """By finding: its cases by progress, and the `places` of those that wait."""
    steps = enumerate(_PROGRESS.values())
    step = case(*((Target.stage.in_(stages), number) for number, stages in steps))
    # A question that some readers answered with their reads is usually one short.
    places = case((Target.stage != Stage.WAITING, 0), (Target.read_by == (), readers), else_=1)
    pairs = select(
        *(Target.finding, func.max(step).label("step"), func.sum(places).label("places")),
        func.max(cast(Target.is_test, Integer)).label("test"),
        func.max(cast(Target.is_started, Integer)).label("started"),
    ).filter_by(project_id=project.id, is_positive=True)
    own = pairs.where(targets.IS_WORK).group_by(Target.case_id, Target.finding).subquery().c
    totals = (func.sum(column) for column in (own.test, own.started, own.places))
    query = select(own.finding, own.step, func.count(), *totals).group_by(own.finding, own.step)
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for finding, at, number, test, started, free in db.session().execute(query):
        found[finding].update({list(_PROGRESS)[at]: number, "positive": number})
        found[finding].update(test=int(test), started=int(started), places=int(free))
    return found


def overview(project: Project) -> MaskProgress:
    """For each finding with questions: its plan, its cases at each stage, and the hours left."""
    session, tree, plans = db.session(), versions.tree(project), of_project(project)
    settings = LocalisationSettings.of(project)
    stages = _counts(project, settings.readers)
    unfilled = (
        select(Target.finding, func.sum(Task.wanted - Task.done))
        .join(Target, Target.id == Task.target_id)
        .where(Task.project_id == project.id, Task.kind == Kind.LOCALISATION, Task.is_open)
        .group_by(Target.finding)
    )
    places = dict(session.execute(unfilled).all())
    timings = (
        select(Answer.finding, func.avg(Answer.active_seconds))
        .where(Answer.project_id == project.id, Answer.counted, Answer.active_seconds > 0)
        .group_by(Answer.finding)
        .having(func.count() >= _ENOUGH_TIMED)
    )
    timed = {finding: seconds / 60 for finding, seconds in session.execute(timings)}
    rows: list[FindingPlan] = []
    for id_ in asking.findings(tree):
        count, plan = stages[id_], plans.get(id_) or Plan(priority=0)
        waiting = to_start = count["waiting"]
        if plan.cap is not None:
            to_start = min(waiting, max(0, plan.cap - count["started"]))
        is_drawn = any(kinds.of(each).is_drawn for each in tree[id_].asked)
        unopened = count["places"] * to_start / (waiting or 1)
        usual = settings.minutes_for_a_mask if is_drawn else settings.minutes_for_a_side
        minutes = timed.get(id_, usual)
        rows.append(
            {
                "finding": id_,
                "name": tree[id_].name,
                "side": SIDE.id in (asked := [each.id for each in tree[id_].asked]),
                "mask": MASK.id in asked,
                "questions": [each.name for each in tree[id_].asked],
                "cap": plan.cap,
                "priority": plan.priority,
                "positive": count["positive"],
                "test": count["test"],
                "over_cap": waiting - to_start,
                "waiting": to_start,
                "in_progress": count["in_progress"],
                "in_adjudication": count["in_adjudication"],
                "finished": count["finished"],
                "minutes": minutes,
                "is_timed": id_ in timed,
                "hours": (unopened + (places.get(id_) or 0)) * minutes / 60,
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
