from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.core.columns import Base, now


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
    #: The expected errors of the latest cases that were considered for an extra read.
    recent: Mapped[list[Any]] = mapped_column(default=list)


class ExtraReads(Base):
    """The places that a doubtful case has been given on its panel."""

    __tablename__ = "extra_reads"

    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), index=True)
    granted: Mapped[int]
    #: The size of the panel with them, or 0 while there are none.
    panel_size: Mapped[int]
    #: How many reads it had when it was last considered for one.
    considered_at: Mapped[int]


class Batch(Base):
    """Cases that go to the front of the queue. The newest batch goes first."""

    __tablename__ = "priority_batches"
    __table_args__ = (UniqueConstraint("project_id", "name"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    name: Mapped[str]
    #: No case of it has a higher priority, and a later batch's are all higher.
    top_priority: Mapped[int]
    #: A day, as 2027-02-01.
    due: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)


class BatchCase(Base):
    __tablename__ = "batch_cases"

    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True)
    batch_id: Mapped[int] = mapped_column(ForeignKey("priority_batches.id"), index=True)
    #: Its panel's.
    priority: Mapped[int]


class BatchReader(Base):
    """If a batch names any readers, `offers` gives its cases to them alone."""

    __tablename__ = "batch_readers"

    batch_id: Mapped[int] = mapped_column(ForeignKey("priority_batches.id"), primary_key=True)
    member_id: Mapped[int] = mapped_column(ForeignKey("members.id"), primary_key=True)
