"""Finding a target, starting one, and its place in the queue."""

from sqlalchemy import ColumnElement, select, update

from app.cases import cases
from app.cases.models import Case, Patient
from app.core import db
from app.core.columns import later_table
from app.projects.models import Project
from app.questions import asking
from app.questions.following import TEST_SPLITS
from app.questions.models import Outcome, Stage, Target
from app.work import tasks
from app.work.models import Assignment, Kind, State, Task
from ontology.question import MASK, SIDE

MAX_PRIORITY = 100
_UNDER_WAY = (Stage.OPEN, Stage.DISPUTED)
#: A condition: it is neither a key's, nor only a list of what is not asked.
IS_WORK = Target.stage.not_in((Stage.KEYED, Stage.UNASKED))


def of_case(case_id: int, finding: str | None = None) -> list[Target]:
    """By finding, and then with those first that have its mask and its side."""
    query = select(Target).filter_by(case_id=case_id).where(IS_WORK).order_by(Target.round)
    found = db.session().scalars(query.filter_by(finding=finding) if finding else query)
    return sorted(
        found, key=lambda t: (t.finding, MASK.id not in t.questions, SIDE.id not in t.questions)
    )


def find(case_id: int, finding: str, question: str | None = None) -> Target | None:
    """The one that has this question, or by default the finding's first."""
    found = of_case(case_id, finding)
    return next((each for each in found if question in (None, *each.questions)), None)


def disputed_by(assignment: Assignment) -> Outcome | None:
    """The outcome that an adjudicator's assignment is about, if any."""
    if assignment.task.review_id is None:
        return None
    reviews = later_table("reviews")
    query = select(Outcome).join(reviews, reviews.c.outcome_id == Outcome.id)
    return db.session().scalar(query.where(reviews.c.id == assignment.task.review_id))


def of_assignment(assignment: Assignment) -> Target | None:
    """What a reader's or an adjudicator's assignment is about; None for other kinds of work."""
    disputed = disputed_by(assignment)
    target_id = disputed.target_id if disputed else assignment.task.target_id
    return db.session().get_one(Target, target_id) if target_id else None


def siblings(assignment: Assignment) -> list[Assignment]:
    """Its holder's other open assignments of that kind on the case."""
    query = select(Assignment).filter_by(
        member_id=assignment.member_id, case_id=assignment.case_id, state=State.OPEN
    )
    query = query.where(Assignment.id != assignment.id)
    return list(db.session().scalars(query.join(Task).filter_by(kind=assignment.task.kind)))


def rank(is_test: bool, priority: int) -> int:
    return priority + (10 * MAX_PRIORITY if is_test else 0)


def task_of(target: Target) -> Task:
    """The readers' task. The first call starts the target, and with it the finding's others."""
    with db.writing():
        case = target.case
        if target.stage == Stage.WAITING:
            target.readers = asking.panels(case.project).of(asking.of_target(target)[0].when)
            target.stage, target.is_started = Stage.OPEN, True
            cases.note_change(case)
        return tasks.of(case, Kind.LOCALISATION, target.id)


def follow_splits(project: Project) -> None:
    """Put test patients' cases first. Call it when patients have changed splits."""
    tested = (
        select(Case.id)
        .join(Case.patient)
        .where(Patient.project_id == project.id, Patient.split.in_(TEST_SPLITS))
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
