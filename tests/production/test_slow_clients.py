"""One server process goes on answering, whatever other clients leave half done."""

import signal
import socket
from http.client import HTTPResponse

import pytest
import requests

from app import connections
from app.cases.models import Series
from app.core import db
from app.core.installation import current
from tests.production.crowd import Person
from tests.production.stalling import half_a_form, head, stalled


@pytest.fixture
def database():
    return "sqlite"


def answer_to(connection):
    (response := HTTPResponse(connection)).begin()
    return response


def test_stalled_clients_hold_nothing_that_a_labeller_needs(world, settings, fleet):
    case, pixels = world.case(), bytes(range(256)) * 8192
    server = fleet.serve("--no-worker", **settings)
    manager, labeller = (Person(world, role, [server.url]) for role in ("manager", "labeller"))
    (series,) = manager.json("GET", f"cases/{case.name}")["material"]["series"]
    current().store.put(db.session().query(Series).one().key, pixels)
    upload = {"Content_Type": "multipart/form-data; boundary=x", "Content_Length": 10**6}
    beginnings = [head("GET", series["url"], manager.token)] * 200 + [half_a_form()] * 200
    # More than there are connections to the database.
    beginnings += [head("POST", f"{world.api}/imports", manager.token, **upload) + b"--x"] * 50
    # These are answered, and then never close.
    beginnings += [head("GET", "/sign-in", Connection="close")] * 50
    beginnings += [b"GET /sign-in HT", b""] * 25
    with stalled(server.port, beginnings) as clients:
        for client in clients[:200] + clients[450:500]:
            assert client.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 200"
        signed = {"Authorization": f"Bearer {labeller.token}"}
        given = requests.post(f"{server.url}{world.api}/next", headers=signed, timeout=20)
        assert given.status_code == 200, given.text
        assert answer_to(clients[0]).read() == pixels
        server.child.send_signal(signal.SIGTERM)
        assert server.child.wait(30) == 0


def test_a_body_that_is_cut_short_is_not_taken_for_the_whole(world, settings, fleet):
    server = fleet.serve("--no-worker", **settings)
    token = Person(world, "manager", [server.url]).token
    for length in (100, 10**6):
        sent = {"Content_Type": "application/json", "Content_Length": length}
        with stalled(server.port, [head("POST", f"{world.api}/releases", token, **sent)]) as (one,):
            one.sendall(b"{}")
            one.shutdown(socket.SHUT_WR)
            assert answer_to(one).status == 400
    chunked = requests.post(
        f"{server.url}{world.api}/releases",
        data=iter([b"{", b"}"]),
        headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
    )
    assert chunked.status_code == 202


def test_a_connection_inherits_the_time_out(monkeypatch):
    monkeypatch.setattr(connections, "SILENCE_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connections.prepare(listener)
        with (
            stalled(listener.getsockname()[1], [b""]),
            listener.accept()[0] as accepted,
            pytest.raises(BlockingIOError),
        ):
            accepted.recv(1)
