import gzip
import io

import nibabel
import numpy as np
import pytest

from app.core import db
from app.decisions import decisions
from app.imaging.geometry import Geometry
from app.imaging.masks.nifti import write_nifti_mask
from app.projects import members
from app.projects.models import Gate
from app.quality import exclusion
from app.questions import results
from tests.localising import BLEED, CLOT, SHAPE, as_seg, block, brain


def reasons(result):
    return [reason["id"] for reason in result["outcome"]["reasons"]]


def settle(world, team, **body):
    client = world.client(team.adjudicator)
    work = client.post(f"{world.api}/localisation/disputes/next").json
    body = {"reader": work["targets"][0]["readers"][0]["reader"]} | body
    url = f"/api/v1/assignments/{work['assignment']}/settlement"
    first = client.put(url, json=body)
    assert client.put(url, json=body).status_code == first.status_code
    return first


def test_masks_that_agree_are_fused_and_measured(world, team):
    case = team.positive()
    team.localise(block(33), block(34), block(35))
    result = team.result(case)
    assert (result["stage"], result["outcome"]["side"]) == ("finished", "left")
    assert team.fused(case) == block(34)
    assert [pair["dice"] for pair in result["outcome"]["pairs"]] == [7 / 8, 6 / 8, 7 / 8]
    assert result["outcome"]["pairs"][1]["surface_distance_mm"]["greatest"] == pytest.approx(2)
    assert result["readers"][1]["sensitivity"] > result["readers"][0]["sensitivity"]
    measures = results.reader_measures(world.project)
    assert measures["mask_dice"][team.readers[1].id] == pytest.approx(7 / 8)
    assert measures["side_agreement"][team.readers[1].id] == 1
    file = team.manager.get(f"{world.api}/cases/{case.name}/masks/{BLEED}/probability.nii.gz")
    chances = nibabel.Nifti1Image.from_bytes(gzip.decompress(file.data)).get_fdata()
    np.testing.assert_array_equal(chances.T > 0.5, block(34).to_array())
    for path in ("masks", "masks/results?stage=finished"):
        assert "subdural" in team.manager.get(f"{world.pages}/{path}").text.lower()
    assert team.manager.get(f"{world.api}/masks/results").json["results"] == [result]
    assert len(team.manager.get(f"{world.api}/masks/agreement").json) == 3


def test_poor_overlap_is_settled_by_picking_a_reader(world, team):
    case = team.positive()
    team.localise(block(39), block(34), block(34))
    assert reasons(team.result(case)) == ["overlap"]
    assert settle(world, team, choice="reader").status_code == 200
    result = team.result(case)
    assert (result["stage"], result["outcome"]["source"]) == ("finished", "decision")
    assert team.fused(case) == block(39)
    url = f"{world.pages}/masks/results/{case.name}/{BLEED}/dispute"
    assert team.manager.post(url).status_code == 303
    assert settle(world, team, choice="edit", mask=block(36).runs.tolist()).status_code == 200
    assert team.fused(case) == block(36)


def test_a_lone_lesion_is_disputed_and_the_fusion_can_be_accepted(world, team):
    case = team.positive()
    team.localise(block() | block(40, width=2, rows=slice(30, 33)), block(), block())
    result = team.result(case)
    assert reasons(result) == ["lone-lesion"]
    assert result["outcome"]["lone_lesions"][0]["voxel"] in ([2, 31, 40], [2, 31, 41])
    assert settle(world, team, choice="fusion").status_code == 200
    assert (team.result(case)["stage"], team.fused(case)) == ("finished", block())


def test_a_disputed_side_must_be_named(world, team):
    case = team.positive()
    team.localise(sides=("left", "right", "left"))
    assert reasons(team.result(case)) == ["side"]
    assert "needs a side" in settle(world, team, choice="fusion").json["message"]
    assert settle(world, team, choice="fusion", side="right").status_code == 428
    assert settle(world, team, choice="fusion", side="left").status_code == 200
    assert results.agreement(world.project)[team.readers[1].id]["side_agreement"] == 0


def test_not_seen_waits_for_a_decision_on_the_finding(world, team):
    case = world.case(brain())
    for reader in team.readers:
        world.read(reader, case, [BLEED])
    team.localise(block(), None, block())
    assert team.result(case)["stage"] == "doubted"
    team.decide(case, "present")
    assert reasons(team.result(case)) == ["not-seen"]
    assert settle(world, team, choice="absent").status_code == 200
    assert decisions.of_case(case)[BLEED] == "absent"
    assert team.result(case)["stage"] == "withdrawn"


def test_an_excluded_readers_place_goes_to_another(world, team):
    case, reader = team.positive(), team.readers[0]
    team.localise()
    for reason, stage in (("Careless", "open"), (None, "finished")):
        exclusion.order(reader, reason)
        world.run_jobs()
        assert team.result(case)["stage"] == stage


def test_a_mask_sent_after_a_pause_never_counts(world, team):
    case, reader = team.positive(), team.readers[0]
    (held,) = team.take(0)["targets"]
    with db.writing():
        members.set_gate(reader, Gate.PAUSED, "")
    assert team.put(0, held["assignment"], block(), side="left").status_code == 200
    assert team.put(0, held["assignment"], block(30), side="left", replaces=1).status_code == 403
    team.answer(1, block())
    team.answer(2, block())
    for reason in ("Careless", None):
        exclusion.order(reader, reason)
        world.run_jobs()
        assert team.result(case)["stage"] == "open"


def test_files_are_imported_as_readers_work(world, team, cli, tmp_path):
    geometry = Geometry.stack(SHAPE, gaps=[2, 2, 2, 5, 5], tilt_degrees=15)
    case = team.positive(volume=brain(geometry))
    write_nifti_mask(block(), geometry, path := tmp_path / "mask.nii.gz")
    seg = as_seg({CLOT: block(4), BLEED: block()}, geometry)

    def upload(reader, data, **fields):
        fields |= {
            "case": case.name,
            "finding": BLEED,
            "reader": reader,
            "file": (io.BytesIO(data), "mask"),
        }
        return team.manager.post(f"{world.api}/masks/import", data=fields)

    for _ in range(2):
        done = upload("Outside", seg).json
        assert (done["side"], done["revision"]) == ("left", 1)
    assert upload(team.readers[0].name, path.read_bytes()).status_code == 201
    assert team.take(0) is None
    write_nifti_mask(block(), Geometry.stack(SHAPE), other := tmp_path / "other.nii")
    assert "does not fit the series" in upload("Third", other.read_bytes()).json["message"]
    assert upload("Third", b"not a mask").status_code == 422
    assert "right" in upload("Third", seg, side="right").json["message"]
    cli(
        "masks",
        "import",
        world.project.name,
        path,
        "--case",
        case.name,
        "--finding",
        BLEED,
        "--reader",
        "Third",
    )
    assert (team.result(case)["stage"], team.fused(case)) == ("finished", block())
    cli("masks", "plan", world.project.name, BLEED, "--cap", "7")
    assert BLEED in cli("masks", "status", world.project.name).stdout


def test_mask_agreement_is_on_the_reader_dashboard(world, team, cli):
    team.positive()
    team.localise()
    assert '"mask_dice": 1.0' in cli("quality", "show", "head", "readers", "--json").stdout
