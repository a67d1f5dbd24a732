"""The platform at scale, through a real server and whole processes, beside Label Studio.

By default at a tenth of full scale; `--full` takes about a quarter of an hour. With `--postgresql`
it uses two new databases on that server, whose own CPU time is not in the figures.
"""

import json
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

import click
import numpy as np
import psycopg
from sqlalchemy import func, select

from app.core import db
from app.reading.models import Read
from app.work.models import Task
from benchmarks import label_studio, pages, study
from benchmarks.programme import PROJECT, Programme, build, cpu_seconds, some_findings
from benchmarks.timing import RADQUORUM, Row, print_table, time_process
from benchmarks.workload import CASES

API = f"/api/v1/projects/{PROJECT}"
PARTS = ("start", "requests", "crowd", "consensus", "test-set", "export", "study", "pages")


class Caller:
    def __init__(self, port: int, token: str) -> None:
        self.connection, self.seconds = HTTPConnection("127.0.0.1", port), []
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def call(self, method: str, path: str, body: object = None):
        began = time.perf_counter()
        self.connection.request(method, path, json.dumps(body or {}), self.headers)
        response = self.connection.getresponse()
        answer = response.read()
        self.seconds.append(time.perf_counter() - began)
        if response.status not in (200, 202):
            raise RuntimeError(f"{method} {path} gave {response.status}: {answer[:300]}")
        return json.loads(answer)

    def take(self) -> int:
        return self.call("POST", f"{API}/next")["assignment"]

    def submit(self, assignment: int, rng: np.random.Generator) -> None:
        self.call("PUT", f"/api/v1/assignments/{assignment}/read", {"findings": some_findings(rng)})


def request_cpu(programme: Programme) -> np.ndarray:
    """Server CPU ms for a `next` and for a submit: each labeller takes, then each submits."""
    rng, spent, rounds = np.random.default_rng(1), np.zeros(2), 3
    with programme.serve("--no-worker", "--processes", "1") as (port, server):
        callers = [Caller(port, token) for token in programme.tokens["labeller"]]
        for number in range(rounds + 1):
            marks = [cpu_seconds(server)]
            given = [caller.take() for caller in callers]
            marks.append(cpu_seconds(server))
            for caller, assignment in zip(callers, given, strict=True):
                caller.submit(assignment, rng)
            spent += np.diff([*marks, cpu_seconds(server)]) * (number > 0)
    return 1000 * spent / (rounds * len(callers))


def _reads(programme: Programme) -> tuple[int, int]:
    """All reads, and the places held beyond those wanted."""
    with programme.open().app_context():
        over = select(func.count()).where(Task.done > Task.wanted)
        return db.session().scalar(select(func.count(Read.id))), db.session().scalar(over)


def crowd(programme: Programme, rounds: int = 10, pause: float = 5) -> list[Row]:
    before, _ = _reads(programme)
    with programme.serve() as (port, _server):
        callers = [Caller(port, token) for token in programme.tokens["labeller"]]
        for caller in callers:
            caller.submit(caller.take(), np.random.default_rng(0))
            caller.seconds.clear()
        manager, start = Caller(port, programme.tokens["manager"][0]), time.monotonic()

        def work(number: int) -> None:
            rng, caller = np.random.default_rng(number), callers[number]
            due = start + rng.uniform(0, pause)
            for turn in range(rounds):
                time.sleep(max(0, due + turn * pause - time.monotonic()))
                caller.submit(caller.take(), rng)

        with ThreadPoolExecutor(len(callers)) as pool:
            working = [pool.submit(work, number) for number in range(len(callers))]
            while not all(each.done() for each in working):  # A refit is always under way.
                manager.call("POST", f"{API}/consensus")
                time.sleep(3)
        errors = [each.exception() for each in working if each.exception()]
    after, extra = _reads(programme)
    p95 = 1000 * np.percentile(np.concatenate([each.seconds for each in callers]), 95)
    faults = len(errors) + extra + abs(after - before - len(callers) * (rounds + 1))
    return [
        Row(f"{len(callers)} labellers during refits: p95", p95, "ms", None, "100 ms", p95 < 100),
        Row("Errors, lost reads and extra reads", faults, "", None, "0", faults == 0),
    ]


def start(folder: Path, peer: label_studio.Figures | None) -> list[Row]:
    began = time.perf_counter()
    with Programme(folder).serve() as (port, _):
        connection = HTTPConnection("127.0.0.1", port)
        connection.request("GET", "/sign-in")
        connection.getresponse().read()
        first = time.perf_counter() - began
    help_ = np.median([time_process([*RADQUORUM, "--help"]).wall for _ in range(5)])
    return [
        Row(
            "First start, to the first page",
            first,
            "s",
            peer and peer.first_start,
            "5 s",
            first < 5,
        ),
        Row("--help", help_, "s", None, "0.3 s", help_ < 0.3),
    ]


