"""Servers, workers, the disk and the database fail while people work."""

import re
import shutil
import threading

import pytest
import requests

from app.core import outages
from app.core.installation import current
from app.core.models import JobState
from app.scoring import runs
from tests.databases import opened
from tests.localising import BLEED, brain
from tests.production import services
from tests.production.crowd import (
    Crowd,
    Interrupter,
    Person,
    jobs_have_finished,
    jobs_in,
    write_studies,
)
from tests.production.processes import free_port, until
from tests.world import World

CASES = 6


def prepare(world, port):
    urls = [f"http://127.0.0.1:{port}"]
    crowd, manager = Crowd(world, urls), Person(world, "manager", urls)
    for _ in range(CASES):
        world.case(brain())
    return crowd, manager


def work_through(crowd, manager):
    """Every case is read, decided and localised."""
    crowd.together(crowd.read)
    for case in manager.json("GET", "cases")["cases"]:
        manager.call("POST", f"cases/{case['id']}/referrals", json={"findings": [BLEED]})
    crowd.together(crowd.decide)
    until(lambda: crowd.together(crowd.localise) or len(crowd.masks) == 3 * CASES)
    assert (len(crowd.reads), len(crowd.decisions)) == (3 * CASES, CASES)


def all_fused(manager):
    cases = manager.json("GET", "cases")["cases"]
    shown = (manager.json("GET", f"cases/{case['id']}/masks/{BLEED}") for case in cases)
    return all(each["outcome"] for each in shown)


def test_the_server_is_killed_during_submits(world, settings, fleet, command):
    crowd, manager = prepare(world, port := free_port())
    fleet.settings |= settings
    fleet.start("worker")
    servers = [fleet.serve("--no-worker", port=port, processes=2)]

    def kill_and_restart():
        servers[-1].kill()
        servers.append(fleet.serve("--no-worker", port=port, processes=2))

    crowd.before_submit = killer = Interrupter(kill_and_restart, read=7, decision=2, localisation=7)
    work_through(crowd, manager)
    killer.join()
    assert len(servers) == 4
    assert set(crowd.setbacks) == {"connection"}
    until(lambda: all_fused(manager))
    crowd.require_kept_once()
    assert command(settings, "check")["ok"]


def test_workers_are_killed_during_import_consensus_and_export(
    world, settings, fleet, command, tmp_path
):
    points = ["import:put:2", "import:return:1", f"{runs.KIND}:commit:1", "freeze:put:3"]
    points += ["pack-release:put:1"]
    (deaths := tmp_path / "deaths").mkdir()
    fleet.settings |= settings
    urls, stopped = [fleet.serve("--no-worker").url], threading.Event()
    crowd, manager = Crowd(world, urls), Person(world, "manager", urls)

    def supervise():
        while not stopped.is_set():
            worker = fleet.start(deaths, *points, module="tests.production.doomed_worker")
            while worker.is_alive and not stopped.wait(0.05):
                pass

    (supervisor := threading.Thread(target=supervise)).start()
    try:
        imported = manager.result(manager.upload(write_studies(tmp_path, 4)))
        assert imported["statuses"] == {"ready": 4}
        crowd.together(crowd.read)
        manager.result(manager.json("POST", "consensus"))
        files = manager.export()
        until(jobs_have_finished)
    finally:
        stopped.set()
        supervisor.join()
    assert {path.name for path in deaths.iterdir()} == set(points)
    assert len(files["reads.csv"].splitlines()) == 1 + 12
    assert len(manager.json("GET", "releases")) == 1
    crowd.require_kept_once()
    assert command(settings, "check")["ok"]
    assert len(list(current().store.sizes("series"))) == 4
    assert not [*current().store.sizes("staging"), *current().config.home.glob("scratch/*")]


def test_the_disk_fills(fleet, command, tmp_path):
    (mount := tmp_path / "disk").mkdir()
    with opened(tmp_path / "before") as app, app.app_context():
        crowd, manager = prepare(World(app), port := free_port())
    kind = services.SmallDisk if services.SmallDisk.is_possible(mount) else services.FileSizeLimit
    disk = kind(mount, fleet)
    try:
        shutil.copytree(tmp_path / "before", disk.path / "home")
        fleet.settings["RADQUORUM_HOME"] = str(mount / "home")
        server = fleet.serve(port=port)
        until(lambda: requests.get(f"{server.url}/health").json()["worker"])
        paths, refusals = write_studies(tmp_path, 2), []

        def fill():
            refusals.append((crowd.setbacks + manager.setbacks).total())
            disk.fill()

        def free_once_refused():
            try:
                until(lambda: (crowd.setbacks + manager.setbacks).total() > refusals[-1])
            finally:
                disk.free()

        crowd.before_submit = filler = Interrupter(free_once_refused, fill, read=2, localisation=2)
        work_through(crowd, manager)
        filler.join()
        assert refusals[0] < refusals[1] < (crowd.setbacks + manager.setbacks).total()
        assert all(said.startswith((outages.DISK, outages.STORE)) for said in crowd.setbacks)
        started, before = manager.upload(paths), len(fleet.log)
        disk.fill()

        def has_met_it():
            job = manager.json("GET", started["url"])
            assert job["state"] != "failed", job
            said = re.search("was interrupted|revive stopped|not enqueue", fleet.log[before:])
            return said or job["state"] == "done"

        until(has_met_it)
        disk.free()
        assert manager.result(started)["statuses"] == {"ready": 2}
        until(lambda: requests.get(f"{server.url}/health").json()["status"] == "ok")
        assert len(manager.export()["reads.csv"].splitlines()) == 1 + 3 * CASES
        fleet.kill()
        shutil.copytree(disk.path / "home", tmp_path / "after")
    finally:
        fleet.kill()
        disk.remove()
    with opened(tmp_path / "after") as app, app.app_context():
        crowd.require_kept_once()
        assert not jobs_in(JobState.FAILED)
    assert command({"RADQUORUM_HOME": tmp_path / "after"}, "check")["ok"]


@pytest.fixture
def cluster():
    server = services.Cluster()
    try:
        server.start()
        yield server
    finally:
        server.remove()


def test_the_database_restarts(cluster, fleet, command, tmp_path):
    with opened(tmp_path / "home", cluster.url) as app, app.app_context():
        crowd, manager = prepare(World(app), port := free_port())
        settings = current().config.as_environment()
    fleet.settings |= settings | {"RADQUORUM_JOB_SILENCE": "3", "RADQUORUM_METRICS_TOKEN": "t"}
    server, seen = fleet.serve(port=port), []
    until(lambda: requests.get(f"{server.url}/health").json()["worker"])

    def restart():
        cluster.crash()
        health = requests.get(f"{server.url}/health")
        metrics = requests.get(f"{server.url}/metrics", headers={"Authorization": "Bearer t"})
        down = 'radquorum_up{part="database"} 0.0' in metrics.text
        page = requests.get(f"{server.url}/sign-in")
        seen.append((health.status_code, down, page.status_code, outages.DATABASE in page.text))
        cluster.start()

    crowd.before_submit = restarter = Interrupter(restart, read=7, decision=2, localisation=7)
    work_through(crowd, manager)
    restarter.join()
    started = manager.upload(write_studies(tmp_path, 2))
    restart()
    assert seen == [(503, True, 503, True)] * 4
    assert all(said.startswith(outages.DATABASE) for said in crowd.setbacks)
    assert manager.result(started)["statuses"] == {"ready": 2}
    with opened(tmp_path / "home", cluster.url) as app, app.app_context():
        until(jobs_have_finished)
        crowd.require_kept_once()
    assert command(settings, "check")["ok"]
