"""`radquorum worker`, and the one that `serve` keeps beside itself."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import click
from flask import Flask, g
from huey.consumer import Consumer
from threadpoolctl import threadpool_limits

from app.core import audit, jobs
from app.core.lanes import THREADS, Lane
from app.factory import create_app
from app.operations import generations, health, logs
from config import Config
from radquorum.errors import InputError
from radquorum.model.commands import require_pytorch

_STOP_SECONDS = 10
_PLAIN = [Lane.SHORT, Lane.BULK]

log = logging.getLogger(__name__)


def up_to_date(app: Flask, mark: generations.Mark, leave: Callable[[], object]) -> Flask:
    """The app, made anew after a restore or upgrade since `mark`. A later one calls `leave`."""
    if (settled := generations.settled(app) or mark) != mark:
        app = create_app(app.extensions["installation"].config)
    generations.watch(app, settled, leave)
    return app


def share_the_cores() -> None:
    """After each product of matrices, BLAS's threads would spin on the cores that readers need."""
    threadpool_limits(1, "blas")


class LocalWorker:
    """A process of its own, so that a job never slows or ends the server."""

    def __init__(self, config: Config) -> None:
        self._config, self._stopped = config, threading.Event()
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        threading.Thread(target=self._keep_running, daemon=True).start()

    def _keep_running(self) -> None:
        command = [sys.executable, "-P", "-m", "app", "worker", "--parent", str(os.getpid())]
        while not self._stopped.is_set():
            self._process = subprocess.Popen(
                command, env=os.environ | self._config.as_environment()
            )
            self._process.wait()
            self._stopped.wait(2)

    def stop(self) -> None:
        """Waits while it hands back its jobs: a service manager kills what outlives the server."""
        self._stopped.set()
        if self._process:
            self._process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_STOP_SECONDS)


def _sweep(app: Flask) -> None:
    due: dict[object, float] = {}
    while True:
        for interval, sweep in app.extensions["sweeps"]:
            if due.get(sweep, 0) <= time.monotonic():
                due[sweep] = time.monotonic() + interval.total_seconds()
                try:
                    with app.app_context():
                        g.actor = audit.AUTOMATIC
                        sweep()
                except Exception:
                    log.exception("%s.%s stopped.", sweep.__module__, sweep.__name__)
        time.sleep(0.5)


def _wait_until_told_to_stop(consumers: list[Consumer], parent: int | None) -> None:
    told: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda received, _: told.append(received))
    while not told and parent in (None, os.getppid()):
        for consumer in consumers:
            consumer.check_worker_health()
        time.sleep(0.2)


def _lanes(named: tuple[str, ...]) -> list[Lane]:
    try:
        require_pytorch()
    except InputError:
        if Lane.MODEL in named:
            raise
        named = named or tuple(_PLAIN)
    return [lane for lane in Lane if lane in named or not named]


@click.command()
@click.option(
    "--lane",
    "named",
    multiple=True,
    type=click.Choice([lane.value for lane in Lane]),
    help="Run only this lane's jobs. Repeat it for several.  [default: all that it can]",
)
@click.option(
    "--threads",
    type=click.IntRange(1, 16),
    help="How many jobs of each lane run at once.  [default: "
    + ", ".join(f"{number} {lane}" for lane, number in THREADS.items())
    + "]",
)
@click.option("--parent", type=int, hidden=True)
@click.pass_obj
def worker(
    load: Callable[[], Flask], named: tuple[str, ...], threads: int | None, parent: int | None
) -> None:
    """Run background jobs. It is safe to stop at any time: unfinished jobs start again."""
    served = _lanes(named)
    os.nice(5)  # Readers come first.
    app = load()
    share_the_cores()
    logs.to_stderr()
    app = up_to_date(app, generations.read(app), lambda: os.execv(sys.executable, sys.orig_argv))
    queues = app.extensions["queues"]

    def sign() -> None:
        health.sign(served)

    jobs.every(app, health.SIGN_EVERY, sign)
    threading.Thread(target=_sweep, args=[app], daemon=True).start()
    # One model fills a machine, so it takes more only if its lane is named.
    counts = THREADS | {lane: threads for lane in served if threads and lane in (named or _PLAIN)}
    consumers = [
        Consumer(queues[lane], workers=counts[lane], periodic=False, max_delay=0.3)
        for lane in served
    ]
    for consumer in consumers:
        consumer.start()
    _wait_until_told_to_stop(consumers, parent)
    for consumer in consumers:
        consumer.stop()
    try:
        with app.app_context():
            jobs.hand_back()
    except Exception:
        log.exception("The running jobs could not be handed back, and start again once silent.")
