"""Two web servers and two workers, each with its own data folder, on PostgreSQL and S3."""

import shutil
import socket
from unittest.mock import patch

import pytest
import requests

from app.core.installation import current
from app.core.keys import KEY_FILE
from app.operations import reserve
from tests.databases import POSTGRESQL, opened, postgresql_database
from tests.dicom_files import IDENTITY, uid
from tests.localising import BLEED
from tests.production.crowd import Crowd, Person, jobs_have_finished, write_studies
from tests.production.processes import until
from tests.production.services import s3_store
from tests.world import World

CASES = 4


@pytest.fixture
def shared():
    if not POSTGRESQL:
        pytest.skip("Set RADQUORUM_TEST_POSTGRESQL.")
    with s3_store() as store, postgresql_database() as url, patch.dict("os.environ", store):
        yield store | {"RADQUORUM_DATABASE_URL": url}


@pytest.fixture
def app(shared, tmp_path):
    with opened(tmp_path / "first", **shared) as app, app.app_context():
        yield app


def test_a_project_goes_from_import_to_export(app, shared, fleet, command, tmp_path):
    def machine(name):
        (home := tmp_path / name).mkdir()
        shutil.copy(current().config.home / KEY_FILE, home)
        return {"RADQUORUM_HOME": str(home)}

    fleet.settings |= shared | {"RADQUORUM_JOB_SILENCE": "20", "RADQUORUM_METRICS_TOKEN": "t"}
    workers = [fleet.start("worker", **machine(f"worker-{n}")) for n in range(2)]
    servers = [fleet.serve("--no-worker", **machine(f"web-{n}")) for n in range(2)]
    world, urls = World(app), [server.url for server in servers]
    crowd, manager = Crowd(world, urls), Person(world, "manager", urls)
    scrape = {"url": f"{urls[0]}/metrics", "headers": {"Authorization": "Bearer t"}}
    until(lambda: "radquorum_workers 2.0" in requests.get(**scrape).text)

    paths = write_studies(tmp_path / "scans", CASES)
    (broken := paths[0].with_name("Quillfeather.dcm")).write_bytes(bytes(128) + b"DICMQuillfeather")
    assert manager.result(manager.upload([*paths, broken]))["statuses"] == {"ready": CASES}
    # The worker that imported is lost, so the other must do all the rest.
    until(lambda: not list(tmp_path.glob("worker-*/staging/*")))
    until(lambda: [each for each in workers if "(import) took" in "".join(each.lines)])[0].kill()
    case = manager.json("GET", "cases")["cases"][0]["id"]
    (series,) = manager.json("GET", f"cases/{case}")["material"]["series"]
    whole, part = (manager.call("GET", series["url"] + q).content for q in ("", "?slices=0,1"))
    assert whole.startswith(part)
    assert 0 < len(part) < len(whole)

    crowd.together(crowd.read)
    manager.result(manager.json("POST", "consensus"))
    manager.call("POST", f"cases/{case}/referrals", json={"findings": [BLEED]})
    crowd.together(crowd.decide)
    until(lambda: crowd.together(crowd.localise) or len(crowd.masks) == 3 * CASES)
    until(jobs_have_finished)
    files = manager.export()
    assert len(files["labels.csv"].splitlines()) == 1 + CASES
    assert len(files["reads.csv"].splitlines()) == 1 + 3 * CASES
    assert not crowd.setbacks
    crowd.require_kept_once()

    # Nothing stays on a machine, so any of them can back up, and to an embedded installation.
    left = {path.name for path in tmp_path.glob("w*/**/*") if path.is_file()}
    assert left == {KEY_FILE, reserve.FILE}
    settings = shared | machine("spare")
    assert command(settings, "check")["unused"] == 0
    command(settings, "backup", tmp_path / "backup")
    embedded = {"RADQUORUM_HOME": tmp_path / "embedded"}
    command(embedded, "restore", tmp_path / "backup")
    with opened(tmp_path / "embedded") as restored, restored.app_context():
        crowd.require_kept_once()

    manager.send("GET", f"cases/{IDENTITY['AccessionNumber']}?name=Quillfeather")
    with socket.create_connection(("127.0.0.1", servers[0].port)) as connection:
        connection.sendall(b"GET /cases/Quillfeather Zebedee\r\n\r\n")
        assert b" 400 " in connection.recv(100)
    until(lambda: "Invalid request" in fleet.log)
    told = fleet.log + "".join(requests.get(**scrape | {"url": f"{u}/metrics"}).text for u in urls)
    private = ["Quillfeather", "Zebedee", "MRN773", "ACC551", "Wilgefortis", "19570314", uid(0)]
    assert [each for each in (*private, case, manager.token) if each in told] == []
