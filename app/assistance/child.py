"""`radquorum train` or `predict` in a process of its own, which never outlives its job.

PyTorch thus stays out of the worker, and its memory goes back to the system afterwards.
"""

import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from sqlalchemy import select

from app.core import db
from app.core.columns import later_table, now
from app.core.lanes import PRESUMED_GONE, Lane
from radquorum.errors import InputError
from radquorum.model import commands

_LOOK_EVERY = 0.5


def require_runner() -> None:
    """Refuse unless this machine has PyTorch, or a worker elsewhere does."""
    signs = later_table("worker_signs").c
    alive = db.session().scalars(select(signs.lanes).where(signs.at >= now() - PRESUMED_GONE))
    if not any(Lane.MODEL in lanes for lanes in alive.all()):
        commands.require_pytorch()


def run(
    words: Sequence[object], progress: Path, watch: Callable[[int, int | None, str], object]
) -> str:
    """Gives the command's `--json` answer. An error from `watch` stops it at once."""
    commands.require_pytorch()
    progress.unlink(missing_ok=True)
    command = [sys.executable, "-P", "-m", __name__, *map(str, words), "--json"]
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        pipes = {"stdin": subprocess.PIPE, "stdout": out, "stderr": errors}
        with subprocess.Popen(command, start_new_session=True, **pipes) as process:  # type: ignore[call-overload]
            while process.poll() is None:
                db.session().rollback()
                watch(*_position(progress))
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_LOOK_EVERY)
        for file in (out, errors):
            file.seek(0)
        if answer := out.read().strip():
            return answer
        raise InputError(_cause(process.returncode, errors.read()))


def _position(path: Path) -> tuple[int, int | None, str]:
    try:
        said = json.loads(path.read_text())
    except FileNotFoundError:
        return 0, None, "Starting PyTorch"
    return said["done"], said["total"], said["stage"]


def _cause(status: int, errors: str) -> str:
    if status < 0:
        return "The system stopped PyTorch, as it does when memory runs out. Free some, and resume."
    if refusal := f"\n{errors}".partition("\nError: ")[2]:
        return refusal.strip()[:2000]
    last = errors.strip().rpartition("\n")[2]
    return f"PyTorch stopped with: {last[:2000]}"


def _end_with_job() -> None:
    """The job closes the pipe, and so does its worker's death. Loader processes end too."""
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_end_with_job, daemon=True).start()
    runpy.run_module("app", run_name="__main__")
