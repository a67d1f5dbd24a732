from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from app.core.columns import Base


class Dashboard(Base):
    """A project's figures, as they were last worked out."""

    __tablename__ = "dashboards"

    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), primary_key=True)
    part: Mapped[str] = mapped_column(primary_key=True)
    computed_at: Mapped[datetime]
    #: Grows with each audit event and consensus run, and so with whatever changes the figures.
    change: Mapped[int]
    rows: Mapped[list[Any]] = mapped_column(deferred=True)
