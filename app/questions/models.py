from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, ForeignKey, Index, Text, UniqueConstraint, type_coerce
from sqlalchemy.ext.hybrid import hybrid_property
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.cases.models import Case, Series
from app.core import db
from app.core.columns import Base, now
from app.projects.models import Member
from app.work.models import Assignment
from ontology.question import MASK, SIDE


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
    #: The case lacks their series, or they depend on an answer that it does not have.
    UNASKED = "unasked"
    #: Its answers are marked against a key, and never combined. See `keyed`.
    KEYED = "keyed"


#: A target at one of these keeps its questions. Any other but a key's is planned afresh each time.
FIXED = (Stage.OPEN, Stage.FUSING, Stage.DOUBTED, Stage.DISPUTED, Stage.FINISHED)


class Target(Base):
    """Some questions about one finding of one case, which are answered and combined together."""

    __tablename__ = "localisation_targets"
    __table_args__ = (
        UniqueConstraint("case_id", "finding", "round"),
        Index(
            "ix_localisation_queue",
            "project_id",
            "is_positive",
            "stage",
            "finding",
            "is_test",
            "id",
            # With these two, a project's home and a search need not open each target.
            "case_id",
            "questions",
        ),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"))
    finding: Mapped[str]
    #: Tells a finding's targets apart: from 0 upwards, and for keys from -1 downwards.
    round: Mapped[int] = mapped_column(default=0)
    questions: Mapped[tuple[str, ...]]
    #: Off once the finding is no longer positive, its case no longer live, or its questions all
    #: retired. Its work is kept.
    is_positive: Mapped[bool] = mapped_column(default=True)
    is_test: Mapped[bool] = mapped_column(default=False)
    #: It has been put in the queue, and so counts towards a cap.
    is_started: Mapped[bool] = mapped_column(default=False)
    #: It follows from its answers and its outcome: see `rounds`.
    stage: Mapped[Stage] = mapped_column(default=Stage.WAITING)
    #: How many answers it needs, which is fixed when it stops waiting.
    readers: Mapped[int] = mapped_column(default=0)
    #: The ids of the members who answered it with their read.
    read_by: Mapped[tuple[str, ...]] = mapped_column(default=())
    #: The outcome that stands.
    outcome_id: Mapped[int | None]

    case: Mapped[Case] = relationship()
    outcome: Mapped["Outcome | None"] = relationship(
        primaryjoin="foreign(Target.outcome_id) == Outcome.id"
    )

    @property
    def series(self) -> Series:
        """The primary series, which never changes once anyone has been given the case."""
        return db.session().get_one(Series, self.case.primary_series_id)

    @property
    def needs_side(self) -> bool:
        return SIDE.id in self.questions

    @hybrid_property
    def needs_mask(self) -> bool:
        return MASK.id in self.questions

    @needs_mask.inplace.expression
    @classmethod
    def _needs_mask(cls) -> ColumnElement[bool]:
        return (";" + type_coerce(cls.questions, Text) + ";").contains(f";{MASK.id};")


class Plan(Base):
    """A manager's wishes for one finding's questions."""

    __tablename__ = "localisation_plans"

    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), primary_key=True)
    finding: Mapped[str] = mapped_column(primary_key=True)
    #: The most cases to start, or None for all.
    cap: Mapped[int | None]
    priority: Mapped[int] = mapped_column(default=0)


class MaskDraft(Base):
    """One of an assignment's unsubmitted masks. See `drafts.Slot`."""

    __tablename__ = "mask_drafts"

    assignment_id: Mapped[int] = mapped_column(ForeignKey("assignments.id"), primary_key=True)
    finding: Mapped[str] = mapped_column(primary_key=True)
    question: Mapped[str] = mapped_column(primary_key=True)
    lesion: Mapped[str] = mapped_column(primary_key=True)
    revision: Mapped[int]
    #: `Mask.encode()`.
    data: Mapped[bytes]


class StoredMask(Base):
    """An object that some value names. A key inside JSON would escape backups and erasures."""

    __tablename__ = "stored_masks"

    key: Mapped[str] = mapped_column(primary_key=True)
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), index=True)
    series_id: Mapped[int] = mapped_column(ForeignKey("series.id"), index=True)
    #: It is a probability map.
    is_map: Mapped[bool]


