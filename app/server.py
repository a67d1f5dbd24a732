"""`radquorum serve`."""

import logging
import os
import shutil
import socket
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import click
from flask import Flask
from gunicorn.app.base import BaseApplication

from app import connections
from app.operations import generations, logs
from app.worker import LocalWorker, share_the_cores, up_to_date
from config import DEFAULT_PORT
from radquorum.errors import InputError

log = logging.getLogger(__name__)

port_option = click.option(
    "--port",
    default=DEFAULT_PORT,
    show_default=True,
    type=click.IntRange(0, 65535),
    help="The port to listen on. With 0, a free one is chosen.",
)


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
            app = up_to_date(self._app, self._mark, lambda: os._exit(0))
        except InputError as error:
            log.error("%s", error)
            raise
        share_the_cores()
        return connections.with_places(_behind_proxy(app))


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise click.ClickException(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from error


def disconnect(app: Flask) -> None:
    """Connections must not cross a fork."""
    app.extensions["installation"].engine.dispose()
    for queue in app.extensions["queues"].values():
        queue.storage.close()


def run(
    app: Flask,
    listener: socket.socket,
    *,
    processes: int,
    local_worker: bool = True,
    announce: Callable[[], object],
) -> None:
    mark, beside = generations.read(app), LocalWorker(app.extensions["installation"].config)
    disconnect(app)
    connections.prepare(listener)
    # The processes map files here. In memory if it can be: on a full disk that would crash them.
    memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    shared = Path(tempfile.mkdtemp(prefix=f"radquorum-{os.getpid()}-", dir=memory))
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(shared)

    def when_ready(_arbiter: object) -> None:
        logs.to_stderr()
        if local_worker:
            beside.start()
        announce()

    def on_exit(_arbiter: object) -> None:
        beside.stop()
        shutil.rmtree(shared, ignore_errors=True)

    _Gunicorn(
        app,
        mark,
        bind=f"fd://{listener.detach()}",
        workers=processes,
        worker_class=connections.Worker,
        threads=connections.THREADS,
        worker_connections=connections.CONNECTIONS,
        keepalive=30,
        graceful_timeout=5,
        loglevel="warning",
        control_socket_disable=True,
        worker_tmp_dir=str(shared),
        when_ready=when_ready,
        on_exit=on_exit,
    ).run()


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@port_option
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
