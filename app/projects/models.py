from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.accounts.models import User
from app.core.access import SEPARATE
from app.core.columns import Base, now


class Project(Base):
    __tablename__ = "projects"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    #: Generated images and simulated readers: every page and release says so.
    synthetic: Mapped[bool] = mapped_column(default=False)
    #: Read and written through `app.projects.settings`.
    settings: Mapped[dict[str, Any]] = mapped_column(default=dict)
    #: The number of the ontology version that new assignments are given.
    ontology_version: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[datetime] = mapped_column(default=now)

    def __str__(self) -> str:
        return self.name


class Gate(StrEnum):
    PENDING = "pending"
    PASSED = "passed"
    WAIVED = "waived"
    FAILED = "failed"
    PAUSED = "paused"


class Member(Base):
    """A person in a project. One whose reads came from a table has no account and no roles."""

    __tablename__ = "members"
    __table_args__ = (
        UniqueConstraint("project_id", "user_id"),
        UniqueConstraint("project_id", "pseudonym"),
        UniqueConstraint("project_id", "imported_name"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"), index=True)
    imported_name: Mapped[str | None]
    #: What adjudicators and releases call this reader.
    pseudonym: Mapped[str]
    roles: Mapped[tuple[str, ...]] = mapped_column(default=())
    #: Every role ever held, since giving one up does not undo having met its patients.
    roles_held: Mapped[tuple[str, ...]] = mapped_column(default=())
    #: Why this person may be in more than one of the groups that are kept apart.
    exception: Mapped[str | None]
    qualifications: Mapped[str] = mapped_column(default="")
    years_of_experience: Mapped[int | None]
    gate: Mapped[Gate] = mapped_column(default=Gate.PENDING)
    #: The reason for the waiver, pause or result.
    gate_note: Mapped[str] = mapped_column(default="")
    gate_changed_at: Mapped[datetime | None]
    #: Why this reader's reads do not count, if they do not.
    excluded_because: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)

    project: Mapped[Project] = relationship()
    user: Mapped[User | None] = relationship()

    @property
    def name(self) -> str:
        return self.user.name if self.user else str(self.imported_name)

    @property
    def has_several_roles(self) -> bool:
        """Whether they have held more than one of the roles that are kept apart."""
        return len(SEPARATE.intersection(self.roles_held)) > 1

    @property
    def is_qualified(self) -> bool:
        return self.gate in (Gate.PASSED, Gate.WAIVED) and self.excluded_because is None
