"""Which findings are to be localised: those that are positive, and whose ontology entry asks."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, bindparam, exists, insert, select, true, update
from sqlalchemy.orm import InstrumentedAttribute

from app.cases.models import Case, Patient, Split, Status, Use
from app.core import db, jobs
from app.core.turns import Turns
from app.decisions import decisions
from app.decisions.models import Standing, Verdict
from app.localisation.models import Plan, Stage, Target
from app.localisation.settings import LocalisationSettings
from app.projects.models import Project
from app.projects.ontologies import versions
from app.scoring import summaries
from app.scoring.models import CaseSummary
from app.scoring.scores import Scores
from app.work import tasks
from app.work.models import Assignment, Purpose, State, Task
from ontology import Ontology

FUSE, CATCH_UP = "localisation.fuse", "localisation.catch-up"
DISPUTE_TOPIC = "mask:"
MAX_PRIORITY = 100
_BATCH = 100
_TEST_SPLITS = (Split.TEST, Split.EXTERNAL)


_ANY = select(Target.id).filter_by(case_id=bindparam("case")).limit(1)


def _takes_place(tree: Ontology, id_: str) -> bool:
    return id_ in tree and not tree[id_].retired and (tree[id_].side or tree[id_].mask)


def localisable(tree: Ontology) -> list[str]:
    return [id_ for id_ in tree.descendants(None) if _takes_place(tree, id_)]


def find(case_id: int, finding: str) -> Target | None:
    return db.session().scalar(select(Target).filter_by(case_id=case_id, finding=finding))


def of_assignment(assignment: Assignment) -> Target | None:
    """What a reader's or an adjudicator's assignment is about; None for other kinds of work."""
    task = assignment.task
    settling = task.purpose == Purpose.ADJUDICATION and task.topic.startswith(DISPUTE_TOPIC)
    if task.findings and (settling or task.purpose == Purpose.LOCALISATION):
        return find(task.case_id, task.findings[0])
    return None


def siblings(assignment: Assignment) -> list[Assignment]:
    """Its holder's open assignments on the case's other findings."""
    query = select(Assignment).filter_by(
        member_id=assignment.member_id,
        case_id=assignment.case_id,
        purpose=assignment.purpose,
        state=State.OPEN,
    )
    found = db.session().scalars(query).all()
    return [each for each in found if each is not assignment and of_assignment(each)]


def rank(is_test: bool, priority: int) -> int:
    return priority + (10 * MAX_PRIORITY if is_test else 0)


def rank_of(target: Target) -> int:
    plan = db.session().get(Plan, (target.project_id, target.finding))
    return rank(target.is_test, plan.priority if plan else 0)


def task_of(target: Target) -> Task:
    """The readers' task. The first call starts the target."""
    with db.writing():
        case = target.case
        if target.stage == Stage.WAITING:
            finding = versions.tree(case.project)[target.finding]
            target.needs_side, target.needs_mask = finding.side, finding.mask
            target.series_id, target.stage = case.primary_series_id, Stage.OPEN
        return tasks.ensure(
            case,
            Purpose.LOCALISATION,
            target.finding,
            wanted=LocalisationSettings.of(case.project).readers,
            priority=rank_of(target),
            findings=(target.finding,),
        )


def arrange(target: Target) -> None:
    """Offer the tasks that a started target's stage calls for, and withdraw the others."""
    case, dispute = target.case, f"{DISPUTE_TOPIC}{target.outcome_id}"
    disputed = target.is_positive and target.stage == Stage.DISPUTED
    for task in db.session().scalars(select(Task).filter_by(case_id=case.id)).all():
        if task.findings != (target.finding,):
            continue
        if task.purpose == Purpose.LOCALISATION and not target.is_positive:
            tasks.withdraw(task)
        if task.topic.startswith(DISPUTE_TOPIC) and not (disputed and task.topic == dispute):
            tasks.withdraw(task)
    if target.is_positive:
        task_of(target)
    if disputed:
        tasks.ensure(
            case,
            Purpose.ADJUDICATION,
            dispute,
            wanted=1,
            priority=rank_of(target),
            findings=(target.finding,),
        )
    if target.is_positive and target.stage == Stage.FUSING:
        jobs.submit_once(FUSE, target.project_id)


def is_decided_present(target: Target) -> bool:
    return decisions.of_case(target.case).get(target.finding) == Verdict.PRESENT


def follow_scores(case: Case, summary: CaseSummary, scores: Scores) -> None:
    """This runs on every submit, most of which leave nothing to localise."""
    tree = versions.tree(case.project)
    settled = summary.is_complete or scores.decided.any()
    takes = settled and any(_takes_place(tree, id_) for id_ in summary.positives)
    if takes or db.session().scalar(_ANY, {"case": case.id}):
        follow_case(case)


def follow_case(case: Case) -> None:
    if case.primary_series_id is not None:
        follow(case.project, [case.id])


