"""Who waits for whom, and for how long."""

import fcntl
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from sqlalchemy import func, select, update
from sqlalchemy.exc import DBAPIError

from app.cases.models import Case
from app.core import audit, db, jobs, locks, outages
from app.core.installation import current
from app.core.models import AuditEvent
from app.operations import health
from app.quality.settings import GoldSettings
from app.reading.models import AnswerKey, Read
from app.scheduling.settings import ExtraReadSettings
from app.scoring import rewriting, runs, scores
from app.work.models import Assignment
from tests.databases import DATABASES
from tests.localising import Team, block
from tests.world import refresh

side_by_side = pytest.mark.parametrize("database", DATABASES[1:])


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    for name in ("REQUEST_WAIT", "WAIT", "STUCK_AFTER"):
        monkeypatch.setattr(locks, name, 0.3)
    monkeypatch.setattr(locks, "_is_stuck", threading.Event())


@contextmanager
def held(app, rows=None, first=lambda: None):
    """Another writer holds these rows, or else the turn, and has stopped."""
    has_begun, may_end = threading.Event(), threading.Event()

    def stall():
        first()
        has_begun.set()
        may_end.wait()

    def write():
        with app.app_context():
            if rows is not None:
                return db.side_by_side(stall, rows)
            with db.writing():
                return stall()

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(write)
        try:
            assert has_begun.wait(30)
            yield writer
        finally:
            may_end.set()


def take(world, client):
    return client.post(f"{world.api}/next")


def send(client, given, what="read", findings=()):
    url = f"/api/v1/assignments/{given.json['assignment']}/{what}"
    return client.put(url, json={"findings": list(findings)})


@side_by_side
def test_other_people_s_work_goes_on_while_a_case_is_held(app, world):
    team, busy = Team(world), world.case()
    painted, _gold = team.positive(), world.case(name="gold")
    assert team.manager.put(f"{world.api}/keys/gold", json={"use": "gold", "findings": []}).json
    ExtraReadSettings.change(world.project, {"budget": 1})
    world.read(world.member("labeller"), busy)  # The first read of a version stores what it asks.
    run = runs.refit(world.project)
    found, seen = scores.of_project(world.project, run), rewriting.revisions(world.project)
    job, brush = jobs.submit(runs.KIND, world.project.id), team.take(2)["assignment"]
    other = world.client(world.member("labeller"))
    GoldSettings.change(world.project, {"rate": 0})
    with held(app, {Case: [busy.id]}):
        for client in (*team.clients[:2], other):
            given = take(world, client)
            assert given.json["case"]["id"] == painted.name
            assert send(client, given, "draft").status_code == 200
            assert send(client, given).json["counted"]
        stroke = {"paint": block().runs.tolist()}
        assert team.clients[2].patch(f"/api/v1/assignments/{brush}/mask", json=stroke).json == {
            "revision": 1
        }
        assert team.put(2, brush, side="left", confirmed=True).json["counted"]
        assert jobs._save(jobs.Run(job.id, None, {}, attempt=0))
        health.sign()
        assert rewriting.rewrite(world.project, found, seen, lambda *_: None)


@side_by_side
def test_gold_is_given_and_marked_while_another_case_is_held(app, world, monkeypatch):
    busy, gold, client = world.case(), world.case(), world.client(world.member("labeller"))
    manager = world.client(world.member("manager"))
    manager.put(f"{world.api}/keys/{gold.name}", json={"use": "gold", "findings": []})
    GoldSettings.change(world.project, {"rate": 0.5})
    monkeypatch.setattr("app.quality.gold.chance.random", lambda: 0.0)
    with held(app, {Case: [busy.id]}):
        assert send(client, take(world, client)).status_code == 200
    assert db.session().scalar(select(Read.case_id)) == db.session().scalar(
        select(AnswerKey.case_id)
    )


@side_by_side
def test_a_held_case_is_not_taken_for_an_empty_queue(app, world):
    case, client = world.case(), world.client(world.member("labeller"))
    with held(app, {Case: [case.id]}):
        assert take(world, client).status_code == 503
    assert take(world, client).json["case"]["id"] == case.name


