"""Giving a case more than the least number of reads, while it is doubtful and the budget lasts.

A case is weighed each time its panel fills. With a budget of b extra reads a case, a share
b / (1 + b) of weighings can be granted, so the bar is that upper quantile of the latest expected
errors. Money in hand lowers the bar and overspending raises it, which spreads the budget evenly
over the project.
"""

from math import ceil
from typing import Any

from sqlalchemy import Select, delete, exists, func, select

from app.cases.models import Case
from app.core import db, jobs
from app.core.chunks import in_chunks
from app.projects.models import Gate, Member, Project
from app.qualification import keys
from app.qualification.models import ExtraRead, Ledger, Weighing
from app.qualification.settings import ExtraReadSettings
from app.reading.panels import PanelSettings
from app.scoring import summaries
from app.scoring.models import CaseSummary
from app.work import tasks
from app.work.models import Assignment, Purpose, Task

REVIEW = "extra-reads"
_REMEMBERED, _ENOUGH_TO_RANK = 200, 10
#: A surplus or a debt is worked off over about this many cases.
_HORIZON = 200
_CASES_A_TURN, _QUICK_TO_COUNT = 20, 5000


def panels(project: Project, *, ready: bool = True) -> Select[Task]:
    """Those of live cases: with `ready`, only of cases that can be read now."""
    query = select(Task).filter_by(project_id=project.id, purpose=Purpose.LIVE, topic="")
    return query.where(Task.is_open if ready else ~Task.is_withdrawn)


def _ledger(project: Project) -> Ledger:
    ledger = db.session().get(Ledger, project.id)
    if ledger is None:
        ledger = Ledger(project_id=project.id, cases=0, reached=0, spent=0, recent=[])
        db.session().add(ledger)
    return ledger


def _bar(ledger: Ledger, budget: float) -> float:
    if len(ledger.recent) < _ENOUGH_TO_RANK:
        return 0.0
    horizon = min(_HORIZON, max(ledger.cases - ledger.reached, _ENOUGH_TO_RANK))
    rate = max(budget + (budget * ledger.reached - ledger.spent) / horizon, 0)
    ranked = [*sorted(ledger.recent), float("inf")]
    return float(ranked[int(len(ledger.recent) / (1 + rate))])


def _has_a_reader_left(panel: Task) -> bool:
    had = exists().where(Assignment.member_id == Member.id, Assignment.case_id == panel.case_id)
    query = select(Member.roles).where(
        Member.project_id == panel.project_id,
        Member.gate.in_((Gate.PASSED, Gate.WAIVED)),
        Member.excluded_because.is_(None),
        ~had,
    )
    return any("labeller" in roles for roles in db.session().scalars(query))


def _count_new_cases(project: Project, ledger: Ledger) -> None:
    """Counting takes too long for every submit, so a large project's waits for an import."""
    newest = db.session().scalar(select(func.max(Case.id))) or 0
    if newest != ledger.newest_case or ledger.cases < _QUICK_TO_COUNT:
        ledger.cases, ledger.newest_case = keys.count(panels(project)), newest


def _grant(project: Project, ledger: Ledger, panel: Task, error: float) -> bool:
    """One more place, if the budget and the crowd allow it."""
    settings = ExtraReadSettings.of(project)
    if ledger.spent + 1 > settings.budget * ledger.cases:
        _count_new_cases(project, ledger)
    if ledger.spent + 1 > settings.budget * ledger.cases or not _has_a_reader_left(panel):
        return False
    tasks.set_wanted(panel, panel.done + 1)
    db.session().merge(ExtraRead(task_id=panel.id, place=panel.wanted, expected_error=error))
    ledger.spent += 1
    return True


def weigh(case: Case, summary: CaseSummary, **_: Any) -> bool:
    """Called with each vote. Only a new reader's whole read weighs a case again."""
    settings = ExtraReadSettings.of(case.project)
    if not (settings.budget and summary.is_complete and summary.is_ready):
        return False
    panel = tasks.find(case, Purpose.LIVE)
    if panel is None or panel.done >= settings.most:
        return False
    weighed = db.session().get(Weighing, panel.id)
    if weighed and weighed.reads == panel.done:
        return False
    db.session().merge(Weighing(task_id=panel.id, reads=panel.done))
    ledger, error = _ledger(case.project), summary.expected_error
    ledger.reached += weighed is None and panel.done == PanelSettings.of(case.project).reads
    if error > settings.least_error and error >= _bar(ledger, settings.budget):
        _grant(case.project, ledger, panel, error)
    ledger.recent = [*ledger.recent[1 - _REMEMBERED :], round(error, 4)]
    return panel.wanted != panel.done


def weigh_again(panel: Task) -> None:
    """Call this before a read leaves the panel, so that it is weighed when it is full again."""
    if not panel.topic and panel.done >= PanelSettings.of(panel.case.project).reads:
        db.session().merge(Weighing(task_id=panel.id, reads=0))


def _untaken(project: Project) -> Select[Task]:
    granted = select(ExtraRead.task_id).where(ExtraRead.place > Task.taken)
    return panels(project).where(granted.where(ExtraRead.task_id == Task.id).exists())


def review(project: Project) -> int:
    """After a change of settings: take back the places that nobody has begun, and share what the
    budget allows among the finished cases, the most doubtful first. Returns how many got one."""
    session, least = db.session(), PanelSettings.of(project).reads
    while found := session.scalars(_untaken(project).limit(_CASES_A_TURN)).all():
        with db.writing():
            for panel in found:
                tasks.set_wanted(panel, least)
                untaken = (ExtraRead.task_id == panel.id) & (ExtraRead.place > panel.taken)
                session.execute(delete(ExtraRead).where(untaken))
            session.flush()
            summaries.follow_panels([panel.case_id for panel in found])
    settings, cases = ExtraReadSettings.of(project), keys.count(panels(project))
    reached = keys.count(panels(project).where(Task.done >= least))
    with db.writing():
        ledger = _ledger(project)
        ledger.cases, ledger.reached, ledger.spent = cases, reached, spent(project)
    # The rest is kept for those of these cases that are still doubtful afterwards.
    share = max(settings.budget * reached - ledger.spent, 0) / (1 + settings.budget)
    doubtful = (
        panels(project)
        .join(CaseSummary, CaseSummary.case_id == Task.case_id)
        .where(Task.done >= Task.wanted, Task.done < settings.most, CaseSummary.is_ready)
        .where(CaseSummary.expected_error > settings.least_error)
        .with_only_columns(Task.id, CaseSummary.expected_error)
        .order_by(CaseSummary.expected_error.desc())
    )
    rows, granted = session.execute(doubtful.limit(ceil(share))).all(), 0
    for some in in_chunks(rows, _CASES_A_TURN):
        with db.writing():
            for task_id, error in some:
                panel = session.get_one(Task, task_id)
                if panel.done == panel.wanted and _grant(project, _ledger(project), panel, error):
                    session.flush()
                    summaries.follow_panels([panel.case_id])
                    granted += 1
    return granted


def spent(project: Project) -> int:
    query = select(func.count()).select_from(ExtraRead).join(Task)
    return db.session().scalar(query.where(Task.project_id == project.id)) or 0


@jobs.handler(REVIEW)
def _review_job(job: jobs.Run) -> int:
    return review(db.session().get_one(Project, job.project_id))
