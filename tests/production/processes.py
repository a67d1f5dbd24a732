"""Real servers and workers, each in a process group of its own, with what they log."""

import atexit
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import requests

ROOT = Path(__file__).resolve().parents[2]
PATIENCE_SECONDS = 150


def free_port():
    """A port that stays free while its server is down. It lies below those that the system lends
    to clients, and holding its UDP twin keeps other test processes off it."""
    claim = socket.socket(type=socket.SOCK_DGRAM)
    atexit.register(claim.close)
    for _ in range(100):
        address = "127.0.0.1", 20_000 + secrets.randbelow(12_000)
        with suppress(OSError), socket.create_server(address):
            claim.bind(address)
            return address[1]
    raise OSError("No port is free.")


def until(condition, seconds=PATIENCE_SECONDS):
    """The condition's first true value. A server that is not there yet counts as false."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(requests.ConnectionError):
            if value := condition():
                return value
        time.sleep(0.05)
    raise TimeoutError(f"Waited {seconds} s in vain.")


class Process:
    def __init__(self, command, environment):
        self.lines, self.child = (
            [],
            subprocess.Popen(
                command,
                env=environment,
                cwd=ROOT,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                start_new_session=True,
            ),
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with self.child.stdout as stream:
            for line in stream:
                self.lines.append(line)

    @property
    def is_alive(self):
        return self.child.poll() is None

    def kill(self):
        """With its children, and with no chance to tidy up."""
        if self._reader.is_alive():
            with suppress(ProcessLookupError):
                os.killpg(self.child.pid, signal.SIGKILL)
        self.child.wait()
        self._reader.join()
        for shared in Path("/dev/shm").glob(f"radquorum-{self.child.pid}-*"):
            shutil.rmtree(shared)


class Fleet:
    """The processes of one test. `settings` go to each, and `prefix` before its command."""

    def __init__(self):
        self.processes, self.prefix = [], []
        self.settings = {"RADQUORUM_JOB_SILENCE": "3"}

    def start(self, *arguments, module="app", **settings):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("RADQUORUM", "AWS"))}
        command = [*self.prefix, sys.executable, "-m", module, *map(str, arguments)]
        self.processes.append(process := Process(command, inherited | self.settings | settings))
        return process

    def serve(self, *options, port=None, processes=1, **settings):
        port = port or free_port()
        server = self.start("serve", "--port", port, "--processes", processes, *options, **settings)
        server.port, server.url = port, f"http://127.0.0.1:{port}"
        until(lambda: not server.is_alive or requests.get(f"{server.url}/sign-in"))
        assert server.is_alive, self.log
        return server

    @property
    def log(self):
        return "".join(line for process in self.processes for line in process.lines)

    def kill(self):
        for process in self.processes:
            process.kill()
