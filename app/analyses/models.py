from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.core.columns import Base, Sealed
from app.core.models import Job


class Analysis(Base):
    __tablename__ = "analyses"

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), index=True)
    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id"))
    kind: Mapped[str]
    #: The files, or the model, release or study, that it is of.
    subject: Mapped[str] = mapped_column(Sealed)
    #: Once it is done: a zip of its files, and its main tables, notes and files' names.
    key: Mapped[str | None]
    summary: Mapped[dict[str, Any] | None] = mapped_column(Sealed)

    job: Mapped[Job] = relationship(lazy="joined")
