"""Lesions: matched across readers, settled, amended, compared with a key and erased."""

import numpy as np
import pytest
from sqlalchemy import select

from app.core import db
from app.core.installation import current
from app.operations import checking
from app.questions import keyed, kinds, queue
from app.questions.context import Context
from app.questions.models import Answer, StoredMask
from tests.adjudicating import Adjudicator
from tests.questioning import SACS, TILTED, Answerers, diameter, runs, tree

FIRST, SECOND, FALSE = (1, 10, 10), (4, 30, 36), (2, 30, 10)


def centres(final):
    return np.array([[row.x, row.y, row.z] for row in final.lesions()])


def marked(app, question, *lists):
    team = Answerers(app, tree(aneurysm=[question]))
    case = team.read_by_all("aneurysm")
    for number, lesions in enumerate(lists):
        team.give(number, {"sacs": lesions})
    team.fuse()
    return team, case


def test_two_aneurysms_are_found_and_a_false_third_goes_to_an_adjudicator(app):
    team, case = marked(
        app,
        SACS,
        [diameter(FIRST, 6, artery="acom"), diameter(SECOND, 10, artery="mca")],
        [diameter((4, 31, 36), 11, artery="mca"), diameter((1, 10, 11), 6, artery="acom")],
        [
            diameter(FALSE, 3, artery="pcom"),
            diameter((1, 10, 9), 6, artery="acom"),
            diameter((4, 29, 36), 9, artery="mca"),
        ],
    )
    assert team.values(case) == {"sacs": "unfinished"}
    judge = Adjudicator(team.world)
    assert judge.overview()["backlog"]["queues"]["contested"]["disputes"] == 1
    dispute = (sheet := judge.next())["dispute"]
    assert [each["id"] for each in dispute["reasons"]] == ["lone-lesion"]
    found = dispute["figures"]["sacs"]["candidates"]
    assert [(len(each["marks"]), each["is_real"]) for each in found] == [(3, True)] * 2 + [
        (1, False)
    ]
    assert found[2]["marks"] == {team.readers[2].pseudonym: 0}
    assert found[1]["score"] > 0.9 > 0.5 > found[2]["score"]
    assert "Sacs: give an answer" in judge.decide(sheet, answers={}, status=422)["message"]
    judge.decide(sheet, answers=dispute["consensus"])
    final = team.finals(case)["sacs"]
    assert centres(final) == pytest.approx(TILTED.to_patient([FIRST, SECOND]), abs=1e-3)
    rows = [(row.diameter_mm, row.readers, row.score) for row in final.lesions()]
    assert rows == [(6, 3, 1), (pytest.approx(10, abs=0.01), 3, 1)]
    said = [(row.question, row.lesion, row.value) for row in final.rows()]
    assert said == [("sacs", None, "2"), ("sacs/artery", 1, "acom"), ("sacs/artery", 2, "mca")]
    assert (
        "2 lesions (6.0 mm, acom; 10.0 mm, mca)"
        in judge.client.get(f"{team.world.pages}/adjudication/mine").text
    )

    judge.decide(sheet, answers={"sacs": [found[2]["lesion"]]}, replaces=1)
    (row,) = team.finals(case)["sacs"].lesions()
    assert row.marked_by == (team.readers[2].pseudonym,)


def test_points_on_neighbouring_thick_slices_are_one_lesion(app):
    lists = [[{"points": [TILTED.to_patient([at, 20, 20]).tolist()]}] for at in (3, 4, 4)]
    team, case = marked(app, SACS | {"mark": "point", "questions": []}, *lists)
    final = team.finals(case)["sacs"]
    assert centres(final) == pytest.approx(TILTED.to_patient([[4, 20, 20]]), abs=1e-3)
    assert (final.source, final.lesions()[0].diameter_mm) == ("consensus", None)


def test_a_box_lies_in_its_tilted_slice_whichever_corners_are_given(app):
    corners = [[(2, 10, 10), (2, 22, 16)], [(2, 22, 10), (2, 10, 16)], [(2, 23, 17), (2, 9, 9)]]
    lists = [[{"points": TILTED.to_patient(each).tolist()}] for each in corners]
    team, case = marked(app, SACS | {"mark": "box", "questions": []}, *lists)
    (row,) = team.finals(case)["sacs"].lesions()
    ends = TILTED.to_index([[row.x1, row.y1, row.z1], [row.x2, row.y2, row.z2]])
    assert ends == pytest.approx(np.array(corners[0]), abs=0.01)
    assert row.diameter_mm == pytest.approx(12, abs=0.01)


