from datetime import datetime

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from app.core.columns import Base, now


class ConsensusRun(Base):
    """One fit. Any case's scores follow from its parameters and that case's reads."""

    __tablename__ = "consensus_runs"
    __table_args__ = (Index(None, "project_id", "id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    method: Mapped[str]
    ontology_version: Mapped[int]
    cases: Mapped[int]
    reads: Mapped[int]
    readers: Mapped[int]
    sweeps: Mapped[int]
    converged: Mapped[bool]
    #: The newest read and decision that it saw, or 0.
    last_read: Mapped[int]
    last_decision: Mapped[int]
    #: How long it took, once it has rewritten every summary.
    seconds: Mapped[float | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    #: A release rests on it. Other runs lose the two fields below as newer ones replace them.
    is_kept: Mapped[bool] = mapped_column(default=False)
    #: `consensus.FindingsModel` and `figures.Figures`, as bytes.
    parameters: Mapped[bytes | None] = mapped_column(deferred=True)
    figures: Mapped[bytes | None] = mapped_column(deferred=True)


class CaseSummary(Base):
    """What queues need to know of a case's scores. The terms are those of `scores.Scores`."""

    __tablename__ = "case_summaries"
    __table_args__ = (
        Index(None, "project_id", "contest"),
        Index(None, "project_id", "worst_error"),
    )

    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    #: The run that last changed it, or 0 before the first.
    run_id: Mapped[int]
    #: Counts its updates on submit and decision, so that a slower refit never overwrites one.
    revision: Mapped[int]
    reads: Mapped[int]
    #: Its panel has every read that is wanted.
    is_complete: Mapped[bool]
    #: The sum over findings, weighted by criticality, and the plain number of errors to expect.
    expected_error: Mapped[float]
    expected_errors: Mapped[float]
    #: The contested finding with the highest weighted expected error.
    worst_finding: Mapped[str | None]
    worst_error: Mapped[float]
    #: It is live, has images and has the least number of reads, so it can be adjudicated.
    is_ready: Mapped[bool]
    #: `worst_error` if it is ready, and otherwise 0.
    contest: Mapped[float]
    #: The part of `expected_errors` that is in contested findings.
    contested_errors: Mapped[float]
    contested_count: Mapped[int]
    contested: Mapped[tuple[str, ...]]
    positives: Mapped[tuple[str, ...]]
