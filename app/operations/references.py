"""The objects that a database names."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Column, Connection, Text, select

from app.core import jobs
from app.core.columns import Base
from app.core.models import Job, JobState
from app.releases.models import Release

#: Original files that wait for their import. `app.cases.uploads` names and sweeps them.
STAGING = "staging/"


def _key_columns() -> Iterator[Column[Any]]:
    for table in Base.metadata.sorted_tables:
        for column in table.columns:
            if isinstance(column.type, Text) and column.name.split("_")[-1] == "key":
                yield column


def named_in(connection: Connection) -> dict[str, str]:
    """Each key, with the table that names it."""
    found: dict[str, str] = {}
    for column in _key_columns():
        keys = connection.scalars(select(column).where(column != ""))
        found |= dict.fromkeys(keys, column.table.name)
    for files in connection.scalars(select(Release.files)):
        found |= {entry["key"]: Release.__tablename__ for entry in files.values()}
    waiting = select(Job.arguments).where(Job.state.in_((JobState.QUEUED, JobState.RUNNING)))
    for arguments in connection.scalars(waiting):
        found |= dict.fromkeys(jobs.inputs(arguments), Job.__tablename__)
    return found
