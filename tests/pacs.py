"""An Orthanc on loopback, and a relay in front of it that fails on request."""

import json
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests

PLUGIN = Path("/usr/share/orthanc/plugins/libOrthancDicomWeb.so")
USER, PASSWORD = "reader", "s3cret-pass"


@contextmanager
def orthanc(folder, paths, **more):
    """Yields the port of an Orthanc that holds the files. `more` are its settings."""
    program = shutil.which("Orthanc") or shutil.which("Orthanc", path="/usr/sbin")
    if not (program and PLUGIN.exists()):
        pytest.skip("Install Debian's orthanc and orthanc-dicomweb.")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {
        "StorageDirectory": str(folder / "store"),
        "IndexDirectory": str(folder / "store"),
        "HttpPort": port,
        "RemoteAccessAllowed": False,
        "DicomServerEnabled": False,
        "AuthenticationEnabled": True,
        "RegisteredUsers": {USER: PASSWORD},
        "SyncStorageArea": False,
        "Plugins": [str(PLUGIN)],
        "DicomWeb": {"Enable": True, "Root": "/dicom-web/"},
    }
    (folder / "orthanc.json").write_text(json.dumps(settings | more))
    process = subprocess.Popen([program, folder / "orthanc.json"], stderr=subprocess.DEVNULL)
    try:
        base = f"http://{USER}:{PASSWORD}@127.0.0.1:{port}"
        for _ in range(600):
            with suppress(requests.ConnectionError):
                requests.get(f"{base}/system", timeout=30)
                break
            time.sleep(0.1)
        for path in paths:
            requests.post(f"{base}/instances", path.read_bytes(), timeout=60).raise_for_status()
        yield port
    finally:
        process.kill()
        process.wait()


@contextmanager
def relay(port, fault):
    """Yields a DICOMweb address.

    `fault(path)` gives None, an HTTP status, "cut", or a function that changes Orthanc's answer.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            wrong = fault(self.path)
            got = requests.get(
                f"http://127.0.0.1:{port}{self.path}", headers=dict(self.headers), timeout=60
            )
            answer = SimpleNamespace(
                status=wrong if isinstance(wrong, int) else got.status_code,
                headers={"Content-Type": got.headers.get("Content-Type", "text/plain")},
                body=got.content,
            )
            if callable(wrong):
                wrong(answer)
            self.send_response(answer.status)
            more = {"Content-Length": str(len(answer.body)), "Location": "/elsewhere"}
            for name, value in (answer.headers | more).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.body[: -300 if wrong == "cut" else None])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://{USER}:{PASSWORD}@127.0.0.1:{server.server_port}/dicom-web"
        server.shutdown()
