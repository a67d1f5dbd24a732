import json
import shutil

import numpy as np
import pytest
import SimpleITK
from sqlalchemy import select

from app.core import db
from app.imaging.geometry import Geometry
from app.imaging.masks.mask import Mask
from app.predictions import mask_files, outputs
from app.predictions.models import ModelMask
from tests.localising import SHAPE, Team, as_seg, block
from tests.mask_files import itk_image, write_scaled, write_slicer


def stored(lab):
    model = outputs.find(lab.project, "net")
    names, scores = outputs.scores_of(model)
    return {
        (name, finding): score
        for name, row in zip(names, scores, strict=True)
        for finding, score in zip(model.findings, row, strict=True)
        if not np.isnan(score)
    }


def test_strangers_are_listed_and_a_missing_score_is_not_zero(lab, cli):
    first, second = (case.name for case in lab.tested[:2])
    rows = [(first, 0.9, "", "maybe"), (second, 0, 0.25, 0.5), ("nobody", 0.1, 0.1, 0.1)]
    table = lab.table("case,Subdural haematoma,fracture,tumour", rows)
    receipt = json.loads(cli("model", "import", "head", "net", table, "--json").stdout)
    assert (receipt["unmatched_cases"], receipt["unmatched_findings"]) == (["nobody"], ["tumour"])
    wanted = {(first, "subdural"): 0.9, (second, "subdural"): 0, (second, "fracture"): 0.25}
    assert stored(lab) == wanted

    more = lab.table("case,finding,score", [(first, "epidural", 0.6), (second, "fracture", 0.3)])
    cli("model", "import", "head", "net", more)
    wanted |= {(first, "epidural"): 0.6, (second, "fracture"): 0.3}
    assert stored(lab) == wanted

    bad = lab.table("case,finding,score", [(first, "epidural", 0.1), (second, "epidural", 3)])
    assert "3" in cli("model", "import", "head", "net", bad, status=1).stderr
    strangers = lab.table("case,finding,score", [("nobody", "epidural", 0.1)])
    assert "nobody" in cli("model", "import", "head", "other", strangers, status=1).stderr
    blanks = lab.table("case,finding,score", [(first, "epidural", ""), ("nobody", "epidural", 1)])
    assert "blank" in cli("model", "import", "head", "other", blanks, status=1).stderr
    assert stored(lab) == wanted
    assert [one["name"] for one in json.loads(cli("model", "list", "head", "--json").stdout)] == [
        "net"
    ]


@pytest.mark.parametrize("is_zipped", [False, True])
def test_one_folder_may_hold_the_scores_and_the_masks(lab, cli, is_zipped):
    folder = lab.mask(lab.tested[0]).parents[1]
    shutil.move(lab.scores(), folder)
    (folder / "log.csv").write_text("epoch,loss\n1,0.5\n")
    given = shutil.make_archive(folder, "zip", folder) if is_zipped else folder
    receipt = json.loads(cli("model", "import", "head", "net", given, "--json").stdout)
    assert (receipt["masks"], stored(lab)[lab.tested[0].name, "subdural"]) == (1, 0.9)
    assert ["log.csv" in each for each in receipt["refused_files"]] == [True]

    shutil.copy(folder / "scores.csv", folder / "predictions.csv")
    assert "several tables" in cli("model", "import", "head", "net", folder, status=1).stderr


def test_a_model_is_judged_alike_on_a_release_and_on_its_exported_files(lab, cli, tmp_path):
    lab.model()
    result = json.loads(cli("model", "evaluate", "head", "net", "--release=r1", "--json").stdout)
    [finding] = result["findings"]
    assert (finding["threshold"], finding["test"]["auc"]["estimate"]) == (0.7, 0.75)
    assert finding["test"]["counts"] == {"tp": 1, "fp": 0, "fn": 1, "tn": 2}
    assert finding["shortfalls"] == ["AUC under 0.80", "under 50 training cases"]
    assert {group["by"] for group in finding["subgroups"]} == {"site", "age", "sex"}

    cli("export", "head", out := tmp_path / "out", "--release=r1")
    files = ["--truth", out / "labels.csv", "--cases", out / "cases.csv"]
    files += ["--ontology", out / "ontology.yaml"]
    plain = json.loads(cli("evaluate", "model", lab.scores(), *files, "--json").stdout)
    assert plain["findings"] == result["findings"]


