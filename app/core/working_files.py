"""The folders in which jobs keep their working files."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from flask import Flask
from sqlalchemy import select

from app.core import db, jobs
from app.core.installation import current
from app.core.models import Job


@contextmanager
def folder_for(running: jobs.Run) -> Iterator[Path]:
    """An empty one, which is removed afterwards. `sweep` removes what a crash leaves."""
    sweep()
    folder = current().config.home / "scratch" / f"{running.job_id}-{running.attempt}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def sweep() -> None:
    for folder in (current().config.home / "scratch").glob("[0-9]*-[0-9]*"):
        job_id, attempt = map(int, folder.name.split("-"))
        in_use = select(Job.id).filter_by(id=job_id, attempts=attempt)
        if db.session().scalar(in_use.where(Job.state.in_(jobs.UNFINISHED))) is None:
            shutil.rmtree(folder, ignore_errors=True)


def install(app: Flask) -> None:
    jobs.every(app, timedelta(minutes=10), sweep)
