import logging
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from app.accounts import credentials, users
from app.accounts.models import Kind
from app.cases import cases
from app.core import jobs
from app.operations import health, logs
from tests.world import Client

NAME = "Quillfeather"


def samples(text):
    families = text_string_to_metric_families(text)
    return {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}


def test_health_and_metrics_follow_the_installation(app, world, settings, command, tmp_path):
    stranger, admin = Client(app, app.response_class), users.add("root", admin=True)
    parts = {"database": True, "writes": True, "store": True, "disk": True}
    assert stranger.get("/health").json == parts | {"worker": False, "status": "degraded"}
    health.sign()
    assert stranger.get("/health").json == parts | {"worker": True, "status": "ok"}

    manager = world.member("manager")
    assert world.client(manager).get("/metrics").status_code == 401
    for token in ("", "wrong", credentials.issue(manager.user, Kind.TOKEN)):
        headers = {"Authorization": f"Bearer {token}"}
        assert stranger.get("/metrics", headers=headers).status_code == 401
    world.read(world.member("labeller"), world.case())
    jobs.submit("freeze", world.project.id, name=None)
    command(settings, "backup", tmp_path / "backup")
    headers = {"Authorization": f"Bearer {credentials.issue(admin, Kind.TOKEN)}"}
    found = samples(stranger.get("/metrics", headers=headers).text)
    assert found["radquorum_workers",] == found["radquorum_last_read_id",] == 1
    assert found["radquorum_jobs", "freeze", "queued"] == 1
    assert found["radquorum_last_backup_timestamp_seconds",] > 1e9


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_server_behind_a_proxy_sums_its_processes_and_links_by_https(world, settings, fleet):
    fleet.settings |= settings | {"RADQUORUM_URL": "https://labels.example.org"}
    server = fleet.serve("--no-worker", processes=3)
    token = credentials.issue(users.add("root", admin=True), Kind.TOKEN)
    call = {"headers": {"Authorization": f"Bearer {token}"}}
    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(lambda _: requests.get(f"{server.url}/api/v1/me", **call), range(60)))
    found = samples(requests.get(f"{server.url}/metrics", **call).text)
    assert found["radquorum_request_seconds_count", "GET", "/api/v1/me", "200"] == 60
    body = {"name": "ann", "role": "analyst"}
    invited = requests.post(f"{server.url}{world.api}/members", json=body, **call).json()
    assert invited["link"].startswith("https://labels.example.org/invitation/")


@pytest.fixture
def logged(capsys, monkeypatch):
    """Logging as a server has it, and a function that gives what was written."""
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging, "raiseExceptions", True)
    monkeypatch.setattr(threading, "excepthook", threading.excepthook)
    yield lambda: capsys.readouterr().err
    logging.captureWarnings(False)


@pytest.mark.parametrize("database", ["sqlite"])
def test_no_error_or_library_can_put_a_name_in_the_log(world, logged, monkeypatch):
    def fail(*_):
        raise KeyError(NAME) from ValueError(NAME)

    logs.to_stderr()
    monkeypatch.setattr(cases, "find", fail)
    answer = world.client(world.member("manager")).get(f"{world.pages}/cases/{NAME}?q={NAME}")
    assert (answer.status_code, NAME in answer.text) == (500, False)
    logging.getLogger("some.library").error(f"Cannot read {NAME}.dcm")
    logging.getLogger("gunicorn.error").error("Error handling request %s", f"/cases/{NAME}")
    warnings.showwarning(NAME, UserWarning, "library.py", 1)
    (thread := threading.Thread(target=fail)).start()
    thread.join()
    text = logged()
    assert NAME not in text
    assert "GET /projects/<project>/cases/<case> failed." in text
    assert (text.count("builtins.KeyError"), text.count("withheld")) == (2, 2)
