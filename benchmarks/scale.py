"""The platform at scale, through a real server and whole processes, beside Label Studio.

By default at a tenth of full scale; `--full` takes about a quarter of an hour. With `--postgresql`
it makes databases named `radquorum_benchmark_…` on that server, whose own CPU time is not in the
figures. `machines` needs that option.
"""

import tempfile
import time
from http.client import HTTPConnection
from pathlib import Path

import click
import numpy as np
import psycopg

from benchmarks import callers, label_studio, machines, pages, study
from benchmarks.callers import API, Caller
from benchmarks.programme import PROJECT, Programme, build, cpu_seconds
from benchmarks.timing import RADQUORUM, Row, print_table, time_process
from benchmarks.workload import CASES

PARTS = (
    *("start", "requests", "crowd", "machines", "consensus"),
    *("test-set", "export", "study", "pages"),
)
SMALL = 2000


def request_cpu(programme: Programme) -> np.ndarray:
    """Server CPU ms for a `next` and for a submit: each labeller takes, then each submits."""
    spent, rounds = np.zeros(2), 3
    with programme.serve("--no-worker", "--processes", "1") as (port, server):
        crowd = callers.labellers(programme, port)
        for number in range(rounds + 1):
            marks = [cpu_seconds(server)]
            given = [labeller.take() for labeller in crowd]
            marks.append(cpu_seconds(server))
            for labeller, assignment in zip(crowd, given, strict=True):
                labeller.submit(assignment)
            spent += np.diff([*marks, cpu_seconds(server)]) * (number > 0)
    return 1000 * spent / (rounds * len(crowd))


def during_refits(programme: Programme) -> list[Row]:
    before, crowd = programme.reads(), callers.gather(programme)
    with programme.serve() as (port, _server):
        callers.share_out(crowd, [port])
        manager = Caller(port, programme.tokens["manager"][0])

        def refit() -> None:
            manager.call("POST", f"{API}/consensus")
            time.sleep(3)

        p95, errors = callers.paced(crowd, refit)
    lost = abs(programme.reads() - before - sum(each.reads for each in crowd))
    faults = errors + lost + programme.overfilled()
    return [
        Row(f"{len(crowd)} labellers during refits: p95", p95, "ms", None, "100 ms", p95 < 100),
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
    with programme.serve("--no-worker") as (port, _):
        for labeller in callers.labellers(programme, port):
            for _ in range(rounds):
                labeller.do_a_case()
    walls = {"rewriting every case": programme.full_rewrite}
    walls["after new reads"] = programme.run("consensus", PROJECT).wall
    # No fit starts from another method's.
    programme.run("project", "settings", PROJECT, "consensus.method=majority")
    programme.run("consensus", PROJECT)
    programme.run("project", "settings", PROJECT, "consensus.method=pooled")
    walls["cold, after another method"] = programme.run("consensus", PROJECT).wall
    return [
        Row(f"consensus, to updated queues: {which}", wall, "s", None, "10 s", wall < 10)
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
        readers = [Caller(port, token) for token in tokens]
        for caller in readers * 5:
            given = caller.call("POST", f"{API}/rate/{study.NAME}/next")["assignment"]
            caller.call("PUT", f"/api/v1/assignments/{given}/rating", {"ratings": {}})
    p95 = 1000 * np.percentile(np.concatenate([each.seconds for each in readers]), 95)
    return [*rows, Row("A study's next and submit: p95", p95, "ms", None, "100 ms", p95 < 100)]


def _database(server: str | None, name: str, *, anew: bool = False) -> str:
    if not server:
        return ""
    with psycopg.connect(server, autocommit=True) as connection:
        if anew:
            connection.execute(f"DROP DATABASE IF EXISTS {name}")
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
            rows += requests(built(SMALL), large, peer)
        if "crowd" in parts:
            rows += during_refits(large)
        if "machines" in parts and postgresql:
            # Each starts afresh, since the other parts use up the unread cases.
            ours, released = (
                make(
                    folder / name,
                    cases,
                    _database(postgresql, f"radquorum_benchmark_{name}", anew=True),
                )
                for name, make in (("now", build), ("released", machines.build_released))
            )
            rows += machines.measure(ours, released)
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
