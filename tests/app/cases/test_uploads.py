import io
from datetime import timedelta

import pytest

from app.cases import importing, uploads
from app.core.installation import current
from tests.world import World


def form(paths, folder="export"):
    return {"files": [(io.BytesIO(path.read_bytes()), f"{folder}/{path.name}") for path in paths]}


@pytest.fixture
def manager(world):
    return world.client(world.member("manager"))


def staged():
    return [*uploads.folder().iterdir(), *current().store.sizes("staging")]


def test_an_upload_in_parts_is_imported_and_then_deleted(desk, world, manager):
    paths = desk.study("a")
    url = f"{world.api}/uploads/{manager.post(f'{world.api}/uploads').json['id']}"
    assert manager.post(f"{url}/import").status_code == 422
    for part in (paths[2:], paths[:2], paths[:2]):
        assert manager.post(f"{url}/files", data=form(part, "../../a")).status_code == 200
    manager.post(f"{url}/files", data={"cases": (io.BytesIO(b"file,age\na,33\nb,1"), "t.csv")})
    started = manager.post(f"{url}/import")
    assert manager.post(f"{url}/import").json == started.json
    assert manager.post(f"{url}/files", data=form(paths)).status_code == 409
    assert staged()
    world.run_jobs()
    answer = manager.get(started.json["url"] + "?kind=unmatched").json
    assert (answer["result"]["new"], answer["result"]["failed"]) == (1, 0)
    assert [notice["name"] for notice in answer["notices"]] == ["t.csv, row 3"]
    assert not staged()
    (case,) = manager.get(f"{world.api}/cases").json["cases"]
    shown = manager.get(f"{world.api}/cases/{case['id']}").json
    (series,) = shown["material"]["series"]
    assert (shown["age"], len(manager.get(series["url"]).data)) == (33, shown["series"][0]["bytes"])
    assert case["id"] in manager.get(f"{world.pages}/case-sources.csv").text


def test_a_failed_import_keeps_its_files_for_another_try(desk, world, manager, monkeypatch):
    started = manager.post(f"{world.api}/imports", data=form(desk.study("a"))).json
    with monkeypatch.context() as patch:
        patch.setattr(importing.Import, "finish", lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            world.run_jobs()
    uploads.sweep()
    assert "Try again" in manager.get(started["page"]).text
    assert manager.post(started["page"] + "/again").status_code == 303
    world.run_jobs()
    assert ([case["status"] for case in desk.listed()], staged()) == (["ready"], [])


def test_the_sweep_takes_abandoned_and_orphaned_files_only(desk, world, manager, monkeypatch):
    paths = desk.study("a")
    idle = manager.post(f"{world.api}/uploads").json["id"]
    manager.post(f"{world.api}/uploads/{idle}/files", data=form(paths[:1]))
    manager.post(f"{world.api}/imports", data=form(paths))
    current().store.put("staging/orphan-1", b"left by a crash")
    uploads.sweep()
    assert len(list(uploads.folder().iterdir())) == 5
    monkeypatch.setattr(uploads, "ABANDONED_AFTER", timedelta())
    uploads.sweep()
    assert len(list(uploads.folder().iterdir())) == 4
    assert manager.post(f"{world.api}/uploads/{idle}/import").status_code == 404


def test_an_upload_past_a_limit_or_with_a_wrong_table_stages_nothing(
    desk, world, manager, monkeypatch
):
    url, paths = f"{world.api}/imports", desk.study("a")
    wrong = manager.post(url, data=form(paths) | {"cases": (io.BytesIO(b"age\n1"), "t.csv")})
    assert "no column that names" in wrong.json["message"]
    huge = {"CONTENT_LENGTH": str(uploads.MAX_REQUEST_BYTES + 1)}
    assert manager.post(url, data=form(paths), environ_overrides=huge).status_code == 413
    monkeypatch.setattr(uploads, "MAX_FILES", 3)
    assert "may hold 3 files" in manager.post(url, data=form(paths)).json["message"]
    assert not staged()


def test_only_this_projects_data_team_sees_cases_and_only_managers_import(app, world, manager):
    case, other = world.case(), World(app, name="other")
    series = f"/series/{case.primary_series_id}"
    upload = manager.post(f"{world.api}/uploads").json["id"]
    for role, status in (("labeller", 403), ("adjudicator", 403), ("analyst", 200)):
        client = world.client(world.member(role))
        for path in ("/cases", f"/cases/{case.name}", f"/cases/{case.name}{series}"):
            assert client.get(world.api + path).status_code == status
        assert client.post(f"{world.api}/uploads").status_code == 403
        assert client.get(f"{world.pages}/case-sources.csv").status_code == 403
    stranger = other.client(other.member("manager"))
    assert stranger.get(f"{other.api}/cases/{other.case().name}{series}").status_code == 404
    assert stranger.post(f"{other.api}/uploads/{upload}/files").status_code == 404
