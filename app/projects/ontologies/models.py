from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.core.columns import Base, now


class OntologyVersion(Base):
    """A published tree. It never changes."""

    __tablename__ = "ontology_versions"
    __table_args__ = (UniqueConstraint("project_id", "number"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    number: Mapped[int]
    document: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    published_by: Mapped[str]
    published_at: Mapped[datetime] = mapped_column(default=now)
    #: Who vouches for its definitions. Only a project's first version can be published without.
    signed_off_by: Mapped[str | None]
    signed_off_at: Mapped[datetime | None]
    note: Mapped[str] = mapped_column(default="")


class OntologyDraft(Base):
    """The next version, which a project's managers edit together."""

    __tablename__ = "ontology_drafts"

    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), primary_key=True)
    #: Findings keep their published ids here; a change of meaning gets its new id on publishing.
    document: Mapped[dict[str, Any]]
    #: "wording" or "meaning", by finding.
    kinds: Mapped[dict[str, Any]]
    edited_by: Mapped[str]
    edited_at: Mapped[datetime]


class Acknowledgement(Base):
    """A member has read what changed up to a version."""

    __tablename__ = "ontology_acknowledgements"

    member_id: Mapped[int] = mapped_column(ForeignKey("members.id"), primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True)
    created_at: Mapped[datetime] = mapped_column(default=now)


class Example(Base):
    """A case that shows every member what a finding looks like."""

    __tablename__ = "examples"
    __table_args__ = (UniqueConstraint("case_id", "finding"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), index=True)
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"))
    finding: Mapped[str]
    note: Mapped[str]
    #: It is no longer shown. The row stays, since its answer has been seen.
    is_removed: Mapped[bool] = mapped_column(default=False)

    case: Mapped[Any] = relationship("Case")
