from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.cases.models import Patient
from app.core.columns import Base, now


class Erasure(Base):
    """What erasing a patient did, and what it still has to do. It is committed with the change."""

    __tablename__ = "erasures"

    patient_id: Mapped[int] = mapped_column(ForeignKey("patients.id"), primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), index=True)
    actor: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    #: The names of their cases, of the releases that changed, and of the copies that were deleted.
    cases: Mapped[list[Any]] = mapped_column(default=list)
    releases: Mapped[list[Any]] = mapped_column(default=list)
    copies: Mapped[list[Any]] = mapped_column(default=list)
    analyses: Mapped[int] = mapped_column(default=0)
    #: Others who are or may be the same person: `elsewhere.Match`es.
    matches: Mapped[list[Any]] = mapped_column(default=list)
    #: The keys of the objects that nothing names any more, and that are yet to be deleted.
    objects: Mapped[list[Any]] = mapped_column(default=list)
    finished_at: Mapped[datetime | None]

    patient: Mapped[Patient] = relationship()
