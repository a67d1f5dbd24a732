from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.cases.models import Case
from app.core.columns import Base, now
from app.projects.models import Member


class Verdict(StrEnum):
    PRESENT = "present"
    ABSENT = "absent"
    INDETERMINATE = "indeterminate"


class Basis(StrEnum):
    STUDY = "this-study"
    OTHER_IMAGING = "other-imaging"
    REPORT = "report"


class Decision(Base):
    """What an adjudicator settled at one time. A revision is a later decision."""

    __tablename__ = "decisions"

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), index=True)
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), index=True)
    member_id: Mapped[int] = mapped_column(ForeignKey("members.id"))
    ontology_version: Mapped[int]
    #: A verdict for each finding that it names.
    verdicts: Mapped[dict[str, Any]]
    basis: Mapped[Basis]
    note: Mapped[str] = mapped_column(default="")
    created_at: Mapped[datetime] = mapped_column(default=now)

    case: Mapped[Case] = relationship()
    member: Mapped[Member] = relationship()


class Ruling(Base):
    """What a case's decisions come to today. `decisions.verdicts` adds what follows for parents."""

    __tablename__ = "rulings"

    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), index=True)
    present: Mapped[tuple[str, ...]]
    #: Leaves of the tree as it was, so that a finding added or moved later is never swept in.
    absent: Mapped[tuple[str, ...]]
    indeterminate: Mapped[tuple[str, ...]]
