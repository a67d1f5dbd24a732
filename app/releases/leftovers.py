"""Files that a freeze, a download or an erasure stored and, being cut short, never recorded.

Nothing says whose labels they hold, so they must all go. Each key begins with the job and attempt
that stored it, which tells a leftover from a file that a running job is yet to record.
"""

import re
import secrets
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import select

from app.core import db, jobs, outages, working_files
from app.core.installation import current
from app.core.models import Job, JobState
from app.releases.models import Download, Release

_FOLDERS = ("releases", "downloads")
_MAKER = re.compile(r"\w+/(\d+)-(\d+)-")


def new_key(folder: str, run: jobs.Run) -> str:
    return f"{folder}/{run.job_id}-{run.attempt}-{secrets.token_hex(16)}"


def keys_of(releases_files: Iterable[dict[str, Any]]) -> set[str]:
    return {entry["key"] for entries in releases_files for entry in entries.values()}


def _delete(
    wanted: Callable[[tuple[int, int], set[tuple[int, int]]], bool], spared: Collection[str]
) -> None:
    """The store is listed first: a job that has ended since has recorded all that it will."""
    store = current().store
    stored = {key for folder in _FOLDERS for key, _ in store.sizes(folder)}
    with db.snapshot() as session:
        named = keys_of(session.scalars(select(Release.files)))
        named.update(session.scalars(select(Download.key)))
        at_work = select(Job.id, Job.attempts).filter_by(state=JobState.RUNNING)
        running = {(job_id, attempt) for job_id, attempt in session.execute(at_work)}
    for key in stored.difference(named, spared):
        maker = _MAKER.match(key)
        if wanted((int(maker[1]), int(maker[2])) if maker else (0, 0), running):
            store.delete(key)


def sweep(spared: Collection[str] = ()) -> None:
    """Delete all but those of the jobs that are running, which clear their own."""
    _delete(lambda maker, running: maker not in running, spared)
    working_files.sweep()


@contextmanager
def cleared(run: jobs.Run) -> Iterator[None]:
    """Afterwards, delete what this attempt and earlier ones stored and did not record."""
    try:
        yield
    finally:
        try:
            _delete(lambda maker, _: maker[0] == run.job_id and maker[1] <= run.attempt, ())
        except Exception as error:
            # The work may be recorded already, and the next erasure sweeps up anyway.
            if not outages.cause(error):
                raise
