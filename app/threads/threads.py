"""Reporting an urgent finding, asking a question, and answering either.

Nothing here looks at whether a case is gold, so the two behave alike.
"""

from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import select

from app.accounts import notices
from app.cases import cases, identity
from app.cases.models import Case, Series, Status
from app.core import audit, db
from app.core.access import May, Role
from app.core.columns import now
from app.core.errors import ConflictError, NotFoundError
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from app.reading import flags
from app.threads import audience
from app.threads.audience import Caller
from app.threads.models import Message, Thread, Topic, Visit
from app.work import disclosures
from app.work.models import Assignment, Purpose
from app.work.purposes import ROLE

REMIND_AFTER = timedelta(days=1)


class Pin(NamedTuple):
    series: Series
    #: LPS mm.
    point: list[float]


def _scrubbed(project: Project, case: Case | None, text: str) -> str:
    return identity.scrub(case, text) if case else identity.scrub_in_project(project.id, text) or ""


def _tell_team(thread: Thread) -> None:
    project, thread.told_at = thread.project, now()
    if thread.topic == Topic.URGENT:
        text = f"A reader has reported an urgent finding in {project}. It waits for a manager."
        notices.send(
            audience.told_of_urgent(project), "Urgent finding", text, audience.path_of(thread)
        )
    else:
        text, path = (
            f"A labeller's question waits in {project}.",
            notices.project_path(project, "/threads"),
        )
        notices.send(audience.told_of_questions(project), "A question", text, path, once=True)


def _record(action: str, thread: Thread) -> None:
    """Not under the case's name: a manager who also reads can see the trail."""
    audit.record(f"{thread.topic}.{action}", f"thread {thread.id}", thread.project_id)


def _require_may_ask(assignment: Assignment) -> None:
    if assignment.purpose == Purpose.ASSESSMENT:
        raise ConflictError("You cannot ask about an assessment case. Give your best answer.")
    if ROLE[assignment.purpose] != Role.LABELLER:
        raise ConflictError("Only labellers ask questions here. You can report an urgent finding.")


def begin(
    member: Member,
    topic: Topic,
    comment: str,
    *,
    assignment: Assignment | None = None,
    finding: str | None = None,
    pin: Pin | None = None,
) -> Thread:
    """Safe to repeat. An urgent finding is taken whatever has become of the assignment."""
    project, case = member.project, assignment.case if assignment else None
    if assignment and topic == Topic.QUESTION:
        _require_may_ask(assignment)
    about = {
        "topic": topic,
        "member_id": member.id,
        "assignment_id": assignment.id if assignment else None,
        "case_id": case.id if case else None,
        "finding": versions.tree(project).resolve(finding) if finding else None,
        "series_id": pin.series.id if pin else None,
    }
    comment, point = _scrubbed(project, case, comment), pin.point if pin else None
    with db.writing() as session:
        if case and case.status == Status.ERASED:
            raise NotFoundError("This case has been withdrawn.")
        for earlier in session.scalars(select(Thread).filter_by(**about)).all():
            if (earlier.messages[0].comment, earlier.point) == (comment, point):
                return earlier
        first = Message(user_id=member.user_id, is_reply=False, comment=comment)
        session.add(thread := Thread(project=project, point=point, messages=[first], **about))
        session.flush()
        _record("raised", thread)
        _tell_team(thread)
    return thread


def meet(caller: Caller, thread: Thread) -> None:
    """Call this before showing another's thread. Whoever sees it is no longer blind to its case."""
    if thread.case_id is None or caller.began(thread):
        return
    disclosures.record(caller.user.id, [thread.case_id])
    if caller.member and caller.may(May.ADJUDICATE):
        visit = {"member_id": caller.member.id, "case_id": thread.case_id}
        if db.session().get(Visit, visit) is None:
            with db.writing() as session:
                if cases.still_there([visit["case_id"]]):
                    session.merge(Visit(**visit))


def add_message(caller: Caller, thread_id: int, comment: str) -> Thread:
    """A reply, the record of what was done, or the reader's next question. Safe to repeat."""
    comment = _scrubbed(caller.project, caller.find(thread_id).case, comment)
    with db.writing():
        thread = caller.find(thread_id)
        is_reply, last = caller.answers(thread), thread.messages[-1]
        if thread.topic == Topic.URGENT and not is_reply:
            raise ConflictError(
                "Only a manager adds to an urgent finding. Report more as a new one."
            )
        if (last.user_id, last.is_reply, last.comment) == (caller.user.id, is_reply, comment):
            return thread
        thread.messages.append(Message(user_id=caller.user.id, is_reply=is_reply, comment=comment))
        was_waiting, thread.is_waiting = thread.is_waiting, not is_reply
        _record("answered" if is_reply else "raised", thread)
        if not is_reply:
            _tell_team(thread)
            return thread
        meet(caller, thread)
        if was_waiting or thread.topic == Topic.QUESTION:
            _tell_reader(caller, thread)
    return thread


def _tell_reader(caller: Caller, thread: Thread) -> None:
    reader, project = thread.member, thread.project
    subject, text = "A reply", f"Your question in {project} has a reply."
    if thread.topic == Topic.URGENT:
        subject, text = "Your report", f"A manager has dealt with your urgent finding in {project}."
    if reader.user and reader.roles and not caller.began(thread):
        notices.send([reader.user], subject, text, audience.path_of(thread), once=True)


def give_up_for_reply(caller: Caller, thread_id: int) -> None:
    """Skip the work that keeps a reply from its reader."""
    with db.writing():
        thread = caller.find(thread_id)
        if not (caller.began(thread) and thread.topic == Topic.QUESTION):
            raise ConflictError("This is not your question.")
        for assignment in audience.unfinished(thread):
            flags.skip(assignment, "To read the reply to my question")


def remind() -> None:
    """Tell the managers again, new ones too, of each urgent finding that still waits."""
    for thread in audience.waiting_urgent():
        if thread.told_at < now() - REMIND_AFTER:
            with db.writing():
                # Each worker sweeps, and a manager may have acted meanwhile.
                if thread.is_waiting and thread.told_at < now() - REMIND_AFTER:
                    _tell_team(thread)
