"""What each person is given of a thread."""

from contextlib import suppress
from datetime import datetime
from typing import NotRequired

from flask import url_for
from sqlalchemy import select
from typing_extensions import TypedDict

from app.accounts import notices
from app.cases import material
from app.cases.material import Material, View
from app.cases.models import Case, Origin, Series
from app.core import audit, db
from app.core.access import May
from app.core.errors import ForbiddenError, NotFoundError
from app.projects.ontologies import versions
from app.threads import audience, threads
from app.threads.audience import Caller
from app.threads.models import Message, Thread, Topic
from app.work import disclosures
from app.work import routes as work
from app.work.models import Purpose
from app.work.purposes import ROLE

_EXCERPT = 120


class ThreadSummary(TypedDict):
    """It names no case, so that a list of them unblinds nobody."""

    id: int
    url: str
    topic: Topic
    #: A pseudonym, except for a manager.
    reader: str
    finding: str | None
    finding_name: str | None
    #: How it begins. Empty for a manager who also reads, unless it is their own.
    excerpt: str
    at: datetime
    waiting: bool


class ThreadMessage(TypedDict):
    author: str
    is_reply: bool
    comment: str
    at: datetime


class ShownPin(TypedDict):
    series: int
    #: LPS mm.
    point: list[float]


class SourceStudy(TypedDict):
    """What finds the study where it came from."""

    case: str
    site: str | None
    study_uid: str
    file: str
    id_in_table: str


class ShownThread(ThreadSummary):
    #: Whether the caller answers it. Otherwise it is their own.
    answers: bool
    messages: list[ThreadMessage]
    #: A reply waits until the caller has submitted or skipped the case.
    reply_held: bool
    case: Material | None
    pin: ShownPin | None
    #: For a manager, of an urgent finding: its study, and other reports on the same case.
    source: NotRequired[SourceStudy]
    other_reports: NotRequired[list[ThreadSummary]]


def summary(caller: Caller, thread: Thread) -> ThreadSummary:
    is_own, text = caller.began(thread), thread.messages[0].comment
    excerpt = text if len(text) <= _EXCERPT else f"{text[:_EXCERPT]}…"
    finding = versions.tree(caller.project)[thread.finding] if thread.finding else None
    return {
        "id": thread.id,
        "url": audience.path_of(thread),
        "topic": thread.topic,
        "reader": thread.member.name
        if is_own or caller.may(May.MANAGE)
        else thread.member.pseudonym,
        "finding": thread.finding,
        "finding_name": finding.name if finding else None,
        "excerpt": excerpt if is_own or caller.may(May.CURATE) else "",
        "at": thread.created_at,
        "waiting": thread.is_waiting,
    }


def _message(message: Message, author: str) -> ThreadMessage:
    return {
        "author": author,
        "is_reply": message.is_reply,
        "comment": message.comment,
        "at": message.created_at,
    }


def _pin(thread: Thread, case: Material | None, series_id: int | None) -> ShownPin | None:
    if case is None or series_id is None or thread.point is None:
        return None
    listed = [*case["series"], *(each for study in case["related"] for each in study["series"])]
    is_shown = any(each["id"] == series_id for each in listed)
    return {"series": series_id, "point": thread.point} if is_shown else None


def _for_reader(caller: Caller, thread: Thread) -> ShownThread:
    """What was done about an urgent finding is never shown: "known already" would betray gold."""
    is_question = thread.topic == Topic.QUESTION
    has_reply = is_question and any(each.is_reply for each in thread.messages)
    is_held = has_reply and bool(audience.unfinished(thread))
    shows_replies = has_reply and not is_held
    if shows_replies and thread.case_id:
        disclosures.record(caller.user.id, [thread.case_id])  # This also ends amending.
    case = series_id = None
    if (given := thread.assignment) and ROLE[given.purpose] in thread.member.roles:
        with suppress(ForbiddenError):  # The words stay when the case is no longer open to them.
            case = work.describe(given)["case"]
            series_id = work.shown_id(given, thread.series_id) if thread.series_id else None
    return {
        **summary(caller, thread),
        "answers": False,
        "messages": [
            _message(each, "The project's team" if each.is_reply else "You")
            for each in thread.messages
            if shows_replies or not each.is_reply
        ],
        "reply_held": is_held,
        "case": case,
        "pin": _pin(thread, case, series_id),
    }


def _view(thread: Thread) -> View:
    """All that its reader could have pinned."""
    is_adjudicator = thread.assignment and thread.assignment.purpose == Purpose.ADJUDICATION
    return View.EVERYTHING if is_adjudicator else View.FROZEN


def _source(study: Case) -> SourceStudy:
    audit.record("source.viewed", study.name, study.project_id)
    found = db.session().scalar(select(Origin.source).filter_by(case_id=study.id)) or {}
    return {
        "case": study.name,
        "site": study.site,
        "study_uid": found.get("study_uid") or "",
        "file": next(iter(found.get("files", ())), ""),
        "id_in_table": found.get("tabled") or "",
    }


def _for_team(caller: Caller, thread: Thread) -> ShownThread:
    """It never says whether the case is gold, so that a reply cannot let that slip."""
    threads.meet(caller, thread)
    brief, case = summary(caller, thread), None

    def url_of(series_id: int) -> str:
        return url_for("threads_api.images", thread_id=thread.id, series_id=series_id)

    if thread.case:
        audit.record("case.viewed", thread.case.name, thread.project_id)
        case = material.describe(thread.case, _view(thread), url_of)
    shown: ShownThread = {
        **brief,
        "answers": True,
        "messages": [
            _message(each, each.user.name if each.is_reply else brief["reader"])
            for each in thread.messages
        ],
        "reply_held": False,
        "case": case,
        "pin": _pin(thread, case, thread.series_id),
    }
    if thread.case and thread.topic == Topic.URGENT:
        shown["source"] = _source(thread.series.case if thread.series else thread.case)
        others = select(Thread).filter_by(case_id=thread.case_id, topic=Topic.URGENT)
        found = db.session().scalars(others.where(Thread.id != thread.id).order_by(Thread.id)).all()
        shown["other_reports"] = [
            summary(caller, each) for each in found if not caller.began(thread)
        ]
    return shown


def opened(caller: Caller, thread_id: int) -> ShownThread:
    thread = caller.find(thread_id)
    notices.mark_seen(notices.unseen(caller.user).filter_by(path=audience.path_of(thread)))
    return (_for_team if caller.answers(thread) else _for_reader)(caller, thread)


def series_for_team(caller: Caller, thread_id: int, series_id: int) -> Series:
    thread = caller.find(thread_id)
    case = thread.case if caller.answers(thread) else None
    if case is None or series_id not in material.series_ids(case, _view(thread)):
        raise NotFoundError("This thread has no such series.")
    threads.meet(caller, thread)
    return db.session().get_one(Series, series_id)
