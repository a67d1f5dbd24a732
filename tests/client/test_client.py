"""The client against a real server, over a link that may break."""

import re
import subprocess
import sys
import zipfile

import nibabel
import numpy as np
import pytest
from flask import request

from app.imaging.nifti_writer import write_nifti
from radquorum.client import ApiError, Client, connection, transfers
from tests.conftest import ROOT
from tests.dicom_files import small_volume, write_series
from tests.studying import Lab


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(connection, "PAUSES", (0, 0))


@pytest.fixture
def database():
    return "sqlite"


def connect(world, site, cli, role="manager"):
    token = cli("user", "token", world.member(role).name).stdout.strip()
    return Client(site, token).project("head")


def tamper(app, ending, change):
    """`change(number, response)` meets each answer to an address with this ending."""
    seen = []

    def hook(response):
        if not re.search(ending, request.path):
            return response
        seen.append(dict(request.headers))
        return change(len(seen), response) or response

    app.after_request_funcs[None].insert(0, hook)
    return seen


def test_the_manual_s_examples_run(app, site, cli, tmp_path, monkeypatch):
    lab, volume = Lab(app, cli, tmp_path), small_volume(77)
    lab.scores(), lab.mask(lab.tested[0])
    (tmp_path / "studies").mkdir()
    write_nifti(volume, tmp_path / "studies" / "old.nii.gz")
    write_nifti(small_volume(78), tmp_path / "studies" / "young.nii.gz")
    lab.table("case,site,age", [("old", "A", 80), ("young", "A", 30)], "cases.csv")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RADQUORUM_URL", site)
    monkeypatch.setenv("RADQUORUM_TOKEN", cli("user", "token", lab.manager.name).stdout.strip())

    names = {}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs/client.md").read_text(), re.S):
        exec(code, names)

    assert (names["totals"]["new"], names["cases"]["age"].to_list()) == (2, [80, 30])
    original = nibabel.as_closest_canonical(nibabel.load("studies/old.nii.gz"))
    fetched = nibabel.as_closest_canonical(names["image"])
    assert np.array_equal(fetched.get_fdata(), original.get_fdata())
    assert lab.client(lab.labellers[0]).post(f"{lab.api}/next").json["case"]["age"] == 30
    assert len(names["labels"]) == 6
    packed = zipfile.ZipFile("summer.zip")
    assert sum(name.endswith(".nii.gz") for name in packed.namelist()) == 6
    assert names["project"].call("GET", "models/net")["masks"] == 1
    (subdural,) = (each for each in names["result"]["findings"] if each["finding"] == "subdural")
    assert subdural["test"]["auc"]["estimate"] == 0.75
    assert names["scores"].filter(finding="subdural")["score"].item() < 0.5


def test_a_list_has_every_page_and_a_refusal_its_cause(world, site, cli):
    project, made = connect(world, site, cli), [world.case().name for _ in range(5)]
    assert project.cases(per_page=2)["id"].to_list() == made
    with pytest.raises(ApiError, match="no case") as refused:
        project.image("a/b?c")
    assert refused.value.status == 404
    with pytest.raises(ApiError, match="needs the role"):
        connect(world, site, cli, "labeller").image(made[0])


def test_a_search_that_finds_nothing_has_the_same_columns(world, site, cli):
    project, _ = connect(world, site, cli), world.case()
    none, one = project.cases(site="nowhere"), project.cases()
    assert (none["id"].to_list(), len(one)) == ([], 1)
    assert none.schema == one.schema


def test_a_held_case_s_image_stays(world, site, cli):
    project, case = connect(world, site, cli), world.case().name
    project.call("PATCH", f"cases/{case}", {"hold": "A name on the scout"})
    with pytest.raises(ApiError, match="held"):
        project.image(case)


def test_only_what_is_safe_is_tried_again(app, world, site, cli):
    project = connect(world, site, cli)

    def busy(number, response):
        return app.response_class(status=503) if number % 3 else None

    reads, writes = tamper(app, "/members$", busy), tamper(app, "/releases$", busy)
    assert len(project.call("GET", "members")) == 1
    with pytest.raises(ApiError, match="503"):
        project.freeze("r1")
    assert (len(reads), len(writes)) == (3, 1)


def test_a_failed_job_raises_its_error(world, site, cli):
    with pytest.raises(ApiError, match=r"(?i)no case"):
        connect(world, site, cli).freeze("r1")


def test_an_import_goes_on_where_it_stopped(app, world, site, cli, tmp_path, monkeypatch):
    project = connect(world, site, cli)
    write_series(tmp_path / "study", small_volume(shape=(8, 16, 16)))
    monkeypatch.setattr(transfers, "MOST_FILES", 2)
    # The second part arrives, and its answer is lost each time.
    sent = tamper(
        app, "/files$", lambda n, _: app.response_class(status=502) if 1 < n < 5 else None
    )
    with pytest.raises(ApiError, match="502"):
        project.import_studies(tmp_path / "study")
    totals = project.import_studies(tmp_path / "study")
    assert (len(sent), totals["new"], totals["statuses"]) == (6, 1, {"ready": 1})
    assert project.image(project.cases()["id"][0]).shape == (16, 16, 8)


def test_a_download_goes_on_where_it_stopped(app, site, cli, tmp_path, monkeypatch):
    project = connect(Lab(app, cli, tmp_path), site, cli, "analyst")
    monkeypatch.setattr(transfers, "CHUNK_BYTES", 1000)
    whole = project.download("r1", tmp_path / "whole.zip", ["nifti"]).read_bytes()

    def cut(number, response):
        if number < 4:
            response.response = [b"".join(response.response)[:1000]]
            response.headers["Connection"] = "close"

    asked = tamper(app, r"/downloads/\d+$", cut)
    with pytest.raises(ApiError, match="cannot be reached"):
        project.download("r1", tmp_path / "cut.zip", ["nifti"])
    assert not (tmp_path / "cut.zip").exists()
    assert project.download("r1", tmp_path / "cut.zip", ["nifti"]).read_bytes() == whole
    assert [each["Range"] for each in asked] == [f"bytes={n * 999}-" for n in range(4)]
    assert not list(tmp_path.glob("*.part"))


def test_it_imports_nothing_heavy():
    code = "import sys, radquorum.client; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert {"polars", "numpy", "nibabel", "rich", "app"}.isdisjoint(loaded)
