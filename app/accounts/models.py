from datetime import datetime
from enum import StrEnum

from sqlalchemy import ForeignKey, Index, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.core.columns import Base, Sealed, now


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
    #: See `addresses`.
    email: Mapped[str | None]
    is_email_vouched: Mapped[bool] = mapped_column(default=False, server_default=false())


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


class Notice(Base):
    __tablename__ = "notices"
    __table_args__ = (Index(None, "user_id", "is_seen"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    text: Mapped[str]
    #: The page that it is about.
    path: Mapped[str]
    is_seen: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)


class Mail(Base):
    """An e-mail that the mail server has not taken yet."""

    __tablename__ = "outbox"

    id: Mapped[int] = mapped_column(primary_key=True)
    address: Mapped[str]
    subject: Mapped[str]
    #: It may hold a link that opens an account.
    body: Mapped[str] = mapped_column(Sealed)
    #: That link. Once it is used, replaced or withdrawn, there is nothing to send.
    credential_id: Mapped[int | None] = mapped_column(
        ForeignKey("credentials.id", ondelete="CASCADE"), index=True
    )
    created_at: Mapped[datetime] = mapped_column(default=now)
    #: When to try. None once the server has refused it for good.
    due_at: Mapped[datetime | None] = mapped_column(default=now)
    attempts: Mapped[int] = mapped_column(default=0)
    error: Mapped[str | None]
