from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.accounts.models import User
from app.cases.models import Case, Series
from app.core.columns import Base, now
from app.projects.models import Member, Project
from app.work.models import Assignment


class Topic(StrEnum):
    URGENT = "urgent"
    QUESTION = "question"


class Thread(Base):
    """A reader's urgent finding or question, and what the project's team says to it."""

    __tablename__ = "threads"
    __table_args__ = (Index(None, "topic", "is_waiting"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), index=True)
    member_id: Mapped[int] = mapped_column(ForeignKey("members.id"))
    topic: Mapped[Topic]
    #: Both are None for a question that was asked away from any case.
    assignment_id: Mapped[int | None] = mapped_column(ForeignKey("assignments.id"), index=True)
    case_id: Mapped[int | None] = mapped_column(ForeignKey("cases.id"), index=True)
    #: The finding whose definition it is about.
    finding: Mapped[str | None]
    #: The pin: a series, which may be a related study's, and a patient point in LPS mm.
    series_id: Mapped[int | None] = mapped_column(ForeignKey("series.id"), index=True)
    point: Mapped[list[Any] | None]
    #: The reader spoke last.
    is_waiting: Mapped[bool] = mapped_column(default=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    #: When the team was last told of it.
    told_at: Mapped[datetime] = mapped_column(default=now)

    project: Mapped[Project] = relationship()
    member: Mapped[Member] = relationship()
    assignment: Mapped[Assignment | None] = relationship()
    case: Mapped[Case | None] = relationship()
    series: Mapped[Series | None] = relationship()
    messages: Mapped[list["Message"]] = relationship(order_by="Message.id")


class Message(Base):
    __tablename__ = "thread_messages"

    id: Mapped[int] = mapped_column(primary_key=True)
    thread_id: Mapped[int] = mapped_column(ForeignKey("threads.id"), index=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    #: From the team. For an urgent finding, it is the record of what was done.
    is_reply: Mapped[bool]
    comment: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)

    user: Mapped[User] = relationship()


class Visit(Base):
    """An adjudicator has opened a thread on this case, and so met its patient in that role."""

    __tablename__ = "thread_visits"

    member_id: Mapped[int] = mapped_column(ForeignKey("members.id"), primary_key=True)
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True, index=True)
