"""Long work: submitting it, running it, and reviving it when its worker dies.

A job's state lives in our database and huey carries only its id, so a message that is lost or
delivered twice does no harm. A handler must be safe to run again from the start. A worker that was
taken for dead may still be running, so only a job's latest attempt can commit.

Jobs of one kind, project and arguments are *twins*. Only one of them runs at a time, and the others
wait without a thread, so no piece of work is done twice at once.
"""

import json
import logging
import re
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from flask import Flask, current_app, g
from huey import Huey
from sqlalchemy import event, select, update
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from app.core import audit, db, lanes, outages, overtaking
from app.core.columns import now
from app.core.errors import ConflictError
from app.core.installation import current
from app.core.models import Job, JobState
from radquorum.errors import InputError

MAX_DEATHS = 5
#: A job that meets an outage waits a little longer each time, and is given up after so many.
MAX_OUTAGES = 30
_BEATS_PER_SILENCE = 6
UNFINISHED = (JobState.QUEUED, JobState.RUNNING)
_INPUT = re.compile(r'"(uploads/\w+/[0-9a-f]{32})"')

Watcher = Callable[[int, int | None, str], object]

log = logging.getLogger(__name__)


class SupersededError(Exception):
    """The job was cancelled, handed back, or taken over by another worker."""


@dataclass
class Run:
    """What a handler is given."""

    job_id: int
    project_id: int | None
    arguments: dict[str, Any]
    watcher: Watcher | None = None
    position: tuple[int, int | None, str] = (0, None, "")
    attempt: int = 1
    is_superseded: bool = False
    clean_ups: list[Callable[[], object]] = field(default_factory=list)
    began: float = field(default_factory=time.monotonic)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.began

    def passing_cause(self, error: BaseException) -> str | None:
        """Why the job is to be tried again after this error, or None if it has failed."""
        return outages.cause(error) or overtaking.cause(error, self.seconds, self.job_id)

    def afterwards(self, clean_up: Callable[[], object]) -> None:
        """Call this once the job is recorded as done: it may remove what a second run needs."""
        self.clean_ups.append(clean_up)

    def progress(self, done: int, total: int | None = None, stage: str = "") -> None:
        """Cheap enough for a tight loop. The stage is stored in the clear: name no file in it.

        This is also where a job that has been cancelled stops.
        """
        if self.is_superseded:
            raise SupersededError
        self.position = (done, total, stage)
        if self.watcher:
            self.watcher(done, total, stage)


Handler = Callable[[Run], Any]
_handlers: dict[str, Handler] = {}
#: What this process is running, by job id and attempt, and whether it has stopped taking more.
_here: dict[tuple[int, int], Run] = {}
_stopping = threading.Event()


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
        db.after_commit(lambda: _enqueue(job))
    return job


def submit_once(kind: str, project_id: int, delay: timedelta = timedelta()) -> Job:
    """Queue a job to start after a delay, unless one of its kind is waiting already."""
    with db.writing() as session:
        waiting = select(Job).filter_by(state=JobState.QUEUED, kind=kind, project_id=project_id)
        return session.scalar(waiting.limit(1)) or _create(kind, project_id, {}, delay)


def inputs(arguments: dict[str, Any] | None) -> list[str]:
    """The keys of the files that wait in the store for a job with these arguments."""
    return _INPUT.findall(json.dumps(arguments))


def latest(kind: str, project_id: int, number: int = 1) -> Sequence[Job]:
    query = select(Job).filter_by(project_id=project_id, kind=kind).order_by(Job.id.desc())
    return db.session().scalars(query.limit(number)).all()


def _has_running_twin(kind: str, project_id: int | None, arguments: dict[str, Any] | None) -> bool:
    alive = select(Job.arguments).filter_by(state=JobState.RUNNING, kind=kind)
    alive = alive.filter_by(project_id=project_id).where(Job.due_at > now())
    given = json.loads(json.dumps(arguments or {}))  # As they are once stored.
    return any((theirs or {}) == given for theirs in db.session().scalars(alive).all())


def _start(job: Job, watcher: Watcher | None) -> Run:
    job.state, job.due_at = JobState.RUNNING, now() + _silence()
    job.attempts += 1
    job.done, job.total, job.stage = position = (0, None, "Started")
    running = Run(job.id, job.project_id, job.arguments, watcher, position, job.attempts)
    _here[job.id, job.attempts] = running
    return running


def run_here(
    kind: str, project_id: int | None, watcher: Watcher | None = None, **arguments: Any
) -> Any:
    """Record a job and do it in this process. Returns its result, or raises its error."""
    while True:
        with db.writing() as session:
            if not _has_running_twin(kind, project_id, arguments):
                session.refresh(job := _create(kind, project_id, arguments, _silence()))
                running = _start(job, watcher)
                break
        if watcher:
            watcher(0, None, "Waiting for a job that does the same")
        time.sleep(0.5)
    try:
        return _do(job, running)
    except SupersededError as error:
        db.session().refresh(job)
        raise ConflictError(job.error or f"A worker has taken over job {job.id}.") from error


def run(job_id: int, watcher: Watcher | None = None) -> Any:
    """Do a queued job. Returns None, having done nothing, if it is taken or must wait."""
    with db.writing() as session:
        job = session.get(Job, job_id)
        if job is None or job.state != JobState.QUEUED:
            return None
        if _stopping.is_set() or _has_running_twin(job.kind, job.project_id, job.arguments):
            job.due_at = now()
            return None
        running = _start(job, watcher)
    return _do(job, running)


