"""Telling a person, and another program, how far a command has come."""

import json
import time
from collections.abc import Callable
from pathlib import Path

from radquorum.tables.atomic import replacing

Watch = Callable[[int, int | None, str], object]
"""Takes what is done, the total and the stage."""

FINISHED = "Finished"


def quiet(done: int, total: int | None, stage: str) -> None:
    pass


def with_file(watch: Watch, path: Path) -> Watch:
    """Also keeps the file, which changes with each stage and otherwise once a second."""
    written = (0.0, "")

    def both(done: int, total: int | None, stage: str) -> None:
        nonlocal written
        watch(done, total, stage)
        if stage != written[1] or time.monotonic() > written[0] + 1:
            with replacing(path) as temporary:
                temporary.write_text(json.dumps({"stage": stage, "done": done, "total": total}))
            written = time.monotonic(), stage

    return both
