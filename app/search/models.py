from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from app.cases.models import Case
from app.core.columns import Base

#: A case's row holds its report, so a pass over the table itself reads twenty times as much.
Index(
    "ix_cases_search",
    *(Case.project_id, Case.status, Case.site, Case.scanner, Case.id, Case.patient_id),
    *(Case.use, Case.sex, Case.age, Case.thickness),
)


class LabelIndex(Base):
    """One finding's labels in all of a large project's cases, as they stood after a refit."""

    __tablename__ = "label_indexes"

    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), primary_key=True)
    #: Empty for the row that sums up all findings.
    finding: Mapped[str] = mapped_column(primary_key=True)
    #: What the labels rest on. See `labels.Basis`.
    run_id: Mapped[int]
    ontology_version: Mapped[int]
    least_reads: Mapped[int]
    erased: Mapped[int]
    last_read: Mapped[int]
    last_decision: Mapped[int]
    #: `Column.to_bytes()`.
    data: Mapped[bytes] = mapped_column(deferred=True)
