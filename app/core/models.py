from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from app.core.columns import Base, Sealed, now


class KeyFingerprint(Base):
    """The key that this database's hashes and ciphertexts were made with. One row."""

    __tablename__ = "key_fingerprint"

    value: Mapped[str] = mapped_column(primary_key=True)


class AuditEvent(Base):
    __tablename__ = "audit_events"
    __table_args__ = (
        Index(None, "project_id", "id"),
        Index(None, "project_id", "subject", "id"),
        Index(None, "project_id", "actor", "id"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[datetime] = mapped_column(default=now)
    actor: Mapped[str]
    project_id: Mapped[int | None] = mapped_column(ForeignKey("projects.id"))
    action: Mapped[str]
    subject: Mapped[str]
    details: Mapped[dict[str, Any] | None]


class JobState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


class Job(Base):
    """Long work. What it is given and what it reports can name files, so both are sealed."""

    __tablename__ = "jobs"
    __table_args__ = (Index(None, "project_id", "kind", "id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str]
    project_id: Mapped[int | None] = mapped_column(ForeignKey("projects.id"))
    actor: Mapped[str]
    arguments: Mapped[dict[str, Any]] = mapped_column(Sealed)
    state: Mapped[JobState] = mapped_column(default=JobState.QUEUED, index=True)
    #: Rises when the job is started, and when it is taken away. Only its latest value can commit.
    attempts: Mapped[int] = mapped_column(default=0)
    #: How many attempts fell silent, and how many met an outage.
    deaths: Mapped[int] = mapped_column(server_default="0")
    outages: Mapped[int] = mapped_column(server_default="0")
    #: A cancelled job has failed, so whatever waits for it sees it end.
    cancelled_by: Mapped[str | None]
    done: Mapped[int] = mapped_column(default=0)
    total: Mapped[int | None]
    stage: Mapped[str] = mapped_column(default="")
    result: Mapped[Any | None] = mapped_column(Sealed)
    error: Mapped[str | None] = mapped_column(Sealed)
    created_at: Mapped[datetime] = mapped_column(default=now)
    #: When the job should be enqueued, or enqueued again, if nothing more is heard of it.
    due_at: Mapped[datetime]
    finished_at: Mapped[datetime | None]

    @property
    def is_finished(self) -> bool:
        return self.state in (JobState.DONE, JobState.FAILED)
