"""Who sees which thread. A thread holds one reader's view of a case, so no other reader does."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Select, exists, false, select

from app.accounts import notices, users
from app.accounts.models import User
from app.cases.models import Case, Status
from app.core import access, db
from app.core.access import May
from app.core.errors import NotFoundError
from app.projects import members
from app.projects.models import Member, Project
from app.threads.models import Thread, Topic
from app.work import offers
from app.work.models import Assignment, Kind

_URGENT = select(Thread).filter_by(topic=Topic.URGENT, is_waiting=True).order_by(Thread.id)


def path_of(thread: Thread) -> str:
    return notices.project_path(thread.project, f"/threads/{thread.id}")


def told_of_urgent(project: Project) -> set[User]:
    """The managers. One who also reads must stay blind, unless nobody else could act."""
    sighted = members.who_may(project, May.MANAGE_ANSWERS)
    if any(map(users.can_sign_in, sighted)):
        return set(sighted)
    return {*members.who_may(project, May.MANAGE), *notices.administrators()}


def told_of_questions(project: Project) -> list[User]:
    return members.who_may(project, May.CURATE) or [
        each for each in notices.administrators() if Caller.of(each, project).may(May.CURATE)
    ]


@dataclass(frozen=True)
class Caller:
    user: User
    project: Project
    #: None for an administrator who is not a member.
    member: Member | None

    @classmethod
    def of(cls, user: User, project: Project) -> "Caller":
        return cls(user, project, members.of(project, user))

    def may(self, permission: May) -> bool:
        return access.refusal(members.roles_of(self.user, self.member), permission) is None

    def began(self, thread: Thread) -> bool:
        return self.member is not None and thread.member_id == self.member.id

    def takes_urgent(self) -> bool:
        if not self.may(May.MANAGE):
            return False
        return self.may(May.MANAGE_ANSWERS) or self.user in told_of_urgent(self.project)

    def _to_answer(self) -> ColumnElement[bool]:
        urgent = Thread.topic == Topic.URGENT if self.takes_urgent() else false()
        asked = Thread.topic == Topic.QUESTION
        if self.may(May.MANAGE_ANSWERS):
            return urgent | asked
        if self.member is None or not self.may(May.CURATE):
            return urgent
        # As for a review: not a patient whom they met as a reader, nor a case they are auditing.
        is_fit = offers.may_start(offers.Person.of(self.member), Kind.REVIEW, Thread.case_id)
        is_ready = exists().where(Case.id == Thread.case_id, Case.status == Status.READY)
        return urgent | (asked & (Thread.case_id.is_(None) | (is_ready & is_fit)))

    def to_answer(self) -> Select[Thread]:
        return select(Thread).filter_by(project_id=self.project.id).where(self._to_answer())

    def answers(self, thread: Thread) -> bool:
        return bool(db.count(self.to_answer().where(Thread.id == thread.id)))

    def threads(self) -> Select[Thread]:
        """Their own and those that they answer: what waits first, and urgent before the rest."""
        own = Thread.member_id == self.member.id if self.member else false()
        query = select(Thread).filter_by(project_id=self.project.id).where(own | self._to_answer())
        is_pressing = Thread.is_waiting & (Thread.topic == Topic.URGENT)
        return query.order_by(is_pressing.desc(), Thread.is_waiting.desc(), Thread.id.desc())

    def find(self, thread_id: int) -> Thread:
        if thread := db.session().scalar(self.threads().where(Thread.id == thread_id)):
            return thread
        raise NotFoundError(f"You have no thread {thread_id}. Its case may have been withdrawn.")


def waiting_urgent() -> Sequence[Thread]:
    return db.session().scalars(_URGENT).all()


def urgent_for(user: User) -> list[Thread]:
    """In all their projects. Every page asks this, and nearly always none is waiting."""
    waiting = waiting_urgent()
    projects = {each.project for each in waiting}
    theirs = {each for each in projects if Caller.of(user, each).takes_urgent()}
    return [each for each in waiting if each.project in theirs]


def unfinished(thread: Thread) -> Sequence[Assignment]:
    """The work that keeps replies from its reader, whose answer must stay their own."""
    if thread.assignment is None:
        return []
    query = select(Assignment).filter_by(member_id=thread.member_id, case_id=thread.case_id)
    query = query.filter_by(purpose=thread.assignment.purpose)
    return db.session().scalars(query.where(Assignment.state.in_(offers.UNFINISHED))).all()
