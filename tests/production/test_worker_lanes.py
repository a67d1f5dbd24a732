"""Real workers, with a bulk job that never ends."""

import signal

import psutil
import pytest
import requests

from app.core import jobs
from app.core.models import JobState
from app.operations import health
from tests.production.crowd import jobs_in
from tests.production.processes import free_port, until


@pytest.fixture
def endless(world):
    """Exports that outnumber a worker's threads."""
    return [jobs.submit("pack-release", world.project.id, release=n).id for n in range(4)]


def test_short_jobs_pass_bulk_ones_and_a_clean_stop_is_no_death(world, settings, fleet, endless):
    fleet.settings |= settings | {"RADQUORUM_JOB_SILENCE": "600"}
    worker = fleet.start("worker", module="tests.production.endless_worker")
    until(lambda: len(jobs_in(JobState.RUNNING)) == 2)
    short = jobs.submit("inclusion", world.project.id).id
    until(lambda: short in [job.id for job in jobs_in(JobState.DONE)])
    worker.child.send_signal(signal.SIGTERM)
    assert worker.child.wait(30) == 0
    waiting = {job.id: job.deaths for job in jobs_in(JobState.QUEUED)}
    assert waiting.items() >= dict.fromkeys(endless, 0).items()


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_worker_keeps_to_its_lane(world, settings, fleet, endless):
    short = jobs.submit("inclusion", world.project.id).id
    fleet.start("worker", "--lane", "short", module="tests.production.endless_worker", **settings)
    until(lambda: short in [job.id for job in jobs_in(JobState.DONE)])
    assert {job.id for job in jobs_in(JobState.QUEUED) if not job.attempts} >= set(endless)
    until(health.workers)
    assert (health.unserved(), health.parts()["worker"]) == (["bulk"], False)


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_server_outlasts_its_worker(settings, fleet):
    server = fleet.serve(**settings)
    until(lambda: requests.get(f"{server.url}/health").json()["worker"])
    children = psutil.Process(server.child.pid).children()
    server.child.send_signal(signal.SIGTERM)
    assert server.child.wait(30) == 0
    assert (len(children), [each for each in children if each.is_running()]) == (2, [])


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_job_and_a_request_each_keep_to_one_core(world, settings, fleet):
    port, counting = free_port(), {"module": "tests.production.counting_threads", **settings}
    jobs.submit("pack-release", world.project.id)
    fleet.start("worker", **counting)
    fleet.start("serve", "--port", port, "--processes", 1, "--no-worker", **counting)

    def counted():
        return [job.result for job in jobs_in(JobState.DONE) if job.kind == "pack-release"]

    until(counted)
    until(lambda: requests.get(f"http://127.0.0.1:{port}"))
    assert [*counted(), requests.get(f"http://127.0.0.1:{port}").json()] == 2 * [{"threads": 1}]
