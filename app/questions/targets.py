"""Which findings are to be localised: those that are positive, and whose ontology entry asks."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache, partial
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Insert,
    Integer,
    Select,
    bindparam,
    insert,
    select,
    update,
)
from sqlalchemy.orm import InstrumentedAttribute, joinedload

from app.cases import cases
from app.cases.models import Case, Patient, Split, Status, Use
from app.core import bulk, db, jobs
from app.core.chunks import in_chunks
from app.core.turns import Turns
from app.decisions import decisions
from app.decisions.models import Ruling
from app.projects.models import Project
from app.projects.ontologies import versions
from app.questions.models import Answer, Outcome, Stage, Target
from app.questions.settings import LocalisationSettings
from app.scoring import summaries
from app.scoring.models import CaseSummary
from app.work import tasks
from app.work.models import Assignment, Kind, State, Task
from ontology import Ontology

FUSE = "localisation.fuse"
MAX_PRIORITY = 100
_BATCH = 100
_UNDER_WAY = (Stage.OPEN, Stage.DISPUTED)
_TEST_SPLITS = (Split.TEST, Split.EXTERNAL)


def _among(case_id: InstrumentedAttribute[int]) -> ColumnElement[bool]:
    """Without the range, PostgreSQL reads the whole table for a batch of a thousand."""
    listed = case_id.in_(bindparam("cases", expanding=True))
    return case_id.between(bindparam("first"), bindparam("last")) & listed


_LISTED = select(
    Target.id, Target.case_id, Target.finding, Target.is_positive, Target.is_test, Target.stage
).where(_among(Target.case_id))
_SCORED = (
    select(
        *(Case.id, Case.status, Case.use),
        select(Patient.split).where(Patient.id == Case.patient_id).scalar_subquery(),
        *(CaseSummary.positives, CaseSummary.is_complete, Ruling.present),
    )
    .join(CaseSummary, CaseSummary.case_id == Case.id)
    .outerjoin(Ruling, Ruling.case_id == Case.id)
    .where(_among(Case.id), Case.primary_series_id.is_not(None))
)


def _takes_place(tree: Ontology, id_: str) -> bool:
    return id_ in tree and not tree[id_].retired and (tree[id_].side or tree[id_].mask)


def localisable(tree: Ontology) -> list[str]:
    return [id_ for id_ in tree.descendants(None) if _takes_place(tree, id_)]


def find(case_id: int, finding: str) -> Target | None:
    return db.session().scalar(select(Target).filter_by(case_id=case_id, finding=finding))


def of_assignment(assignment: Assignment) -> Target | None:
    """What a reader's or an adjudicator's assignment is about; None for other kinds of work."""
    session, task = db.session(), assignment.task
    if task.outcome_id:
        return session.get_one(Target, session.get_one(Outcome, task.outcome_id).target_id)
    return session.get_one(Target, task.target_id) if task.target_id else None


def siblings(assignment: Assignment) -> list[Assignment]:
    """Its holder's open assignments on the case's other findings."""
    query = select(Assignment).filter_by(
        member_id=assignment.member_id, case_id=assignment.case_id, state=State.OPEN
    )
    query = query.where(Assignment.id != assignment.id)
    return list(db.session().scalars(query.join(Task).filter_by(kind=assignment.task.kind)))


def rank(is_test: bool, priority: int) -> int:
    return priority + (10 * MAX_PRIORITY if is_test else 0)


def task_of(target: Target) -> Task:
    """The readers' task. The first call starts the target."""
    with db.writing():
        case = target.case
        if target.stage == Stage.WAITING:
            finding = versions.tree(case.project)[target.finding]
            target.needs_side, target.needs_mask = finding.side, finding.mask
            target.readers = LocalisationSettings.of(case.project).readers
            target.series_id, target.stage = case.primary_series_id, Stage.OPEN
            cases.note_change(case)
        return tasks.of(case, Kind.LOCALISATION, target.id)


def _stage(target: Target, answer_ids: list[int]) -> Stage:
    """What a started target's counted answers and its outcome come to."""
    outcome = target.outcome
    if outcome and outcome.is_settled:
        return Stage.FINISHED
    if not outcome or outcome.member_id or outcome.figures["answers"] != answer_ids:
        return Stage.FUSING if len(answer_ids) >= target.readers else Stage.OPEN
    reasons = outcome.figures["reasons"]
    if "not-seen" in reasons and target.finding not in decisions.of_case(target.case):
        return Stage.DOUBTED
    return Stage.DISPUTED if reasons else Stage.FINISHED


def stages(case_ids: Collection[int]) -> list[tuple[Target, Stage]]:
    """The cases' started targets, each with the stage that it should be at."""
    session, answer_ids = db.session(), defaultdict[int, list[int]](list)
    started = Target.case_id.in_(case_ids), Target.stage != Stage.WAITING
    counted = (
        select(Answer.target_id, Answer.id).join(Answer.target).where(*started, Answer.counted)
    )
    for target_id, answer_id in session.execute(counted.order_by(Answer.id)):
        answer_ids[target_id].append(answer_id)
    found = session.scalars(select(Target).where(*started).options(joinedload(Target.outcome)))
    return [(target, _stage(target, answer_ids[target.id])) for target in found.all()]


