"""Making, finding and disabling accounts."""

import re

from flask import has_request_context, request
from sqlalchemy import select

from app.accounts import credentials
from app.accounts.models import Kind, User
from app.core import audit, db
from app.core.errors import ConflictError, NotFoundError
from app.core.installation import current
from radquorum.errors import InputError

_NAME = re.compile(r"[^\W_][\w.@+-]{0,79}")


def normal_name(name: str) -> str:
    return name.strip().lower()


def named(name: str) -> User | None:
    name = normal_name(name)
    return db.session().scalar(select(User).filter_by(name=name)) if _NAME.fullmatch(name) else None


def find(name: str) -> User:
    user = named(name)
    if user is None:
        raise NotFoundError(f"There is no user {name!r}. Add one with `radquorum user add`.")
    return user


def add(name: str, *, admin: bool = False) -> User:
    if not _NAME.fullmatch(normal_name(name)):
        raise InputError(
            f"{name[:100]!r} cannot be a user name. Use up to 80 letters, digits and . _ - + @, "
            "starting with a letter or digit."
        )
    with db.writing() as session:
        if named(name):
            raise ConflictError(
                f"The user {name!r} exists already. `radquorum user link` prints a new link."
            )
        user = User(name=normal_name(name), is_admin=admin, invited_by=audit.actor())
        session.add(user)
        session.flush()
        audit.record("user.added", user.name, admin=admin)
    return user


def invitation_link(user: User) -> str:
    """A link that sets the user's password, once. Earlier links stop working."""
    with db.writing():
        credentials.revoke_all(user, Kind.INVITATION)
        secret = credentials.issue(user, Kind.INVITATION)
    site = request.url_root.rstrip("/") if has_request_context() else current().config.public_url
    return f"{site}/invitation/{secret}"


def sign_out_everywhere(user: User) -> None:
    with db.writing():
        credentials.revoke_all(user, *Kind)
        audit.record("credentials.revoked", user.name)


def set_disabled(user: User, disabled: bool) -> None:
    with db.writing():
        user.is_disabled = disabled
        if disabled:
            sign_out_everywhere(user)
        audit.record("user.disabled" if disabled else "user.enabled", user.name)
