"""Invitations, sessions and API tokens: issuing, checking and revoking their secrets."""

import hashlib
import secrets
from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import ColumnElement, bindparam, delete, or_, select

from app.accounts.models import Credential, Kind, User
from app.core import audit, db
from app.core.columns import now
from app.core.errors import NotFoundError

LINK_LIFETIME = timedelta(days=7)
LIFETIME = {Kind.INVITATION: LINK_LIFETIME, Kind.SESSION: timedelta(hours=12), Kind.TOKEN: None}

_HOLDER = (
    select(User)
    .join(Credential)
    .where(
        Credential.digest == bindparam("digest"),
        Credential.kind == bindparam("kind"),
        or_(Credential.expires_at.is_(None), Credential.expires_at > bindparam("now")),
        ~User.is_disabled,
    )
)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def issue(user: User, kind: Kind, label: str = "") -> str:
    secret, lifetime = "rq_" + secrets.token_urlsafe(32), LIFETIME[kind]
    with db.writing() as session:
        session.execute(
            delete(Credential).where(Credential.user_id == user.id, Credential.expires_at < now())
        )
        session.add(
            Credential(
                user_id=user.id,
                kind=kind,
                digest=_digest(secret),
                label=label.strip()[:80],
                issued_by=audit.actor(),
                expires_at=now() + lifetime if lifetime else None,
            )
        )
        audit.record(f"{kind}.issued", user.name)
    return secret


def holder(secret: str, kind: Kind) -> User | None:
    return db.session().scalar(_HOLDER, {"digest": _digest(secret), "kind": kind, "now": now()})


def invited(secret: str) -> User:
    user = holder(secret, Kind.INVITATION)
    if user is None:
        raise NotFoundError(
            "This link has been used, withdrawn or replaced, or has expired. Ask for a new one."
        )
    return user


def _unexpired() -> ColumnElement[bool]:
    return or_(Credential.expires_at.is_(None), Credential.expires_at > now())


def has(user: User, *kinds: Kind) -> bool:
    query = select(Credential.id).filter_by(user_id=user.id).where(Credential.kind.in_(kinds))
    return db.session().scalar(query.where(_unexpired()).limit(1)) is not None


def open_links(user: User) -> Sequence[Credential]:
    """The unused links that open this account, and those that its holder gave to others."""
    query = select(Credential).filter_by(kind=Kind.INVITATION).where(_unexpired())
    concerns = (Credential.user_id == user.id) | (Credential.issued_by == user.name)
    return db.session().scalars(query.where(concerns)).all()


def tokens(user: User) -> Sequence[Credential]:
    query = select(Credential).filter_by(user_id=user.id, kind=Kind.TOKEN).order_by(Credential.id)
    return db.session().scalars(query).all()


def revoke_token(user: User, token_id: int) -> None:
    with db.writing() as session:
        token = next((token for token in tokens(user) if token.id == token_id), None)
        if token is None:
            raise NotFoundError(f"{user.name} has no token {token_id}.")
        session.delete(token)
        audit.record("token.revoked", user.name, token=token_id)


def revoke(secret: str) -> None:
    with db.writing() as session:
        session.execute(delete(Credential).filter_by(digest=_digest(secret)))


def revoke_all(user: User, *kinds: Kind) -> None:
    with db.writing() as session:
        session.execute(
            delete(Credential).where(Credential.user_id == user.id, Credential.kind.in_(kinds))
        )
