from datetime import datetime
from enum import StrEnum

from sqlalchemy import ForeignKey, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.core.columns import Base, now


class User(Base):
    __tablename__ = "users"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    is_admin: Mapped[bool] = mapped_column(default=False)
    is_disabled: Mapped[bool] = mapped_column(default=False)
    password_hash: Mapped[str | None]
    #: Who they are at the OpenID Connect provider, as a keyed hash. It stands in for a password.
    external_id: Mapped[str | None] = mapped_column(unique=True)
    invited_by: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    #: Whether they have ever had a password or an identity at the provider. A reset leaves it set.
    has_joined: Mapped[bool] = mapped_column(default=False, server_default=false())
    #: The manager who is waiting for an administrator to reset this account.
    reset_asked_by: Mapped[str | None]


class Kind(StrEnum):
    INVITATION = "invitation"
    SESSION = "session"
    TOKEN = "token"


class Credential(Base):
    """A random secret that stands for a user. Only its SHA-256 is stored."""

    __tablename__ = "credentials"

    id: Mapped[int] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    kind: Mapped[Kind]
    digest: Mapped[str] = mapped_column(unique=True)
    label: Mapped[str] = mapped_column(default="")
    created_at: Mapped[datetime] = mapped_column(default=now)
    expires_at: Mapped[datetime | None]
    #: The name of whoever was shown the secret.
    issued_by: Mapped[str | None]

    user: Mapped[User] = relationship()


class SignInAttempt(Base):
    """An attempt that has not succeeded. The name is hashed, as people type passwords there."""

    __tablename__ = "sign_in_attempts"

    id: Mapped[int] = mapped_column(primary_key=True)
    name_hash: Mapped[str] = mapped_column(index=True)
    at: Mapped[datetime] = mapped_column(default=now, index=True)
