"""Clients that stop half way, against a server on loopback."""

import socket
from contextlib import ExitStack, contextmanager


def head(method, path, token=None, **headers):
    lines = [f"{method} {path} HTTP/1.1", "Host: 127.0.0.1"]
    lines += [f"Authorization: Bearer {token}"] if token else []
    lines += [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
    return "\r\n".join([*lines, "", ""]).encode()


def half_a_form():
    form = {"Content_Type": "application/x-www-form-urlencoded", "Content_Length": 100}
    return head("POST", "/sign-in", **form) + b"name=ann&pass"


@contextmanager
def stalled(port, beginnings):
    """A connection for each, which sends it and then neither sends nor reads."""
    with ExitStack() as stack:
        connections = []
        for beginning in beginnings:
            connections.append(connection := stack.enter_context(socket.socket()))
            # Small segments keep the server's send buffer small too, as on a poor link.
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1400)
            connection.settimeout(60)
            connection.connect(("127.0.0.1", port))
            connection.sendall(beginning)
        yield connections
