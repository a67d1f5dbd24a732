"""Label Studio as a peer: 10,000 tasks, a taxonomy of 214 nodes, SQLite."""

import os
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass

import numpy as np
import psutil
import requests

from benchmarks.peers import peer_python
from benchmarks.programme import cpu_seconds, some_findings, tree

TASKS, ROUNDS, TOKEN = 10_000, 100, "0123456789abcdef0123456789abcdef"
_SETTINGS = {
    "LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN": "true",
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
}


@dataclass(frozen=True)
class Figures:
    first_start: float
    next_cpu: float
    submit_cpu: float
    exported_a_second: float


def _config() -> str:
    findings = tree()
    groups = (
        f'<Choice value="{parent}">'
        + "".join(f'<Choice value="{leaf}"/>' for leaf in findings.children(parent))
        + "</Choice>"
        for parent in findings.parents
    )
    taxonomy = f'<Taxonomy name="findings" toName="report">{"".join(groups)}</Taxonomy>'
    return f'<View><Text name="report" value="$report"/>{taxonomy}</View>'


def _use(url: str, server: psutil.Process, first_start: float) -> Figures:
    api, rng, findings = requests.Session(), np.random.default_rng(0), tree()
    api.headers["Authorization"] = f"Token {TOKEN}"
    api.hooks["response"] = lambda response, **_: response.raise_for_status()

    def result() -> list[dict]:
        paths = [[findings[leaf].parent, leaf] for leaf in some_findings(rng)]
        where = {"from_name": "findings", "to_name": "report", "type": "taxonomy"}
        return [where | {"value": {"taxonomy": paths}}]

    def project(tasks: list[dict]) -> str:
        made = api.post(f"{url}/api/projects", json={"title": "scale", "label_config": _config()})
        api.post(f"{url}/api/projects/{made.json()['id']}/import", json=tasks)
        return f"{url}/api/projects/{made.json()['id']}"

    task = {"data": {"report": "Synthetic. " * 80}}
    unread, spent = project([task] * TASKS), np.zeros(2)
    for number in range(ROUNDS + 5):
        marks = [cpu_seconds(server)]
        given = api.get(f"{unread}/next").json()
        marks.append(cpu_seconds(server))
        api.post(f"{url}/api/tasks/{given['id']}/annotations", json={"result": result()})
        spent += np.diff([*marks, cpu_seconds(server)]) * (number >= 5)
    read = project([task | {"annotations": [{"result": result()}]} for _ in range(TASKS)])
    began = time.perf_counter()
    api.get(f"{read}/export?exportType=CSV")
    return Figures(first_start, *(spent / ROUNDS), TASKS / (time.perf_counter() - began))


def measure() -> Figures:
    program = peer_python("label-studio", "label-studio==1.23.2").with_name("label-studio")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        options = f"--no-browser --internal-host 127.0.0.1 --port {port} --data-dir {folder}"
        login = f"--username peer@example.com --password {TOKEN} --user-token {TOKEN}"
        command = [program, "start", *options.split(), *login.split()]
        began, quiet = time.perf_counter(), subprocess.DEVNULL
        environment = os.environ | _SETTINGS | {"LABEL_STUDIO_BASE_DATA_DIR": folder}
        with subprocess.Popen(command, env=environment, stdout=quiet, stderr=quiet) as server:
            try:
                while server.poll() is None:
                    try:
                        requests.get(f"http://127.0.0.1:{port}/health")
                        break
                    except requests.ConnectionError:
                        time.sleep(0.2)
                started = time.perf_counter() - began
                return _use(f"http://127.0.0.1:{port}", psutil.Process(server.pid), started)
            finally:
                server.terminate()
