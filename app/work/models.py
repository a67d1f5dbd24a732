from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import CheckConstraint, ForeignKey, Index, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.cases.models import Case
from app.core.columns import Base, now
from app.projects.models import Member


class Purpose(StrEnum):
    LIVE = "live"
    GOLD = "gold"
    PRACTICE = "practice"
    ASSESSMENT = "assessment"
    LOCALISATION = "localisation"
    ADJUDICATION = "adjudication"
    STUDY = "study"


#: A query must repeat this text exactly for SQLite to use the index on it.
HAS_ROOM = text("is_open AND (wanted IS NULL OR taken < wanted)")


class Task(Base):
    """A piece of work on a case, with a number of places for different people."""

    __tablename__ = "tasks"
    __table_args__ = (
        UniqueConstraint("case_id", "purpose", "topic"),
        CheckConstraint("wanted IS NULL OR taken <= wanted", name="places"),
        Index(None, "project_id", "purpose", "topic", "done"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"))
    purpose: Mapped[Purpose]
    #: Tells apart a case's tasks of one purpose. A case's panel is its live task with no topic.
    topic: Mapped[str] = mapped_column(default="")
    #: The findings to ask about, or None for all the leaves.
    findings: Mapped[tuple[str, ...] | None]
    #: For a re-read: the ontology version from which the panel itself is asked its findings.
    since_version: Mapped[int | None]
    #: Places, or None for any number.
    wanted: Mapped[int | None]
    #: Places that an open or a submitted assignment holds.
    taken: Mapped[int] = mapped_column(default=0)
    #: Places that a submitted assignment holds.
    done: Mapped[int] = mapped_column(default=0)
    #: Higher goes first.
    priority: Mapped[float] = mapped_column(default=0.0)
    #: Whether it is offered: it is not withdrawn, and its case is ready.
    is_open: Mapped[bool]
    is_withdrawn: Mapped[bool] = mapped_column(default=False)

    case: Mapped[Case] = relationship()


Index(
    "ix_tasks_queue",
    Task.project_id,
    Task.purpose,
    Task.priority.desc(),
    Task.id,
    sqlite_where=HAS_ROOM,
    postgresql_where=HAS_ROOM,
)


class State(StrEnum):
    OPEN = "open"
    #: Its place went back to the pool. It can still be resumed if a place is free, or submitted.
    LAPSED = "lapsed"
    SUBMITTED = "submitted"
    SKIPPED = "skipped"


class Assignment(Base):
    """One person's lease on a task, and what became of it."""

    __tablename__ = "assignments"
    __table_args__ = (
        UniqueConstraint("task_id", "place"),
        UniqueConstraint("task_id", "member_id"),
        Index(None, "member_id", "case_id"),
        Index(None, "member_id", "state", "purpose"),
        Index(None, "expires_at"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    task_id: Mapped[int] = mapped_column(ForeignKey("tasks.id"))
    member_id: Mapped[int] = mapped_column(ForeignKey("members.id"))
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"))
    purpose: Mapped[Purpose]
    state: Mapped[State]
    #: Which of the task's places it holds, if any.
    place: Mapped[int | None]
    ontology_version: Mapped[int]
    created_at: Mapped[datetime] = mapped_column(default=now)
    #: Set only while it is open.
    expires_at: Mapped[datetime | None]
    closed_at: Mapped[datetime | None]
    #: Unsubmitted work, in the shape that its page chooses.
    draft: Mapped[dict[str, Any] | None]
    #: Why it was skipped, or why its work did not count when it was submitted.
    note: Mapped[str | None]

    task: Mapped[Task] = relationship()
    member: Mapped[Member] = relationship()
    case: Mapped[Case] = relationship()