def test_each_lesion_has_its_own_mask_which_is_amended_checked_and_erased(app):
    lists = [[{"mask": runs(at + by), "answers": {}} for at in (4, 33)] for by in range(3)]
    team, case = marked(app, SACS | {"mark": "mask", "questions": []}, *lists)
    final, context = team.finals(case)["sacs"], Context(case)
    assert [context.mask(row.mask_key).runs.tolist() for row in final.lesions()] == [
        runs(5),
        runs(34),
    ]
    # The middle slice of the three is no wider than the others, so it holds their centre.
    assert centres(final)[0] == pytest.approx(TILTED.to_patient([2.125, 13.5, 8.5]), abs=0.2)

    (last,) = team.clients[0].get(f"{team.world.api}/last-answers").json["targets"]
    assert last["own"]["answers"] == {"sacs": lists[0]}
    assert [(each["lesion"], each["mask"]) for each in last["masks"]] == [
        ("0", runs(4)),
        ("1", runs(33)),
    ]
    at, slot = last["assignment"], "mask/islands?question=sacs&lesion=1&amending=true"
    assert team.call(0, "POST", at, slot, {})["volume_ml"] > 0
    team.call(0, "PUT", at, "localisation", {"answers": {"sacs": lists[0][:1]}, "replaces": 1})
    team.fuse()
    reasons = team.result(case, "aneurysm")["outcome"]["reasons"]
    assert [each["id"] for each in reasons] == ["missed-lesion"]
    judge = Adjudicator(team.world)
    judge.decide(judge.next(), answers={"sacs": [{"mask": runs(20)}]})
    assert team.clients[0].get(f"{team.world.api}/last-answers").status_code == 409

    found = checking.check(quick=False, prune=False, progress=lambda *_: None)
    assert (found["ok"], found["unused"]) == (True, 0)
    team.manager.post(f"{team.world.api}/erasures", json={"patient": case.name})
    team.world.run_jobs()
    assert not [key for key, _ in current().store.sizes() if key.startswith("masks/")]
    assert db.count(select(StoredMask)) == db.count(select(Answer)) == 0


def test_a_bad_lesion_is_refused_by_its_number(app):
    team = Answerers(app, tree(aneurysm=[SACS]))
    team.read_by_all("aneurysm")
    at, good = team.take(0)["assignment"], diameter(FIRST, 5, artery="mca")
    for lesions, why in (
        ([good, diameter((9, 10, 10), 5, artery="mca")], "lesion 2: it lies outside its series"),
        ([diameter(FIRST, 0, artery="mca")], "two points must differ"),
        ([diameter(FIRST, 5)], "Artery: give an answer"),
        ([good | {"points": good["points"][:1]}], "a list of 2"),
        ([good | {"points": [[1, 2, "3"], [1, 2, 1e300]]}], "a list of 2"),
        ([good | {"mask": runs()}], "and nothing else"),
        ([good | {"answers": []}], "by the ids"),
        ([good] * 101, "up to 100 lesions"),
    ):
        body = {"answers": {"sacs": lesions}}
        assert why in team.call(0, "PUT", at, "localisation", body, 422)["message"]


def test_lesions_are_compared_with_a_key_one_by_one(app):
    team = Answerers(app, ontology := tree(aneurysm=[SACS]))
    kind, context = kinds.of(ontology["aneurysm"].asked[0]), Context(team.case())
    key = [diameter(FIRST, 6, artery="acom"), diameter(SECOND, 10, artery="mca")]
    given = [diameter(FALSE, 4, artery="mca"), diameter((1, 11, 10), 7, artery="pcom")]
    key, given = kind.check(key, context), kind.check(given, context)
    # Right: one found, and its size. Wrong: its artery, one missed and one false.
    assert kind.compare(given, key, context) == (2, 3, 0.4)
    assert kind.compare(key[::-1], key, context).agrees
    assert kind.check(kind.shown(key, context), context) == key


def test_a_keys_target_looks_like_live_work_and_never_counts(app):
    team = Answerers(app, tree(aneurysm=[SACS]))
    hidden = team.read_by_all("fracture")
    keyed.serve(hidden, {"aneurysm": ["sacs"]})
    live = team.read_by_all("aneurysm")
    (given,) = queue.next_for(team.readers[0], lambda _, offered: db.session().scalar(offered))
    assert given.case == hidden
    targets = [team.take(number)["targets"][0] for number in (0, 1)]
    for target in targets:
        for each in (target, *target["questions"], *target["questions"][0]["questions"]):
            each["series"] = each["assignment"] = 0
    assert targets[0] == targets[1]
    keyed.serve(hidden, {})
    assert team.call(0, "PUT", given.id, "localisation", {"answers": {"sacs": []}})["counted"]
    assert not db.session().scalars(select(Answer)).one().counted
    assert (team.finals(hidden), team.take(0)["case"]["id"]) == ({}, live.name)
