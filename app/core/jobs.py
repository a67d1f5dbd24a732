"""Long work: submitting it, running it, and reviving it when its worker dies.

A job's state lives in our database and huey carries only its id, so a message that is lost or
delivered twice does no harm. A handler must be safe to run again from the start.
"""

import logging
import shutil
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from flask import Flask, current_app, g
from sqlalchemy import select, update
from sqlalchemy.exc import OperationalError

from app.core import audit, db
from app.core.columns import now
from app.core.installation import current
from app.core.models import Job, JobState
from tabular.errors import InputError

SILENCE = timedelta(seconds=60)
HEARTBEAT_SECONDS = 10
MAX_ATTEMPTS = 5
_UNFINISHED = (JobState.QUEUED, JobState.RUNNING)

log = logging.getLogger(__name__)


@dataclass
class Run:
    """What a handler is given."""

    job_id: int
    project_id: int | None
    arguments: dict[str, Any]
    watcher: Callable[[int, int | None, str], object] | None = None
    position: tuple[int, int | None, str] = (0, None, "")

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
        job = _create(kind, project_id, arguments, SILENCE)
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
    return run(_create(kind, project_id, arguments, SILENCE).id, watcher)


def run(job_id: int, watcher: Callable[[int, int | None, str], object] | None = None) -> Any:
    """Do a queued job. Returns None, having done nothing, if another worker has taken it."""
    with db.writing() as session:
        job = session.get_one(Job, job_id)
        if job.state != JobState.QUEUED:
            return None
        job.state, job.due_at = JobState.RUNNING, now() + SILENCE
        job.attempts += 1
    g.actor = job.actor
    running = Run(job.id, job.project_id, job.arguments, watcher)
    try:
        with _heartbeat(running):
            result = _handlers[job.kind](running)
    except OperationalError:
        raise  # The database is away or full: the job falls silent, and is revived.
    except (Exception, KeyboardInterrupt) as error:
        message = str(error) if isinstance(error, InputError) else f"Stopped by {error!r}."
        _save(running, state=JobState.FAILED, error=message, finished_at=now())
        raise
    _save(running, state=JobState.DONE, result=result, finished_at=now())
    return result


def run_logged(job_id: int) -> None:
    """`run` for a worker. An error's own text can name a patient's file, so the log omits it."""
    try:
        run(job_id)
    except InputError:
        log.info("Job %d was refused; its page says why.", job_id)
    except Exception as error:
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
            job.state, job.due_at = JobState.QUEUED, now() + SILENCE
            if job.attempts >= MAX_ATTEMPTS:
                job.state, job.finished_at = JobState.FAILED, now()
                job.error = f"Its worker died {job.attempts} times. Check the machine's memory."
    for job in jobs:
        _enqueue(job.id)


def _enqueue(job_id: int) -> None:
    try:
        current_app.extensions["enqueue"](job_id)
    except Exception:
        # The job is committed, so the request has succeeded; `revive` will enqueue it.
        log.exception("Could not enqueue job %d yet.", job_id)


def _save(running: Run, **values: Any) -> None:
    done, total, stage = running.position
    with db.writing() as session:
        change = update(Job).filter_by(id=running.job_id)
        session.execute(change.values(done=done, total=total, stage=stage, **values))


@contextmanager
def _heartbeat(running: Run) -> Iterator[None]:
    stopped, context = threading.Event(), current_app.app_context()

    def beat() -> None:
        saved, saved_at = running.position, time.monotonic()
        with context:
            while not stopped.wait(1):
                if saved != running.position or time.monotonic() - saved_at > HEARTBEAT_SECONDS:
                    saved, saved_at = running.position, time.monotonic()
                    with suppress(OperationalError):
                        _save(running, due_at=now() + SILENCE)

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
    folder = current().config.home / "scratch" / str(running.job_id)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def sweep_scratch() -> None:
    for folder in (current().config.home / "scratch").glob("[0-9]*"):
        job = db.session().get(Job, int(folder.name))
        if job is None or job.is_finished:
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
