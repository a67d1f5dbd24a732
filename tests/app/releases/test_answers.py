import io
import json

import nibabel
import numpy as np
import polars as pl
import pydicom
import pytest

from app.cases import review
from app.core import db
from app.releases import answer_tables, compare, releases
from tests.adjudicating import Adjudicator
from tests.localising import block
from tests.questioning import GRADE, SACS, SHIFT, TILTED, Answerers, diameter, runs, tree

FIRST, SECOND, FALSE = (1, 10, 10), (4, 30, 36), (2, 30, 10)
BOTH = [diameter(FIRST, 6, artery="acom"), diameter(SECOND, 10, artery="mca")]


def answered(team, *answers):
    case = team.read_by_all("bleed")
    for number, given in enumerate(answers):
        team.give(number, given)
    return case


def test_answers_and_lesions_from_freezing_to_erasure(app, cli, tmp_path):
    after = {"when": "after"}
    team = Answerers(app, tree(bleed=[SHIFT | after, GRADE | after, SACS]))
    usual = {"shift": 4, "fisher": "3", "sacs": BOTH}
    stray = usual | {"sacs": [diameter(FALSE, 3, artery="pcom"), *BOTH]}
    disputed = answered(team, usual, usual, stray)
    clear = answered(team, *({"shift": n, "fisher": None, "sacs": []} for n in (9.5, 10, 10.5)))

    def export(name):
        cli("export", "asked", tmp_path / name)
        return lambda table: pl.read_csv(tmp_path / name / f"{table}.csv")

    first = export("first")  # No worker has combined anything yet.
    assert first("lesions")["case", "finished", "x"].sort("finished").rows() == [
        (disputed.name, 0, None),
        (clear.name, 1, None),
    ]
    shift, grade, count = first("answers").filter(case=clear.name).to_dicts()
    assert shift["low"] < shift["number"] == pytest.approx(10, abs=0.2)
    assert shift["unit"] == "mm"
    assert (grade["state"], grade["answer"], count["number"]) == ("cannot-tell", None, 0)

    judge = Adjudicator(team.world)
    judge.decide(sheet := judge.next(), answers=sheet["dispute"]["consensus"])
    second = export("second")
    lesions = second("lesions").filter(case=disputed.name)
    assert lesions["x", "y", "z"].to_numpy() == pytest.approx(
        TILTED.to_patient([FIRST, SECOND]), abs=1e-3
    )
    assert lesions["diameter_mm", "answer_artery", "source", "readers"].rows() == [
        (6, "acom", "decision", 3),
        (10, "mca", "decision", 3),
    ]
    assert sorted(second("reader_lesions")["answer_artery"]) == ["acom"] * 3 + ["mca"] * 3 + [
        "pcom"
    ]
    assert second("readers")["answers"].to_list() == [2, 2, 2]
    measures = dict(second("answer_agreement").filter(question="shift")["measure", "value"].rows())
    # Mean squares: 54 between cases, and 1/8 both between readers and of error.
    assert measures["ICC(2,1)"] == pytest.approx((54 - 1 / 8) / (54 + 2 / 8))
    assert "Bleed: Sacs, Artery" in (tmp_path / "second" / "datasheet.html").read_text()

    marks = [(disputed.name, *TILTED.to_patient(at), n) for n, at in enumerate([FIRST, FALSE])]
    pl.DataFrame(marks, ["case", *"xyz", "score"], orient="row").write_csv(tmp_path / "marks.csv")
    judged = cli(
        "evaluate", "lesions", tmp_path / "second/lesions.csv", tmp_path / "marks.csv", "--json"
    )
    assert [tuple(p.values()) for p in json.loads(judged.stdout)["froc"]] == [
        (1, 0.5, 0),
        (0, 0.5, 0.5),
    ]

    old, new = (releases.find(team.world.project, name) for name in ("r1", "r2"))
    changes = {e["question"]: e["added"] for e in compare.summary(old, new)["questions"]}
    assert changes == {"shift": 1, "fisher": 1, "sacs": 2}
    page = team.manager.get(f"{team.world.pages}/releases/named/r2/changes?since=r1").text
    assert "Bleed: Sacs" in page

    review.change(clear, hold="A name is on the first slice")
    sent = team.manager.get(f"{team.world.api}/releases/r2/files/answers.parquet").data
    assert set(pl.read_parquet(io.BytesIO(sent))["case"]) == {disputed.name}
    review.change(clear, release=True)

    cli("erase", "asked", disputed.name, "--yes")
    cli("export", "asked", tmp_path / "third", "--release", "r2")
    assert not [p for p in (tmp_path / "third").glob("*.csv") if disputed.name in p.read_text()]
    assert pl.read_csv(tmp_path / "third/readers.csv")["answers"].to_list() == [1, 1, 1]
    sheet = (tmp_path / "third/datasheet.html").read_text()
    assert "Answers and lesions" in sheet
    assert "Cases with a lesion" not in sheet

    with db.writing():  # As a release from before there were questions.
        old.files = {
            k: v for k, v in old.files.items() if k.split(".")[0] not in answer_tables.SCHEMAS
        }
    assert compare.summary(new, old)["questions"][0]["removed"] == 1


def test_each_lesion_s_mask_lies_where_the_table_says(app, cli, tmp_path):
    team = Answerers(app, tree(bleed=[SACS | {"mark": "mask", "questions": []}]))
    case = answered(team, *[{"sacs": [{"mask": runs(34)}, {"mask": runs(4, width=3)}]}] * 3)
    cli("export", "asked", tmp_path / "out", "--format", "nifti", "--format", "dicom-seg")
    lesions = pl.read_csv(tmp_path / "out/lesions.csv")
    index = pl.read_csv(tmp_path / "out/nifti/answer_masks.csv")
    assert len(index) == 2 * (1 + 3)
    assert set(index["image"]) == {f"images/{case.name}.nii.gz"}
    fused = index.filter(pl.col("reader").is_null()).join(lesions, "lesion")
    for path, *centre in fused["path", "x", "y", "z"].rows():
        mask = nibabel.load(tmp_path / "out/nifti" / path)
        middle = nibabel.affines.apply_affine(mask.affine, np.argwhere(mask.get_fdata()).mean(0))
        assert middle * [-1, -1, 1] == pytest.approx(centre, abs=0.7)
    seg = pydicom.dcmread(tmp_path / "out/dicom-seg" / case.name / "answers.seg.dcm")
    assert [each.SegmentLabel for each in seg.SegmentSequence] == ["bleed/sacs/1", "bleed/sacs/2"]
    assert seg.pixel_array.sum() == (block(34) | block(4, width=3)).count


def test_a_case_with_no_label_is_not_taken_for_a_clear_one(app, cli, tmp_path):
    team = Answerers(app, tree(bleed=[SACS]))
    found, clear, unknown = (
        answered(team, *[{"sacs": BOTH}] * 3),
        *map(team.read_by_all, ("fracture", "bleed")),
    )
    team.decide(unknown, "indeterminate", "bleed")
    cli("export", "asked", tmp_path / "out")
    marks = pl.DataFrame({"case": [clear.name, unknown.name], "x": 0, "y": 0, "z": 0})
    marks.write_csv(tmp_path / "marks.csv")
    pl.DataFrame({"case": [found.name, clear.name, unknown.name]}).write_csv(tmp_path / "scans.csv")
    tables = tmp_path / "out/lesions.csv", tmp_path / "marks.csv", "--cases", tmp_path / "scans.csv"
    result = json.loads(cli("evaluate", "lesions", *tables, "--json").stdout)
    assert result["unmatched"] == [unknown.name]
