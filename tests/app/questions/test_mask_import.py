import json

import pytest
import SimpleITK

from app.imaging.geometry import Geometry
from app.predictions.mask_files import primary_series
from app.questions import objects
from tests.localising import BLEED, CLOT, SHAPE, Team, block, brain
from tests.mask_files import itk_image, write_slicer


@pytest.fixture
def team(world):
    return Team(world)


def geometry_of(case):
    return objects.geometry_of(primary_series(case.id))


def test_a_downloaded_mask_imports_again_and_changes_nothing(world, team, cli, tmp_path):
    geometry = Geometry.stack(SHAPE, gaps=[4.2, 4.2, 1.1, 7.4, 7.4], tilt_degrees=18.5)
    case, reader = team.positive(volume=brain(geometry)), team.readers[0]
    team.answer(0, block(slices=slice(3, 4)), "right")
    url = f"{world.api}/cases/{case.name}/masks/{BLEED}/{reader.pseudonym}.nii.gz"
    (path := tmp_path / "own.nii.gz").write_bytes(team.manager.get(url).data)
    options = "--case", case.name, "--finding", BLEED, "--reader", reader.name, "--json"
    record = json.loads(cli("masks", "import", "head", path, *options).stdout)
    assert (record["revision"], record["side"], record["unused_because"]) == (1, "right", None)


def test_a_mask_of_a_finding_that_is_not_positive_is_kept_and_said_to_be_unused(
    world, team, cli, tmp_path
):
    case = world.case(brain())
    SimpleITK.WriteImage(itk_image(block().to_array(), geometry_of(case)), tmp_path / "a.mhd")
    options = "--case", case.name, "--finding", BLEED, "--reader", "ann"
    assert "is not positive" in cli("masks", "import", "head", tmp_path / "a.mhd", *options).stdout
    team.decide(case, "present")
    assert "Not in use" not in cli("masks", "import", "head", tmp_path / "a.mhd", *options).stdout
    said = cli("masks", "import", "head", tmp_path / "a.mhd", *options, "--side", "right", status=1)
    assert "give no side to take the mask's" in said.output


def test_a_table_imports_its_good_rows_and_names_the_others(team, cli, tmp_path):
    case = team.positive(BLEED, CLOT)
    (tmp_path / "masks").mkdir()
    segments = [("Acute subdural haematoma", 0, 1), ("clot", 1, 1)]
    layers = [block().to_array(), block(4).to_array()]
    write_slicer(tmp_path / "masks" / "a.seg.nrrd", geometry_of(case), layers, segments)
    rows = [
        *(f"{case.name},{BLEED},{reader},masks/a.seg.nrrd,NA,L" for reader in ("ann", "bo", "007")),
        f"{case.name},{CLOT},ann,masks\\a.seg.nrrd,Clot,",
        f"{case.name},{CLOT},bo,masks/a.seg.nrrd,,",
        f"{case.name},{CLOT},cy,masks/none.nrrd,,",
        f"nobody,{CLOT},ann,masks/a.seg.nrrd,,",
    ]
    table = tmp_path / "masks.csv"
    table.write_text("\n".join(["Case ID,finding,rater,mask,label,side", *rows]))
    for _ in range(2):
        result = cli("masks", "import", "head", "--table", table, "--json", status=1)
        stored = [(each.get("revision"), each.get("side")) for each in json.loads(result.stdout)]
        assert stored == [*[(1, "left")] * 3, (1, "right"), *[(None, None)] * 3]
    for cause in ("Row 6: The file has the segments", "Row 7: There is no", "has no case 'nobody'"):
        assert cause in result.stderr
    assert team.fused(case) == block()

    again = f"{case.name},Acute subdural haematoma,Ann,b.nii"
    table.write_text(f"case,finding,reader,file\n{case.name},{BLEED},ann,a.nii\n{again}")
    assert "rows 2 and 3" in cli("masks", "import", "head", "--table", table, status=1).stderr


def test_the_page_takes_a_segments_name_and_says_when_a_mask_is_unused(world, team, tmp_path):
    case, layers = world.case(brain()), [block().to_array(), block(4).to_array()]
    path = write_slicer(tmp_path / "a.nrrd", geometry_of(case), layers, [("a", 0, 1), ("b", 1, 1)])
    form = {"case": case.name, "finding": BLEED, "reader": "ann", "label": "b"}
    with path.open("rb") as file:
        team.manager.post("/projects/head/masks/import", data=form | {"file": file})
    page = team.manager.get("/projects/head/masks").text
    assert "is not positive on this case" in page
    assert "Imported" not in page


def test_a_mask_past_the_limits_is_not_submitted(team, monkeypatch):
    monkeypatch.setattr("app.imaging.masks.mask.MAX_MARKED_VOXELS", block().count - 1)
    team.positive()
    response = team.put(0, team.take(0)["assignment"], block(), side="left")
    assert (response.status_code // 100, "the limit is 287" in response.text) == (4, True)
