"""Hidden gold: mixing cases with known answers into live work, and keeping up the supply."""

import random

from sqlalchemy import exists, select
from sqlalchemy.orm import aliased

from app.cases.models import Case, Use
from app.core import access, db, jobs
from app.core.access import May
from app.decisions import decisions
from app.decisions.models import Standing
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from app.qualification import evidence, keys, marks, sightings
from app.qualification.models import Key
from app.qualification.settings import GoldSettings
from app.work import tasks
from app.work.models import Purpose, Task

REPLENISH = "gold"
#: The system's generator, so that no run of cases lets anyone predict the next.
chance: random.Random = random.SystemRandom()


def can_be_given(member: Member) -> bool:
    """Nothing hides gold from a labeller who can also list the cases or read the audit trail."""
    is_admin = member.user is not None and member.user.is_admin
    return not is_admin and access.refusal(member.roles, May.VIEW_CASES) is not None


def offer(member: Member) -> Task | None:
    """A gold case that they have not met, at the project's rate."""
    if chance.random() >= GoldSettings.of(member.project).rate or not can_be_given(member):
        return None
    panel = aliased(Task)
    # A gold task is open only while its key is in use and its case is ready.
    keyed = tasks.open_to(member, Purpose.GOLD).join(Key, Key.case_id == Task.case_id)
    query = (
        keyed.join(Key.case)
        .join(Case.patient)
        .where(
            Key.disputed == (),
            sightings.OUTSIDE_TEST_SET,
            sightings.hidden_from(member.user_id, Task.case_id),
            # Whoever has it as gold cannot read it live, so its panel must not be waiting for them.
            ~exists().where(
                panel.case_id == Task.case_id,
                panel.purpose == Purpose.LIVE,
                panel.is_open,
                panel.done < panel.wanted,
            ),
        )
    )
    size = evidence.choice_of_gold(marks.record_of(member).suspicion)
    answers = query.add_columns(Key.present).limit(size)
    drawn = [*db.session().execute(answers.where(Task.priority <= chance.random()))]
    if len(drawn) < size:
        drawn += db.session().execute(answers.limit(size - len(drawn)))
    return max(drawn, key=lambda row: len(row.present))[0] if drawn else None


def follow_decision(case: Case) -> bool:
    """Make a fully adjudicated case gold, or bring its key up to the decision. Says if it did."""
    if case.use != Use.LIVE or sightings.is_in_test_set(case):
        return False
    with db.writing() as session:
        tree, standing = versions.tree(case.project), session.get_one(Standing, case.id)
        key = session.get(Key, case.id)
        if key is None:
            if not (
                GoldSettings.of(case.project).replenish and decisions.is_complete(tree, standing)
            ):
                return False
            key = Key(case_id=case.id, project_id=case.project_id, purpose=Purpose.GOLD)
        keys.answer(key, standing.present, {*standing.present, *standing.absent})
        keys.save(key)
    return True


def replenish(project: Project) -> int:
    """Catch up with cases that were adjudicated while replenishing was off."""
    tree, keyed = versions.tree(project), exists().where(Key.case_id == Standing.case_id)
    waiting = db.session().scalars(select(Standing).filter_by(project_id=project.id).where(~keyed))
    complete = [each.case_id for each in waiting if decisions.is_complete(tree, each)]
    return sum(follow_decision(db.session().get_one(Case, case_id)) for case_id in complete)


@jobs.handler(REPLENISH)
def _replenish_job(job: jobs.Run) -> int:
    return replenish(db.session().get_one(Project, job.project_id))
