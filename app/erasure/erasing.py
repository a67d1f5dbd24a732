"""Erasing a patient: prepare, change everything in one transaction, and then delete the objects.

Until the commit nothing has changed. From then on nothing shows the patient, and the `Erasure`
lists what is left to delete, so any later run can finish. No transaction touches a file.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import Select, select, update

from app.analyses import analyses
from app.assistance import checkpoints
from app.cases import cases, patients, report
from app.cases.mentions import Mentions
from app.cases.models import Case, ImportNotice, Patient, Status
from app.core import audit, db, events, jobs, lanes, schema
from app.core.columns import now
from app.core.errors import ConflictError
from app.core.installation import current
from app.core.models import Job, JobState
from app.erasure import copies, finding, outcomes, rewriting, rows, tombstones, urgent
from app.erasure.models import Erasure
from app.predictions import importing as model_import
from app.predictions.models import Model
from app.projects.models import Project
from app.releases import leftovers, releases
from app.releases.files import ErasedMeanwhileError
from app.releases.models import Download, Release
from app.scoring import importing as reads_import
from app.search import labels

JOB = lanes.ERASURE
_UNFINISHED = Job.state.in_((JobState.QUEUED, JobState.RUNNING))
_REST_AFTER_FAILURE = timedelta(hours=1)


@dataclass
class _Plan:
    patient: Patient
    #: What the plan rests on: their cases' ids, and the files of each release by its id.
    case_ids: list[int]
    frozen: dict[int, dict[str, Any]]
    rewritten: dict[int, rewriting.Rewritten]
    notices: list[dict[str, Any]]
    #: A job or model, its field that names their files, the value, and the value without them.
    texts: list[tuple[object, str, Any, Any]]
    matches: list[finding.Match]


def _cases(patient: Patient) -> list[Case]:
    return sorted(patients.cases_of(patient.id), key=lambda case: case.id)


def _texts(project: Project, mentions: Mentions) -> list[tuple[object, str, Any, Any]]:
    session = db.session()
    imports = select(Job).filter_by(project_id=project.id).where(~_UNFINISHED)
    imports = imports.where(Job.kind.in_((report.JOB, reads_import.KIND, model_import.JOB)))
    fields: list[tuple[object, str]] = [
        *(
            (job, name)
            for job in session.scalars(imports)
            for name in ("arguments", "error", "result")
        ),
        *(
            (model, "receipt")
            for model in session.scalars(select(Model).filter_by(project=project))
        ),
    ]
    return [
        (row, name, old, new)
        for row, name in fields
        if (new := mentions.struck_from(old := getattr(row, name))) != old
    ]


def _prepare(patient: Patient, run: jobs.Run, same_id: Collection[int]) -> _Plan:
    db.session().expire_all()
    patient = patients.successor(patient)
    project = db.session().get_one(Project, patient.project_id)
    theirs = _cases(patient)
    case_ids, names = [case.id for case in theirs], [case.name for case in theirs]
    if not theirs:
        raise ConflictError(f"{patient.name} has no studies. Name one of their cases.")
    run.progress(0, None, "Reading import reports")
    mentions = Mentions(project.id, case_ids)
    notices, texts = list(mentions.notices()), _texts(project, mentions)
    plan = _Plan(patient, case_ids, {}, {}, notices, texts, finding.matches(patient, same_id))
    run.progress(0, None, "Writing releases without them")
    for release in releases.everything(project):
        plan.frozen[release.id] = release.files
        if rewritten := rewriting.rewrite(release, names, run):
            plan.rewritten[release.id] = rewritten
    return plan


def _replace(release: Release, rewritten: rewriting.Rewritten, erasure: Erasure) -> set[str]:
    """Returns the keys of the objects that this leaves unnamed."""
    session = db.session()
    unnamed = leftovers.keys_of([release.files]) - leftovers.keys_of([rewritten.files])
    release.files, release.summary, release.erasures, tested = rewritten
    judged = analyses.of_single_cases(release) if tested else []
    for row in (*judged, *session.scalars(select(Download).filter_by(release=release))):
        unnamed |= {row.key} if row.key else set()
        session.delete(row)
    erasure.analyses += len(judged)
    if any(not set(mark["cases"]).isdisjoint(erasure.cases) for mark in release.erasures):
        erasure.releases = list(dict.fromkeys([*erasure.releases, release.name]))
    return unnamed


def _commit(plan: _Plan) -> Erasure:
    with db.writing() as session:
        patient, theirs = plan.patient, _cases(plan.patient)
        frozen = releases.everything(session.get_one(Project, patient.project_id))
        if ([c.id for c in theirs], {r.id: r.files for r in frozen}) != (
            plan.case_ids,
            plan.frozen,
        ):
            raise ErasedMeanwhileError
        urgent.require_none(patient)
        urgent.tell_of_loss(patient)
        erasure = session.get(Erasure, patient.id)
        if erasure is None:
            erasure = Erasure(patient=patient, project_id=patient.project_id, actor=audit.actor())
            session.add(erasure)
            session.flush()
        if (names := [case.name for case in theirs]) != erasure.cases:
            audit.record("patient.erased", patient.name, patient.project_id, cases=len(names))
        erasure.cases, erasure.finished_at = names, None
        erasure.matches = sorted({*map(tuple, erasure.matches), *plan.matches})
        for case in theirs:
            if case.status != Status.ERASED:
                cases.set_status(case, Status.ERASED)
        events.follow_now()
        session.flush()
        unnamed = rows.objects_of(session.connection(), plan.case_ids)
        rows.erase(plan.case_ids)
        labels.forget(patient.project_id)
        for release in reversed(frozen):
            if release.id in plan.rewritten:
                unnamed |= _replace(release, plan.rewritten[release.id], erasure)
        erasure.objects = sorted(unnamed.union(erasure.objects))
        if plan.notices:
            session.execute(update(ImportNotice), plan.notices)
        for row, name, old, new in plan.texts:
            if getattr(row, name) != old:
                raise ErasedMeanwhileError
            setattr(row, name, new)
    return erasure


def _finish(erasure: Erasure) -> None:
    db.session().expire_all()
    store, theirs = current().store, Case.patient_id == erasure.patient_id
    (stone,) = tombstones.in_database(db.session().connection(), theirs)
    tombstones.put(stone)
    held = copies.holding(stone.project_id, stone.cases, stone.study_hashes)
    with db.writing():
        erasure.copies = sorted({*erasure.copies, *(path.name for path in held)})
        keys = erasure.objects = sorted(set(erasure.objects).union(*held.values()))
    for path in held:
        copies.delete(path)
    for key in keys:
        store.delete(key)
    leftovers.sweep(spared=copies.release_files())
    checkpoints.sweep()
    is_gone = schema.empty_log()
    with db.writing():
        erasure.objects = sorted(set(erasure.objects).difference(keys))
        if is_gone and not erasure.objects:
            erasure.finished_at = now()


def erase(patient: Patient, run: jobs.Run, same_id: Collection[int] = ()) -> Erasure:
    """Doing it again finishes what was cut short, and otherwise changes nothing."""
    erasure = None
    while erasure is None:
        with suppress(ErasedMeanwhileError), leftovers.cleared(run):
            try:
                erasure = _commit(_prepare(patient, run, same_id))
            except ErasedMeanwhileError:
                raise
            except ConflictError as error:
                raise ConflictError(f"{patient.name} could not be erased. {error}") from error
    run.progress(0, None, "Deleting their images")
    _finish(erasure)
    return erasure


def due(project_id: int) -> list[int]:
    """The ids of the patients with a case that is closed as erased, and no finished erasure."""
    session = db.session()
    finished = select(Erasure.cases).filter_by(project_id=project_id)
    done = set[str]().union(*session.scalars(finished.where(Erasure.finished_at.is_not(None))))
    closed = session.execute(patients.erased_ids(project_id).add_columns(Case.name))
    return sorted({patient_id for patient_id, name in closed if name not in done})


def arguments(patient: Patient, given: str, *, everywhere: bool) -> dict[str, Any]:
    """For the job. `given` is what the patient was asked for by, and is not stored."""
    urgent.require_none(patient)
    project = db.session().get_one(Project, patient.project_id)
    same_id = finding.with_id_elsewhere(project, given)
    return {"patient": patient.id, "same_id": same_id, "everywhere": everywhere}


@jobs.handler(JOB)
def _run(run: jobs.Run) -> outcomes.ErasureRecord | None:
    """Takes `arguments`. With no patient, it does those that are due, or with `again`, all."""
    session, given = db.session(), run.arguments or {}
    assert run.project_id is not None
    if "patient" not in given:
        erased = sorted(set(session.scalars(patients.erased_ids(run.project_id))))
        for patient_id in erased if given.get("again") else due(run.project_id):
            erase(session.get_one(Patient, patient_id), run)
        return None
    erasure = erase(session.get_one(Patient, given["patient"]), run, given.get("same_id", ()))
    if given.get("everywhere"):
        for patient_id, same_pixels in erasure.matches:
            other = session.get_one(Patient, patient_id)
            if same_pixels and other.project_id != erasure.project_id:
                erase(other, run)
    return outcomes.as_record(erasure)


def _jobs_of(project_id: int) -> Select[Job]:
    return select(Job).filter_by(kind=JOB, project_id=project_id)


def is_under_way(project_id: int) -> bool:
    return bool(db.count(_jobs_of(project_id).where(_UNFINISHED)))


def resume() -> None:
    """Queue the erasures that have no job to finish them."""
    lately = (Job.state == JobState.FAILED) & (Job.finished_at > now() - _REST_AFTER_FAILURE)
    for project_id in db.session().scalars(select(Project.id)).all():
        if due(project_id) and not db.count(_jobs_of(project_id).where(_UNFINISHED | lately)):
            jobs.submit(JOB, project_id)
