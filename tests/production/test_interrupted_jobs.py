"""Each kind of job is cut short at each of its commits in turn, and still does its work once."""

import errno
import io
import threading
from contextlib import suppress
from datetime import timedelta

import pytest
from sqlalchemy import event, func, select, update

from app.cases import uploads
from app.cases.models import Series
from app.core import audit, db, jobs, outages
from app.core.columns import now
from app.core.installation import current
from app.core.models import AuditEvent, Job, JobState
from app.reading.models import Read
from app.releases.models import Release
from tests.localising import BLEED, Team, block
from tests.production.crowd import jobs_in, write_studies
from tests.world import refresh


class Death(BaseException):
    """Passes every handler of errors, as a killed process does."""


def silence():
    """As if a minute had passed with no word from any worker."""
    with db.writing() as session:
        session.execute(update(Job).values(due_at=now() - timedelta(seconds=1)))
    jobs.revive()


def run_dying(app, job_id, commits):
    def count_down(_session):
        nonlocal commits
        if (commits := commits - 1) == 0:
            raise Death

    with app.app_context(), suppress(Death):
        event.listen(db.session(), "before_commit", count_down)
        jobs.run(job_id)


def finish_all(app):
    """The first commit takes the job, so its nth attempt dies at the nth commit of its own."""
    deaths = 0
    while waiting := jobs_in(JobState.QUEUED):
        run_dying(app, waiting[0].id, waiting[0].attempts + 2)
        deaths += len(jobs_in(JobState.RUNNING))
        silence()
    assert [job.error for job in jobs_in(JobState.FAILED)] == []
    return deaths


def count(table):
    return db.session().scalar(select(func.count()).select_from(table))


def test_jobs_die_at_every_commit(app, world, settings, command, monkeypatch, tmp_path):
    monkeypatch.setattr(jobs, "MAX_DEATHS", 100)
    team = Team(world)
    files = [(io.BytesIO(path.read_bytes()), path.name) for path in write_studies(tmp_path, 3)]
    team.manager.post(f"{world.api}/imports", data={"files": files})
    assert finish_all(app) >= 3
    listed = team.manager.get(f"{world.api}/cases").json["cases"]
    assert ([case["status"] for case in listed], count(Series)) == (["ready"] * 3, 3)

    rows = [f"{case['id']},earlier-{n}," for case in listed for n in range(3)]
    table = io.BytesIO("\n".join(["case,reader,findings", *rows]).encode())
    sent = team.manager.post(f"{world.api}/reads", data={"table": (table, "t.csv"), "asked": "all"})
    assert sent.status_code == 202, sent.json
    case = team.positive()
    finish_all(app)
    assert count(Read) == 9

    for number in range(3):
        team.answer(number, block())
    team.manager.post(f"{world.api}/consensus")
    team.manager.post(f"{world.api}/releases", json={"name": "first"})
    assert finish_all(app) >= 3
    assert team.fused(case, BLEED) == block()
    team.manager.post(f"{world.api}/releases/first/downloads", json={})
    finish_all(app)
    with_patient = db.session().scalar(select(Release.files))["labels.csv"]["key"]
    team.manager.post(f"{world.api}/erasures", json={"patient": listed[0]["id"]})
    assert finish_all(app) >= 3
    assert (count(Series), count(Read)) == (3, 6)
    assert (
        listed[0]["id"] not in team.manager.get(f"{world.api}/releases/first/files/labels.csv").text
    )
    assert command(settings, "check")["ok"]
    uploads.sweep()
    assert not [*current().store.sizes("staging"), *current().store.sizes("uploads")]
    assert not list(current().store.sizes("downloads"))
    assert with_patient not in dict(current().store.sizes())


def test_a_worker_that_was_taken_for_dead_can_no_longer_write(app, world):
    paused, resumed = threading.Event(), threading.Event()

    @jobs.handler("test-slow")
    def slow(run):
        if run.attempt == 1:
            paused.set()
            resumed.wait(60)
        audit.record("test.written", str(run.attempt))
        return run.attempt

    def first_worker():
        with app.app_context():
            jobs.run_logged(job_id)

    job_id = jobs.submit("test-slow", world.project.id).id
    (thread := threading.Thread(target=first_worker)).start()
    paused.wait(60)
    silence()
    world.run_jobs()
    resumed.set()
    thread.join()
    assert db.session().get(Job, job_id).result == 2
    written = select(AuditEvent.subject).filter_by(action="test.written")
    assert db.session().scalars(written).all() == ["2"]


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_job_waits_out_an_outage_but_not_for_ever(world):
    @jobs.handler("test-full")
    def write(run):
        if run.attempt < run.arguments["room_at"]:
            raise OSError(errno.ENOSPC, "No space left on device")

    lucky, doomed = (jobs.submit("test-full", world.project.id, room_at=n) for n in (9, 99))
    while waiting := jobs_in(JobState.QUEUED):
        jobs.run_logged(waiting[0].id)
        silence()
    refresh()
    assert (lucky.state, doomed.state, doomed.error) == ("done", "failed", outages.DISK)
