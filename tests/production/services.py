"""What a test starts for itself on loopback: PostgreSQL, an S3 store and a small disk."""

import logging
import os
import resource
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
import requests

from tests.production.processes import ROOT, free_port

logging.getLogger("werkzeug").setLevel(logging.WARNING)


class Cluster:
    """A PostgreSQL server that no other test uses, and that syncs its commits."""

    def __init__(self):
        found = shutil.which("pg_ctl") or max(
            Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None
        )
        if found is None:
            pytest.skip("No pg_ctl; install PostgreSQL.")
        self.program, self.port = found, free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="radquorum-cluster-", dir="/tmp"))
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        # PostgreSQL refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self._control("initdb", "-o", "-U postgres -A trust -E UTF8 --no-sync")

    def _control(self, *words, check=True):
        command = [self.program, "-s", "-D", self.folder, *words]
        subprocess.run(command, user=self.user, cwd="/", check=check, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -k {self.folder} -c listen_addresses=127.0.0.1"
        self._control("start", "-w", "-t", "150", "-l", self.folder / "log", "-o", options)

    def crash(self):
        self._control("stop", "-m", "immediate")

    def remove(self):
        self._control("stop", "-m", "immediate", check=False)
        shutil.rmtree(self.folder)


@contextmanager
def s3_store():
    """The settings of a new bucket on moto's server."""
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", port := free_port(), verbose=False)
    server.start()
    try:
        requests.put(f"http://127.0.0.1:{port}/images-{port}").raise_for_status()
        yield {
            "RADQUORUM_STORAGE_URL": f"s3://images-{port}/radquorum",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "AWS_ALLOW_HTTP": "true",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
        }
    finally:
        server.stop()


class SmallDisk:
    """A file system of 64 MB at `folder`, in a mount namespace that the fleet's processes join."""

    @staticmethod
    def is_possible(folder):
        mount = ["unshare", "-Urm", "mount", "-t", "tmpfs", "tmpfs", folder]
        return shutil.which("unshare") and not subprocess.run(mount, check=False).returncode

    def __init__(self, folder, fleet):
        script = 'mount -t tmpfs -o size=64m tmpfs "$0" && echo && exec cat'
        self._holder = subprocess.Popen(
            ["unshare", "-Urm", "sh", "-c", script, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._holder.stdout.readline()
        pid = self._holder.pid
        fleet.prefix = ["nsenter", f"-t{pid}", "-U", "-m", "--preserve-credentials", f"-w{ROOT}"]
        #: The folder, as the test's own process reaches it.
        self.path = Path(f"/proc/{pid}/root{folder}")

    def fill(self):
        with (self.path / "ballast").open("ab", buffering=0) as ballast, suppress(OSError):
            while True:
                ballast.write(bytes(1 << 20))

    def free(self):
        (self.path / "ballast").unlink()

    def remove(self):
        self._holder.communicate()


class FileSizeLimit:
    """Where the kernel allows no namespace: it refuses the fleet's writes to files instead."""

    def __init__(self, folder, fleet):
        self.path, self._fleet = folder, fleet

    def _limit(self, size):
        for process in self._fleet.processes:
            first = psutil.Process(process.child.pid)
            for each in (first, *first.children(recursive=True)):
                each.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    def fill(self):
        self._limit(0)

    def free(self):
        self._limit(resource.RLIM_INFINITY)

    def remove(self):
        """There is nothing to undo."""
