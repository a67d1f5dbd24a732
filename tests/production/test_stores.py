"""The same behaviour from a folder, from moto with no bulk delete, and from a real S3 server."""

import io
import os
import shutil
from contextlib import nullcontext
from unittest.mock import patch

import pytest

from app.core import outages
from app.core.installation import current
from app.core.storage import Store
from app.operations import health
from tests.databases import opened
from tests.production.services import s3_store, seaweed_store
from tests.world import World


@pytest.fixture(scope="module", params=["folder", "moto", "seaweedfs"])
def url(request, tmp_path_factory):
    folder = {"RADQUORUM_STORAGE_URL": str(tmp_path_factory.mktemp("store"))}
    start = {
        "folder": lambda: nullcontext(folder),
        "moto": lambda: s3_store(bulk_delete=False),
        "seaweedfs": seaweed_store,
    }
    others = {name: value for name, value in os.environ.items() if not name.startswith("AWS")}
    with start[request.param]() as settings, patch.dict("os.environ", others | settings, True):
        yield settings["RADQUORUM_STORAGE_URL"]


def test_an_object_is_stored_read_and_deleted(url):
    store, data = Store(url), bytes(range(251)) * 40_000  # In two parts.
    store.put("large/one", io.BytesIO(data))
    assert store.get("large/one") == b"".join(store.stream("large/one")) == data
    assert store.get_ranges("large/one", [(300, 305), (0, 2)]) == [data[300:305], data[:2]]
    assert list(store.sizes("large")) == [("large/one", len(data))]
    for _ in range(2):
        store.delete("large/one")
    assert list(store.sizes("large")) == []
    with pytest.raises(FileNotFoundError):
        store.get("large/one")


def test_an_erasure_removes_the_images(url, sqlite_template, tmp_path):
    home = shutil.copytree(sqlite_template, tmp_path / "home")
    with opened(home, RADQUORUM_STORAGE_URL=url) as app, app.app_context():
        world = World(app)
        manager, case = world.client(world.member("manager")), world.case()
        assert health.parts()["store"]
        assert list(current().store.sizes("series"))
        manager.post(f"{world.api}/erasures", json={"patient": case.name})
        world.run_jobs()
        assert list(current().store.sizes("series")) == []


CALLS = {
    "delete": lambda store: store.delete("series/one"),
    "get": lambda store: store.get("series/one"),
    "stream": lambda store: store.stream("series/one"),
    "ranges": lambda store: store.get_ranges("series/one", [(0, 1)]),
    "list": lambda store: list(store.sizes("series")),
    "put": lambda store: store.put("series/one", b"pixels"),
    "health": Store.require_present,
}


@pytest.mark.parametrize("call", CALLS)
def test_a_missing_bucket_is_an_outage(url, call, tmp_path):
    store = Store(f"s3://absent-{call}/radquorum" if "://" in url else str(tmp_path / "gone"))
    if store.folder:
        store.folder.rmdir()
    with pytest.raises(Exception) as raised:  # noqa: PT011
        CALLS[call](store)
    assert outages.cause(raised.value) == outages.STORE
