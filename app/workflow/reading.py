"""Which case a labeller reads next, and the two calls of the reading loop."""

from typing import NotRequired

from flask import g
from pydantic import Field
from typing_extensions import TypedDict

from app.core import db
from app.core.access import May, allow
from app.core.api import Operations
from app.gate import practice
from app.projects import members
from app.projects.models import Member, Project
from app.projects.ontologies import acknowledgements
from app.quality import gold
from app.questions import with_reads
from app.questions.showing import Answers
from app.questions.work_api import MAX_BODY_BYTES
from app.reading.api import READING, Text
from app.scheduling import mixing
from app.work import leases, offers, tasks
from app.work import routes as work
from app.work.models import Assignment, Kind, Task

api = Operations("workflow", __name__)


class ReadBody(work.Submission):
    findings: list[str] = Field(max_length=5000, description="Empty for no findings.")
    answers: dict[str, Answers] | None = Field(
        None, description="By finding, for any that are ticked or above one that is."
    )
    replaces: int | None = Field(None, description="The revision that an amendment replaces.")
    comment: Text = Field("", max_length=4000)
    active_seconds: float | None = Field(None, ge=0, le=1e6)
    share_viewed: float | None = Field(None, ge=0, le=1)


class NextRead(work.Work):
    upcoming: NotRequired[work.Work | None]


class StoredRead(TypedDict):
    revision: int
    counted: bool
    feedback: NotRequired[practice.Feedback]


def _choose(member: Member) -> Task | None:
    """Re-reads go first, or they would wait for the project's end. Gold stands in only for a whole
    live case, so it is never all that is left."""
    if member.project.ontology_version > 1:
        rereads = offers.new_to(member, Kind.REREAD)
        if db.session().scalar(rereads.limit(1)):
            return tasks.pick((), rereads)
    if (live := mixing.choose(member)) is None:
        return None
    hidden = gold.offer(member)
    return tasks.pick([hidden.id, live] if hidden else [live], offers.new_to(member, Kind.PANEL))


def next_for(member: Member, number: int = 1) -> list[Assignment]:
    def hand_out() -> list[Assignment] | None:
        members.reload(member)
        members.require_qualified(member)
        # A read that is already open goes on, under the definitions that it began with.
        is_due = acknowledgements.is_due(member)
        kinds = Kind.PANEL, Kind.REREAD, Kind.GOLD
        given = leases.hand_out(
            member, kinds, number, choose=lambda _: None if is_due else _choose(member)
        )
        return None if is_due and not given else given

    if (given := db.side_by_side(hand_out, {Member: [member.id]})) is None:
        raise acknowledgements.refusal()
    return given


@api.post("/projects/<project>/next")
@allow(May.LABEL)
def next_case(project: Project, query: work.Prefetch) -> NextRead | None:
    """The caller's open assignment, or a new one."""
    given = next_for(g.member, query.number)
    if not given:
        return None
    return {**work.describe_given(given[0]), **query.upcoming(given, work.describe_given)}


@api.put("/assignments/<int:assignment>/read")
@work.own_assignment(MAX_BODY_BYTES)
def submit(assignment: Assignment, body: ReadBody) -> StoredRead:
    """Store a read. Answers once it is durable, and is safe to repeat.

    `counted` is false if its place had gone. It is then kept, and is no vote.
    """
    work.require_purpose(assignment, *READING)
    answer = body.checked(assignment)
    if assignment.has_fetched_images is False:
        answer["share_viewed"] = 0.0  # Whatever the caller says.
    read = with_reads.submit(assignment, **answer)
    reply: StoredRead = {"revision": read.revision, "counted": assignment.place is not None}
    return {**reply, "feedback": feedback} if (feedback := practice.feedback(read)) else reply