@side_by_side
@pytest.mark.parametrize("reach", ["own", "changed", "statement"])
def test_a_change_that_reaches_beyond_its_rows_is_done_again_in_turn(world, reach):
    own, other, tries = world.case(), world.case(), []

    def change():
        tries.append(db.session().held is None)
        audit.record("tried", "")
        if reach == "statement":
            db.session().execute(update(Case).filter_by(id=other.id).values(age=99))
        else:
            (own if reach == "own" else other).age = 99

    db.side_by_side(change, {Case: [own.id]})
    refresh()
    assert tries == ([False] if reach == "own" else [False, True])
    assert db.count(select(Case).filter_by(age=99)) == 1
    assert db.count(select(AuditEvent).filter_by(action="tried")) == 1


@side_by_side
def test_a_deadlock_is_done_again_in_turn(app, world, monkeypatch):
    monkeypatch.setattr(locks, "WAIT", 30)
    ids, both = [world.case(age=0).id for _ in range(2)], threading.Barrier(2)

    def cross(first, second):
        def change():
            if db.session().held is not None:
                both.wait()
            db.hold(Case, [second])
            for case in db.session().scalars(select(Case)).all():
                case.age += 1

        with app.app_context():
            db.side_by_side(change, {Case: [first]})

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(cross, ids, reversed(ids)))
    assert db.session().scalars(select(Case.age)).all() == [2, 2]


def stuck(app, world, holder):
    world.case()
    client = world.client(world.member("labeller"))
    given = take(world, client)
    with holder:
        refused, state = send(client, given), client.get("/health")
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
        assert refused.json["message"].startswith(outages.STUCK)
        assert (state.status_code, state.json["writes"], state.json["database"]) == (
            503,
            False,
            True,
        )
        assert client.get(f"/api/v1/assignments/{given.json['assignment']}").status_code == 200
    assert send(client, given).json["counted"]
    assert client.get("/health").json["writes"]


def test_a_stalled_writer_brings_a_clear_refusal_and_health_says_so(app, world):
    stuck(app, world, held(app))


@pytest.mark.parametrize("database", ["sqlite"])
def test_so_does_another_process_that_holds_the_lock_file(app, world):
    @contextmanager
    def locked():
        with (current().config.home / "writer.lock").open("ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    stuck(app, world, locked())


@pytest.mark.parametrize("database", ["sqlite"])
def test_and_another_program_that_holds_the_database(app, world):
    @contextmanager
    def locked():
        with closing(sqlite3.connect(current().engine.url.database)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield

    stuck(app, world, locked())


@side_by_side
def test_postgresql_ends_a_writer_that_has_gone_silent(app, world, monkeypatch):
    monkeypatch.setattr(locks, "SILENCE", 0.2)
    monkeypatch.setattr(locks, "REQUEST_WAIT", 30)
    world.case()
    client = world.client(world.member("labeller"))
    with held(app, first=lambda: audit.record("lost", "")) as writer:
        assert take(world, client).status_code == 200
    assert isinstance(writer.exception(), DBAPIError)
    assert outages.cause(writer.exception()) == outages.DATABASE
    assert not db.count(select(AuditEvent).filter_by(action="lost"))


@side_by_side
def test_a_refit_misses_no_read_that_commits_out_of_order(app, world):
    """It would take the later read's id for proof that it had seen the earlier one."""
    with held(app, {}), pytest.raises(locks.StuckError):
        runs.refit(world.project)
    with db.snapshot(between_writers=True) as session, held(app, {}, lambda: audit.record("x", "")):
        before = session.scalar(select(func.count(AuditEvent.id)))
    assert db.count(select(AuditEvent)) == before + 1


@side_by_side
def test_a_connection_that_the_server_has_closed_is_replaced(app, world):
    world.case()
    client = world.client(world.member("labeller"))
    assert take(world, client).status_code == 200
    with current().engine.connect() as connection:
        connection.exec_driver_sql(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid != pg_backend_pid()"
        )
    assert take(world, client).status_code == 200
    assert db.count(select(Assignment)) == 1
