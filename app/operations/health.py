"""Whether each part is answering."""

import os
import shutil
import socket
from collections.abc import Callable, Collection
from typing import Any

from sqlalchemy import delete, func, insert, select

from app.core import db
from app.core.columns import now
from app.core.installation import current
from app.core.lanes import KINDS, PRESUMED_GONE, Lane
from app.core.models import Job, JobState
from app.operations.models import WorkerSign

SIGN_EVERY = PRESUMED_GONE / 3
_LEAST_FREE_BYTES = 1 << 20


def sign(lanes: Collection[Lane] = tuple(Lane)) -> None:
    name = f"{socket.gethostname()}:{os.getpid()}"

    def renew() -> None:
        connection, is_gone = db.session().connection(), WorkerSign.at < now() - PRESUMED_GONE
        connection.execute(delete(WorkerSign).where(is_gone | (WorkerSign.name == name)))
        connection.execute(insert(WorkerSign).values(name=name, at=now(), lanes=tuple(lanes)))

    db.side_by_side(renew, {})


def workers() -> int:
    alive = select(func.count()).where(WorkerSign.at >= now() - PRESUMED_GONE)
    return db.session().scalars(alive).one()


def unserved() -> list[Lane]:
    """The lanes whose jobs no living worker takes. The model's counts only while a job waits."""
    alive = select(WorkerSign.lanes).where(WorkerSign.at >= now() - PRESUMED_GONE)
    served = {lane for lanes in db.session().scalars(alive) for lane in lanes}
    kinds = [name for name, kind in KINDS.items() if kind.lane == Lane.MODEL]
    if not db.count(select(Job).where(Job.state == JobState.QUEUED, Job.kind.in_(kinds))):
        served.add(Lane.MODEL)
    return [lane for lane in Lane if lane not in served]


def free_bytes() -> int:
    """On this machine: the less of the data folder's disk and a local store's."""
    folders = current().config.home, current().store.folder
    return min(shutil.disk_usage(folder).free for folder in folders if folder)


def _store_is_there() -> bool:
    current().store.require_present()
    return True


def _answer(probe: Callable[[], Any]) -> Any:
    try:
        return probe()
    except Exception:
        return None


def parts() -> dict[str, bool]:
    idle = _answer(unserved)
    return {
        "database": idle is not None,
        "writes": idle is not None and _answer(db.is_stuck) is False,
        "store": bool(_answer(_store_is_there)),
        "disk": (_answer(free_bytes) or 0) >= _LEAST_FREE_BYTES,
        "worker": idle == [],
    }
