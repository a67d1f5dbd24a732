from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.cases.models import Case, Series
from app.core.columns import Base, now
from app.projects.models import Member
from app.work.models import Assignment


class Laterality(StrEnum):
    LEFT = "left"
    RIGHT = "right"
    BILATERAL = "bilateral"
    MIDLINE = "midline"


class Stage(StrEnum):
    #: Nobody has been given it, and it has no task yet.
    WAITING = "waiting"
    OPEN = "open"
    FUSING = "fusing"
    #: A reader did not see it, and nobody has decided whether it is there.
    DOUBTED = "doubted"
    DISPUTED = "disputed"
    FINISHED = "finished"


class Target(Base):
    """One finding of one case, to be localised."""

    __tablename__ = "localisation_targets"
    __table_args__ = (
        UniqueConstraint("case_id", "finding"),
        Index(
            "ix_localisation_queue",
            "project_id",
            "is_positive",
            "stage",
            "finding",
            "is_test",
            "id",
        ),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"))
    finding: Mapped[str]
    #: Off once the finding is no longer positive, or its case no longer live. Its work is kept.
    is_positive: Mapped[bool] = mapped_column(default=True)
    is_test: Mapped[bool] = mapped_column(default=False)
    #: It follows from its answers and its outcome: see `targets.follow`.
    stage: Mapped[Stage] = mapped_column(default=Stage.WAITING)
    #: These four are fixed when it starts, so that all its readers do the same work.
    readers: Mapped[int] = mapped_column(default=0)
    series_id: Mapped[int | None] = mapped_column(ForeignKey("series.id"), index=True)
    needs_side: Mapped[bool] = mapped_column(default=False)
    needs_mask: Mapped[bool] = mapped_column(default=False)
    #: The outcome that stands.
    outcome_id: Mapped[int | None]

    case: Mapped[Case] = relationship()
    series: Mapped[Series] = relationship()
    outcome: Mapped["Outcome | None"] = relationship(
        primaryjoin="foreign(Target.outcome_id) == Outcome.id"
    )


class Plan(Base):
    """A manager's wishes for one localisable finding."""

    __tablename__ = "localisation_plans"

    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), primary_key=True)
    finding: Mapped[str] = mapped_column(primary_key=True)
    #: The most cases to start, or None for all.
    cap: Mapped[int | None]
    priority: Mapped[int] = mapped_column(default=0)


class MaskDraft(Base):
    __tablename__ = "mask_drafts"

    assignment_id: Mapped[int] = mapped_column(ForeignKey("assignments.id"), primary_key=True)
    revision: Mapped[int]
    #: `Mask.encode()`.
    data: Mapped[bytes]


class Answer(Base):
    """One revision of one reader's side and mask."""

    __tablename__ = "localisation_answers"
    __table_args__ = (UniqueConstraint("assignment_id", "revision"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    target_id: Mapped[int] = mapped_column(ForeignKey("localisation_targets.id"), index=True)
    member_id: Mapped[int] = mapped_column(ForeignKey("members.id"), index=True)
    assignment_id: Mapped[int] = mapped_column(ForeignKey("assignments.id"))
    revision: Mapped[int]
    not_seen: Mapped[bool]
    side: Mapped[Laterality | None]
    mask_key: Mapped[str | None]
    volume_ml: Mapped[float | None]
    comment: Mapped[str]
    active_seconds: Mapped[float | None]
    is_imported: Mapped[bool]
    created_at: Mapped[datetime] = mapped_column(default=now)
    #: It is the latest revision, holds a place, and is by a reader who is not excluded.
    counted: Mapped[bool]
    #: From the latest fusion: the means against the other readers, and STAPLE's sensitivity.
    dice: Mapped[float | None]
    surface_mm: Mapped[float | None]
    sensitivity: Mapped[float | None]

    target: Mapped[Target] = relationship()
    member: Mapped[Member] = relationship()
    assignment: Mapped[Assignment] = relationship()


class Outcome(Base):
    """What the readers' answers came to at one time, or what an adjudicator made of them."""

    __tablename__ = "localisation_outcomes"

    id: Mapped[int] = mapped_column(primary_key=True)
    target_id: Mapped[int] = mapped_column(ForeignKey("localisation_targets.id"), index=True)
    #: The adjudicator who settled it. None for a fusion, and for one that is sent back.
    member_id: Mapped[int | None] = mapped_column(ForeignKey("members.id"))
    #: The fusion's method; or `accepted`, `picked`, `edited` or `absent`.
    method: Mapped[str]
    side: Mapped[Laterality | None]
    side_score: Mapped[float | None]
    mask_key: Mapped[str | None]
    probability_key: Mapped[str | None]
    volume_ml: Mapped[float | None]
    #: `answers` (their ids), `pairs`, `lone_lesions`, and the `reasons` for any dispute.
    figures: Mapped[dict[str, Any]]
    note: Mapped[str] = mapped_column(default="")
    created_at: Mapped[datetime] = mapped_column(default=now)

    member: Mapped[Member | None] = relationship()

    @property
    def source(self) -> str:
        return "consensus" if self.member_id is None else "decision"

    @property
    def is_settled(self) -> bool:
        """An adjudicator has given the side and mask, so readers' answers no longer change it."""
        return self.member_id is not None and self.method != "absent"
