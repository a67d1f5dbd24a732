"""Twins, cancelling and handing back, with a handler that waits to be let go."""

import io
import json
import threading
from contextlib import contextmanager
from queue import Queue

import pytest
from sqlalchemy import select

from app.core import audit, db, jobs, lanes
from app.core.errors import ConflictError
from app.core.installation import current
from app.core.models import AuditEvent, Job, JobState
from tests.world import World, refresh


class Held:
    """Stands in for packing a download."""

    def __init__(self, app):
        self.app, self.begun, self.let_go = app, Queue(), threading.Event()

    def __call__(self, run):
        self.begun.put(run)
        while not self.let_go.wait(0.01):
            run.progress(run.position[0] + 1)
        audit.record("test.written", str(run.job_id))
        return "packed"

    @contextmanager
    def running(self, job_id):
        def work():
            with self.app.app_context():
                jobs.run_logged(job_id)

        self.let_go.clear()
        (thread := threading.Thread(target=work)).start()
        try:
            self.begun.get(timeout=30)
            yield thread
        finally:
            self.let_go.set()
            thread.join()
            refresh()


@pytest.fixture
def held(app, world, monkeypatch):
    world.run_jobs()
    monkeypatch.setitem(jobs._handlers, "pack-release", handler := Held(app))
    return handler


def written():
    return db.session().scalars(select(AuditEvent.subject).filter_by(action="test.written")).all()


def test_every_kind_of_job_has_its_line_in_the_table_of_lanes(app):
    assert {kind for kind in jobs._handlers if not kind.startswith("test-")} <= set(lanes.KINDS)


def test_twins_take_turns_and_other_work_does_not_wait(app, world, held):
    first, twin, other = (jobs.submit("pack-release", world.project.id, n=n).id for n in (1, 1, 2))
    enqueued = []
    app.extensions["enqueue"] = lambda *message: enqueued.append(message)
    with held.running(first):
        assert jobs.run(twin) is None
        jobs.revive()
        assert not enqueued
        with held.running(other):
            pass
    jobs.revive()
    assert enqueued == [(twin, "bulk")]
    assert jobs.run(twin) == "packed"


def test_a_command_waits_for_a_running_twin(world, held):
    first = jobs.submit("pack-release", world.project.id, formats=("nifti",)).id
    with held.running(first):
        jobs.run_here(
            "pack-release", world.project.id, lambda *_: held.let_go.set(), formats=("nifti",)
        )
    assert written() == [str(first), str(first + 1)]


def test_a_job_that_is_handed_back_has_not_died(world, held, monkeypatch):
    job = jobs.submit("pack-release", world.project.id)
    for _ in range(jobs.MAX_DEATHS + 1):
        monkeypatch.setattr(jobs, "_stopping", threading.Event())
        with held.running(job.id) as thread:
            jobs.hand_back()
            thread.join()
        assert jobs.run(job.id) is None
        jobs.revive()
    monkeypatch.setattr(jobs, "_stopping", threading.Event())
    world.run_jobs()
    assert (job.state, job.deaths, written()) == (JobState.DONE, 0, [str(job.id)])


def test_a_manager_cancels_a_running_job(world, held):
    manager = world.client(world.member("manager", name="mia"))
    job_id = jobs.submit("pack-release", world.project.id).id
    with held.running(job_id) as thread:
        (listed,) = manager.get(f"{world.api}/jobs?state=running").json["jobs"]
        assert (listed["id"], listed["lane"], listed["may_cancel"]) == (job_id, "bulk", True)
        for _ in range(2):
            assert manager.post(f"{world.api}/jobs/{job_id}/cancel").json["state"] == "cancelled"
        thread.join(30)
        assert not thread.is_alive()
    assert not written()
    assert manager.get(f"{world.api}/jobs/{job_id}").json["state"] == "failed"
    assert manager.get(f"{world.api}/jobs?state=failed").json["jobs"] == []
    (event,) = manager.get(f"{world.api}/audit?action=job.cancelled").json["events"]
    assert (event["actor"], event["subject"]) == ("mia", str(job_id))


def test_a_command_says_who_cancelled_it(world, monkeypatch):
    manager = world.client(world.member("manager", name="mia"))

    def cancelled_meanwhile(run):
        manager.post(f"{world.api}/jobs/{run.job_id}/cancel")
        audit.record("test.written", "late")

    monkeypatch.setitem(jobs._handlers, "freeze", cancelled_meanwhile)
    with pytest.raises(ConflictError, match="Cancelled by mia"):
        jobs.run_here("freeze", world.project.id)
    assert not written()


def test_cancelling_removes_the_table_that_waited(world):
    manager = world.client(world.member("manager"))
    table = io.BytesIO(f"case,reader,findings\n{world.case().name},earlier,".encode())
    manager.post(f"{world.api}/reads", data={"table": (table, "t.csv"), "asked": "all"})
    (job,) = jobs.latest("import-reads", world.project.id)
    assert list(current().store.sizes("uploads"))
    assert manager.post(f"{world.api}/jobs/{job.id}/cancel").status_code == 200
    assert jobs.run(job.id) is None
    assert not list(current().store.sizes("uploads"))


def test_what_cannot_be_cancelled(app, world, held):
    manager = world.client(world.member("manager"))
    held.let_go.set()
    jobs.run(ended := jobs.submit("pack-release", world.project.id).id)
    erasure = jobs.submit("erase-patient", world.project.id, patient=1).id
    foreign = jobs.submit("freeze", World(app, name="chest").project.id).id
    answers = [manager.post(f"{world.api}/jobs/{n}/cancel") for n in (ended, erasure, foreign)]
    assert [answer.status_code for answer in answers] == [409, 409, 404]
    assert not db.count(select(Job).filter_by(state=JobState.FAILED))
    assert manager.get(f"{world.api}/jobs?state=lost").status_code == 422


def test_the_commands_list_and_cancel(world, cli):
    job_id = jobs.submit("freeze", world.project.id, name=None).id
    listed = cli("jobs", "list", "head", "--state", "queued")
    assert "Freeze a release" in " ".join(listed.stdout.split())
    assert "No worker takes bulk jobs" in listed.stderr
    cli("jobs", "cancel", "head", str(job_id))
    (record,) = json.loads(cli("jobs", "list", "head", "--state", "cancelled", "--json").stdout)
    assert (record["id"], record["cancelled_by"]) == (job_id, audit.COMMAND_LINE)
