from datetime import datetime
from typing import Any

from sqlalchemy import JSON, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.core.columns import Base, Sealed, now
from app.projects.models import Project


class Model(Base):
    """A model's output. We hold its weights too only if it has a `training`."""

    __tablename__ = "models"
    __table_args__ = (UniqueConstraint("project_id", "name"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    name: Mapped[str]
    #: The findings of each case's scores, in order. An import only appends to them.
    findings: Mapped[tuple[str, ...]] = mapped_column(default=())
    #: False from an import's first write until its last, and until training has ended.
    is_complete: Mapped[bool] = mapped_column(default=False)
    #: The first reader study that shows its output, which from then on cannot change.
    shown_in: Mapped[str | None]
    #: What the last import did and left out. Unmatched cases may be named by their sources.
    receipt: Mapped[dict[str, Any] | None] = mapped_column(Sealed)
    created_at: Mapped[datetime] = mapped_column(default=now)

    project: Mapped[Project] = relationship()
    training: Mapped["Training | None"] = relationship(
        back_populates="model", cascade="all, delete-orphan"
    )


class Training(Base):
    """How a model is, or was, trained here."""

    __tablename__ = "trainings"

    model_id: Mapped[int] = mapped_column(ForeignKey("models.id"), primary_key=True)
    release_id: Mapped[int] = mapped_column(ForeignKey("releases.id"))
    #: Those of `radquorum train`.
    options: Mapped[dict[str, Any]]
    #: A plot of the losses so far, as SVG.
    curves: Mapped[str | None] = mapped_column(deferred=True)
    #: The rest is set once it has learnt. First, a zip of the model's folder.
    key: Mapped[str | None]
    #: How many training cases the release had then.
    cases: Mapped[int] = mapped_column(default=0)
    #: The folder's `model.json` and `card.html`.
    description: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)
    card: Mapped[str | None] = mapped_column(deferred=True)

    model: Mapped[Model] = relationship(back_populates="training")


class PredictedCase(Base):
    """A model that was trained here has been run on the case, and marked nothing but its masks."""

    __tablename__ = "predicted_cases"

    model_id: Mapped[int] = mapped_column(ForeignKey("models.id"), primary_key=True)
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True, index=True)
    #: Its image could not be used.
    was_refused: Mapped[bool]


class ModelCase(Base):
    __tablename__ = "model_cases"

    model_id: Mapped[int] = mapped_column(ForeignKey("models.id"), primary_key=True)
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True, index=True)
    #: Little-endian doubles for the first of the model's findings, NaN where there is no score.
    scores: Mapped[bytes]
    sides: Mapped[dict[str, Any]]


class ModelMask(Base):
    __tablename__ = "model_masks"

    model_id: Mapped[int] = mapped_column(ForeignKey("models.id"), primary_key=True)
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True, index=True)
    finding: Mapped[str] = mapped_column(primary_key=True)
    series_id: Mapped[int] = mapped_column(ForeignKey("series.id"), index=True)
    #: The stored `Mask`.
    key: Mapped[str]


class ModelAnswer(Base):
    """A model's answer to one question, or its marks of one finding: see `answers`."""

    __tablename__ = "model_answers"

    model_id: Mapped[int] = mapped_column(ForeignKey("models.id"), primary_key=True)
    finding: Mapped[str] = mapped_column(primary_key=True)
    question: Mapped[str] = mapped_column(primary_key=True)
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True, index=True)
    value: Mapped[Any] = mapped_column(JSON)
