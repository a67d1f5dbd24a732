"""Labellers who work through a real server: live cases, gold, extra reads and brush strokes."""

import json
import time
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import numpy as np
from sqlalchemy import text

from app.core import db
from benchmarks.programme import PROJECT, UNREAD, Programme, some_findings
from config import Config

API = f"/api/v1/projects/{PROJECT}"
GOLD_CASES, GOLD_RATE, EXTRA_READS = 40, 0.05, 0.5
#: One labeller in so many also has a mask open, and makes so many strokes for each case.
PAINTERS, STROKES = 10, 5
_SENSITIVITY = 0.85


class Caller:
    def __init__(self, port: int, token: str) -> None:
        self.connection, self.seconds = HTTPConnection("127.0.0.1", port), []
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def call(self, method: str, path: str, body: object = None):
        began = time.perf_counter()
        self.connection.request(method, path, json.dumps(body or {}), self.headers)
        response = self.connection.getresponse()
        answer = response.read()
        self.seconds.append(time.perf_counter() - began)
        if response.status not in (200, 202):
            raise RuntimeError(f"{method} {path} gave {response.status}: {answer[:300]}")
        return json.loads(answer)


def truth_of(case: str) -> list[str]:
    return some_findings(np.random.default_rng(zlib.crc32(case.encode())))


class Labeller(Caller):
    def __init__(self, port: int, token: str, seed: int) -> None:
        super().__init__(port, token)
        self.rng, self.mask, self.reads = np.random.default_rng(seed), None, 0

    def take(self) -> dict:
        return self.call("POST", f"{API}/next")

    def submit(self, given: dict) -> None:
        seen = [id_ for id_ in truth_of(given["case"]["id"]) if self.rng.random() < _SENSITIVITY]
        self.call("PUT", f"/api/v1/assignments/{given['assignment']}/read", {"findings": seen})
        self.reads += 1

    def open_a_mask(self) -> None:
        while self.mask is None:
            for target in self.call("POST", f"{API}/localisation/next")["targets"]:
                url = f"/api/v1/assignments/{target['assignment']}"
                if target["needs_mask"]:
                    self.mask = f"{url}/mask"
                else:
                    self.call("PUT", f"{url}/localisation", {"side": "left"})

    def do_a_case(self) -> None:
        self.submit(self.take())
        for _ in range(STROKES if self.mask else 0):
            paint, erase = ([int(start), 8, 24, 8] for start in self.rng.integers(4000, size=2))
            self.call("PATCH", self.mask, {"paint": paint, "erase": erase})


def _await_jobs(programme: Programme) -> None:
    """In plain SQL, since the programme may be an older release's."""
    engine = db.connect(Config.from_environment(programme.settings).database_url)
    unfinished = text("SELECT 1 FROM jobs WHERE state IN ('queued', 'running')")
    with engine.connect() as connection:
        while connection.execute(unfinished).first():
            time.sleep(0.2)
    engine.dispose()


def gather(programme: Programme) -> list[Labeller]:
    """Turn gold and extra reads on, give the painters their masks, and let the jobs finish."""
    with programme.serve("--processes", "1") as (port, _):
        manager = Caller(port, programme.tokens["manager"][0])
        for case in (f"unread-{UNREAD - 1 - number}" for number in range(GOLD_CASES)):
            manager.call("PUT", f"{API}/keys/{case}", {"use": "gold", "findings": truth_of(case)})
        manager.call("PATCH", f"{API}/settings/gold", {"rate": GOLD_RATE})
        crowd = labellers(programme, port)
        for painter in crowd[::PAINTERS]:
            painter.open_a_mask()
        manager.connection.close()
        manager.call("PATCH", f"{API}/settings/extra_reads", {"budget": EXTRA_READS})
        _await_jobs(programme)
    return crowd


def labellers(programme: Programme, port: int) -> list[Labeller]:
    return [Labeller(port, token, seed) for seed, token in enumerate(programme.tokens["labeller"])]


def share_out(crowd: Sequence[Labeller], ports: Sequence[int]) -> None:
    """Between these servers, where each does a first case."""
    for number, labeller in enumerate(crowd):
        labeller.connection = HTTPConnection("127.0.0.1", ports[number // PAINTERS % len(ports)])
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(Labeller.do_a_case, crowd))


def _work(
    crowd: Sequence[Labeller], work: Callable[[Labeller], None], meanwhile: Callable[[], object]
) -> int:
    """Returns how many labellers met an error."""
    for each in crowd:
        each.seconds.clear()
        each.connection.close()  # The server may have dropped it as idle.
    with ThreadPoolExecutor(len(crowd)) as pool:
        working = [pool.submit(work, each) for each in crowd]
        while not all(each.done() for each in working):
            meanwhile()
    return sum(bool(each.exception()) for each in working)


def paced(
    crowd: Sequence[Labeller],
    meanwhile: Callable[[], object] = lambda: time.sleep(0.1),
    rounds: int = 10,
    pause: float = 5,
) -> tuple[float, int]:
    """The 95th percentile of all calls in ms, and the errors."""
    start = time.monotonic()

    def work(labeller: Labeller) -> None:
        due = start + labeller.rng.uniform(0, pause)
        for turn in range(rounds):
            time.sleep(max(0, due + turn * pause - time.monotonic()))
            labeller.do_a_case()

    errors = _work(crowd, work, meanwhile)
    return 1000 * np.percentile(np.concatenate([each.seconds for each in crowd]), 95), errors


def flat_out(crowd: Sequence[Labeller], seconds: float = 15) -> tuple[float, int]:
    """Cases a second, when nobody pauses, and the errors."""
    before, start = sum(each.reads for each in crowd), time.monotonic()

    def work(labeller: Labeller) -> None:
        while time.monotonic() < start + seconds:
            labeller.do_a_case()

    errors = _work(crowd, work, lambda: time.sleep(0.05))
    return (sum(each.reads for each in crowd) - before) / (time.monotonic() - start), errors
