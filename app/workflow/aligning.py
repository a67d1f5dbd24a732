"""Comparing what cases have with what they should have, and mending the difference."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

from sqlalchemy import ColumnElement, Select, select

from app.adjudication import concluding, disputes, reviews, testing
from app.cases import cases
from app.cases.models import Case, Status
from app.core import db, jobs
from app.core.chunks import in_chunks
from app.core.turns import Turns
from app.projects.models import Project
from app.questions import following
from app.questions.models import Stage
from app.reading import flags, rereads
from app.releases import splits
from app.scoring import summaries
from app.work import tasks
from app.workflow import facts, feed, needs
from app.workflow.facts import Facts, Rules

JOB = "workflow"
#: An event that touches up to this many cases is followed at once, and a larger one by a job.
AT_ONCE = 300
_READ_AT_ONCE, _CASES_A_TURN = 2000, 20

Progress = Callable[[int, int | None, str], object]


def align(project: Project, case_ids: Collection[int]) -> None:
    """Bring these cases' work into line with their facts. A second run changes nothing.

    Whatever changes a fact here announces its case, which is then aligned again.
    """
    db.require_held(Case, case_ids)
    rules = Rules.of(project)
    for some in in_chunks(case_ids, _READ_AT_ONCE):
        db.session().flush()
        _align(project, rules, facts.load(rules, some))


def _align(project: Project, rules: Rules, known: Sequence[Facts]) -> None:
    def those(test: Callable[[Facts], object]) -> list[int]:
        return [each.case.id for each in known if test(each)]

    have = {each.case.id: each.tasks for each in known}
    needed = {each.case.id: needs.of(each, rules) for each in known}
    changed = tasks.align(project.id, have, needed)
    if finished := those(lambda each: needs.is_read(each, needed[each.case.id])):
        feed.note_finished(project, finished)
    if restated := changed.union(those(lambda each: each.case.has_old_summary)):
        summaries.follow_cases(project, restated)

    def may_have_targets(each: Facts) -> object:
        case = each.case
        is_settled = case.is_complete or case.present or case.id in restated
        return case.has_any_target or (case.positives and is_settled)

    if new := those(lambda each: not each.tasks):
        splits.reserve_new(project, new)
    if released := those(lambda each: each.case.is_flagged and each.case.status != Status.HELD):
        flags.end(released)
    if positive := those(may_have_targets):
        following.follow(project, positive)
    if reviewed := those(lambda each: each.reviews):
        concluding.follow(project, reviewed)
    if localised := those(lambda each: each.targets):
        reviews.follow_not_seen(localised)
    if disputed := those(lambda each: any(t.stage == Stage.DISPUTED for t in each.targets)):
        disputes.follow(disputed)
    if tested := those(lambda each: each.case.is_test_case):
        testing.follow(project, tested)


def _cases(project: Project, *conditions: ColumnElement[bool]) -> Select[int]:
    return select(Case.id).filter_by(project_id=project.id).where(*conditions).order_by(Case.id)


def align_soon(project: Project, *conditions: ColumnElement[bool]) -> None:
    """After an event that touches all of a project's cases, or all that meet the conditions."""
    some = db.session().scalars(_cases(project, *conditions).limit(AT_ONCE + 1)).all()
    if len(some) > AT_ONCE:
        jobs.submit_once(JOB, project.id)
    else:
        cases.note_changes(project.id, some)


def _survey(project: Project, progress: Progress) -> Iterator[tuple[Facts, bool]]:
    """Each case's facts, and whether its work is out of line with them. It writes nothing."""
    case_ids = db.session().scalars(_cases(project)).all()
    for done, some in enumerate(in_chunks(case_ids, _READ_AT_ONCE)):
        progress(done * _READ_AT_ONCE, len(case_ids), "Checking each case's work")
        with db.snapshot():
            rules = Rules.of(project)
            known, wrong = facts.load(rules, some), testing.unqueued(project, some)
            wrong |= following.misaligned(project, some) | disputes.unqueued(some)
        for each in known:
            differs = any(tasks.differences(each.tasks, needs.of(each, rules)))
            yield each, differs or each.case.id in wrong


def out_of_line(project: Project, progress: Progress = lambda *_: None) -> list[str]:
    """The names of the cases whose work is not what their facts call for."""
    return [each.case.name for each, is_wrong in _survey(project, progress) if is_wrong]


def align_all(project: Project, progress: Progress = lambda *_: None) -> int:
    """In short turns, for the few cases that need one. Returns how many those were."""
    due = [
        each.case.id for each, is_wrong in _survey(project, progress) if is_wrong or each.reviews
    ]
    turns, done = Turns(), 0
    for some in turns.batches(due, _CASES_A_TURN):
        progress(done, len(due), "Updating the queues")
        with turns.writing():
            if not db.attempt(partial(cases.note_changes, project.id, some)):
                for case_id in some:
                    db.attempt(partial(cases.note_changes, project.id, [case_id]))
        done += len(some)
    return len(due)


@jobs.handler(JOB)
def _align_project(run: jobs.Run) -> int:
    return align_all(db.session().get_one(Project, run.project_id), run.progress)


@jobs.handler(rereads.JOB)
def _open_rereads(run: jobs.Run) -> rereads.RereadRecord:
    align_all(project := db.session().get_one(Project, run.project_id), run.progress)
    return rereads.as_record(rereads.find(project, run.arguments["reread"]))
