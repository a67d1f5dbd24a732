"""The options that are not about labels, alike on the page, in the API and in the command."""

import io
import json
import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from app.cases import cases
from app.cases.models import Status
from app.core import db
from app.imaging.geometry import Geometry
from tests import localising
from tests.dicom_files import small_volume


@pytest.fixture
def three(team, cli, tmp_path):
    made = [
        team.agreed("subdural", site="Århus", scanner="GE", age=30, sex="F"),
        team.agreed("subdural", site="B", scanner="GE", age=60, sex="M"),
        team.case(site="B", scanner="Siemens"),
    ]
    with db.writing():
        for case, thickness in zip(made, (0.625, 1.25, 5), strict=True):
            case.thickness = thickness
    table = tmp_path / "cases.csv"
    values = zip(made, ("Emergency,3", "outpatient,15", "emergency,"), strict=True)
    table.write_text("case,setting,gcs\n" + "".join(f"{c.name},{v}\n" for c, v in values))
    cli("import", "head", "--cases", table, "--keep-column", "setting", "--keep-column", "gcs")
    return [case.name for case in made]


def test_the_page_the_api_and_the_command_find_the_same(team, cli, three):
    for options, wanted in [
        ({}, [0, 1, 2]),
        ({"site": ["århus"]}, [0]),
        ({"site": ["B", "Århus"], "scanner": ["GE"]}, [0, 1]),
        ({"site": ["nowhere"]}, []),
        ({"finding": ["bleed"], "site": ["B"]}, [1]),
        ({"min_age": [30], "max_age": [59]}, [0]),
        ({"max_age": [0]}, []),
        ({"sex": ["m"]}, [1]),
        ({"min_thickness": [1.25], "max_thickness": [5]}, [1, 2]),
        ({"reader": [team.labellers[0].pseudonym]}, [0, 1]),
        ({"field": ["setting=emergency"]}, [0, 2]),
        ({"field": ["setting=emergency", "setting=outpatient", "gcs>=4"]}, [1]),
        ({"status": ["READY"], "limit": [2]}, [0, 1]),
        ({"find": [three[2].lower()]}, [2]),
    ]:
        wanted = [three[at] for at in wanted]
        rows = team.rows(**options)
        flags = [f"--{k.replace('_', '-')}={v}" for k, all_ in options.items() for v in all_]
        page = team.manager.get(f"{team.pages}/cases", query_string=options).text
        assert [row["id"] for row in rows] == wanted, options
        assert json.loads(cli("cases", "head", "--json", *flags).stdout) == rows
        assert re.findall(r'<a class="id"[^>]*>(\w+)', page) == wanted
    assert [row["fields"]["gcs"] for row in team.rows()] == [3, 15, None]


def test_bad_options_are_refused_by_name(team, three):
    for query, message in [
        ("finding=subdurl", "Did you mean subdural"),
        ("min_score=0.9&max_score=0.1", "lowest score is above"),
        ("min_score=nan", "min_score"),
        ("sight=A", "no such parameter"),
        ("field=setting", "NAME=VALUE"),
        ("field=gcs>=low", "needs a number"),
        ("field=ward=3", "no field"),
        ("reader=nobody", "not a member"),
    ]:
        for address in (team.api, team.pages):
            answer = team.manager.get(f"{address}/cases?{query}")
            assert (answer.status_code in (404, 422), message in answer.text) == (True, True), query


def test_pages_follow_one_another(team):
    names = [team.case().name for _ in range(3)]
    pages = [team.manager.get(f"{team.api}/cases?per_page=2&page={n}").json for n in (1, 2, 3)]
    assert [row["id"] for page in pages for row in page["cases"]] == names
    assert [(page["total"], page["has_next"]) for page in pages] == [(3, 1), (3, 0), (3, 0)]


def test_splits_and_the_reserve_agree_with_a_release(team, cli):
    made = [team.agreed(site="Far" if at < 2 else "Near", patient=f"p{at}") for at in range(10)]
    team.answered([[]], site="Far")
    cases.set_status(made[2], Status.EXCLUDED, "Motion")
    cli("project", "settings", "head", "splits.reserved_share=0.5", "splits.external_sites=far")
    team.run_jobs()
    cli("test-set", "choose", "head", "--random", "1", "--minimum-size", "1")
    (tested,) = team.found(split="test")
    team.decide_in_full(cases.find(team.project, tested))
    before = {row["id"]: row["split"] for row in team.rows() if row["split"]}
    out = team.export()
    released = out.column("cases", "split")
    assert before == released
    for split in ("train", "test", "external"):
        wanted = {case for case in released if released[case] == split}
        assert set(team.found(split=split)) == wanted != set()
    kept = {row["case"] for row in out.rows("left_out") if "reserved" in row["reason"]}
    assert set(team.found(reserved="true", site="Near", status="ready")) == kept != set()
    assert not kept & set(team.found(reserved="false"))


def test_masks_are_found_by_stage(world):
    team, made = localising.Team(world), {}
    made["finished"] = team.positive()
    team.localise()
    made["disputed"] = team.positive()
    team.localise(localising.block(), localising.block(26), localising.block(18))
    made["open"] = team.positive()
    team.answer(0, localising.block())
    made["waiting"] = team.positive(localising.CLOT)

    def found(query):
        return [row["id"] for row in team.manager.get(f"{world.api}/cases?{query}").json["cases"]]

    for stage, case in made.items():
        assert found(f"mask={stage}") == [case.name], stage
    assert found(f"mask=waiting&finding={localising.BLEED}&label=any") == []
    assert found(f"mask=none&finding={localising.BLEED}") == [
        made[stage].name for stage in ("disputed", "open")
    ]


@pytest.mark.parametrize(
    "orientation", [(1, 0, 0, 0, 1, 0), (-1, 0, 0, 0, 1, 0), (0, -1, 0, 1, 0, 0)]
)
def test_a_thumbnail_has_the_patient_s_left_on_the_right(team, orientation):
    geometry = Geometry.stack((3, 16, 32), pixel_spacing=(2, 1), orientation=orientation)
    points = geometry.to_patient(np.moveaxis(np.indices(geometry.shape), 0, -1))
    left_front = (points[..., 0] > 0) & (points[..., 1] < 0)
    volume = replace(
        small_volume(1),
        geometry=geometry,
        pixels=left_front.astype(np.int16) * 80,
        slopes=(1,) * 3,
        intercepts=(0,) * 3,
    )
    answer = team.manager.get(f"{team.api}/cases/{team.case(volume).name}/thumbnail.png")
    picture = np.array(Image.open(io.BytesIO(answer.data)))
    assert picture.shape == (128, 128)
    assert picture[32::64, 32::64].tolist() == [[0, 255], [0, 0]]