def follow(project: Project, case_ids: Collection[int]) -> None:
    """Bring these cases' targets into line with their scores and decisions."""
    with db.writing() as session:
        wanted = _positives(project, case_ids)
        columns = Target.id, Target.case_id, Target.finding, Target.is_positive, Target.stage
        known = session.execute(select(*columns).where(_among(Target.case_id, case_ids))).all()
        for id_, case_id, finding, was_positive, stage in known:
            positive = wanted.pop((case_id, finding), None) is not None
            if positive != was_positive or (positive and stage == Stage.DOUBTED):
                target = session.get_one(Target, id_)
                target.is_positive = positive
                if stage == Stage.DOUBTED and is_decided_present(target):
                    target.stage = Stage.DISPUTED
                if stage != Stage.WAITING:
                    arrange(target)
        if wanted:
            rows = [
                {"project_id": project.id, "case_id": case_id, "finding": finding, "is_test": test}
                for (case_id, finding), test in wanted.items()
            ]
            session.connection().execute(insert(Target).inline(), rows)


def _among(column: InstrumentedAttribute[int], ids: Collection[int]) -> ColumnElement[bool]:
    """Without the range, PostgreSQL reads the whole table for a batch of a thousand."""
    return column.between(min(ids), max(ids)) & column.in_(ids)


def _positives(project: Project, case_ids: Collection[int]) -> dict[tuple[int, str], bool]:
    """Whether each positive, localisable (case, finding) is a test case's."""
    query = (
        select(
            Case.id,
            Case.status,
            Case.use,
            select(Patient.split).where(Patient.id == Case.patient_id).scalar_subquery(),
            CaseSummary.positives,
            CaseSummary.is_complete,
            Standing.present,
        )
        .join(CaseSummary, CaseSummary.case_id == Case.id)
        .outerjoin(Standing, Standing.case_id == Case.id)
        .where(Case.id.in_(case_ids), Case.primary_series_id.is_not(None))
    )
    tree, found = versions.tree(project), {}
    takes = set(localisable(tree))
    for case_id, status, use, side, positives, complete, present in db.session().execute(query):
        if status == Status.READY and use == Use.LIVE:
            decided = tree.present(id_ for id_ in present if id_ in tree) if present else ()
            for id_ in positives:
                if id_ in takes and (complete or id_ in decided):
                    found[case_id, id_] = side in _TEST_SPLITS
    return found


def _out_of_line(project: Project) -> list[int]:
    """The cases whose targets are not just their localisable positives. `follow` has the rule."""
    import polars as pl

    from app.core.frames import frame

    takes = localisable(versions.tree(project))
    is_decided = exists().where(Standing.case_id == Case.id)
    settled = select(CaseSummary.case_id, CaseSummary.positives.label("finding")).join(Case)
    settled = settled.where(summaries.all_of(project), CaseSummary.is_complete | is_decided)
    settled = settled.where(Case.status == Status.READY, Case.use == Use.LIVE)
    wanted = frame(settled).with_columns(pl.col("finding").str.split(";")).explode("finding")
    listed = select(Target.case_id, Target.finding).where(Target.project_id + 0 == project.id)
    listed = listed.add_columns(Target.stage).where(Target.is_positive)
    known = frame(listed)
    pairs = pl.concat([wanted.filter(pl.col("finding").is_in(takes)), known.drop("stage")])
    doubted = known.filter(stage=Stage.DOUBTED.value)
    return sorted({*pairs.filter(pairs.is_unique())["case_id"], *doubted["case_id"]})


def catch_up(project: Project, **_: object) -> None:
    """Follow every case, after a refit or a change of ontology. Few of them need a write."""
    turns = Turns()
    for case_ids in turns.batches(_out_of_line(project), _BATCH):
        with turns.writing():
            follow(project, case_ids)


@jobs.handler(CATCH_UP)
def _catch_up(run: jobs.Run) -> None:
    catch_up(db.session().get_one(Project, run.project_id))


def follow_ontology(project: Project) -> None:
    if project.ontology_version > 1:
        jobs.submit_once(CATCH_UP, project.id)


def follow_splits(project: Project) -> None:
    """Put test patients' cases first. Call it when patients have changed sides."""
    tested = (
        select(Case.id)
        .join(Case.patient)
        .where(Patient.project_id == project.id, Patient.split.in_(_TEST_SPLITS))
    )
    with db.writing() as session:
        for is_test, cases in (
            (True, Target.case_id.in_(tested)),
            (False, Target.case_id.not_in(tested)),
        ):
            change = (
                update(Target).filter_by(project_id=project.id, is_test=not is_test).where(cases)
            )
            session.execute(
                change.values(is_test=is_test), execution_options={"synchronize_session": False}
            )
        session.expire_all()
        rerank(project)


def rerank(project: Project, *conditions: ColumnElement[bool]) -> None:
    """Give the tasks of started, unfinished targets their rank."""
    query = (
        select(Task, Target)
        .join(Target, Target.case_id == Task.case_id)
        .where(Target.project_id == project.id, Target.is_positive == true(), *conditions)
        .where(Target.stage.in_([Stage.OPEN, Stage.DISPUTED]))
        .where((Task.purpose == Purpose.LOCALISATION) | Task.topic.startswith(DISPUTE_TOPIC))
    )
    for task, target in db.session().execute(query).all():
        if task.findings == (target.finding,):
            task.priority = rank_of(target)
