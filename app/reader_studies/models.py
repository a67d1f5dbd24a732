from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.core.columns import Base, now
from app.predictions.models import Model
from app.projects.models import Member, Project
from app.releases.models import Release
from app.work.models import Kind


class Arm(StrEnum):
    AIDED = "aided"
    UNAIDED = "unaided"

    @property
    def kind(self) -> Kind:
        """Of its tasks."""
        return Kind.AIDED_RATING if self == Arm.AIDED else Kind.UNAIDED_RATING


class Study(Base):
    """A reader study. Nothing in its design changes once it is made."""

    __tablename__ = "studies"
    __table_args__ = (UniqueConstraint("project_id", "name"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    name: Mapped[str]
    release_id: Mapped[int] = mapped_column(ForeignKey("releases.id"))
    model_id: Mapped[int] = mapped_column(ForeignKey("models.id"))
    findings: Mapped[tuple[str, ...]]
    #: The model's, for each finding that validation cases gave one.
    thresholds: Mapped[dict[str, Any]]
    washout_days: Mapped[float]
    #: Whether every second reader starts with the aided arm.
    is_crossover: Mapped[bool]
    seed: Mapped[int]
    is_closed: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)

    project: Mapped[Project] = relationship()
    release: Mapped[Release] = relationship()
    model: Mapped[Model] = relationship()


class StudyCase(Base):
    __tablename__ = "study_cases"

    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"), primary_key=True)
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True, index=True)


class Enrolment(Base):
    __tablename__ = "enrolments"
    __table_args__ = (UniqueConstraint("study_id", "member_id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"))
    member_id: Mapped[int] = mapped_column(ForeignKey("members.id"))
    first_arm: Mapped[Arm]
    trained_at: Mapped[datetime | None]

    study: Mapped[Study] = relationship()
    member: Mapped[Member] = relationship()

    @property
    def arms(self) -> list[Arm]:
        """In the order in which this reader meets them."""
        return sorted(Arm, key=lambda arm: arm != self.first_arm)


class Rating(Base):
    """One reader's ratings of one case in one arm. It is final."""

    __tablename__ = "ratings"
    __table_args__ = (Index(None, "enrolment_id", "arm"),)

    assignment_id: Mapped[int] = mapped_column(ForeignKey("assignments.id"), primary_key=True)
    enrolment_id: Mapped[int] = mapped_column(ForeignKey("enrolments.id"))
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), index=True)
    arm: Mapped[Arm]
    #: From 2 to 7. Every other finding of the study is at 1.
    scores: Mapped[dict[str, Any]]
    seconds: Mapped[float]
    created_at: Mapped[datetime] = mapped_column(default=now)