def requests(small: Programme, large: Programme, peer: label_studio.Figures | None) -> list[Row]:
    theirs = (1000 * peer.next_cpu, 1000 * peer.submit_cpu) if peer else (None, None)
    return [
        Row(f"{what}, {size}: CPU", ours, "ms", other, "5 times less", other and other >= 5 * ours)
        for size, programme in (("2,000 cases", small), ("at scale", large))
        for what, ours, other in zip(
            ("Next", "Submit"), request_cpu(programme), theirs, strict=True
        )
    ]


def consensus(programme: Programme, rounds: int = 7) -> list[Row]:
    """After a thousand new reads, which is what the crowd makes between automatic refits."""
    rng = np.random.default_rng(2)
    with programme.serve("--no-worker") as (port, _):
        for token in programme.tokens["labeller"]:
            caller = Caller(port, token)
            for _ in range(rounds):
                caller.submit(caller.take(), rng)
    walls = {"rewriting every case": programme.full_rewrite}
    walls["after new reads"] = programme.run("consensus", PROJECT).wall
    return [
        Row(f"consensus, to updated queues: {which}", wall, "s", None, "30 s", wall < 30)
        for which, wall in walls.items()
        if wall
    ]


def export(programme: Programme, folder: Path, cases: int, peer) -> list[Row]:
    programme.run("consensus", PROJECT)
    cost = programme.run("export", PROJECT, folder / "export")
    theirs = peer and cases / peer.exported_a_second
    return [
        Row("Freeze and export", cost.wall, "s", theirs, "30 s", cost.wall < 30),
        Row("Freeze and export: memory", cost.peak_mb, "MB", None, "2 GB", cost.peak_mb < 2000),
    ]


def reader_study(programme: Programme, folder: Path) -> list[Row]:
    rows, tokens = study.measure(programme, folder)
    with programme.serve("--no-worker") as (port, _):
        callers = [Caller(port, token) for token in tokens]
        for caller in callers * 5:
            given = caller.call("POST", f"{API}/rate/{study.NAME}/next")["assignment"]
            caller.call("PUT", f"/api/v1/assignments/{given}/rating", {"ratings": {}})
    p95 = 1000 * np.percentile(np.concatenate([each.seconds for each in callers]), 95)
    return [*rows, Row("A study's next and submit: p95", p95, "ms", None, "100 ms", p95 < 100)]


def _database(server: str | None, name: str) -> str:
    if not server:
        return ""
    with psycopg.connect(server, autocommit=True) as connection:
        if not connection.execute("SELECT 1 FROM pg_database WHERE datname = %s", [name]).rowcount:
            connection.execute(f"CREATE DATABASE {name}")
    return f"{server.rpartition('/')[0]}/{name}"


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--full", is_flag=True)
@click.option("--no-peer", is_flag=True)
@click.option("--postgresql", metavar="URL")
@click.option("--keep", type=Path, help="Build the projects in this folder, and use them again.")
def main(parts, full: bool, no_peer: bool, postgresql: str | None, keep: Path | None) -> None:
    cases, parts, rows = CASES if full else CASES // 10, parts or PARTS, []
    peer = None if no_peer else label_studio.measure()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)

        def built(size: int) -> Programme:
            url = _database(postgresql, f"radquorum_benchmark_{size}")
            return build((keep or folder) / str(size), size, url)

        large = built(cases)
        if "start" in parts:
            rows += start(folder, peer)
        if "requests" in parts:
            rows += requests(built(2000), large, peer)
        if "crowd" in parts:
            rows += crowd(large)
        if "consensus" in parts:
            rows += consensus(large)
        if "test-set" in parts:
            wanted = ("--minimum-size", "2000", "--random", "500", "--positives", "50")
            wall = large.run("test-set", "choose", PROJECT, *wanted).wall
            rows.append(Row("test-set choose", wall, "s", None, "20 s", wall < 20))
        if "export" in parts:
            rows += export(large, folder, cases, peer)
        if "study" in parts:
            rows += reader_study(large, folder)
        if "pages" in parts:
            rows += pages.slowest(large)
    database = "PostgreSQL" if postgresql else "SQLite"
    print_table(f"{cases:,} cases on {database}", rows, peer="Label Studio")


if __name__ == "__main__":
    main()
