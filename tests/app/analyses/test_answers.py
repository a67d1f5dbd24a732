import io
import json
from itertools import count

import pytest

from app.imaging.volume import Volume
from app.releases import testset
from tests.adjudicating import Adjudicator
from tests.dicom_files import small_volume
from tests.questioning import GRADE, SACS, SHIFT, TILTED, Answerers, diameter, tree

FIRST, SECOND, FALSE = (1, 10, 10), (4, 30, 36), (2, 30, 10)
SIDE = {"id": "laterality", "name": "Laterality", "kind": "side", "when": "read"}


def test_a_model_s_marks_and_answers_against_an_adjudicated_test_set(app, cli, tmp_path):
    seeds = count()
    team = Answerers(
        app, tree(bleed=[SHIFT, GRADE, SIDE, SACS | {"questions": [], "when": "read"}])
    )

    # Cases with the same pixels would count as one patient's.
    team.case = lambda: team.world.case(
        Volume(small_volume(next(seeds), TILTED.shape).pixels, TILTED)
    )

    def agreed(shift, fisher, *places):
        sacs = [diameter(at, 8) for at in places]
        given = {"shift": shift, "fisher": fisher, "laterality": "left", "sacs": sacs}
        return team.read_by_all("bleed", *[given] * 3)

    two, one, waiting = agreed(4, "1", FIRST, SECOND), agreed(8, "3", FIRST), agreed(9, "4", FIRST)
    clear = team.case()
    for number in range(3):
        team.read(number)
    testset.choose(team.world.project, testset.Wanted(minimum_size=4))
    for case in (two, one, waiting, clear):
        team.decide_each(
            case, {"bleed": "absent" if case is clear else "present", "fracture": "absent"}
        )
    judge = Adjudicator(team.world)
    for _ in range(2):  # Its readers agreed, but a test case's answers are decided too.
        judge.decide(sheet := judge.next(), answers=sheet["dispute"]["consensus"])
    cli("release", "freeze", "asked")

    marks = [(two, FIRST, 0.9), (clear, FALSE, 0.8), (two, SECOND, 0.7), (waiting, FALSE, 0.6)]
    marked = [
        f"{c.name},Bleed,{','.join(map(str, TILTED.to_patient(at)))},{s}" for c, at, s in marks
    ]
    said = {"Shift": (5, 11), "fisher": (1, 4), "laterality": ("L", "R"), "depth": (1, 1)}
    answered = [
        f"{c.name},bleed,{q},{v[n]}" for q, v in said.items() for n, c in enumerate((two, one))
    ]
    (folder := tmp_path / "net").mkdir()
    (folder / "marks.csv").write_text("\n".join(["case,finding,x,y,z,score", *marked]))
    (table := tmp_path / "any.csv").write_text(
        "\n".join(["case,finding,question,answer", *answered])
    )
    for _ in range(2):
        receipt = json.loads(cli("model", "import", "asked", "net", folder, table, "--json").stdout)
    assert (receipt["marks"], receipt["answers"]) == (4, 6)
    assert receipt["unmatched_findings"] == ["bleed: depth"]

    def judged(*words):
        return json.loads(cli("model", *words, "asked", "net", "--release", "r1", "--json").stdout)

    found = judged("lesions", "--finding", "bleed")
    assert found["unmatched"] == [waiting.name]
    by_hand = [(0.9, 0, 1 / 3), (0.8, 1 / 3, 1 / 3), (0.7, 1 / 3, 2 / 3)]
    assert [tuple(point.values()) for point in found["froc"]] == by_hand
    shift, grade, side = judged("answers")["questions"]
    assert shift["limits"]["bias"] == pytest.approx(2)
    assert (grade["within_one_grade"]["estimate"], side["accuracy"]["estimate"]) == (1, 0.5)

    assert "Match lesions" in team.manager.get(f"{team.world.pages}/evaluation/models/net").text
    sides = {
        s: (io.BytesIO((folder / "marks.csv").read_bytes()), "m.csv")
        for s in ("truth", "predicted")
    }
    started = team.manager.post(f"{team.world.api}/analyses/lesions", data=sides).json
    team.world.run_jobs()
    result = team.manager.get(f"{team.world.api}/analyses/{started['id']}/result.json").json
    assert result["froc_score"] == 1
    cli("model", "remove", "asked", "net")
