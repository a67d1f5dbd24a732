"""Amending a read and giving a case up, in the JSON API."""

from typing import Annotated

from flask import g
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from app.cases import cases
from app.core import audit
from app.core.access import May, allow
from app.core.errors import ConflictError
from app.core.paging import paginate
from app.core.web import api_blueprint
from app.projects.models import Project
from app.reading import flags, reads
from app.reading.models import Concern
from app.work import drafts
from app.work import routes as work
from app.work.models import Assignment, Purpose, State

READING = (Purpose.LIVE, Purpose.GOLD, Purpose.PRACTICE, Purpose.ASSESSMENT)
LABELLING = (*READING, Purpose.LOCALISATION)

# PostgreSQL's text cannot hold a NUL.
Text = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[^\x00]*$")]

api = api_blueprint("reading", __name__)


class Skip(BaseModel):
    model_config = ConfigDict(extra="forbid")

    reason: Text = Field(min_length=1, max_length=500)


class NewFlag(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kind: Concern
    note: Text = Field("", max_length=500)
    series: int | None = Field(None, description="Where it was seen, if in a related study.")


class FlagAnswer(BaseModel):
    model_config = ConfigDict(extra="forbid")

    returned: bool = Field(description="True returns the case to its readers; false keeps it held.")


@api.get("/projects/<project>/last-read")
@allow(May.LABEL)
def last_read(project: Project) -> ResponseReturnValue:
    """The caller's last read with its assignment, while it can still be amended."""
    read = reads.last_amendable(g.member)
    fields = ("revision", "findings", "comment", "active_seconds", "share_viewed")
    return work.describe(read.assignment) | {"read": {name: getattr(read, name) for name in fields}}


@api.put("/assignments/<int:assignment>/amendment")
@work.own_assignment(drafts.MAX_BYTES)
def save_amendment(assignment: Assignment) -> ResponseReturnValue:
    """Store the draft of an amendment, as any other draft. The read stays as it is."""
    work.require_purpose(assignment, *READING)
    if assignment.state != State.SUBMITTED:
        raise ConflictError("This read is not submitted, so there is nothing to amend.")
    return work.store_draft(assignment)


@api.post("/assignments/<int:assignment>/skip")
@work.own_assignment()
@api.input(Skip)
def skip(assignment: Assignment, json_data: Skip) -> ResponseReturnValue:
    """Give a case up, so that it goes to someone else. Safe to repeat."""
    work.require_purpose(assignment, *LABELLING)
    flags.skip(assignment, json_data.reason)
    return "", 204


@api.post("/assignments/<int:assignment>/flag")
@work.own_assignment()
@api.input(NewFlag)
def flag(assignment: Assignment, json_data: NewFlag) -> ResponseReturnValue:
    """Hold a case for a manager, as unreadable or as showing identity. Safe to repeat."""
    work.require_purpose(assignment, *LABELLING, Purpose.STUDY)
    shown = json_data.series
    study = assignment.case if shown is None else work.shown_series(assignment, shown).case
    flags.raise_flag(assignment, json_data.kind, json_data.note, study)
    return "", 204


@api.get("/projects/<project>/flags")
@allow(May.MANAGE)
def flag_list(project: Project) -> ResponseReturnValue:
    """The flags whose cases are held, those that wait for an answer first. Takes `?page=`."""
    return [
        {
            "id": each.id,
            "case": each.case.name,
            "kind": each.kind,
            "note": each.note,
            "reader": each.assignment.member.pseudonym,
            "waiting": each.returned is None,
        }
        for each in paginate(flags.holding(project)).rows
    ]


@api.put("/projects/<project>/flags/<int:flag_id>")
@allow(May.MANAGE)
@api.input(FlagAnswer)
def answer_flag(project: Project, flag_id: int, json_data: FlagAnswer) -> ResponseReturnValue:
    """Return a flagged case to its readers, or keep it held."""
    flags.answer(project, flag_id, returned=json_data.returned)
    return "", 204


@api.get("/projects/<project>/cases/<path:case>/reads")
@allow(May.VIEW_ANSWERS)
def case_reads(project: Project, case: str) -> ResponseReturnValue:
    """Everyone's reads of a case, by pseudonym."""
    found = reads.of_case(cases.find(project, case))
    audit.record("reads.viewed", case, project.id)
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
