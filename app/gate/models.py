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
from ontology import When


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
    #: What their `QuestionStep`s come to. None while they answer questions untested.
    question_gate: Mapped[Gate | None]
    #: As `suspicion`, for the questions that are asked afterwards.
    question_suspicion: Mapped[float] = mapped_column(default=0.0, server_default="0")


class Pause(Base):
    __tablename__ = "pauses"

    id: Mapped[int] = mapped_column(primary_key=True)
    member_id: Mapped[int] = mapped_column(ForeignKey("members.id"), index=True)
    at: Mapped[datetime] = mapped_column(default=now)
    #: The gate as it stood, to go back to if a corrected key clears them.
    gate: Mapped[Gate]
    gate_note: Mapped[str]
    gate_changed_at: Mapped[datetime]


class KeyAnswers(Base):
    """The right answers to the questions of one of a key's findings."""

    __tablename__ = "key_answers"

    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True)
    finding: Mapped[str] = mapped_column(primary_key=True)
    #: The ontology version whose questions they answer.
    version: Mapped[int]
    contents: Mapped[dict[str, Any]]
    #: Off while it follows the case's own finished answers.
    is_curated: Mapped[bool]
    #: It answers a question that is asked afterwards, and so has a task.
    is_served: Mapped[bool] = mapped_column(default=False)


class QuestionStep(Base):
    """A result of the test on questions, a pause from them, or a manager's word on either."""

    __tablename__ = "question_steps"

    id: Mapped[int] = mapped_column(primary_key=True)
    member_id: Mapped[int] = mapped_column(ForeignKey("members.id"), index=True)
    #: `pending` is a manager's leave to sit the test again.
    gate: Mapped[Gate]
    note: Mapped[str]
    #: For a result: the share to beat.
    threshold: Mapped[float | None]
    at: Mapped[datetime] = mapped_column(default=now)

    member: Mapped[Member] = relationship()


class AnswerMark(Base):
    """One reader's answers about one finding, set against the key's."""

    __tablename__ = "answer_marks"
    __table_args__ = (
        UniqueConstraint("assignment_id", "finding"),
        Index(None, "member_id", "purpose", "id"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    assignment_id: Mapped[int] = mapped_column(ForeignKey("assignments.id"))
    finding: Mapped[str]
    member_id: Mapped[int] = mapped_column(ForeignKey("members.id"))
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), index=True)
    purpose: Mapped[Purpose]
    asked_when: Mapped[When]
    #: The result of the test that it was part of, once there is one.
    step_id: Mapped[int | None] = mapped_column(ForeignKey("question_steps.id"))
    version: Mapped[int]
    contents: Mapped[dict[str, Any]]
    #: Raised with each change to it or its key. Masks are compared later, outside the transaction.
    revision: Mapped[int] = mapped_column(default=1)
    is_due: Mapped[bool] = mapped_column(default=True, index=True)
    #: For each question that the key answers, how many things are right and how many wrong.
    counts: Mapped[dict[str, Any]] = mapped_column(default=dict)
    hits: Mapped[int] = mapped_column(default=0)
    errors: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[datetime] = mapped_column(default=now)

    case: Mapped[Case] = relationship()
    member: Mapped[Member] = relationship()