@cache
def _listing(_is_sqlite: bool) -> Insert:
    values = bulk.unpacked(Target, ("case_id", "finding", "is_test"))
    values["project_id"] = bindparam("project", type_=Integer)
    return insert(Target).from_select(list(values), select(*values.values()))


def follow(project: Project, case_ids: Collection[int]) -> None:
    """Bring these cases' targets into line with their scores, decisions and answers."""
    with db.writing() as session:
        db.require_held(Case, case_ids)
        wanted, started, changed = _positives(project, case_ids), set(), set()
        for id_, case_id, finding, was_positive, was_test, stage in _rows(_LISTED, case_ids):
            is_test = wanted.pop((case_id, finding), None)
            started |= set() if stage == Stage.WAITING else {case_id}
            if (is_test is not None) != was_positive or is_test == (not was_test):
                target = session.get_one(Target, id_)
                target.is_positive = is_test is not None
                target.is_test = was_test if is_test is None else is_test
                changed.add(case_id)
        if wanted:
            rows = bulk.pack((*pair, is_test) for pair, is_test in wanted.items())
            session.connection().execute(_listing(db.is_sqlite()), rows | {"project": project.id})
        for target, stage in stages(started) if started else ():
            if stage != target.stage:
                target.stage = stage
                changed.add(target.case_id)
            if target.is_positive and stage == Stage.FUSING:
                jobs.submit_once(FUSE, project.id)
        if changed & started:
            cases.note_changes(project.id, changed & started)


def _rows(query: Select[*tuple[Any, ...]], ids: Collection[int]) -> Sequence[Any]:
    db.session().flush()
    values = {"cases": list(ids), "first": min(ids), "last": max(ids)}
    return db.session().connection().execute(query, values).all()


def _positives(project: Project, case_ids: Collection[int]) -> dict[tuple[int, str], bool]:
    """Whether each positive, localisable (case, finding) is a test case's."""
    tree, found = versions.tree(project), {}
    takes_place = cache(partial(_takes_place, tree))
    for case_id, status, use, split, positives, complete, present in _rows(_SCORED, case_ids):
        if status == Status.READY and use == Use.LIVE:
            decided = tree.present(id_ for id_ in present if id_ in tree) if present else ()
            for id_ in positives:
                if takes_place(id_) and (complete or id_ in decided):
                    found[case_id, id_] = split in _TEST_SPLITS
    return found


def out_of_line(project: Project) -> list[int]:
    """The cases whose targets are not just their localisable positives. `follow` has the rule."""
    import polars as pl

    from app.core.frames import frame

    takes = localisable(versions.tree(project))
    settled = select(CaseSummary.case_id, CaseSummary.positives.label("finding")).join(Case)
    settled = settled.where(summaries.all_of(project), CaseSummary.is_complete)
    settled = settled.where(Case.status == Status.READY, Case.use == Use.LIVE)
    wanted = frame(settled.where(Case.primary_series_id.is_not(None)))
    wanted = wanted.with_columns(pl.col("finding").str.split(";")).explode("finding")
    # Of a case that is still being read, only what is decided counts.
    unsettled = select(Ruling.case_id).filter_by(project_id=project.id)
    unsettled = unsettled.join(CaseSummary, CaseSummary.case_id == Ruling.case_id)
    ids = db.session().scalars(unsettled.where(~CaseSummary.is_complete)).all()
    decided = [pair for some in in_chunks(ids, 1000) for pair in _positives(project, some)]
    listed = select(Target.case_id, Target.finding).where(Target.project_id + 0 == project.id)
    known = frame(listed.where(Target.is_positive))
    pairs = pl.concat([wanted.filter(pl.col("finding").is_in(takes)), known])
    pairs = pl.concat([pairs, pl.DataFrame(decided, pairs.schema, orient="row")])
    return sorted(set(pairs.filter(pairs.is_unique())["case_id"]))


def catch_up(project: Project) -> None:
    """Follow every case after a refit. Few of them need a write."""
    turns = Turns()
    for case_ids in turns.batches(out_of_line(project), _BATCH):
        turns.side_by_side(partial(follow, project, case_ids), {Case: case_ids})


def follow_splits(project: Project) -> None:
    """Put test patients' cases first. Call it when patients have changed splits."""
    tested = (
        select(Case.id)
        .join(Case.patient)
        .where(Patient.project_id == project.id, Patient.split.in_(_TEST_SPLITS))
    )
    with db.writing() as session:
        for is_test, theirs in (
            (True, Target.case_id.in_(tested)),
            (False, Target.case_id.not_in(tested)),
        ):
            change = (
                update(Target).filter_by(project_id=project.id, is_test=not is_test).where(theirs)
            )
            session.execute(
                change.values(is_test=is_test), execution_options={"synchronize_session": False}
            )
        session.expire_all()
        rerank(project)


def rerank(project: Project, *conditions: ColumnElement[bool]) -> None:
    """Call this when what `rank` depends on has changed for these targets."""
    query = select(Target.case_id).filter_by(project_id=project.id, is_positive=True)
    under_way = db.session().scalars(query.where(Target.stage.in_(_UNDER_WAY), *conditions))
    cases.note_changes(project.id, under_way)
