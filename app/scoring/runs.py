"""Refitting a project's consensus, on request and by itself as reads arrive."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from flask import current_app
from sqlalchemy import func, select, update

from app.core import audit, db, events, jobs
from app.core.columns import now
from app.core.errors import ConflictError
from app.core.models import Job, JobState
from app.decisions.models import Decision
from app.projects.models import Project
from app.reading.models import Read
from app.scoring import parameters, rewriting, scores, votes
from app.scoring.figures import Figures
from app.scoring.models import ConsensusRun
from app.scoring.parameters import ConsensusSettings
from app.scoring.votes import Layout
from consensus import fit_findings

KIND = "consensus"
#: Two in one process would take twice the memory, and each slow the other's writes.
_ONE_AT_A_TIME = threading.Lock()
_RUNS_WITH_PARAMETERS = 5
#: Automatic refits rest this many times as long as they take, and so use little of a machine.
_REST_FACTOR, _LEAST_REST = 20, timedelta(seconds=10)
_REST_AFTER_FAILURE = timedelta(minutes=10)


@dataclass(frozen=True)
class Refitted:
    """Every summary has been rewritten."""

    project: Project


def latest(project: Project) -> ConsensusRun | None:
    return db.session().get(ConsensusRun, parameters.latest_id(project))


def keep(run: ConsensusRun) -> None:
    """Never drop this run's parameters."""
    with db.writing():
        run.is_kept = True


def figures(run: ConsensusRun) -> Figures:
    loaded: dict[int, tuple[int, Figures]] = current_app.extensions.setdefault("run_figures", {})
    found = loaded.get(run.project_id)
    if found is None or found[0] != run.id:
        if run.figures is None:
            raise ConflictError(f"Newer runs have replaced run {run.id}. Use the latest.")
        found = loaded[run.project_id] = run.id, Figures.from_bytes(run.figures)
    return found[1]


def refit(
    project: Project, progress: Callable[[int, int | None, str], object] = lambda *_: None
) -> ConsensusRun:
    """Fit the project's votes, store the run, and bring every case's summary up to it."""
    began = time.perf_counter()
    progress(0, None, "Loading the reads")
    with db.snapshot(between_writers=True):
        layout, method = Layout.of(project), ConsensusSettings.of(project).method
        run = ConsensusRun(project_id=project.id, method=method)
        run.ontology_version = project.ontology_version
        run.last_read, run.last_decision = _newest(project)
        seen = rewriting.revisions(project)
        reads, decided, indeterminate = scores.gather(project, seen)
        truth, history = votes.prior_knowledge(project, reads, decided)
        prompted = votes.prompted(project, decided, reads)
        earlier = parameters.model_of(project, parameters.latest_id(project))
    progress(0, None, "Fitting")
    # Classic has many local optima, and would never leave one that its first few reads gave.
    start = earlier if earlier.method == method == "pooled" else None
    fit = fit_findings(
        reads,
        method,
        hierarchy=layout.hierarchy,
        truth=truth,
        prompted=prompted,
        history=history,
        start=start,
    )
    run.cases, run.reads = int((reads.panel_sizes() > 0).sum()), len(reads.case)
    run.readers, run.sweeps, run.converged = len(reads.readers), fit.sweeps, fit.converged
    run.parameters = fit.model.to_bytes()
    run.figures = Figures.of(fit).to_bytes()
    del fit
    _store(run)
    found = scores.compute(project, run, reads, decided, indeterminate, layout)
    if rewriting.rewrite(project, found, seen, progress):
        del found
        with db.writing():
            events.announce(Refitted(project))
    with db.writing():
        run.seconds = time.perf_counter() - began
    return run


def _newest(project: Project) -> tuple[int, int]:
    read, decision = (
        db.session().scalar(select(func.max(table.id)).filter_by(project_id=project.id)) or 0
        for table in (Read, Decision)
    )
    return read, decision


def _store(run: ConsensusRun) -> None:
    with db.writing() as session:
        session.add(run)
        session.flush()
        whole = select(ConsensusRun.id).filter_by(project_id=run.project_id, is_kept=False)
        whole = whole.where(ConsensusRun.parameters.is_not(None)).order_by(ConsensusRun.id.desc())
        old = session.scalars(whole.offset(_RUNS_WITH_PARAMETERS)).all()
        forget = update(ConsensusRun).where(ConsensusRun.id.in_(old))
        session.execute(forget.values(parameters=None, figures=None))


def as_record(run: ConsensusRun) -> dict[str, Any]:
    fields = ("method", "ontology_version", "cases", "reads", "readers", "sweeps", "converged")
    record = {"run": run.id, "at": run.created_at.isoformat(), "seconds": run.seconds}
    return record | {field: getattr(run, field) for field in fields}


@jobs.handler(KIND)
def _refit_job(job: jobs.Run) -> dict[str, Any]:
    with _ONE_AT_A_TIME:
        return as_record(refit(db.session().get_one(Project, job.project_id), job.progress))


def refit_soon(project: Project) -> Job:
    return jobs.submit_once(KIND, project.id)


def refit_if_begun(project: Project) -> None:
    if latest(project) or is_behind(project, None):
        refit_soon(project)


def ask_for_refit(project: Project) -> Job:
    """`refit_soon`, at a person's request."""
    with db.writing():
        audit.record("consensus.requested", project.name, project.id)
        return refit_soon(project)


def last_job(project: Project, kind: str = KIND) -> Job | None:
    query = select(Job).filter_by(project_id=project.id, kind=kind).order_by(Job.id.desc())
    return db.session().scalar(query.limit(1))


def is_behind(project: Project, run: ConsensusRun | None) -> bool:
    """Whether reads or decisions have arrived since the run, or it was cut short."""
    if run is None:
        return any(_newest(project))
    return run.seconds is None or _newest(project) != (run.last_read, run.last_decision)


def refit_where_due() -> None:
    """A worker calls this every few seconds, so that a submit need not think about refits."""
    for project in db.session().scalars(select(Project)).all():
        run = latest(project)
        if not is_behind(project, run):
            continue
        job = last_job(project)
        rest = _REST_FACTOR * timedelta(seconds=run.seconds or 0) if run else timedelta()
        if job and job.state == JobState.FAILED:
            rest = _REST_AFTER_FAILURE
        ends = [run.created_at] if run else []
        ends += [job.finished_at or now()] if job else []
        if all(now() - end >= max(rest, _LEAST_REST) for end in ends):
            refit_soon(project)
