from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, ForeignKey, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.cases.models import Case
from app.core.columns import Base, now
from app.projects.models import Project


class Release(Base):
    """A frozen snapshot. Its row appears only once all its files are in the store."""

    __tablename__ = "releases"
    __table_args__ = (UniqueConstraint("project_id", "name"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    name: Mapped[str]
    #: The job that froze it, so that a job which runs twice freezes once.
    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id"), unique=True)
    ontology_version: Mapped[int]
    #: Counts of cases by split, and of those left out by reason.
    summary: Mapped[dict[str, Any]]
    #: For each file's name: its `key` in the store, and the `sha256` and `bytes` of its content.
    files: Mapped[dict[str, Any]]
    #: When patients were erased from it, and how many cases each time.
    erasures: Mapped[list[Any]] = mapped_column(default=list)
    created_by: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)

    project: Mapped[Project] = relationship()


class Download(Base):
    """A release packed as a zip, kept for a few days."""

    __tablename__ = "downloads"

    id: Mapped[int] = mapped_column(primary_key=True)
    release_id: Mapped[int] = mapped_column(ForeignKey("releases.id"), index=True)
    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id"), unique=True)
    formats: Mapped[tuple[str, ...]]
    #: It names the source UIDs, so only a manager may fetch it.
    source_uids: Mapped[bool]
    #: Its images show faces, so only a manager may fetch it.
    faces_kept: Mapped[bool] = mapped_column(server_default=false())
    #: The names of the release's cases that it lacks, because they were held or excluded.
    withheld: Mapped[list[Any]] = mapped_column(server_default="[]")
    key: Mapped[str]
    size: Mapped[int] = mapped_column(BigInteger)
    created_at: Mapped[datetime] = mapped_column(default=now)

    release: Mapped[Release] = relationship()

    @property
    def can_identify(self) -> bool:
        return self.source_uids or self.faces_kept


class ChosenCase(Base):
    """A case of the test set."""

    __tablename__ = "chosen_cases"

    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), index=True)
    is_random: Mapped[bool]
    reason: Mapped[str]
    chosen_at: Mapped[datetime] = mapped_column(default=now)

    case: Mapped[Case] = relationship()


class TestSet(Base):
    """What a project's test set was last asked to hold, and how it came out."""

    __tablename__ = "test_sets"
    __test__ = False

    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), primary_key=True)
    minimum_size: Mapped[int]
    random_cases: Mapped[int]
    positives: Mapped[int]
    #: For each finding that is too rare, the positives that there were to take.
    too_rare: Mapped[dict[str, Any]]
    chosen_at: Mapped[datetime]
