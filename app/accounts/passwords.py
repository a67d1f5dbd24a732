"""Setting and checking passwords, with a limit on guesses."""

from datetime import timedelta
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError
from argon2.profiles import RFC_9106_LOW_MEMORY
from sqlalchemy import delete, func, select

from app.accounts import credentials, users
from app.accounts.models import Kind, SignInAttempt, User
from app.core import audit, db
from app.core.columns import now
from app.core.errors import ThrottledError
from app.core.installation import current
from radquorum.errors import InputError

MIN_LENGTH, MAX_LENGTH = 10, 1000
MAX_ATTEMPTS, WINDOW = 10, timedelta(minutes=15)

_hasher = PasswordHasher.from_parameters(RFC_9106_LOW_MEMORY)


def set_password(user: User, password: str) -> None:
    """Set it, and end the user's sessions and invitations."""
    if not MIN_LENGTH <= len(password) <= MAX_LENGTH:
        raise InputError(f"Choose a password of {MIN_LENGTH} to {MAX_LENGTH:,} characters.")
    hashed = _hasher.hash(password)
    with db.writing():
        user.password_hash, user.external_id = hashed, None
        credentials.revoke_all(user, Kind.SESSION, Kind.INVITATION)
        audit.record("password.set", user.name)


@cache
def _decoy() -> str:
    """Checked in place of a missing hash, so that timing does not tell which names exist."""
    return _hasher.hash("")


def verify(name: str, password: str) -> User:
    name_hash = current().keys.hash("sign-in", users.normal_name(name))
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
    if user is None or stored is None:
        raise InputError("The name or the password is wrong.")
    with db.writing() as session:
        session.execute(delete(SignInAttempt).filter_by(name_hash=name_hash))
    return user
