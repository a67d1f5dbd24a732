"""Keeps a slow client from holding anything that another client needs.

Each busy connection has a thread, which costs little while it waits. What is scarce is a *place*:
the right to run the application, and with it memory and a database connection. A request holds a
place only while it computes, and never while its body arrives or its answer leaves.
"""

import io
import json
import resource
import socket
import struct
import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import IO, Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from gunicorn.util import close_graceful
from gunicorn.workers.gthread import ThreadWorker
from werkzeug.exceptions import RequestTimeout
from werkzeug.wrappers import Response

from app.core import db
from app.core.api import PREFIX

#: These three are for each process.
PLACES = 8
THREADS = 1000
CONNECTIONS = 2 * THREADS
PLACE_WAIT_SECONDS = 30
#: A client that neither sends nor takes a byte for this long is dropped.
SILENCE_SECONDS = 300
#: No route's limit is lower, so a body of this size may be read before the route is known.
_SMALL_BYTES = 256 << 10


def prepare(listener: socket.socket) -> None:
    """Each connection inherits the listener's time-outs, and may have an object open too."""
    silence = struct.pack("ll", SILENCE_SECONDS, 0)
    for direction in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
        listener.setsockopt(socket.SOL_SOCKET, direction, silence)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * CONNECTIONS if hard == resource.RLIM_INFINITY else min(2 * CONNECTIONS, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


class Worker(ThreadWorker):
    """gunicorn waits up to 2 s for a client to close, in the loop that all connections share.
    Here the connection's own thread does the waiting."""

    def handle(self, conn: Any) -> Any:
        if not (is_kept := super().handle(conn)):
            with suppress(OSError):
                close_graceful(conn.sock.dup())
                conn.sock.shutdown(socket.SHUT_RD)
        return is_kept


class _LargeBody:
    """Read by the application, once it has checked who sends it and how large it may be."""

    def __init__(self, stream: IO[bytes], places: threading.Semaphore) -> None:
        self._stream, self._places = stream, places

    def read(self, size: int = -1) -> bytes:
        session = db.session()
        if db.is_writing():  # A writer might never get its place back from waiters.
            return self._stream.read(size)
        if session.in_transaction():
            session.commit()  # It has only read. This returns its connection to the pool.
        self._places.release()
        try:
            return self._stream.read(size)
        finally:
            self._places.acquire()


def _busy(path: str) -> Response:
    message, retry = "This server is too busy to answer. Try again shortly.", {"Retry-After": "5"}
    if path.startswith(f"{PREFIX}/"):
        body = json.dumps({"message": message, "detail": {}})
        return Response(body, 503, retry, "application/json")
    return Response(message, 503, retry)


def with_places(app: WSGIApplication) -> WSGIApplication:
    # Monitoring has places of its own, so that it can report why the others are all taken.
    usual, monitoring = threading.Semaphore(PLACES), threading.Semaphore(2)

    def answer(environ: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        places = monitoring if environ["PATH_INFO"] in ("/health", "/metrics") else usual
        stream, length = environ["wsgi.input"], environ.get("CONTENT_LENGTH")
        if length:
            # Werkzeug then counts the bytes, and refuses a body that was cut short.
            del environ["wsgi.input_terminated"]
        if length and int(length) <= _SMALL_BYTES:
            try:
                environ["wsgi.input"] = io.BytesIO(stream.read(int(length)))
            except OSError:
                return RequestTimeout()(environ, respond)
        elif length or "HTTP_TRANSFER_ENCODING" in environ:
            environ["wsgi.input"] = _LargeBody(stream, places)
        if not places.acquire(timeout=PLACE_WAIT_SECONDS):
            return _busy(environ["PATH_INFO"])(environ, respond)
        try:
            return app(environ, respond)
        finally:
            places.release()

    return answer