def _do(job: Job, running: Run) -> Any:
    g.actor, kind, outages_met = job.actor, job.kind, job.outages
    try:
        with _heartbeat(running), _fenced(running):
            result = _handlers[kind](running)
    except (Exception, KeyboardInterrupt) as error:
        db.session().rollback()
        outage = running.passing_cause(error)
        if not _record_stop(running, error, outage, outages_met + 1):
            raise SupersededError from error
        if outage == overtaking.OVERTAKEN:
            raise overtaking.OvertakenError from error
        raise
    else:
        if _save(running, state=JobState.DONE, result=result, finished_at=now()):
            log.info("Job %d (%s) took %.1f s.", running.job_id, kind, running.seconds)
            for clean_up in running.clean_ups:
                clean_up()
        return result
    finally:
        _here.pop((running.job_id, running.attempt), None)


def _record_stop(running: Run, error: BaseException, outage: str | None, number: int) -> bool:
    """`number` counts outages, if this is one. With the database out too, nothing is recorded: the
    job falls silent, and is revived."""
    if outage and number < MAX_OUTAGES:
        running.position = (0, None, f"{outage} Waiting to try again")
        due_at = now() + _silence() * number
        return _save(running, state=JobState.QUEUED, outages=number, due_at=due_at)
    message = str(error) if isinstance(error, InputError) else f"Stopped by {error!r}."
    return _save(running, state=JobState.FAILED, error=outage or message, finished_at=now())


def hand_back() -> None:
    """For a worker that is told to stop: it takes no more jobs, and queues its own again."""
    _stopping.set()
    with db.writing():
        for running in list(_here.values()):
            running.is_superseded, running.position = True, (0, None, "")
            _save(running, state=JobState.QUEUED, attempts=running.attempt + 1, due_at=now())


def cancel(job: Job) -> None:
    """From now on it can commit nothing, and it stops when it next reports progress."""
    with db.writing():
        kind = lanes.of(job.kind)
        if job.cancelled_by:
            return
        if job.is_finished:
            raise ConflictError(f"Job {job.id} has ended already.")
        if not kind.may_cancel:
            raise ConflictError(
                f"Job {job.id} ({kind.title}) cannot be cancelled, as it would leave the project's "
                "records half changed."
            )
        job.state, job.finished_at, job.cancelled_by = JobState.FAILED, now(), audit.actor()
        job.attempts, job.error = job.attempts + 1, f"Cancelled by {job.cancelled_by}."
        audit.record("job.cancelled", str(job.id), job.project_id, kind=job.kind, of=job.actor)


def run_logged(job_id: int) -> None:
    """`run` for a worker. An error's own text can name a patient's file, so the log omits it."""
    try:
        run(job_id)
    except overtaking.OvertakenError:
        log.info("Job %d was overtaken by an erasure, and will run again.", job_id)
    except InputError:
        log.info("Job %d was refused; its page says why.", job_id)
    except SupersededError:
        log.info("Job %d was cancelled, or passed to another worker.", job_id)
    except Exception as error:
        if outage := outages.cause(error):
            log.warning("Job %d was interrupted. %s", job_id, outage)
        else:
            frames = "".join(traceback.format_tb(error.__traceback__))
            log.error("Job %d stopped with %s\n%s", job_id, type(error).__name__, frames)


def revive() -> None:
    """Enqueue the jobs whose delay has passed, whose message was lost or whose worker is silent."""
    if not _due():
        return
    with db.writing():
        jobs = _due()
        for job in jobs:
            job.deaths += job.state == JobState.RUNNING
            if job.deaths >= MAX_DEATHS:
                job.state, job.finished_at = JobState.FAILED, now()
                job.attempts += 1
                job.error = f"Its worker died {job.deaths} times. Check the machine's memory."
            else:
                job.state, job.due_at = JobState.QUEUED, now() + _silence()
    for job in jobs:
        _enqueue(job)


def _due() -> list[Job]:
    due = select(Job).where(Job.state.in_(UNFINISHED), Job.due_at <= now()).order_by(Job.id)
    jobs = db.session().scalars(due).all()
    return [job for job in jobs if not _has_running_twin(job.kind, job.project_id, job.arguments)]


def _enqueue(job: Job) -> None:
    try:
        current_app.extensions["enqueue"](job.id, lanes.of(job.kind).lane)
    except Exception:
        # The job is committed, so the request has succeeded; `revive` will enqueue it.
        log.exception("Could not enqueue job %d yet.", job.id)


def _save(running: Run, **values: Any) -> bool:
    """False, with nothing saved, if a later attempt has begun."""
    done, total, stage = running.position
    change = update(Job).filter_by(id=running.job_id, attempts=running.attempt)
    change = change.where(Job.state.in_(UNFINISHED))
    change = change.values(done=done, total=total, stage=stage, **values)
    return db.side_by_side(
        lambda: db.session().connection().execute(change).rowcount > 0, {Job: [running.job_id]}
    )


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
                        if not _save(running, state=JobState.RUNNING, due_at=now() + silence):
                            running.is_superseded = True
                            return

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()


def every(app: Flask, interval: timedelta, sweep: Callable[[], object]) -> None:
    """Have each worker call this at its start and then at intervals. It must be quick."""
    app.extensions["sweeps"].append((interval, sweep))


def install(app: Flask) -> None:
    def work(job_id: int) -> None:
        with app.app_context():
            run_logged(job_id)

    first: Huey = app.extensions["installation"].queue
    queues = {
        lane: first
        if lane == lanes.Lane.SHORT
        else type(first)(lane.value, results=False, **first.storage_kwargs)
        for lane in lanes.Lane
    }
    tasks = {lane: queue.task(name="job")(work) for lane, queue in queues.items()}
    app.extensions.update(queues=queues, sweeps=[])
    app.extensions["enqueue"] = lambda job_id, lane: tasks[lane](job_id)
    every(app, timedelta(seconds=1), revive)
