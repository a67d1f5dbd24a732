"""Measure a call or a whole process, and print figures beside their peers and targets."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

ROOT = Path(__file__).resolve().parent.parent
REFERENCE_DATA = Path(os.environ.get("RADQUORUM_REFERENCE_DATA", ROOT.parent / "shared" / "data"))
RADQUORUM = [sys.executable, "-m", "app"]

# A forked child inherits its parent's peak memory, so a small launcher stands between them.
_LAUNCHER = """
import os, subprocess, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[2:]).pid, 0)
wall = time.perf_counter() - began
with open(sys.argv[1], "w") as file:
    print(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss, file=file)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Cost:
    """CPU and wall time in seconds; for a process, also its peak memory and standard output."""

    cpu: float
    wall: float
    peak_mb: float | None = None
    output: str = ""


def time_call(call: Callable[[], object], *, repeats: int = 1) -> Cost:
    """The run of `call` with the median CPU time, all of this process's threads included."""
    costs = []
    for _ in range(repeats):
        cpu, wall = time.process_time(), time.perf_counter()
        call()
        costs.append(Cost(time.process_time() - cpu, time.perf_counter() - wall))
    return sorted(costs, key=lambda cost: cost.cpu)[repeats // 2]


def time_process(command: Sequence[str | Path], *, env: Mapping[str, str] | None = None) -> Cost:
    """Run `command` in the checkout, with `env` added to the environment. It must succeed."""
    with tempfile.TemporaryDirectory() as folder:
        usage = Path(folder) / "usage"
        done = subprocess.run(
            [sys.executable, "-c", _LAUNCHER, usage, *command],
            cwd=ROOT,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
        cpu, wall, peak = map(float, usage.read_text().split())
    return Cost(cpu, wall, peak / (2**20 if sys.platform == "darwin" else 2**10), done.stdout)


@dataclass(frozen=True)
class Row:
    """A figure. The ratio is the peer's over ours, so more is better for a cost."""

    work: str
    figure: float
    unit: str = ""
    peer: float | None = None
    target: str = ""
    met: bool | None = None
    higher_is_better: bool = False

    @property
    def ratio(self) -> float | None:
        if not self.peer or not self.figure:
            return None
        return self.figure / self.peer if self.higher_is_better else self.peer / self.figure


def print_table(title: str, rows: Iterable[Row], *, peer: str = "Peer") -> None:
    table = Table("Work", "radquorum", peer, "Ratio", "Target", "Met", title=title)
    for row in rows:
        cells = (
            row.work,
            _number(row.figure, row.unit),
            _number(row.peer, row.unit),
            _number(row.ratio, "×"),
            row.target,
            {True: "yes", False: "NO", None: ""}[None if row.met is None else bool(row.met)],
        )
        table.add_row(*map(Text, cells))
    Console(width=140).print(table)


def _number(value: float | None, unit: str) -> str:
    if value is None:
        return ""
    return f"{value:,.0f} {unit}" if abs(value) >= 1000 else f"{value:.4g} {unit}"
