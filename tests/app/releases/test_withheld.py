import hashlib
import json
import zipfile
from io import BytesIO

import polars as pl
import pytest

from app.cases import review
from app.core.errors import ConflictError
from app.reading import flags
from app.reading.models import Concern
from app.releases import export, releases


def flag(team, case, kind):
    read = team.read(team.member("labeller"), case)
    flags.raise_flag(read.assignment, kind, "", case)


def packed(team, client):
    url = f"{team.api}/releases/r1/downloads"
    started = client.post(url, json={"formats": ["monai"]})
    team.run_jobs()
    return f"{url}/{client.get(started.json['url']).json['result']['download']}"


def test_a_case_that_is_held_after_the_freeze_leaves_in_nothing(team):
    shown, excluded, blurred, both, clean = cases = [team.agreed("subdural") for _ in range(5)]
    frozen = team.export().contents()
    analyst = team.client(team.member("analyst"))
    earlier = packed(team, analyst)
    flag(team, shown, Concern.IDENTITY)
    review.change(excluded, exclude="A name is on the first slice")
    flag(team, blurred, Concern.UNREADABLE)
    second = team.read(team.member("labeller"), both).assignment
    flag(team, both, Concern.IDENTITY)
    flags.raise_flag(second, Concern.UNREADABLE, "", both)

    assert analyst.get(earlier).status_code == 409
    page = analyst.get(f"{team.pages}/releases/named/r1").text
    assert shown.name in page
    assert earlier not in page
    archive = zipfile.ZipFile(BytesIO(analyst.get(packed(team, analyst)).data))
    contents = {name: archive.read(name) for name in archive.namelist()}
    text = "".join(
        name + (pl.read_parquet(data).write_json() if name.endswith(".parquet") else repr(data))
        for name, data in contents.items()
    )
    assert [case for case in cases if case.name in text] == [blurred, clean]
    images = {case: analyst.get(f"{team.api}/cases/{case.name}/image.nii.gz") for case in cases}
    assert [case for case in cases if images[case].status_code != 409] == [blurred, clean]
    for response in images.values():
        response.close()
    facts = json.loads(contents["release.json"])
    assert (facts["cases_withheld"], facts["summary"]["splits"]) == (3, {"train": 2})
    listed = analyst.get(f"{team.api}/releases/r1").json["files"]
    for line in contents["SHA256SUMS"].decode().splitlines():
        digest, name = line.split("  ")
        assert digest == hashlib.sha256(contents[name]).hexdigest() == listed[name]["sha256"]
    assert analyst.get(f"{team.api}/releases/r1/files/labels.csv").data == contents["labels.csv"]
    assert team.export("--release", "r1")["labels"].keys() == {blurred.name, clean.name}

    for case in (shown, excluded, both):
        review.change(case, release=True)
    assert team.export("--release", "r1").contents() == frozen


def test_a_hold_during_an_export_stops_it(team, tmp_path):
    case, _ = team.agreed(), team.agreed()
    team.export()

    def hold(*_):
        review.change(case, hold="A name is on the first slice")

    with pytest.raises(ConflictError, match=case.name):
        export.write(releases.find(team.project, "r1"), tmp_path / "out", ["nifti"], progress=hold)
    assert not any((tmp_path / "out").iterdir())
