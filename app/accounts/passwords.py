"""Setting and checking passwords, with a limit on guesses."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError
from argon2.profiles import RFC_9106_LOW_MEMORY
from sqlalchemy import delete, func, select

from app.accounts import users
from app.accounts.models import SignInAttempt, User
from app.core import db
from app.core.columns import now
from app.core.errors import ThrottledError
from app.core.installation import current
from radquorum.errors import InputError

MIN_LENGTH, MAX_LENGTH = 10, 1000
MAX_ATTEMPTS, WINDOW = 10, timedelta(minutes=15)

_hasher = PasswordHasher.from_parameters(RFC_9106_LOW_MEMORY)


def hash_new(password: str) -> str:
    """Slow by design, so call it before taking the writer's turn."""
    if not MIN_LENGTH <= len(password) <= MAX_LENGTH:
        raise InputError(f"Choose a password of {MIN_LENGTH} to {MAX_LENGTH:,} characters.")
    return _hasher.hash(password)


def store(user: User, password_hash: str) -> None:
    """Wrong guesses at the old password stop counting against the name."""
    with db.writing() as session:
        users.set_way_in(user, password_hash=password_hash)
        session.execute(delete(SignInAttempt).filter_by(name_hash=_name_hash(user.name)))


def set_password(user: User, password: str) -> None:
    store(user, hash_new(password))


def _name_hash(name: str) -> str:
    return current().keys.hash("sign-in", users.normal_name(name))


@cache
def _decoy() -> str:
    """Checked in place of a missing hash, so that timing does not tell which names exist."""
    return _hasher.hash("")


@contextmanager
def verified(name: str, password: str) -> Iterator[User]:
    """A `writing` block in which the password is still the user's, so no reset slips between."""
    name_hash = _name_hash(name)
    # The attempt is counted first, so that guesses sent at once cannot pass the limit.
    with db.writing() as session:
        session.execute(delete(SignInAttempt).where(SignInAttempt.at < now() - WINDOW))
        attempts = select(func.count()).where(SignInAttempt.name_hash == name_hash)
        if session.scalars(attempts).one() >= MAX_ATTEMPTS:
            raise ThrottledError(
                f"Too many wrong passwords for this name. Wait {WINDOW.seconds // 60} minutes."
            )
        session.add(SignInAttempt(name_hash=name_hash))
    user = users.named(name)
    stored = user.password_hash if user and not user.is_disabled else None
    try:
        _hasher.verify(stored or _decoy(), password)
    except VerifyMismatchError:
        stored = None
    with db.writing() as session:
        if user is None or stored is None or user.password_hash != stored or user.is_disabled:
            raise InputError("The name or the password is wrong.")
        session.execute(delete(SignInAttempt).filter_by(name_hash=name_hash))
        yield user
