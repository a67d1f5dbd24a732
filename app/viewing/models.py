from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from app.core.columns import Base


class Layout(StrEnum):
    SINGLE = "single"
    PLANES = "planes"
    COMPARE = "compare"
    FOUR = "four"


class Preferences(Base):
    """How one person likes the viewer, in every project and on every computer."""

    __tablename__ = "viewing_preferences"

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), primary_key=True)
    layout: Mapped[Layout]
    #: In CSS pixels, or None for the page's own.
    panel_width: Mapped[int | None]
    #: Each is a `NamedWindow`.
    windows: Mapped[list[Any]]
