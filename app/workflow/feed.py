"""What has happened in a project since a cursor, for a pipeline to follow. It is a part of the
audit trail, without who did it."""

from collections.abc import Collection
from datetime import datetime
from enum import StrEnum

from pydantic import Field
from sqlalchemy import bindparam, func, insert, select
from typing_extensions import TypedDict

from app.cases.models import Case
from app.core import audit, db
from app.core.access import May, allow
from app.core.api import Input, Operations
from app.core.models import AuditEvent
from app.core.paging import Listed
from app.projects.models import Project
from app.questions import following
from app.reading.models import Read

api = Operations("feed", __name__)


class Happening(StrEnum):
    FINISHED = "case.finished"
    ANSWERED = following.ANSWERED
    DECIDED = "case.decided"
    FLAGGED = "case.flagged"
    FROZEN = "release.frozen"


class FeedQuery(Input):
    after: int = Field(0, ge=0, lt=2**31, description="The `cursor` of the last event seen.")
    kind: list[Happening] = Field(list(Happening))
    per_page: int = Field(1000, ge=1, le=10_000)


class FeedEvent(TypedDict):
    cursor: int
    at: datetime
    kind: Happening
    subject: str


class Feed(Listed):
    events: list[FeedEvent]


_LAST_NOTED = (
    select(AuditEvent.details)
    .filter_by(project_id=Case.project_id, subject=Case.name, action=Happening.FINISHED)
    .order_by(AuditEvent.id.desc())
    .limit(1)
)
_NEWEST_VOTE = select(func.max(Read.id)).where(Read.case_id == Case.id, Read.counted)
_AS_NOTED = select(Case.name, _NEWEST_VOTE.scalar_subquery(), _LAST_NOTED.scalar_subquery()).where(
    Case.id.in_(bindparam("cases", expanding=True))
)


def note_finished(project: Project, case_ids: Collection[int]) -> None:
    """These cases have all their reads. That is news the first time, and after any newer read."""
    connection = db.session().connection()
    event = {"project_id": project.id, "actor": audit.actor(), "action": Happening.FINISHED}
    news = [
        event | {"subject": name, "details": {"read": read}}
        for name, read, noted in connection.execute(_AS_NOTED, {"cases": list(case_ids)})
        if noted != {"read": read}
    ]
    if news:
        connection.execute(insert(AuditEvent), news)


@api.get("/projects/<project>/events")
@allow(May.EXPORT)
def events(project: Project, query: FeedQuery) -> Feed:
    """Cases finished, answered, decided and flagged, and releases frozen, after a cursor."""
    later = select(AuditEvent).filter_by(project_id=project.id).order_by(AuditEvent.id)
    later = later.where(AuditEvent.id > query.after, AuditEvent.action.in_(query.kind))
    later = later.limit(query.per_page + 1)
    if found := db.session().scalars(later).all():
        # Writers commit out of order. Once they have all had their turn, no lower id can appear.
        highest = found[-1].id
        with db.writing():
            pass
        found = db.session().scalars(later.where(AuditEvent.id <= highest)).all()
    listed = [
        FeedEvent(cursor=each.id, at=each.at, kind=Happening(each.action), subject=each.subject)
        for each in found[: query.per_page]
    ]
    return {"events": listed, "has_next": len(found) > query.per_page}
