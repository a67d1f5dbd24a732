"""Logs that cannot hold a patient's data.

An error's text, an address and a library's message can each quote what was being read. So the log
has an error's type and the lines of code that raised it, a route's pattern, and of another
library's message only where it came from.
"""

import logging
import threading
import time
import traceback

from app.core import outages

#: Their messages are fixed sentences, with anything variable passed as an argument.
_TRUSTED = ("gunicorn", "huey")
#: But for this one, which quotes the request.
_MALFORMED = "Invalid request"
_REPEAT_SECONDS = 30

log = logging.getLogger(__name__)


def _message(record: logging.LogRecord) -> str:
    package, template = record.name.partition(".")[0], str(record.msg)
    if package == "app":
        return record.getMessage()
    if package not in _TRUSTED or not isinstance(record.msg, str):
        return f"(message withheld, from {record.filename}:{record.lineno})"
    if template.startswith(_MALFORMED):
        return f"{_MALFORMED}."
    given = record.args if isinstance(record.args, tuple) else ()
    shown = tuple(each if isinstance(each, int | float) else "…" for each in given)
    return template % shown if shown else template


def _trace(error: BaseException) -> str:
    if outage := outages.cause(error):
        return f" ({outage})"
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"\n{frames}{type(error).__module__}.{type(error).__qualname__}"


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        head = f"{self.formatTime(record)} {record.levelname} {record.name}[{record.process}]"
        error = record.exc_info[1] if record.exc_info else None
        return f"{head}: {_message(record)}{_trace(error) if error else ''}"


class _Handler(logging.StreamHandler):
    """Says the same thing once in a while, since an outage makes every poll fail."""

    def __init__(self) -> None:
        super().__init__()
        self.setFormatter(_Formatter())
        self._said: set[tuple[str, type | None]] = set()
        self._since = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        if time.monotonic() - self._since > _REPEAT_SECONDS:
            self._said, self._since = set(), time.monotonic()
        said = _message(record), record.exc_info[0] if record.exc_info else None
        if said not in self._said:
            self._said.add(said)
            super().emit(record)


def _thread_failed(failure: threading.ExceptHookArgs) -> None:
    log.error("A thread stopped.", exc_info=failure.exc_value)


def to_stderr() -> None:
    logging.basicConfig(handlers=[_Handler()], force=True)
    logging.raiseExceptions = False  # Its own report of a failed write prints the arguments.
    logging.captureWarnings(True)
    threading.excepthook = _thread_failed
    logging.getLogger("app").setLevel(logging.INFO)
    for name in ("app", "gunicorn.error"):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [], True
