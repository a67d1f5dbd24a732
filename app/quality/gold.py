"""Hidden gold: mixing cases with known answers into live work, and keeping up the supply."""

import random

from sqlalchemy import exists, select

from app.cases import splits
from app.cases.models import Case, Use
from app.core import access, db, jobs
from app.core.access import May
from app.decisions import decisions
from app.decisions.models import Ruling
from app.gate import keys, marks
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from app.quality import evidence
from app.quality.settings import GoldSettings
from app.questions import proposals
from app.reading.models import AnswerKey
from app.work import offers
from app.work.models import Kind, Purpose, Task

REPLENISH = "gold"
_LOTS = 2**31
#: The system's generator, so that no run of cases lets anyone predict the next.
chance: random.Random = random.SystemRandom()


def can_be_given(member: Member) -> bool:
    """Nothing hides gold from a labeller who can also list the cases or read the audit trail."""
    is_admin = member.user is not None and member.user.is_admin
    return not is_admin and access.refusal(member.roles, May.VIEW_CASES) is not None


def offer(member: Member) -> Task | None:
    """A gold case that they have not met, at the project's rate or, while in doubt, more often."""
    settings = GoldSettings.of(member.project)
    suspicion = marks.record_of(member).suspicion if settings.pause else 0
    share = evidence.share_of_gold(settings.rate, suspicion)
    if chance.random() >= share or not can_be_given(member):
        return None
    keyed = offers.new_to(member, Kind.GOLD).join(AnswerKey, AnswerKey.case_id == Task.case_id)
    size = evidence.choice_of_gold(suspicion)
    answers = keyed.where(AnswerKey.disputed == ()).add_columns(AnswerKey.present).limit(size)
    drawn = [*db.session().execute(answers.where(Task.priority <= int(chance.random() * _LOTS)))]
    if len(drawn) < size:
        drawn += db.session().execute(answers.limit(size - len(drawn)))
    return max(drawn, key=lambda row: len(row.present))[0] if drawn else None


def lot_of(case_id: int) -> int:
    """A gold task's priority. They are spread evenly, and `offer` starts from a random point."""
    return case_id * 2_654_435_761 % _LOTS


def follow_decision(case: Case) -> bool:
    """Make a fully adjudicated case gold, or bring its key up to the decision. Says if it did."""
    if case.use != Use.LIVE or splits.is_in_test_set(case):
        return False
    with db.writing() as session:
        tree, ruling = versions.tree(case.project), session.get_one(Ruling, case.id)
        key = session.get(AnswerKey, case.id)
        if key is None:
            is_due = GoldSettings.of(case.project).replenish and decisions.is_complete(tree, ruling)
            if not is_due or proposals.is_prefilled(case):
                return False
            key = AnswerKey(case_id=case.id, project_id=case.project_id, purpose=Purpose.GOLD)
        keys.answer(key, ruling.present, {*ruling.present, *ruling.absent})
        keys.save(key)
    return True


def replenish(project: Project) -> int:
    """Catch up with cases that were adjudicated while replenishing was off."""
    tree, keyed = versions.tree(project), exists().where(AnswerKey.case_id == Ruling.case_id)
    waiting = db.session().scalars(select(Ruling).filter_by(project_id=project.id).where(~keyed))
    complete = [each.case_id for each in waiting if decisions.is_complete(tree, each)]
    return sum(follow_decision(db.session().get_one(Case, case_id)) for case_id in complete)


@jobs.handler(REPLENISH)
def _replenish_job(job: jobs.Run) -> int:
    return replenish(db.session().get_one(Project, job.project_id))
