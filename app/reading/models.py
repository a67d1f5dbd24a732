from datetime import datetime
from enum import StrEnum

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.cases.models import Case, Status
from app.core.columns import Base, now
from app.projects.models import Member
from app.work.models import Assignment, Purpose


class AskedSet(Base):
    """The findings that a read was asked about. Any other is not asked, which is never absent."""

    __tablename__ = "asked_sets"

    id: Mapped[int] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(unique=True)
    findings: Mapped[tuple[str, ...]]


class Read(Base):
    """One revision of one reader's answer. Only its two flags ever change."""

    __tablename__ = "reads"
    __table_args__ = (
        UniqueConstraint("assignment_id", "revision"),
        Index(None, "member_id", "purpose", "id"),
        Index(None, "project_id", "id"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), index=True)
    member_id: Mapped[int] = mapped_column(ForeignKey("members.id"))
    assignment_id: Mapped[int] = mapped_column(ForeignKey("assignments.id"))
    purpose: Mapped[Purpose]
    revision: Mapped[int] = mapped_column(default=1)
    #: The ticked findings, sorted.
    findings: Mapped[tuple[str, ...]]
    asked_id: Mapped[int] = mapped_column(ForeignKey("asked_sets.id"))
    is_imported: Mapped[bool] = mapped_column(default=False)
    comment: Mapped[str] = mapped_column(default="")
    active_seconds: Mapped[float | None]
    #: The share of the primary series' slices that were on screen, from 0 to 1.
    share_viewed: Mapped[float | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    #: No later revision replaces it.
    is_current: Mapped[bool] = mapped_column(default=True)
    #: It is a vote: current, live, holding one of its task's places, and by a reader not excluded.
    counted: Mapped[bool]

    case: Mapped[Case] = relationship()
    member: Mapped[Member] = relationship()
    assignment: Mapped[Assignment] = relationship()
    asked: Mapped[AskedSet] = relationship()


class Concern(StrEnum):
    UNREADABLE = "unreadable"
    IDENTITY = "identity"


class Flag(Base):
    """A reader's concern about a study, which holds it until a manager has looked."""

    __tablename__ = "flags"
    __table_args__ = (UniqueConstraint("assignment_id", "case_id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), index=True)
    #: The assignment's own case, or a study that was shown beside it.
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), index=True)
    assignment_id: Mapped[int] = mapped_column(ForeignKey("assignments.id"))
    kind: Mapped[Concern]
    note: Mapped[str]
    #: The status that a manager had chosen, if any, which the case goes back to when returned.
    status_before: Mapped[Status | None]
    status_note_before: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    #: None until a manager answers; then whether the case was returned to its readers.
    returned: Mapped[bool | None]

    case: Mapped[Case] = relationship()
    assignment: Mapped[Assignment] = relationship()


class Reread(Base):
    """An order to ask about a version's new findings, on cases that were read before it."""

    __tablename__ = "rereads"

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), index=True)
    version: Mapped[int]
    findings: Mapped[tuple[str, ...]]
    #: Only cases in which someone saw the finding's forerunner, or another of its group.
    only_ticked: Mapped[bool]
    is_stopped: Mapped[bool] = mapped_column(default=False)
    #: The job that finds its cases.
    job_id: Mapped[int | None]
    created_at: Mapped[datetime] = mapped_column(default=now)


class AnswerKey(Base):
    """A case's right answer, for practice, assessment or gold."""

    __tablename__ = "answer_keys"
    __table_args__ = (Index(None, "project_id", "purpose", "case_id"),)

    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    purpose: Mapped[Purpose]
    present: Mapped[tuple[str, ...]] = mapped_column(default=())
    #: The leaves that it answers. None for a key that was begun and never saved.
    asked_id: Mapped[int | None] = mapped_column(ForeignKey("asked_sets.id"))
    note: Mapped[str] = mapped_column(default="")
    #: Findings on which strong readers fail it. While there are any, it is flagged.
    disputed: Mapped[tuple[str, ...]] = mapped_column(default=())
    #: Findings that a curator has upheld or corrected, which are not disputed again.
    upheld: Mapped[tuple[str, ...]] = mapped_column(default=())
    #: It is no longer served, and its marks do not count.
    is_retired: Mapped[bool] = mapped_column(default=False)
    changed_by: Mapped[str]
    changed_at: Mapped[datetime] = mapped_column(default=now)

    case: Mapped[Case] = relationship()
    asked: Mapped[AskedSet | None] = relationship()
