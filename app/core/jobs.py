"""Long work: submitting it, running it, and reviving it when its worker dies.

A job's state lives in our database and huey carries only its id, so a message that is lost or
delivered twice does no harm. A handler must be safe to run again from the start. A worker that was
taken for dead may still be running, so only a job's latest attempt can commit.
"""

import logging
import shutil
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any

from flask import Flask, current_app, g
from sqlalchemy import event, select, update
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from app.core import audit, db, outages
from app.core.columns import now
from app.core.installation import current
from app.core.models import Job, JobState
from radquorum.errors import InputError

MAX_ATTEMPTS = 5
#: A job that meets an outage waits a little longer each time, and is given up after so many.
MAX_ATTEMPTS_IN_OUTAGE = 30
_BEATS_PER_SILENCE = 6
_UNFINISHED = (JobState.QUEUED, JobState.RUNNING)

log = logging.getLogger(__name__)


class SupersededError(Exception):
    """Another worker has taken the job over."""


@dataclass
class Run:
    """What a handler is given."""

    job_id: int
    project_id: int | None
    arguments: dict[str, Any]
    watcher: Callable[[int, int | None, str], object] | None = None
    position: tuple[int, int | None, str] = (0, None, "")
    attempt: int = 1
    clean_ups: list[Callable[[], object]] = field(default_factory=list)

    def afterwards(self, clean_up: Callable[[], object]) -> None:
        """Call this once the job is recorded as done: it may remove what a second run needs."""
        self.clean_ups.append(clean_up)

    def progress(self, done: int, total: int | None = None, stage: str = "") -> None:
        """Cheap enough for a tight loop. The stage is stored in the clear: name no file in it."""
        self.position = (done, total, stage)
        if self.watcher:
            self.watcher(done, total, stage)


Handler = Callable[[Run], Any]
_handlers: dict[str, Handler] = {}


def handler(kind: str) -> Callable[[Handler], Handler]:
    """Register the function that does a kind of job. It returns the result, as JSON values."""

    def register(function: Handler) -> Handler:
        _handlers[kind] = function
        return function

    return register


def _silence() -> timedelta:
    return current().config.job_silence


def _create(kind: str, project_id: int | None, arguments: dict[str, Any], wait: timedelta) -> Job:
    with db.writing() as session:
        job = Job(kind=kind, project_id=project_id, arguments=arguments, due_at=now() + wait)
        job.actor = audit.actor()
        session.add(job)
        session.flush()
    return job


def submit(kind: str, project_id: int | None, **arguments: Any) -> Job:
    """Queue a job for a worker, once the enclosing `writing` block commits."""
    with db.writing():
        job = _create(kind, project_id, arguments, _silence())
        db.after_commit(lambda: _enqueue(job.id))
    return job


def submit_once(kind: str, project_id: int, delay: timedelta = timedelta()) -> Job:
    """Queue a job to start after a delay, unless one of its kind is waiting already."""
    with db.writing() as session:
        waiting = select(Job).filter_by(state=JobState.QUEUED, kind=kind, project_id=project_id)
        return session.scalar(waiting.limit(1)) or _create(kind, project_id, {}, delay)


def latest(kind: str, project_id: int, number: int = 1) -> Sequence[Job]:
    query = select(Job).filter_by(project_id=project_id, kind=kind).order_by(Job.id.desc())
    return db.session().scalars(query.limit(number)).all()


def run_here(
    kind: str,
    project_id: int | None,
    watcher: Callable[[int, int | None, str], object] | None = None,
    **arguments: Any,
) -> Any:
    """Record a job and do it in this process. Returns its result, or raises its error."""
    return run(_create(kind, project_id, arguments, _silence()).id, watcher)


def run(job_id: int, watcher: Callable[[int, int | None, str], object] | None = None) -> Any:
    """Do a queued job. Returns None, having done nothing, if another worker has taken it."""
    with db.writing() as session:
        job = session.get(Job, job_id)
        if job is None or job.state != JobState.QUEUED:
            return None
        job.state, job.due_at = JobState.RUNNING, now() + _silence()
        job.attempts += 1
    g.actor, kind, began = job.actor, job.kind, time.monotonic()
    running = Run(job.id, job.project_id, job.arguments, watcher, attempt=job.attempts)
    try:
        with _heartbeat(running), _fenced(running):
            result = _handlers[kind](running)
    except (Exception, KeyboardInterrupt) as error:
        db.session().rollback()
        _record_stop(running, error)
        raise
    if _save(running, state=JobState.DONE, result=result, finished_at=now()):
        log.info("Job %d (%s) took %.1f s.", job_id, kind, time.monotonic() - began)
        for clean_up in running.clean_ups:
            clean_up()
    return result


