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


class Key(Base):
    """A case's right answer, for practice, assessment or gold."""

    __tablename__ = "answer_keys"
    __table_args__ = (Index(None, "project_id", "purpose", "case_id"),)

    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    purpose: Mapped[Purpose]
    present: Mapped[tuple[str, ...]] = mapped_column(default=())
    #: The leaves that it answers. None until someone has given the answer.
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


class Sighting(Base):
    """Someone has been shown a case's answer, which therefore never counts for them again."""

    __tablename__ = "sightings"

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), primary_key=True)
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True, index=True)


class Outcome(StrEnum):
    OPEN = "open"
    PASSED = "passed"
    FAILED = "failed"
    #: Too few of its cases are left to judge by. It is not held against the limit.
    VOID = "void"


class Attempt(Base):
    """One sitting of the assessment. Its cases are the tasks whose topic it names."""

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

    @property
    def topic(self) -> str:
        return f"attempt {self.id}"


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
    """What qualification keeps about a labeller."""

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


class Ledger(Base):
    """A project's spending on extra reads."""

    __tablename__ = "extra_read_ledgers"

    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), primary_key=True)
    #: Live cases, when they were last counted.
    cases: Mapped[int] = mapped_column(default=0)
    #: The highest row id of a case at that time.
    newest_case: Mapped[int] = mapped_column(default=0)
    #: Cases that have had their least number of reads.
    reached: Mapped[int] = mapped_column(default=0)
    spent: Mapped[int] = mapped_column(default=0)
    #: The expected errors of the latest cases that were weighed for an extra read.
    recent: Mapped[list[Any]] = mapped_column(default=list)


class Weighing(Base):
    """The size at which a panel was last weighed for an extra read."""

    __tablename__ = "weighings"

    task_id: Mapped[int] = mapped_column(ForeignKey("tasks.id"), primary_key=True)
    reads: Mapped[int]


class ExtraRead(Base):
    """A place added to a case's panel."""

    __tablename__ = "extra_reads"

    task_id: Mapped[int] = mapped_column(ForeignKey("tasks.id"), primary_key=True)
    place: Mapped[int] = mapped_column(primary_key=True)
    expected_error: Mapped[float]


class Batch(Base):
    """Cases that go to the front of the queue. They are the panels that have its priority."""

    __tablename__ = "priority_batches"
    __table_args__ = (UniqueConstraint("project_id", "name"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    name: Mapped[str]
    priority: Mapped[float]
    cases: Mapped[int]
    created_at: Mapped[datetime] = mapped_column(default=now)


class Dashboard(Base):
    """A project's figures, as they were last worked out."""

    __tablename__ = "dashboards"

    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), primary_key=True)
    part: Mapped[str] = mapped_column(primary_key=True)
    computed_at: Mapped[datetime]
    #: Grows with each audit event and consensus run, and so with whatever changes the figures.
    change: Mapped[int]
    rows: Mapped[list[Any]] = mapped_column(deferred=True)
