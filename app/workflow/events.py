"""What follows from each event, in order. Every one ends with its cases being aligned."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from sqlalchemy import exists

from app.adjudication.models import Review
from app.adjudication.settings import AdjudicationSettings
from app.cases import cases, duplicates, rules
from app.cases.models import Case
from app.cases.settings import InclusionSettings
from app.core import db, jobs
from app.core.access import Role
from app.decisions import decisions
from app.erasure import urgent
from app.gate import assessment, keys, marks, results
from app.projects import members, settings
from app.projects.models import Project
from app.projects.ontologies import versions
from app.quality import gold, key_flags, pausing
from app.quality.settings import GoldSettings
from app.questions import following, queue
from app.questions.models import Stage, Target
from app.questions.settings import LocalisationSettings
from app.reading import reads, rereads
from app.reading.models import AnswerKey, Read
from app.reading.panels import PanelSettings
from app.releases import splits, testset
from app.releases.settings import SplitSettings
from app.scheduling import extra_reads
from app.scheduling.settings import ExtraReadSettings
from app.scoring import runs, summaries
from app.scoring.parameters import ConsensusSettings
from app.work import leases
from app.work.models import Purpose
from app.workflow import aligning, keyed

_UNDER_REVIEW = exists().where(Review.case_id == Case.id, Review.is_pending)
_SHORT_OF_ANSWERS = exists().where(
    Target.case_id == Case.id, Target.stage == Stage.WAITING, Target.read_by != ()
)


def follow(announced: Sequence[object]) -> None:
    """Cases are aligned last, once the other events have nothing more to change."""
    changed = [event for event in announced if isinstance(event, cases.Changed)]
    if len(changed) < len(announced):
        for event in announced:
            keyed.follow(event)
            _follow(event)
        return
    by_project = defaultdict[int, set[int]](set)
    for event in changed:
        by_project[event.project_id].update(event.case_ids)
    for project_id, case_ids in by_project.items():
        aligning.align(db.session().get_one(Project, project_id), sorted(case_ids))


def _follow(event: object) -> None:
    match event:
        case cases.Changed(project_id, case_ids):
            cases.note_changes(project_id, case_ids)
        case duplicates.Erasing(patient):
            urgent.require_none(patient)
        case reads.Submitted(read) if read.counted:
            _score(read.case)
            pausing.follow_vote(read.member)
        case reads.Submitted(read):
            _mark(read)
        case leases.Skipped(assignment) if assignment.purpose == Purpose.ASSESSMENT:
            assessment.follow_skip(assignment)
        case leases.Skipped(assignment) if assignment.purpose == Purpose.LOCALISATION:
            queue.skip_siblings(assignment)
        case decisions.Decided(case):
            _score(case)
            gold.follow_decision(case)
            testset.follow_decision(case)
        case keys.Changed(key, marked):
            results.judge_again(marked)
            for member in {mark.member for mark in marked if mark.purpose == Purpose.GOLD}:
                pausing.reconsider(member)
            if marked:
                runs.refit_soon(key.case.project)
            cases.note_change(key.case)
        case members.RoleChanged(member, role):
            leases.lapse_unfit(member)
            if role == Role.ADJUDICATOR:
                aligning.align_soon(member.project, _UNDER_REVIEW)
        case versions.Published(project):
            rereads.follow_version(project)
            jobs.submit_once(results.RESTATE, project.id)
            runs.refit_if_begun(project)
            aligning.align_soon(project)
        case rereads.Stopped(project_id):
            aligning.align_soon(db.session().get_one(Project, project_id))
        case settings.Changed(project, section):
            _follow_settings(project, section)
        case runs.Refitted(project):
            db.after_commit(partial(extra_reads.look_again, project))
            db.after_commit(partial(following.catch_up, project))


def _score(case: Case) -> None:
    extra_reads.consider(case, summaries.update(case))


def _mark(read: Read) -> None:
    """A practice, assessment or gold read is set against its key."""
    mark = (
        marks.record(read.assignment, read.findings, read.asked_id)
        if read.purpose in keys.USES
        else None
    )
    if mark is None or read.purpose == Purpose.PRACTICE:
        return
    if read.purpose == Purpose.ASSESSMENT:
        assessment.follow_mark(mark, read.assignment)
    key_flags.follow_reader(read.member)
    if mark.missed or mark.overcalled:
        key_flags.review(db.session().get_one(AnswerKey, read.case_id))
    if read.purpose == Purpose.GOLD:
        pausing.review(read.member)


def _follow_settings(project: Project, section: settings.Section) -> None:
    match section:
        case InclusionSettings():
            rules.follow_settings(project, section)
        case PanelSettings():
            aligning.align_soon(project)
            runs.refit_if_begun(project)
            if ExtraReadSettings.of(project).budget:
                jobs.submit_once(extra_reads.REVIEW, project.id)
        case ConsensusSettings():
            runs.refit_if_begun(project)
        case GoldSettings(replenish=True):
            jobs.submit_once(gold.REPLENISH, project.id)
        case ExtraReadSettings():
            jobs.submit_once(extra_reads.REVIEW, project.id)
        case AdjudicationSettings():
            aligning.align_soon(project, _UNDER_REVIEW)
        case LocalisationSettings():
            aligning.align_soon(project, _SHORT_OF_ANSWERS)
        case SplitSettings():
            jobs.submit(splits.RESERVE, project.id)