def _record_stop(running: Run, error: BaseException) -> None:
    """If the database is out too, nothing is recorded: the job falls silent, and is revived."""
    outage = outages.cause(error)
    if outage and running.attempt < MAX_ATTEMPTS_IN_OUTAGE:
        running.progress(0, None, f"{outage} Waiting to try again")
        _save(running, state=JobState.QUEUED, due_at=now() + _silence() * running.attempt)
    else:
        message = str(error) if isinstance(error, InputError) else f"Stopped by {error!r}."
        _save(running, state=JobState.FAILED, error=outage or message, finished_at=now())


def run_logged(job_id: int) -> None:
    """`run` for a worker. An error's own text can name a patient's file, so the log omits it."""
    try:
        run(job_id)
    except InputError:
        log.info("Job %d was refused; its page says why.", job_id)
    except SupersededError:
        log.warning("Job %d was taken over by another worker.", job_id)
    except Exception as error:
        if outage := outages.cause(error):
            log.warning("Job %d was interrupted. %s", job_id, outage)
        else:
            frames = "".join(traceback.format_tb(error.__traceback__))
            log.error("Job %d stopped with %s\n%s", job_id, type(error).__name__, frames)


def revive() -> None:
    """Enqueue the jobs whose delay has passed, whose message was lost or whose worker is silent."""
    due = select(Job).where(Job.state.in_(_UNFINISHED), Job.due_at <= now()).order_by(Job.id)
    if db.session().scalar(due.limit(1)) is None:
        return
    with db.writing() as session:
        jobs = session.scalars(due).all()
        for job in jobs:
            if job.state == JobState.RUNNING and job.attempts >= MAX_ATTEMPTS:
                job.state, job.finished_at = JobState.FAILED, now()
                job.error = f"Its worker died {job.attempts} times. Check the machine's memory."
            else:
                job.state, job.due_at = JobState.QUEUED, now() + _silence()
    for job in jobs:
        _enqueue(job.id)


def _enqueue(job_id: int) -> None:
    try:
        current_app.extensions["enqueue"](job_id)
    except Exception:
        # The job is committed, so the request has succeeded; `revive` will enqueue it.
        log.exception("Could not enqueue job %d yet.", job_id)


def _save(running: Run, **values: Any) -> bool:
    """False, with nothing saved, if a later attempt has begun."""
    done, total, stage = running.position
    change = update(Job).filter_by(id=running.job_id, attempts=running.attempt)
    change = change.values(done=done, total=total, stage=stage, **values)
    with db.writing() as session:
        return session.scalar(change.returning(Job.id)) is not None


@contextmanager
def _fenced(running: Run) -> Iterator[None]:
    latest_attempt, session = select(Job.attempts).filter_by(id=running.job_id), db.session()

    def require_latest(committing: Session) -> None:
        if committing.scalar(latest_attempt) != running.attempt:
            raise SupersededError

    event.listen(session, "before_commit", require_latest)
    try:
        yield
    finally:
        event.remove(session, "before_commit", require_latest)


@contextmanager
def _heartbeat(running: Run) -> Iterator[None]:
    stopped, context = threading.Event(), current_app.app_context()
    silence = _silence()
    interval = silence.total_seconds() / _BEATS_PER_SILENCE

    def beat() -> None:
        saved, saved_at = running.position, time.monotonic()
        with context:
            while not stopped.wait(min(1, interval)):
                if saved != running.position or time.monotonic() - saved_at > interval:
                    saved, saved_at = running.position, time.monotonic()
                    with suppress(SQLAlchemyError, OSError):
                        _save(running, state=JobState.RUNNING, due_at=now() + silence)

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()


@contextmanager
def scratch(running: Run) -> Iterator[Path]:
    """An empty folder for a job's working files. `sweep_scratch` removes what a crash leaves."""
    sweep_scratch()
    folder = current().config.home / "scratch" / f"{running.job_id}-{running.attempt}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def sweep_scratch() -> None:
    for folder in (current().config.home / "scratch").glob("[0-9]*-[0-9]*"):
        job_id, attempt = map(int, folder.name.split("-"))
        in_use = select(Job.id).filter_by(id=job_id, attempts=attempt)
        if db.session().scalar(in_use.where(Job.state.in_(_UNFINISHED))) is None:
            shutil.rmtree(folder, ignore_errors=True)


def every(app: Flask, interval: timedelta, sweep: Callable[[], object]) -> None:
    """Have each worker call this at its start and then at intervals. It must be quick."""
    app.extensions["sweeps"].append((interval, sweep))


def install(app: Flask) -> None:
    @app.extensions["installation"].queue.task(name="job")
    def enqueue(job_id: int) -> None:
        with app.app_context():
            run_logged(job_id)

    app.extensions.update(enqueue=enqueue, sweeps=[])
    every(app, timedelta(seconds=1), revive)
    every(app, timedelta(minutes=10), sweep_scratch)