def _inside(column: str, *path: str, is_number: bool = False) -> "hybrid_property[Any]":
    """What lies at a path in a JSON column, or None: of a row, and in a query."""

    def of_row(row: Any) -> Any:
        found = getattr(row, column)
        for step in path:
            found = found and found.get(step)
        return found or None

    def in_query(model: Any) -> Any:
        found = getattr(model, column)[path]
        return found.as_float() if is_number else found.as_string()

    return hybrid_property(of_row, expr=in_query)


class Answer(Base):
    """One revision of one reader's answers about one finding."""

    __tablename__ = "localisation_answers"
    __table_args__ = (
        UniqueConstraint("assignment_id", "revision", "finding"),
        Index(None, "project_id", "finding", "id"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), index=True)
    finding: Mapped[str]
    #: None if it came with a read: the one with the same assignment and revision.
    target_id: Mapped[int | None] = mapped_column(ForeignKey("localisation_targets.id"), index=True)
    member_id: Mapped[int] = mapped_column(ForeignKey("members.id"), index=True)
    assignment_id: Mapped[int] = mapped_column(ForeignKey("assignments.id"))
    revision: Mapped[int]
    #: Those that were put to the reader, even if their other answers then spared them one.
    questions: Mapped[tuple[str, ...]]
    #: Values by question id: see `kinds`. None is "cannot tell".
    contents: Mapped[dict[str, Any]]
    not_seen: Mapped[bool] = mapped_column(default=False)
    comment: Mapped[str] = mapped_column(default="")
    active_seconds: Mapped[float | None]
    is_imported: Mapped[bool] = mapped_column(default=False)
    #: The model whose proposal the reader began with, if any.
    started_from: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    #: It is the latest revision, is live, holds a place, and is by a reader who is not excluded.
    counted: Mapped[bool]
    #: From the latest fusion: the means against the other readers, and STAPLE's sensitivity.
    dice: Mapped[float | None]
    surface_mm: Mapped[float | None]
    sensitivity: Mapped[float | None]

    case: Mapped[Case] = relationship()
    target: Mapped[Target | None] = relationship()
    member: Mapped[Member] = relationship()
    assignment: Mapped[Assignment] = relationship()

    side = _inside("contents", SIDE.id)
    mask_key = _inside("contents", MASK.id, "key")
    volume_ml = _inside("contents", MASK.id, "volume_ml", is_number=True)


class Outcome(Base):
    """What the readers' answers came to at one time, or what an adjudicator made of them."""

    __tablename__ = "localisation_outcomes"

    id: Mapped[int] = mapped_column(primary_key=True)
    target_id: Mapped[int] = mapped_column(ForeignKey("localisation_targets.id"), index=True)
    #: The adjudicator who settled it. None for a fusion, and for one that is sent back.
    member_id: Mapped[int | None] = mapped_column(ForeignKey("members.id"))
    #: How masks were fused; or `accepted`, `picked` or `edited`.
    method: Mapped[str]
    #: The ids of the answers that it came from, rising.
    answers: Mapped[tuple[str, ...]]
    #: Values by question id. One with no likeliest answer is left out.
    contents: Mapped[dict[str, Any]]
    #: `kinds.records.Figures` by question id.
    figures: Mapped[dict[str, Any]]
    #: The questions that an adjudicator must look at, and why.
    disputed: Mapped[tuple[str, ...]]
    reasons: Mapped[tuple[str, ...]]
    note: Mapped[str] = mapped_column(default="")
    created_at: Mapped[datetime] = mapped_column(default=now)

    target: Mapped[Target] = relationship(foreign_keys=target_id, viewonly=True)
    member: Mapped[Member | None] = relationship()

    side = _inside("contents", SIDE.id)
    mask_key = _inside("contents", MASK.id, "key")
    volume_ml = _inside("contents", MASK.id, "volume_ml", is_number=True)
    probability_key = _inside("figures", MASK.id, "probability")

    @property
    def is_settled(self) -> bool:
        """An adjudicator has given the answers, so readers' no longer change it."""
        return self.member_id is not None

    @property
    def source(self) -> str:
        return "decision" if self.is_settled else "consensus"

    def successor(self, **changes: Any) -> "Outcome":
        kept = ("target_id", "method", "answers", "contents", "figures", "disputed", "reasons")
        return Outcome(**{name: getattr(self, name) for name in kept} | changes)
