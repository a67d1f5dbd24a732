"""`radquorum serve` and `radquorum worker`."""

import logging
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import click
from flask import Flask
from gunicorn.app.base import BaseApplication
from huey.consumer import Consumer

from app.core.installation import Installation
from app.factory import create_app
from app.operations import generations, logs
from config import DEFAULT_PORT
from radquorum.errors import InputError

log = logging.getLogger(__name__)


def _up_to_date(app: Flask, mark: generations.Mark, leave: Callable[[], object]) -> Flask:
    """The app, made anew after a restore or upgrade since `mark`. A later one calls `leave`."""
    if (settled := generations.settled(app) or mark) != mark:
        app = create_app(app.extensions["installation"].config)
    generations.watch(app, settled, leave)
    return app


def _behind_proxy(app: Flask) -> Callable[..., Any]:
    """With an https address, links are made from it, whatever the proxy passes on."""
    public = urlsplit(app.extensions["installation"].config.public_url)
    if public.scheme != "https":
        return app
    outside = {"wsgi.url_scheme": "https", "HTTP_HOST": public.netloc}
    return lambda environ, respond: app(environ | outside, respond)


class _Gunicorn(BaseApplication):
    def __init__(self, app: Flask, mark: generations.Mark, **options: Any) -> None:
        self._app, self._mark, self._options = app, mark, options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Callable[..., Any]:
        """Runs in each web process. One that leaves is replaced, with nothing cached."""
        try:
            return _behind_proxy(_up_to_date(self._app, self._mark, lambda: os._exit(0)))
        except InputError as error:
            log.error("%s", error)
            raise


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise click.ClickException(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from error


def _keep_a_worker(installation: Installation) -> None:
    """The worker is a process of its own, so that a job never slows or ends the server."""
    command = [sys.executable, "-P", "-m", "app", "worker", "--parent", str(os.getpid())]
    while True:
        subprocess.run(command, env=os.environ | installation.config.as_environment(), check=False)
        time.sleep(2)


def disconnect(app: Flask) -> None:
    """Connections must not cross a fork."""
    installation: Installation = app.extensions["installation"]
    installation.engine.dispose()
    installation.queue.storage.close()


def run(
    app: Flask,
    listener: socket.socket,
    *,
    processes: int,
    local_worker: bool = True,
    announce: Callable[[], object],
) -> None:
    installation: Installation = app.extensions["installation"]
    mark = generations.read(app)
    disconnect(app)
    # The processes map files here. In memory if it can be: on a full disk that would crash them.
    memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    shared = Path(tempfile.mkdtemp(prefix=f"radquorum-{os.getpid()}-", dir=memory))
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(shared)

    def when_ready(_arbiter: object) -> None:
        logs.to_stderr()
        if local_worker:
            threading.Thread(target=_keep_a_worker, args=[installation], daemon=True).start()
        announce()

    _Gunicorn(
        app,
        mark,
        bind=f"fd://{listener.detach()}",
        workers=processes,
        worker_class="gthread",
        threads=8,
        keepalive=30,
        graceful_timeout=5,
        loglevel="warning",
        control_socket_disable=True,
        worker_tmp_dir=str(shared),
        when_ready=when_ready,
        on_exit=lambda _: shutil.rmtree(shared, ignore_errors=True),
    ).run()


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=DEFAULT_PORT, show_default=True, type=click.IntRange(0, 65535))
@click.option(
    "--processes",
    default=4,
    show_default=True,
    type=click.IntRange(1, 64),
    help="How many processes answer requests.",
)
@click.option("--no-worker", is_flag=True, help="Leave jobs to `radquorum worker`.")
@click.pass_obj
def serve(load: Callable[[], Flask], host: str, port: int, processes: int, no_worker: bool) -> None:
    """Run the web server and a local worker."""
    app, listener = load(), listen(host, port)
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    run(
        app,
        listener,
        processes=processes,
        local_worker=not no_worker,
        announce=lambda: click.echo(f"radquorum is at {address}"),
    )


def _sweep(app: Flask, parent: int | None) -> None:
    due: dict[object, float] = {}
    while parent in (None, os.getppid()):
        for interval, sweep in app.extensions["sweeps"]:
            if due.get(sweep, 0) <= time.monotonic():
                due[sweep] = time.monotonic() + interval.total_seconds()
                try:
                    with app.app_context():
                        sweep()
                except Exception:
                    log.exception("%s.%s stopped.", sweep.__module__, sweep.__name__)
        time.sleep(0.5)
    os.kill(os.getpid(), signal.SIGTERM)


@click.command()
@click.option("--threads", default=3, show_default=True, type=click.IntRange(1, 16))
@click.option("--parent", type=int, hidden=True)
@click.pass_obj
def worker(load: Callable[[], Flask], threads: int, parent: int | None) -> None:
    """Run background jobs. It is safe to stop at any time: unfinished jobs start again."""
    os.nice(5)  # Readers come first.
    app = load()
    logs.to_stderr()
    app = _up_to_date(app, generations.read(app), lambda: os.execv(sys.executable, sys.orig_argv))
    threading.Thread(target=_sweep, args=(app, parent), daemon=True).start()
    queue = app.extensions["installation"].queue
    Consumer(queue, workers=threads, periodic=False, max_delay=0.3, shutdown_timeout=2).run()
