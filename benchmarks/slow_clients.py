"""`next` and `submit` beside stalled downloads and half-sent forms.

    python -m benchmarks.slow_clients

The peer is the same application on eight plain gunicorn threads in each process.
"""

import http.client
import io
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
import requests
from sqlalchemy import select

from app.accounts import credentials
from app.accounts.models import Kind
from app.cases.models import Series
from app.core import db
from app.core.installation import current
from benchmarks.programme import cpu_seconds
from benchmarks.timing import ROOT, Row, print_table
from tests.databases import opened
from tests.production.stalling import half_a_form, head, stalled
from tests.world import World

STALLED, READS, WARM_UP, PATIENCE_SECONDS = 200, 100, 20, 10
SERIES_BYTES, UPLOAD_BYTES = 24 << 20, 128 << 20
OURS = "from app.cli import main; main()"
PLAIN = f"""
from app import connections as it
it.THREADS, it.Worker, it.with_places = 8, it.ThreadWorker, lambda app: app
{OURS}
"""


@contextmanager
def serving(program: str, home: Path) -> Iterator[tuple[int, psutil.Process]]:
    command = [sys.executable, "-c", program, "serve", "--port", "0", "--no-worker"]
    environment = os.environ | {"RADQUORUM_HOME": str(home)}
    with subprocess.Popen(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE) as server:
        try:
            yield int(server.stdout.readline().split(b":")[-1]), psutil.Process(server.pid)
        finally:
            server.terminate()


def read_cases(port: int, api: str, token: str, number: int) -> list[float]:
    """The seconds that each call took, on one connection. It stops at one that is not answered."""
    headers, seconds = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}, []
    link = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS)

    def call(method: str, path: str, body: object = None) -> dict:
        began = time.perf_counter()
        link.request(method, path, body and json.dumps(body).encode(), headers)
        answer = link.getresponse()
        content = json.load(answer)
        assert answer.status == 200, content
        seconds.append(time.perf_counter() - began)
        return content

    with closing(link):
        try:
            for _ in range(number):
                given = call("POST", f"{api}/next")["assignment"]
                call("PUT", f"/api/v1/assignments/{given}/read", {"findings": []})
        except TimeoutError:
            seconds.append(float("inf"))
    return seconds


def measure(program: str) -> list[float]:
    with tempfile.TemporaryDirectory() as folder, opened(Path(folder)) as app, app.app_context():
        world = World(app)
        first, *_ = [world.case() for _ in range(READS)]
        manager, *labellers = (
            credentials.issue(world.member(role).user, Kind.TOKEN)
            for role in ("manager", "labeller", "labeller", "labeller")
        )
        series = db.session().scalars(select(Series).filter_by(case_id=first.id)).one()
        current().store.put(series.key, io.BytesIO(bytes(SERIES_BYTES)))
        shown = world.client(world.member("manager")).get(f"{world.api}/cases/{first.name}").json
        path = shown["material"]["series"][0]["url"]
        download, signed = head("GET", path, manager), {"Authorization": f"Bearer {manager}"}
        with serving(program, Path(folder)) as (port, server):
            read_cases(port, world.api, labellers[0], WARM_UP)
            before = cpu_seconds(server)
            read_cases(port, world.api, labellers[1], READS)
            cpu = (cpu_seconds(server) - before) / READS
            site, before = f"http://127.0.0.1:{port}", cpu_seconds(server)
            files = {"files": ("large.zip", bytes(UPLOAD_BYTES))}
            sent = requests.post(f"{site}{world.api}/imports", files=files, headers=signed)
            sent.raise_for_status()
            uploading, before = cpu_seconds(server) - before, cpu_seconds(server)
            for _ in range(10):
                assert len(requests.get(site + path, headers=signed).content) == SERIES_BYTES
            downloading = (cpu_seconds(server) - before) / 10
            with stalled(port, [download, half_a_form()] * STALLED) as clients:
                try:
                    for client in clients[::2]:
                        client.settimeout(PATIENCE_SECONDS)
                        client.recv(1, socket.MSG_PEEK)
                except TimeoutError:
                    print("Not every download began.", file=sys.stderr)
                slowest = max(read_cases(port, world.api, labellers[2], READS))
                memory = sum(each.memory_full_info().pss for each in (server, *server.children()))
    return [1000 * cpu, slowest, memory / 2**20, 1000 * uploading, 1000 * downloading]


def main() -> None:
    (cpu, slowest, memory, up, down), plain = measure(OURS), measure(PLAIN)
    beside = f"beside {STALLED} stalled downloads and {STALLED} half-sent forms"
    rows = [
        Row("Server CPU for a next and a submit", cpu, "ms", plain[0]),
        Row(f"Slowest call {beside}", slowest, "s", plain[1], "under 1 s", slowest < 1),
        Row("The server's memory meanwhile", memory, "MB", plain[2]),
        Row(f"Server CPU for an upload of {UPLOAD_BYTES >> 20} MiB", up, "ms", plain[3]),
        Row(f"Server CPU for a series of {SERIES_BYTES >> 20} MiB", down, "ms", plain[4]),
    ]
    print_table("Slow clients", rows, peer="Plain threads")


if __name__ == "__main__":
    main()
