"""A team's own fields, and each case's values."""

from enum import StrEnum

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.core.columns import Base


class Kind(StrEnum):
    CATEGORY = "category"
    NUMBER = "number"


class CaseField(Base):
    """A column of case tables that a manager has chosen to keep."""

    __tablename__ = "fields"
    __table_args__ = (UniqueConstraint("project_id", "name"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    name: Mapped[str]
    #: Its first values settle it.
    kind: Mapped[Kind] = mapped_column(default=Kind.CATEGORY)


class FieldValue(Base):
    """It has `text` or `number`, as its field's kind says. `texts` keeps both scrubbed."""

    __tablename__ = "field_values"
    __table_args__ = (
        Index(None, "field_id", "text", "case_id"),
        Index(None, "field_id", "number", "case_id"),
    )

    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True)
    field_id: Mapped[int] = mapped_column(ForeignKey("fields.id"), primary_key=True)
    text: Mapped[str | None]
    number: Mapped[float | None]


def text_name(field_id: int) -> str:
    """What a field's value is called among its case's texts."""
    return f"field {field_id}"
