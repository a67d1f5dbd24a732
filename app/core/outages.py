"""Tells a part that is away or full, which is worth trying again, from a fault in the code."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from obstore.exceptions import GenericError, PermissionDeniedError, UnauthenticatedError
from sqlalchemy.exc import DBAPIError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from app.core.locks import StuckError
from radquorum.errors import InputError

DISK = "The server's disk is full or failing."
DATABASE = "The database is not answering."
STUCK = "Nothing can be saved just now, as another change is holding up the database."
STORE = "The store of images is full, not answering, or refusing this server."

_SQLITE = {
    sqlite3.SQLITE_FULL: DISK,
    sqlite3.SQLITE_IOERR: DISK,
    sqlite3.SQLITE_CANTOPEN: DISK,
    sqlite3.SQLITE_BUSY: DATABASE,
}
# By class of SQLSTATE: none (the connection failed), connection, resources, shutdown, system.
_POSTGRESQL = ("", "08", "53", "57", "58")
_POSTGRESQL_DISK_FULL = "53100"


def cause(error: BaseException) -> str | None:
    """What is out, in words that name no file or address. None for any other error."""
    if isinstance(error, StuckError):
        return STUCK
    if isinstance(error, GenericError | PermissionDeniedError | UnauthenticatedError):
        return STORE
    if isinstance(error, OSError):
        return DISK if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) else None
    original = error.orig if isinstance(error, DBAPIError) else error
    if isinstance(original, sqlite3.Error):
        return _SQLITE.get(getattr(original, "sqlite_errorcode", 0) & 0xFF)
    if isinstance(error, OperationalError):
        state = getattr(original, "sqlstate", None) or ""
        if state[:2] in _POSTGRESQL:
            return DISK if state == _POSTGRESQL_DISK_FULL else DATABASE
    lost = isinstance(error, DBAPIError) and error.connection_invalidated
    return DATABASE if lost or isinstance(error, PoolTimeoutError) else None


@contextmanager
def explained() -> Iterator[None]:
    """For a command: an outage ends it with a message, and no traceback."""
    try:
        yield
    except Exception as error:
        if reason := cause(error):
            said = str(getattr(error, "orig", error)).partition("\n")[0]
            raise InputError(f"{reason} Mend that, then run this again. ({said})") from error
        raise
