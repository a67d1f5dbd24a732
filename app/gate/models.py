from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.cases.models import Case
from app.core.columns import Base, now
from app.projects.models import Gate, Member
from app.reading.models import AskedSet
from app.work.models import Purpose


class Outcome(StrEnum):
    OPEN = "open"
    PASSED = "passed"
    FAILED = "failed"
    #: Too few of its cases are left to judge by. It is not held against the limit.
    VOID = "void"


class Attempt(Base):
    """One sitting of the assessment."""

    __tablename__ = "attempts"
    __table_args__ = (UniqueConstraint("member_id", "number"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    member_id: Mapped[int] = mapped_column(ForeignKey("members.id"))
    number: Mapped[int]
    #: How many times its sitter had been paused. The limit on attempts starts again each time.
    round: Mapped[int]
    #: The project's `gate` settings when it began.
    rules: Mapped[dict[str, Any]]
    threshold: Mapped[float]
    outcome: Mapped[Outcome] = mapped_column(default=Outcome.OPEN)
    cases: Mapped[int]
    f1: Mapped[float | None]
    precision: Mapped[float | None]
    recall: Mapped[float | None]
    critical_sensitivity: Mapped[float | None]
    started_at: Mapped[datetime] = mapped_column(default=now)
    finished_at: Mapped[datetime | None]

    member: Mapped[Member] = relationship()


class AttemptCase(Base):
    """A case that was drawn for an attempt."""

    __tablename__ = "attempt_cases"

    attempt_id: Mapped[int] = mapped_column(ForeignKey("attempts.id"), primary_key=True)
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True, index=True)
    position: Mapped[int]


class Mark(Base):
    """A read set against its case's key. It is worked out again whenever either changes."""

    __tablename__ = "marks"
    __table_args__ = (Index(None, "member_id", "purpose", "id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    assignment_id: Mapped[int] = mapped_column(ForeignKey("assignments.id"), unique=True)
    member_id: Mapped[int] = mapped_column(ForeignKey("members.id"))
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), index=True)
    attempt_id: Mapped[int | None] = mapped_column(ForeignKey("attempts.id"), index=True)
    purpose: Mapped[Purpose]
    ticked: Mapped[tuple[str, ...]]
    asked_id: Mapped[int] = mapped_column(ForeignKey("asked_sets.id"))
    hit: Mapped[tuple[str, ...]]
    missed: Mapped[tuple[str, ...]]
    overcalled: Mapped[tuple[str, ...]]
    #: How many findings were rightly left unticked.
    cleared: Mapped[int]
    created_at: Mapped[datetime] = mapped_column(default=now)

    case: Mapped[Case] = relationship()
    member: Mapped[Member] = relationship()
    asked: Mapped[AskedSet] = relationship()


class Record(Base):
    """What the gate and quality control keep about a labeller."""

    __tablename__ = "labeller_records"

    member_id: Mapped[int] = mapped_column(ForeignKey("members.id"), primary_key=True)
    definitions_read_at: Mapped[datetime | None]
    #: Attempts that a manager has allowed beyond the limit, since the last pause.
    extra_attempts: Mapped[int] = mapped_column(default=0)
    #: Their recent sensitivity, while they are a strong reader.
    strength: Mapped[float | None]
    #: The evidence that they are below the gate, of which 1 is enough to pause them.
    suspicion: Mapped[float] = mapped_column(default=0.0)


class Pause(Base):
    __tablename__ = "pauses"

    id: Mapped[int] = mapped_column(primary_key=True)
    member_id: Mapped[int] = mapped_column(ForeignKey("members.id"), index=True)
    at: Mapped[datetime] = mapped_column(default=now)
    #: The gate as it stood, to go back to if a corrected key clears them.
    gate: Mapped[Gate]
    gate_note: Mapped[str]
    gate_changed_at: Mapped[datetime]
