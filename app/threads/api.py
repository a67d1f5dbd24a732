"""Urgent findings and questions in the JSON API."""

from typing import Annotated

from flask import Response, g
from pydantic import Field
from sqlalchemy.orm import joinedload, selectinload

from app.cases import material
from app.core.access import May, allow
from app.core.api import Input, Operations
from app.core.paging import Listed, Paged
from app.projects.models import Project
from app.reading.api import Text
from app.threads import showing, threads
from app.threads.audience import Caller
from app.threads.models import Thread, Topic
from app.threads.showing import ShownThread, ThreadSummary
from app.work import routes as work
from app.work.models import Assignment

THREADS = "/projects/<project>/threads"
THREAD = f"{THREADS}/<int:thread_id>"
#: What `showing.summary` reads of each thread in a list.
LISTING = joinedload(Thread.member), selectinload(Thread.messages)

api = Operations("threads", __name__)

_Millimetres = Annotated[float, Field(ge=-1e6, le=1e6)]


class NewMessage(Input):
    comment: Text = Field(min_length=1, max_length=2000)


class NewQuestion(NewMessage):
    finding: str | None = Field(None, max_length=200, description="Whose definition it is about.")


class NewPin(Input):
    series: int = Field(description="Its id in the assignment's case.")
    point: list[_Millimetres] = Field(min_length=3, max_length=3, description="LPS mm.")


class NewThread(NewQuestion):
    topic: Topic
    pin: NewPin | None = None


class Threads(Listed):
    threads: list[ThreadSummary]


def caller() -> Caller:
    return Caller(g.user, g.project, g.member)


@api.post("/assignments/<int:assignment>/threads", status=201)
@work.own_assignment()
def begin(assignment: Assignment, body: NewThread) -> ThreadSummary:
    """Report an urgent finding to the managers, or ask about this case. Safe to repeat."""
    at = body.pin
    pin = threads.Pin(work.shown_series(assignment, at.series), at.point) if at else None
    thread = threads.begin(
        g.member, body.topic, body.comment, assignment=assignment, finding=body.finding, pin=pin
    )
    return showing.summary(caller(), thread)


@api.post(THREADS, status=201)
@allow(May.LABEL)
def ask(project: Project, body: NewQuestion) -> ThreadSummary:
    """Ask about a definition, away from any case. Safe to repeat."""
    thread = threads.begin(g.member, Topic.QUESTION, body.comment, finding=body.finding)
    return showing.summary(caller(), thread)


@api.get(THREADS)
@allow(May.VIEW_PROJECT)
def listed(project: Project, query: Paged) -> Threads:
    """The caller's own threads and those that they may answer, with what waits first."""
    page = query.of(caller().threads().options(*LISTING))
    found = [showing.summary(caller(), each) for each in page.rows]
    return {"threads": found, "has_next": page.has_next}


@api.get(THREAD)
@allow(May.VIEW_PROJECT)
def show(project: Project, thread_id: int) -> ShownThread:
    """A thread, with its case and pin. Whoever opens another's has then met that case."""
    return showing.opened(caller(), thread_id)


@api.post(f"{THREAD}/messages", status=201)
@allow(May.VIEW_PROJECT)
def add_message(project: Project, thread_id: int, body: NewMessage) -> ThreadSummary:
    """Reply, ask again, or record what was done about an urgent finding. Safe to repeat."""
    return showing.summary(caller(), threads.add_message(caller(), thread_id, body.comment))


@api.get(f"{THREAD}/series/<int:series_id>", gives=[material.SLICES_TYPE])
@allow(May.VIEW_PROJECT)
def images(project: Project, thread_id: int, series_id: int, query: material.Slices) -> Response:
    """For whoever answers a thread: a series' compressed slices, joined in the order asked."""
    return material.slices_response(showing.series_for_team(caller(), thread_id, series_id), query)
