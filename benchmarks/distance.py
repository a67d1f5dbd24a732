"""A database that seems to be on another machine: a relay that adds to each round trip."""

import multiprocessing
import socket
import statistics
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise

import psycopg
from sqlalchemy import make_url


def _pass_on(source: socket.socket, sink: socket.socket, seconds: float) -> None:
    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    buffer = memoryview(bytearray(4 << 20))
    with suppress(OSError):
        while size := source.recv_into(buffer):
            if seconds:
                time.sleep(seconds)
            sink.sendall(buffer[:size])
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


def _relay(listener: socket.socket, server: tuple[str, int], seconds: float) -> None:
    while True:
        near, far = listener.accept()[0], socket.create_connection(server)
        for way in ((near, far, seconds), (far, near, 0)):
            threading.Thread(target=_pass_on, args=way, daemon=True).start()


@contextmanager
def far_away(database_url: str, seconds: float) -> Iterator[str]:
    """Another URL of the same database."""
    url = make_url(database_url)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        arguments = listener, (url.host, url.port or 5432), seconds
        relay = multiprocessing.get_context("fork").Process(target=_relay, args=arguments)
        relay.start()
        try:
            near = url.set(host="127.0.0.1", port=listener.getsockname()[1])
            yield near.render_as_string(hide_password=False)
        finally:
            relay.terminate()
            relay.join()


def round_trip(database_url: str) -> float:
    """The median seconds for an empty query."""
    with psycopg.connect(database_url, autocommit=True) as connection:
        marks = [connection.execute("SELECT") and time.perf_counter() for _ in range(100)]
    return statistics.median(b - a for a, b in pairwise(marks))
