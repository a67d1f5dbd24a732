"""Giving a case more than the least number of reads, while it is doubtful and the budget lasts.

A case is considered each time its panel fills. With a budget of b extra reads a case, a share
b / (1 + b) of those can be granted, so the bar is that upper quantile of the latest expected
errors. Money in hand lowers the bar and overspending raises it, which spreads the budget evenly
over the project.
"""

from math import ceil

from sqlalchemy import Select, func, select

from app.cases import cases
from app.cases.models import Case, Use
from app.core import db, jobs
from app.core.chunks import in_chunks
from app.projects.models import Project
from app.reading.panels import PanelSettings
from app.scheduling.models import ExtraReads, Ledger
from app.scheduling.settings import ExtraReadSettings
from app.scoring.models import CaseSummary
from app.work import offers, tasks
from app.work.models import Kind, Task

REVIEW = "extra-reads"
_REMEMBERED, _ENOUGH_TO_RANK = 200, 10
#: A surplus or a debt is worked off over about this many cases.
_HORIZON = 200
_CASES_A_TURN, _QUICK_TO_COUNT = 20, 5000


def panels(project: Project, *, ready: bool = True) -> Select[Task]:
    """Those of live cases: with `ready`, only of cases that can be read now."""
    query = select(Task).filter_by(project_id=project.id, kind=Kind.PANEL)
    return query.where(Task.is_open if ready else Task.case.has(use=Use.LIVE))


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
    anyone = offers.anyone_may_join(panel.project_id, Kind.PANEL)
    return db.session().scalar(select(Task.id).where(Task.id == panel.id, anyone)) is not None


def _extra(panel: Task) -> ExtraReads:
    if (extra := db.session().get(ExtraReads, panel.case_id)) is None:
        extra = ExtraReads(case_id=panel.case_id, project_id=panel.project_id, granted=0)
        extra.panel_size = extra.considered_at = 0
        db.session().add(extra)
    return extra


def _count_new_cases(project: Project, ledger: Ledger) -> None:
    """Counting takes too long for every submit, so a large project's waits for an import."""
    newest = db.session().scalar(select(func.max(Case.id))) or 0
    if newest != ledger.newest_case or ledger.cases < _QUICK_TO_COUNT:
        ledger.cases, ledger.newest_case = db.count(panels(project)), newest


def _grant(project: Project, ledger: Ledger, panel: Task) -> bool:
    """One more place, if the budget and the crowd allow it."""
    settings = ExtraReadSettings.of(project)
    if ledger.spent + 1 > settings.budget * ledger.cases:
        _count_new_cases(project, ledger)
    if ledger.spent + 1 > settings.budget * ledger.cases or not _has_a_reader_left(panel):
        return False
    extra = _extra(panel)
    extra.granted, extra.panel_size = extra.granted + 1, panel.done + 1
    cases.note_changes(project.id, [panel.case_id])
    ledger.spent += 1
    return True


def consider(case: Case, summary: CaseSummary) -> None:
    """Called with each vote. Only a new reader's whole read has a case considered again."""
    settings = ExtraReadSettings.of(case.project)
    if not (settings.budget and summary.is_complete and summary.is_ready):
        return
    panel = tasks.find(case, Kind.PANEL)
    if panel is None or panel.done >= settings.most:
        return
    is_first = db.session().get(ExtraReads, case.id) is None
    if (extra := _extra(panel)).considered_at == panel.done:
        return
    extra.considered_at = panel.done
    ledger, error = _ledger(case.project), summary.expected_error
    ledger.reached += is_first and panel.done == PanelSettings.of(case.project).reads
    if error > settings.least_error and error >= _bar(ledger, settings.budget):
        _grant(case.project, ledger, panel)
    ledger.recent = [*ledger.recent[1 - _REMEMBERED :], round(error, 4)]


def consider_again(panel: Task) -> None:
    """Call this before a read leaves the panel, so that it is considered when it is full again."""
    if panel.done >= PanelSettings.of(panel.case.project).reads:
        _extra(panel).considered_at = 0


def _take_back(project: Project) -> None:
    untaken = panels(project).join(ExtraReads, ExtraReads.case_id == Task.case_id)
    untaken = untaken.where(ExtraReads.panel_size > Task.taken).limit(_CASES_A_TURN)
    while db.session().scalar(untaken):
        with db.writing() as session:
            for panel in session.scalars(untaken).all():
                extra = _extra(panel)
                extra.granted = max(extra.granted - (extra.panel_size - panel.taken), 0)
                extra.panel_size = panel.taken if extra.granted else 0
                cases.note_changes(project.id, [panel.case_id])


def review(project: Project) -> int:
    """After a change of settings: take back the places that nobody has begun, and share what the
    budget allows among the finished cases, the most doubtful first. Returns how many got one."""
    session, least = db.session(), PanelSettings.of(project).reads
    _take_back(project)
    settings, live = ExtraReadSettings.of(project), db.count(panels(project))
    reached = db.count(panels(project).where(Task.done >= least))
    with db.writing():
        ledger = _ledger(project)
        ledger.cases, ledger.reached, ledger.spent = live, reached, spent(project)
    # The rest is kept for those of these cases that are still doubtful afterwards.
    share = max(settings.budget * reached - ledger.spent, 0) / (1 + settings.budget)
    doubtful = (
        panels(project)
        .join(CaseSummary, CaseSummary.case_id == Task.case_id)
        .where(Task.done >= Task.wanted, Task.done < settings.most, CaseSummary.is_ready)
        .where(CaseSummary.expected_error > settings.least_error)
        .with_only_columns(Task.id)
        .order_by(CaseSummary.expected_error.desc())
    )
    rows, granted = session.scalars(doubtful.limit(ceil(share))).all(), 0
    for some in in_chunks(rows, _CASES_A_TURN):
        with db.writing():
            for task_id in some:
                panel = session.get_one(Task, task_id)
                if panel.done == panel.wanted and _grant(project, _ledger(project), panel):
                    granted += 1
    return granted


def spent(project: Project) -> int:
    query = select(func.sum(ExtraReads.granted)).filter_by(project_id=project.id)
    return db.session().scalar(query) or 0


@jobs.handler(REVIEW)
def _review_job(job: jobs.Run) -> int:
    return review(db.session().get_one(Project, job.project_id))
