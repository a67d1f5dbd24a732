"""What a test starts for itself on loopback: PostgreSQL, an S3 store and a small disk."""

import json
import logging
import os
import resource
import shutil
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import boto3
import psutil
import pytest
import requests
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from werkzeug import Response
from werkzeug.serving import make_server

from tests.production.processes import ROOT, Process, free_port, until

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


def _bucket_on(port):
    return {
        "RADQUORUM_STORAGE_URL": f"s3://images-{port}/radquorum",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ALLOW_HTTP": "true",
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
    }


@contextmanager
def s3_store(bulk_delete=True):
    """The settings of a new bucket on moto's server."""
    from moto.server import create_backend_app

    moto = create_backend_app("s3")

    def answer(environ, respond):
        is_lacking = not bulk_delete and environ["QUERY_STRING"].startswith("delete")
        return (Response(status=501) if is_lacking else moto)(environ, respond)

    server = make_server("127.0.0.1", port := free_port(), answer, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.02]).start()
    try:
        requests.put(f"http://127.0.0.1:{port}/images-{port}").raise_for_status()
        yield _bucket_on(port)
    finally:
        server.shutdown()


@contextmanager
def seaweed_store():
    """The settings of a new bucket on SeaweedFS, which checks signatures as moto does not."""
    if not (program := shutil.which("weed")):
        pytest.skip("No weed on PATH; install SeaweedFS.")
    ports = {
        f"{part}.port{kind}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    }
    settings = _bucket_on(port := ports["s3.port"])
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        # An administrator's writes would make a missing bucket.
        identities = [
            {"name": name, "credentials": [{"accessKey": name, "secretKey": name}], "actions": may}
            for name, may in {"admin": ["Admin"], "test": ["Read", "Write", "List"]}.items()
        ]
        Path(folder, "s3.json").write_text(json.dumps({"identities": identities}))
        options = ports | {
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "dir": folder,
            "master.volumeSizeLimitMB": 64,
            "master.raftHashicorp": "true",
            "master.electionTimeout": "1s",
            "volume.max": 20,
            "s3": "true",
            "s3.config": f"{folder}/s3.json",
            "s3.port.iceberg": 0,
            "s3.localSocket": f"{folder}/s3.sock",
            "filer.localSocket": f"{folder}/filer.sock",
        }
        words = [f"-{name}={value}" for name, value in options.items()]
        server = Process([program, f"-logdir={folder}", "server", *words], {"HOME": folder})
        client = boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=settings["AWS_ENDPOINT_URL"],
            aws_access_key_id="admin",
            aws_secret_access_key="admin",
            config=Config(retries={"total_max_attempts": 1}, defaults_mode="legacy"),
        )

        def make_bucket():
            assert server.is_alive, "".join(server.lines)
            with suppress(BotoCoreError, ClientError):
                return client.create_bucket(Bucket=f"images-{port}")

        try:
            until(make_bucket)
            listening = psutil.Process(server.child.pid).net_connections()
            assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
            yield settings
        finally:
            server.kill()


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
