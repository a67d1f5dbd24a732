from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from app.core.columns import Base


class Suspicion(Base):
    """A label that a model contradicted, and that was put to an adjudicator. They are not told."""

    __tablename__ = "suspicions"

    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True)
    finding: Mapped[str] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), index=True)
    review_id: Mapped[int] = mapped_column(ForeignKey("reviews.id"), index=True)
    #: Its name, since this outlives the model.
    model: Mapped[str]
    was_positive: Mapped[bool]
