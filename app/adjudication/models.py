from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.cases.models import Case
from app.core.columns import Base, now
from app.decisions.models import Basis
from app.questions.models import Outcome, Target
from app.work.models import Assignment, Kind


class Queue(StrEnum):
    CONTESTED = "contested"
    TEST = "test"
    AUDIT = "audit"


class Reason(StrEnum):
    #: The queue's own work.
    ROUTINE = "routine"
    CONFLICT = "conflict"
    SECOND_OPINION = "second-opinion"
    NOT_SEEN = "not-seen"
    REQUESTED = "requested"
    #: Readers' answers about a finding are in dispute.
    ANSWERS = "answers"


#: What a queue asks of its own accord. Nobody waits on it, and a share of it goes to two.
ORDINARY = (Reason.ROUTINE, Reason.ANSWERS)


class Review(Base):
    """A question about a case for an adjudicator, and whether its opinions have been acted on."""

    __tablename__ = "reviews"
    __table_args__ = (Index(None, "project_id", "is_pending", "queue"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), index=True)
    queue: Mapped[Queue]
    reason: Mapped[Reason] = mapped_column(default=Reason.ROUTINE)
    #: What it asks, or None for every leaf.
    findings: Mapped[tuple[str, ...] | None]
    #: For a conflict or a second opinion, the review where the question began.
    origin: Mapped[int | None]
    note: Mapped[str] = mapped_column(default="")
    is_pending: Mapped[bool] = mapped_column(default=True)
    #: The answers in dispute, if it is about any. It then need ask for no verdict.
    outcome_id: Mapped[int | None] = mapped_column(
        ForeignKey("localisation_outcomes.id"), index=True
    )
    #: The outcome that its opinions put in their place.
    settlement_id: Mapped[int | None]

    case: Mapped[Case] = relationship()
    outcome: Mapped[Outcome | None] = relationship()

    @property
    def target(self) -> Target | None:
        return self.outcome.target if self.outcome else None

    @property
    def thread(self) -> int:
        """Shared by a review and those that follow from it."""
        return self.origin or self.id

    @property
    def is_in_full(self) -> bool:
        return self.findings is None

    @property
    def starts_blind(self) -> bool:
        return self.queue == Queue.AUDIT and self.reason == Reason.ROUTINE

    @property
    def kind(self) -> Kind:
        """Of its task."""
        return Kind.AUDIT if self.starts_blind else Kind.REVIEW


class Opinion(Base):
    """One revision of one adjudicator's answer. It becomes a decision when its review ends."""

    __tablename__ = "opinions"
    __table_args__ = (
        UniqueConstraint("assignment_id", "revision"),
        Index(None, "member_id", "id"),
        Index(None, "project_id", "queue", "id"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    assignment_id: Mapped[int] = mapped_column(ForeignKey("assignments.id"))
    member_id: Mapped[int] = mapped_column(ForeignKey("members.id"))
    queue: Mapped[Queue]
    review_id: Mapped[int] = mapped_column(ForeignKey("reviews.id"), index=True)
    revision: Mapped[int]
    ontology_version: Mapped[int]
    verdicts: Mapped[dict[str, Any]]
    #: The findings on which another adjudicator is asked to decide.
    referred: Mapped[tuple[str, ...]]
    #: For a dispute: values by question id, unless the finding is ruled out or passed on.
    answers: Mapped[dict[str, Any] | None]
    #: A colleague's opinion whose answers are the same as these, within tolerance.
    agrees_with: Mapped[int | None]
    basis: Mapped[Basis]
    note: Mapped[str]
    active_seconds: Mapped[float | None]
    #: False if it came late, after its place had gone to someone else.
    counted: Mapped[bool]
    created_at: Mapped[datetime] = mapped_column(default=now)

    assignment: Mapped[Assignment] = relationship()
    review: Mapped[Review] = relationship()


class Pairing(Base):
    """How two blind adjudicators compared, on findings that were put to them or that one raised."""

    __tablename__ = "pairings"

    review_id: Mapped[int] = mapped_column(ForeignKey("reviews.id"), primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), index=True)
    agreed: Mapped[int]
    disputed: Mapped[int]


class FullCase(Base):
    """A case that must be decided on every finding, whatever the ontology gains later."""

    __tablename__ = "full_cases"

    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), index=True)


class BlindAnswer(Base):
    """An auditor's answer before the votes were shown, and how the labels then stood against it."""

    __tablename__ = "blind_answers"

    assignment_id: Mapped[int] = mapped_column(ForeignKey("assignments.id"), primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), index=True)
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), index=True)
    #: Only a case's first answer that holds a place is measured.
    counted: Mapped[bool]
    #: False if the auditor had seen the case's votes before, and no colleague was left to do it.
    was_blind: Mapped[bool]
    present: Mapped[tuple[str, ...]]
    indeterminate: Mapped[tuple[str, ...]]
    #: Leaves that were labelled positive and present, negative but present, positive but absent.
    confirmed: Mapped[tuple[str, ...]]
    missed: Mapped[tuple[str, ...]]
    overcalled: Mapped[tuple[str, ...]]
    true_negatives: Mapped[int]
    #: For each band of score: undecided leaves, the sum of their scores, and those present.
    bands: Mapped[list[Any]]
    created_at: Mapped[datetime] = mapped_column(default=now)
