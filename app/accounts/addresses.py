"""Where someone's e-mail goes."""

import re

from app.accounts import trail
from app.accounts.models import User
from app.core import db
from radquorum.errors import InputError

_ADDRESS = re.compile(r"[\w%'+-]+(\.[\w%'+-]+)*@[a-z0-9-]+(\.[a-z0-9-]+)+", re.ASCII | re.I)
_LONGEST = 254


def _is_address(text: str) -> bool:
    return len(text) <= _LONGEST and bool(_ADDRESS.fullmatch(text))


def _in_name(user: User) -> str | None:
    return user.name if _is_address(user.name) else None


def for_notices(user: User) -> str | None:
    return user.email or _in_name(user)


def for_links(user: User) -> str | None:
    """Never an address that was typed into the account itself: a reset is how an intruder is shut
    out, and must not send them the new link."""
    return user.email if user.email and user.is_email_vouched else _in_name(user)


def change(user: User, address: str, *, is_vouched: bool) -> None:
    """An empty address removes it. Only whoever runs the installation can vouch for one."""
    address = address.strip()
    if address and not _is_address(address):
        raise InputError(f"{address[:100]!r} is not an e-mail address like name@example.org.")
    with db.writing():
        if is_vouched or address != (user.email or ""):
            user.email, user.is_email_vouched = address or None, is_vouched
            trail.record("email.changed", user)
