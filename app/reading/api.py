"""Amending a read and giving a case up, in the JSON API."""

from collections.abc import Sequence
from typing import Annotated

from flask import g
from pydantic import Field, StringConstraints
from typing_extensions import TypedDict

from app.core.access import May, allow
from app.core.api import Input, Operations
from app.core.errors import ConflictError
from app.core.paging import Listed, Paged
from app.projects.models import Project
from app.reading import flags, reads
from app.reading.models import Concern
from app.work import disclosures, drafts
from app.work import routes as work
from app.work.models import Assignment, Purpose, State

READING = (Purpose.LIVE, Purpose.GOLD, Purpose.PRACTICE, Purpose.ASSESSMENT)
LABELLING = (*READING, Purpose.LOCALISATION)

# PostgreSQL's text cannot hold a NUL.
Text = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[^\x00]*$")]

api = Operations("reading", __name__)


class Skip(Input):
    reason: Text = Field(min_length=1, max_length=500)


class NewFlag(Input):
    kind: Concern
    note: Text = Field("", max_length=500)
    series: int | None = Field(None, description="Where it was seen, if in a related study.")


class FlagAnswer(Input):
    returned: bool = Field(description="True returns the case to its readers; false keeps it held.")


class OwnRead(TypedDict):
    revision: int
    findings: Sequence[str]
    comment: str
    active_seconds: float | None
    share_viewed: float | None


class LastRead(work.Work):
    read: OwnRead


class FlagRecord(TypedDict):
    id: int
    case: str
    kind: Concern
    note: str
    reader: str
    waiting: bool


class Flags(Listed):
    flags: list[FlagRecord]


class CaseRead(TypedDict):
    reader: str
    findings: Sequence[str]
    revision: int
    counted: bool
    comment: str


@api.get("/projects/<project>/last-read")
@allow(May.LABEL)
def last_read(project: Project) -> LastRead:
    """The caller's last read with its assignment, while it can still be amended."""
    read = reads.last_amendable(g.member)
    own: OwnRead = {
        "revision": read.revision,
        "findings": read.findings,
        "comment": read.comment,
        "active_seconds": read.active_seconds,
        "share_viewed": read.share_viewed,
    }
    return {**work.describe(read.assignment), "read": own}


@api.put("/assignments/<int:assignment>/amendment")
@work.own_assignment(drafts.MAX_BYTES)
def save_amendment(
    assignment: Assignment, body: drafts.Draft, query: work.KnownDraft
) -> work.SavedDraft:
    """Store the draft of an amendment, as any other draft. The read stays as it is."""
    work.require_purpose(assignment, *READING)
    if assignment.state != State.SUBMITTED:
        raise ConflictError("This read is not submitted, so there is nothing to amend.")
    return work.store_draft(assignment, body, query)


@api.post("/assignments/<int:assignment>/skip")
@work.own_assignment()
def skip(assignment: Assignment, body: Skip) -> None:
    """Give a case up, so that it goes to someone else. Safe to repeat."""
    work.require_purpose(assignment, *LABELLING)
    flags.skip(assignment, body.reason)


@api.post("/assignments/<int:assignment>/flag")
@work.own_assignment()
def flag(assignment: Assignment, body: NewFlag) -> None:
    """Hold a case for a manager, as unreadable or as showing identity. Safe to repeat."""
    work.require_purpose(assignment, *LABELLING, Purpose.STUDY)
    shown = body.series
    study = assignment.case if shown is None else work.shown_series(assignment, shown).case
    flags.raise_flag(assignment, body.kind, body.note, study)


@api.get("/projects/<project>/flags")
@allow(May.MANAGE)
def flag_list(project: Project, query: Paged) -> Flags:
    """The flags whose cases are held, those that wait for an answer first."""
    page = query.of(flags.holding(project))
    found: list[FlagRecord] = [
        {
            "id": each.id,
            "case": each.case.name,
            "kind": each.kind,
            "note": each.note,
            "reader": each.assignment.member.pseudonym,
            "waiting": each.returned is None,
        }
        for each in page.rows
    ]
    return {"flags": found, "has_next": page.has_next}


@api.put("/projects/<project>/flags/<int:flag_id>")
@allow(May.MANAGE)
def answer_flag(project: Project, flag_id: int, body: FlagAnswer) -> None:
    """Return a flagged case to its readers, or keep it held."""
    flags.answer(project, flag_id, returned=body.returned)


@api.get("/projects/<project>/cases/<path:case>/reads")
@allow(May.VIEW_ANSWERS)
def case_reads(project: Project, case: str) -> list[CaseRead]:
    """Everyone's reads of a case, by pseudonym."""
    found = reads.of_case(disclosures.viewed(project, case, "reads.viewed"))
    return [
        {
            "reader": read.member.pseudonym,
            "findings": read.findings,
            "revision": read.revision,
            "counted": read.counted,
            "comment": read.comment,
        }
        for read in found
    ]
