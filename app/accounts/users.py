"""Making, finding, resetting and disabling accounts."""

import re
from collections.abc import Sequence
from enum import StrEnum

from flask import has_request_context, request
from sqlalchemy import select

from app.accounts import addresses, credentials, mail, trail
from app.accounts.models import Credential, Kind, User
from app.core import audit, db
from app.core.errors import ConflictError, NotFoundError
from app.core.installation import current
from radquorum.errors import InputError

_NAME = re.compile(r"[^\W_][\w.@+-]{0,79}")


class AccountState(StrEnum):
    ACTIVE = "active"
    HAS_LINK = "link not used yet"
    NEEDS_LINK = "needs a new link"
    RESET_ASKED = "waiting for an administrator"
    DISABLED = "disabled"


def normal_name(name: str) -> str:
    return name.strip().lower()


def named(name: str) -> User | None:
    name = normal_name(name)
    return db.session().scalar(select(User).filter_by(name=name)) if _NAME.fullmatch(name) else None


def find(name: str) -> User:
    user = named(name)
    if user is None:
        raise NotFoundError(
            f"There is no user {name!r}.", hint="Add one with `radquorum user add`."
        )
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
                f"The user {name!r} exists already. Choose another name or, if this is the same "
                "person, reset the account under Accounts.",
                hint="Or run `radquorum user link`.",
            )
        user = User(name=normal_name(name), is_admin=admin, invited_by=audit.actor())
        session.add(user)
        session.flush()
        audit.record("user.added", user.name, admin=admin)
    return user


def link_address(user: User) -> str | None:
    """Where a link that sets their password is e-mailed, if anywhere."""
    return addresses.for_links(user) if mail.is_on() else None


def _mail_link(user: User, path: str) -> None:
    subject, news = "You are invited to radquorum", f"You have the account {user.name}."
    if user.has_joined:
        subject, news = "Your password was reset", f"The password of {user.name} was reset."
    link = select(Credential.id).filter_by(user_id=user.id, kind=Kind.INVITATION)
    link_id, days = db.session().scalar(link), credentials.LINK_LIFETIME.days
    if address := addresses.for_links(user):
        text = f"{news} This link lets you in. It works once, within {days} days."
        mail.post(address, subject, text, path, link_id)
    else:
        text = f"{news} Ask your manager for the link that sets a new one."
        mail.post(addresses.for_notices(user), subject, text, "/sign-in", link_id)


def invitation_link(user: User) -> str:
    """A link that sets the user's password, once. Earlier links stop working."""
    with db.writing():
        credentials.revoke_all(user, Kind.INVITATION)
        secret = credentials.issue(user, Kind.INVITATION)
        user.reset_asked_by = None
        _mail_link(user, f"/invitation/{secret}")
    site = request.url_root.rstrip("/") if has_request_context() else current().config.public_url
    return f"{site}/invitation/{secret}"


def withdraw(link: Credential) -> None:
    with db.writing() as session:
        trail.record("invitation.withdrawn", link.user)
        session.delete(link)


def can_sign_in(user: User) -> bool:
    """Whether they have a way in now. A link that they have yet to use is not one."""
    has_way = user.password_hash or user.external_id
    return not user.is_disabled and bool(has_way or credentials.has(user, Kind.TOKEN, Kind.SESSION))


def state(user: User) -> AccountState:
    if user.is_disabled:
        return AccountState.DISABLED
    if user.reset_asked_by:
        return AccountState.RESET_ASKED
    if can_sign_in(user):
        return AccountState.ACTIVE
    return (
        AccountState.HAS_LINK if credentials.has(user, Kind.INVITATION) else AccountState.NEEDS_LINK
    )


def set_way_in(
    user: User, *, password_hash: str | None = None, external_id: str | None = None
) -> None:
    """Give an account its password or its identity, and end all that the earlier one opened."""
    with db.writing():
        # Before someone joins, only the command line can have made them a token.
        ended = Kind if user.has_joined else (Kind.SESSION, Kind.INVITATION)
        credentials.revoke_all(user, *ended)
        user.password_hash, user.external_id = password_hash, external_id
        user.has_joined, user.reset_asked_by = True, None
        trail.record("password.set" if password_hash else "user.linked", user)


def require_enabled(user: User) -> None:
    if user.is_disabled:
        raise ConflictError(
            f"{user.name} is disabled. An administrator can enable the account under Accounts.",
            hint="Or run `radquorum user enable`.",
        )


def reset(user: User) -> str:
    """End every way into an account at once, and give the link that lets its holder back in."""
    with db.writing():
        require_enabled(user)
        credentials.revoke_all(user, *Kind)
        user.password_hash = user.external_id = None
        trail.record("password.reset", user)
        return invitation_link(user)


def dismiss_request(user: User) -> None:
    with db.writing():
        if user.reset_asked_by:
            user.reset_asked_by = None
            trail.record("reset.dismissed", user)


def waiting_for_reset() -> Sequence[User]:
    query = select(User).where(User.reset_asked_by.is_not(None)).order_by(User.name)
    return db.session().scalars(query).all()


def sign_out_everywhere(user: User) -> None:
    with db.writing():
        credentials.revoke_all(user, *Kind)
        trail.record("credentials.revoked", user)


def set_disabled(user: User, disabled: bool) -> None:
    with db.writing():
        user.is_disabled, user.reset_asked_by = disabled, None
        if disabled:
            for link in credentials.open_links(user):
                withdraw(link)
            sign_out_everywhere(user)
        trail.record("user.disabled" if disabled else "user.enabled", user)
