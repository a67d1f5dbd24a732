"""Tells work that an erasure has overtaken, which is worth doing again, from a fault in the code.

Between its transactions a request or job holds nothing, so an erasure can delete rows that it has
just read. What it then trips over differs from line to line, so the time tells, and not the error.
"""

from contextlib import suppress
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError

from app.core import db, lanes
from app.core.columns import now
from app.core.errors import ConflictError
from app.core.models import Job, JobState
from radquorum.errors import InputError

OVERTAKEN = "Some cases were being withdrawn at that very moment."


class OvertakenError(ConflictError):
    def __init__(self) -> None:
        super().__init__(f"{OVERTAKEN} Try again.")


def cause(error: BaseException, seconds: float, job_id: int | None = None) -> str | None:
    """For work that has failed after so many seconds. `job_id` is its own, if it is a job."""
    if isinstance(error, Exception) and not isinstance(error, InputError):
        began = now() - timedelta(seconds=seconds)
        erasures = select(Job).where(Job.kind == lanes.ERASURE, Job.id != job_id)
        meanwhile = (Job.state == JobState.RUNNING) | (Job.finished_at >= began)
        with suppress(SQLAlchemyError):
            db.session().rollback()
            if db.count(erasures.where(meanwhile)):
                return OVERTAKEN
    return None
