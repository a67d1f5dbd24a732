from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.core.columns import Base, now
from app.projects.models import Project


class Side(StrEnum):
    TRAINING = "training"
    TEST = "test"
    EXTERNAL = "external"


class Patient(Base):
    """Every case has one. A case whose patient is not known has one to itself."""

    __tablename__ = "patients"
    __table_args__ = (
        UniqueConstraint("project_id", "name"),
        UniqueConstraint("project_id", "identity_hash"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    #: The pseudonym that pages and exports show.
    name: Mapped[str]
    #: The keyed hash of the patient's id with its issuer, or None if the patient is not known.
    identity_hash: Mapped[str | None]
    #: None until the patient is released for training, or reserved or chosen for testing.
    side: Mapped[Side | None]
    #: From 0 to 4, once released for training.
    fold: Mapped[int | None]


class Status(StrEnum):
    READY = "ready"
    NO_IMAGES = "no-images"
    INCOMPLETE = "incomplete"
    EXCLUDED = "excluded"
    HELD = "held"
    #: A study outside the project's modality: shown beside cases, and never one itself.
    RELATED = "related"
    ERASED = "erased"


class Use(StrEnum):
    LIVE = "live"
    #: For practice and assessment, and so never live work or part of a test set.
    TRAINING = "training"


class Case(Base):
    __tablename__ = "cases"
    __table_args__ = (
        UniqueConstraint("project_id", "name"),
        Index(None, "project_id", "status", "id"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    patient_id: Mapped[int] = mapped_column(ForeignKey("patients.id"), index=True)
    #: The id that pages, the API and exports show.
    name: Mapped[str]
    status: Mapped[Status]
    status_note: Mapped[str] = mapped_column(default="")
    use: Mapped[Use] = mapped_column(default=Use.LIVE)
    modality: Mapped[str | None]
    #: The study's date as a day number, shifted by the patient's keyed offset.
    day: Mapped[int | None]
    age: Mapped[int | None]
    sex: Mapped[str | None]
    question: Mapped[str] = mapped_column(default="")
    report: Mapped[str] = mapped_column(default="")
    site: Mapped[str | None]
    scanner: Mapped[str | None]
    #: Of the primary series' pixels.
    pixel_digest: Mapped[str | None]
    primary_series_id: Mapped[int | None]
    #: The series that readers are shown, fixed at the first assignment. See `material`.
    frozen: Mapped[dict[str, Any] | None]
    created_at: Mapped[datetime] = mapped_column(default=now)

    project: Mapped[Project] = relationship()
    patient: Mapped[Patient] = relationship()


class Series(Base):
    """One stored object, which never changes."""

    __tablename__ = "series"

    id: Mapped[int] = mapped_column(primary_key=True)
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), index=True)
    description: Mapped[str]
    modality: Mapped[str]
    key: Mapped[str]
    #: `app.imaging.stored.SeriesIndex`, as a dictionary.
    index: Mapped[dict[str, Any]]

    case: Mapped[Case] = relationship()