def test_masks_are_matched_to_a_release_s_fused_ones(lab, cli):
    team = Team(lab)
    while team.take(0):
        team.localise()
    lab.release("r2")
    found, clear, missed, silent = lab.tested
    lab.mask(found, block(36))
    lab.mask(clear, block(4))
    lab.mask(missed, Mask.empty(SHAPE))
    (lab.folder / "masks" / silent.name).mkdir()
    (lab.folder / "masks" / silent.name / "subdural.nii.gz").write_text("No image.")
    packed = shutil.make_archive(lab.folder / "masks", "zip", lab.folder / "masks")
    receipt = json.loads(
        cli("model", "import", "head", "net", lab.scores(), packed, "--json").stdout
    )
    assert (receipt["masks"], len(receipt["refused_files"])) == (3, 1)

    command = ["model", "lesions", "head", "net", "--release=r2", "--finding=subdural", "--json"]
    result = json.loads(cli(*command).stdout)
    assert result["lesion_sensitivity"]["estimate"] == 0.5
    assert result["dice"]["found_lesions"] == pytest.approx(0.75)
    assert (result["patient_specificity"]["estimate"], result["unmatched"]) == (0, [silent.name])
    result = json.loads(cli(*command, "--no-mask-is-empty").stdout)
    assert result["patient_specificity"]["estimate"] == 0.5


def test_probability_maps_and_other_formats_are_masks(lab, cli, tmp_path):
    names = [case.name for case in lab.tested]
    geometry = mask_files.geometry_of(mask_files.primary_series(lab.tested[0].id))
    left, right = block().to_array(), block(4).to_array()
    (folder := tmp_path / "given" / names[0]).mkdir(parents=True)
    write_scaled(folder / "subdural.nii.gz", 0.2 + 0.6 * left, geometry)
    SimpleITK.WriteImage(itk_image(0.3 * right, geometry), folder / "epidural.nrrd")
    SimpleITK.WriteImage(itk_image(left, geometry), folder.parent / f"{names[1]}__subdural.mhd")
    segments = [("Subdural haematoma", 0, 1), ("epidural", 1, 1)]
    write_slicer(folder.parent / f"{names[2]}.seg.nrrd", geometry, [left, right], segments)
    write_slicer(folder.parent / f"{names[3]}__epidural.nrrd", geometry, [left, right], segments)
    write_scaled(folder / "fracture.nii", 9.5 * left - 3.1, geometry)

    packed = shutil.make_archive(tmp_path / "given", "zip", folder.parent)
    receipt = json.loads(cli("model", "import", "head", "net", packed, "--json").stdout)

    [refusal] = receipt["refused_files"]
    assert "fracture.nii: The file holds values from -3.1 to 6.4" in refusal
    rows, ids = db.session().scalars(select(ModelMask)), [case.id for case in lab.tested]
    assert {(ids.index(row.case_id), row.finding): mask_files.load(row.key) for row in rows} == {
        (0, "subdural"): block(),
        (0, "epidural"): Mask.empty(SHAPE),
        (1, "subdural"): block(),
        (2, "subdural"): block(),
        (2, "epidural"): block(4),
        (3, "epidural"): block(4),
    }


def test_segments_are_kept_by_finding_and_strangers_are_listed(lab, cli, tmp_path):
    case, other = lab.tested[:2]
    geometry = mask_files.geometry_of(mask_files.primary_series(case.id))
    masks = {"subdural": block(), "Subdural haematoma": block(4), "epidural": block(36)}
    for name, grid in ((case.name, geometry), (other.name, Geometry.stack(SHAPE, gaps=3))):
        (tmp_path / f"{name}.dcm").write_bytes(as_seg(masks | {"tumour": block(20)}, grid))

    given = [lab.scores(), *tmp_path.glob("*.dcm")]
    receipt = json.loads(cli("model", "import", "head", "net", *given, "--json").stdout)

    assert (receipt["masks"], receipt["unmatched_findings"]) == (2, ["tumour"])
    [refusal] = receipt["refused_files"]
    assert other.name in refusal
    rows = db.session().scalars(select(ModelMask))
    assert {(row.case_id, row.finding): mask_files.load(row.key) for row in rows} == {
        (case.id, "subdural"): block() | block(4),
        (case.id, "epidural"): block(36),
    }


def test_only_the_data_team_sees_a_model(lab):
    lab.model()
    urls = [f"{lab.api}/models/net", f"{lab.api}/analyses", f"{lab.pages}/evaluation/models/net"]
    for roles, status in (
        (["analyst"], 200),
        (["labeller"], 403),
        (["adjudicator"], 403),
        (["study-reader"], 403),
        (["manager", "adjudicator"], 403),
        (["manager", "labeller"], 403),
    ):
        client = lab.client(lab.member(*roles))
        assert {client.get(url).status_code for url in urls} == {status}, roles


def test_a_model_stays_as_it_is_once_a_study_shows_it(lab, cli):
    lab.model()
    cli("model", "remove", "head", "net")
    assert not outputs.everything(lab.project)
    lab.model()
    lab.study()
    assert "trial" in cli("model", "import", "head", "net", lab.scores(), status=1).stderr
    assert "trial" in cli("model", "remove", "head", "net", status=1).stderr


def test_a_model_cannot_be_judged_without_test_cases(cli, tmp_path):
    table = tmp_path / "scores.csv"
    table.write_text("case,finding,score,truth,split\na,bleed,0.9,1,train\nb,bleed,0.1,0,train\n")
    assert "adjudicated in full" in cli("evaluate", "model", table, status=1).stderr
