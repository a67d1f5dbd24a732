"""Giving a case more than the least number of reads, where `policy` says so."""

from functools import partial

from sqlalchemy import ColumnElement, Select, exists, func, select
from sqlalchemy.orm import aliased

from app.cases import cases
from app.cases.models import Case, Use
from app.core import db, jobs
from app.core.chunks import in_chunks
from app.projects.models import Project
from app.reading.panels import PanelSettings
from app.scheduling import policy
from app.scheduling.models import ExtraReads, Ledger
from app.scheduling.settings import ExtraReadSettings
from app.scoring.models import CaseSummary
from app.work import offers, tasks
from app.work.models import Kind, Task

REVIEW = "extra-reads"
_CASES_A_TURN, _QUICK_TO_COUNT = 20, 5000
#: Every submit that fills a panel waits for the ledger meanwhile.
_GRANTS_AT_ONCE = 5


def panels(project: Project, *, ready: bool = True) -> Select[Task]:
    """Those of live cases: with `ready`, only of cases that can be read now."""
    query = select(Task).filter_by(project_id=project.id, kind=Kind.PANEL)
    return query.where(Task.is_open if ready else Task.case.has(use=Use.LIVE))


def _ledger(project: Project) -> Ledger:
    db.hold(Project, [project.id])
    ledger = db.session().get(Ledger, project.id)
    if ledger is None:
        ledger = Ledger(project_id=project.id, cases=0, reached=0, spent=0, recent=[])
        db.session().add(ledger)
    return ledger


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
    if not policy.can_afford(ledger, settings):
        _count_new_cases(project, ledger)
    if not (policy.can_afford(ledger, settings) and _has_a_reader_left(panel)):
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
    ledger = _ledger(case.project)
    ledger.reached += is_first and panel.done == PanelSettings.of(case.project).reads
    if policy.weigh(ledger, settings, summary.expected_error):
        _grant(case.project, ledger, panel)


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


def _share(project: Project, *conditions: ColumnElement[bool]) -> int:
    """Share what is in hand among the finished cases, the most doubtful first.

    Returns how many got another read.
    """
    session, settings = db.session(), ExtraReadSettings.of(project)
    ledger = session.get(Ledger, project.id, populate_existing=True)
    if ledger is None or not (number := policy.second_looks(ledger, settings)):
        return 0
    doubtful = (
        select(Task)
        .filter_by(kind=Kind.PANEL, is_open=True)
        .join(CaseSummary, CaseSummary.case_id == Task.case_id)
        .where(Task.done >= Task.wanted, Task.done < settings.most, CaseSummary.is_ready)
        .where(CaseSummary.expected_error > settings.least_error)
        .where(offers.anyone_may_join(project.id, Kind.PANEL), *conditions)
        .order_by(CaseSummary.expected_error.desc())
    )
    # Only here is the project named, or SQLite would go through all its tasks for each few cases.
    ours = doubtful.where(Task.project_id == project.id)
    ranked = session.scalars(ours.with_only_columns(Task.case_id).limit(number)).all()

    def grant(case_ids: list[int]) -> int:
        still = session.scalars(doubtful.where(Task.case_id.in_(case_ids))).all()
        return sum(_grant(project, _ledger(project), panel) for panel in still)

    batches = in_chunks(ranked, _GRANTS_AT_ONCE)
    return sum(db.side_by_side(partial(grant, some), {Case: some}) for some in batches)


def look_again(project: Project) -> int:
    """After a refit. It leaves cases that have gone on to later work, which would have to wait."""
    later = aliased(Task)
    begun = later.kind.not_in((Kind.PANEL, Kind.REREAD)), later.taken > 0
    return _share(project, ~exists().where(later.case_id == Task.case_id, *begun))


def review(project: Project) -> int:
    """After a change of settings: take back the places that nobody has begun, and share anew."""
    _take_back(project)
    least, live = PanelSettings.of(project).reads, db.count(panels(project))
    reached = db.count(panels(project).where(Task.done >= least))
    with db.writing():
        ledger = _ledger(project)
        ledger.cases, ledger.reached, ledger.spent = live, reached, spent(project)
    return _share(project)


def spent(project: Project) -> int:
    query = select(func.sum(ExtraReads.granted)).filter_by(project_id=project.id)
    return db.session().scalar(query) or 0


@jobs.handler(REVIEW)
def _review_job(job: jobs.Run) -> int:
    return review(db.session().get_one(Project, job.project_id))
