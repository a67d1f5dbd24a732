"""Two servers with their own data folders and a distant PostgreSQL, beside the first release."""

import io
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import psutil

from app.core.keys import KEY_FILE
from benchmarks import callers, distance, peers
from benchmarks.programme import Programme, cpu_seconds
from benchmarks.timing import ROOT, Row

RELEASE, ADDED_SECONDS = "d00ce14", 0.002
#: Enough to keep every place of both servers busy.
_FLAT_OUT = 40
_BUILD = (
    "import sys, pathlib, benchmarks.programme as programme; "
    "programme.build(pathlib.Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3])"
)


def build_released(folder: Path, cases: int, database_url: str) -> Programme:
    """The same programme, made and served by the release's own code."""
    source = peers.FOLDER / RELEASE
    if not source.exists():
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(source, filter="data")
    command = [sys.executable, "-c", _BUILD, folder.resolve(), str(cases), database_url]
    subprocess.run(command, cwd=source, check=True)
    return Programme(folder, database_url, source=source)


@contextmanager
def _two_servers(programme: Programme) -> Iterator[tuple[list[int], list[psutil.Process], float]]:
    """Their ports and processes, and the round trip. The first has the worker."""
    with ExitStack() as stack:
        url = stack.enter_context(distance.far_away(programme.database_url, ADDED_SECONDS))
        round_trip = distance.round_trip(url)
        first = replace(programme, database_url=url)
        second = replace(first, folder=Path(stack.enter_context(tempfile.TemporaryDirectory())))
        (second.folder / "home").mkdir()
        shutil.copy(first.folder / "home" / KEY_FILE, second.folder / "home")
        ports, servers = zip(
            stack.enter_context(first.serve("--processes", "1")),
            stack.enter_context(second.serve("--processes", "1", "--no-worker")),
            strict=True,
        )
        yield list(ports), list(servers), round_trip


def measure(ours: Programme, released: Programme) -> list[Row]:
    few, crowd = callers.gather(released)[:_FLAT_OUT], callers.gather(ours)
    with _two_servers(released) as (ports, _, _):
        callers.share_out(few, ports)
        theirs, their_errors = callers.flat_out(few)
    if their_errors:
        raise RuntimeError(f"{their_errors} labellers met an error in {RELEASE}.")
    before = ours.reads()
    with _two_servers(ours) as (ports, servers, round_trip):
        callers.share_out(crowd, ports)
        rate, errors = callers.flat_out(crowd[:_FLAT_OUT])
        spent, done = sum(map(cpu_seconds, servers)), sum(each.reads for each in crowd)
        p95, more = callers.paced(crowd)
        spent, reads = sum(map(cpu_seconds, servers)) - spent, sum(each.reads for each in crowd)
    faults = errors + more + ours.overfilled() + abs(ours.reads() - before - reads)
    return [
        Row("Two servers: round trip to the database", 1000 * round_trip, "ms"),
        Row(f"{len(crowd)} labellers: p95", p95, "ms", None, "150 ms", p95 < 150),
        Row("Servers' and worker's CPU for a case", 1000 * spent / (reads - done), "ms"),
        Row(f"Cases a second, beside {RELEASE}", rate, "", theirs, "4×", rate >= 4 * theirs, True),
        Row("Errors, lost reads and extra reads", faults, "", None, "0", faults == 0),
    ]
