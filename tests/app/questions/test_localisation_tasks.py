import pytest

from app.adjudication import reviews
from app.cases import cases
from app.cases.models import Split, Status
from app.core import db
from app.projects.ontologies import versions
from app.questions import targets
from tests.adjudicating import Adjudicator
from tests.localising import BLEED, CLOT, block, brain


def findings(work):
    return [target["finding"] for target in work["targets"]]


def test_a_finding_goes_to_three_blind_readers_once_its_reads_are_complete(world, team):
    case = world.case(brain())
    for reader in team.readers:
        assert team.take(0) is None
        world.read(reader, case, [BLEED, CLOT])
    first = team.take(0)
    assert sorted(findings(first)) == sorted([BLEED, CLOT])
    assert team.take(0) == first
    team.answer(0, block())
    assert team.take(0) is None
    second = team.take(1)
    assert not {"readers", "outcome"} & second["targets"][0].keys()
    assert second["targets"][0]["draft"]["mask"] == []
    assert team.take(2)
    url = f"{world.api}/localisation/next"
    assert world.client(world.member("labeller")).post(url).status_code == 204
    assert world.client(world.member("labeller", qualified=False)).post(url).status_code == 403
    other = team.clients[1]
    assert other.get(f"/api/v1/assignments/{first['assignment']}/localisation").status_code == 404
    for path in (
        "masks",
        "masks/results",
        f"cases/{case.name}/masks",
        f"cases/{case.name}/masks/{BLEED}/fused.nii.gz",
    ):
        assert other.get(f"{world.api}/{path}").status_code == 403


def test_a_finding_decided_absent_withdraws_its_tasks_and_keeps_its_work(world, team):
    case = team.positive()
    team.answer(0, block())
    held = team.take(1)["assignment"]
    team.decide(case, "absent")
    assert team.take(1) is team.take(2) is None
    assert team.put(1, held, block(), side="left").status_code == 200
    assert team.result(case)["stage"] == "withdrawn"
    team.decide(case, "present")
    assert len(team.result(case)["readers"]) == 1
    assert team.take(2)
    cases.set_status(case, Status.HELD)
    assert team.take(2) is None


def test_test_cases_go_first_then_priorities_and_a_cap_holds(world, team):
    plain, urgent, tested, spare = (team.positive(each) for each in (BLEED, CLOT, BLEED, BLEED))
    with db.writing():
        tested.patient.split = Split.TEST
    targets.follow_splits(world.project)
    plans = f"{world.api}/masks/plans"
    assert team.manager.patch(f"{plans}/{CLOT}", json={"priority": 5}).status_code == 204
    team.manager.post(f"{world.pages}/masks/plans/{BLEED}", data={"cap": "2", "priority": ""})
    overview = team.manager.get(f"{world.api}/masks").json
    assert (overview["positive"], overview["over_cap"]) == (4, 1)
    assert overview["hours"] == pytest.approx(3 * 3 * 6 / 60)
    for expected in (tested, urgent, plain):
        assert team.take(0)["case"]["id"] == expected.name
        team.answer(0, block())
    assert team.take(0) is None
    assert team.manager.get(f"{world.api}/masks").json["hours"] == pytest.approx(3 * 2 * 6 / 60)
    team.manager.patch(f"{plans}/{BLEED}", json={"cap": None})
    assert team.take(0)["case"]["id"] == spare.name
    assert team.manager.patch(f"{plans}/{BLEED}", json={"cap": -1}).status_code == 422
    assert team.clients[0].patch(f"{plans}/{BLEED}", json={"cap": 0}).status_code == 403


def test_nobody_localises_a_patient_whom_they_adjudicated(world, team):

    both = world.member("labeller", "adjudicator")
    met, other = team.positive(), team.positive()
    reviews.refer(met, [CLOT])
    assert Adjudicator(world, both).next()["case"]["id"] == met.name
    work = world.client(both).post(f"{world.api}/localisation/next").json
    assert work["case"]["id"] == other.name


def test_a_side_alone_takes_no_mask(world, team):
    tree = versions.tree(world.project)
    finding = next(id_ for id_ in tree.leaves if tree[id_].side and not tree[id_].mask)
    case = team.positive(finding)
    for number in range(3):
        assignment = team.take(number)["assignment"]
        assert "takes no mask" in team.put(number, assignment, block(), side="left").json["message"]
        assert team.put(number, assignment, side="midline").status_code == 200
    world.run_jobs()
    result = team.result(case, finding)
    assert (result["stage"], result["outcome"]["side"]) == ("finished", "midline")


def test_skipping_gives_up_the_whole_case(team):
    team.positive(BLEED, CLOT)
    url = f"/api/v1/assignments/{team.take(0)['assignment']}/skip"
    assert team.clients[0].post(url, json={"reason": "Motion"}).status_code == 204
    assert team.take(0) is None


def test_a_draft_changes_by_strokes_and_tools(team):
    team.positive()
    assignment = team.take(0)["assignment"]
    client, url = team.clients[0], f"/api/v1/assignments/{assignment}/mask"
    ends = block(slices=slice(1, 2)) | block(slices=slice(3, 4))
    speck = block(3, width=1, rows=slice(3, 4), slices=slice(5, 6))
    stroke = {"base": 0, "paint": (ends | speck).runs.tolist(), "fields": {"side": "left"}}
    assert client.patch(url, json=stroke).json == {"revision": 1}
    assert client.patch(url, json=stroke).json == {"revision": 1, "mask": stroke["paint"]}
    assert (
        client.post(f"{url}/islands", json={"smaller_than_ml": 0.1}).json["erase"]
        == speck.runs.tolist()
    )
    filled = client.post(f"{url}/interpolate", json={}).json
    assert filled["paint"] == block(slices=slice(2, 3)).runs.tolist()
    assert filled["volume_ml"] == pytest.approx(3 * 12 * 8 * 4 / 1000)
    client.patch(url, json={"erase": block().runs.tolist()})
    client.post(f"{url}/grow", json={"seed": [2, 10, 36], "low": 50, "high": 90})
    draft = team.take(0)["targets"][0]["draft"]
    assert (draft["mask"], draft["fields"]["side"]) == (block().runs.tolist(), "left")
    for bad in (
        {"paint": [0, 10**6]},
        {"paint": [1]},
        {"erase": ["a", 1]},
        {"fields": {"side": "up"}},
    ):
        assert client.patch(url, json=bad).status_code == 422
    assert team.put(0, assignment, side="left", draft_revision=1).status_code == 409
    assert (
        team.put(0, assignment, side="left", draft_revision=draft["revision"]).json["revision"] == 1
    )
    assert client.patch(url, json=stroke).status_code == 409


def test_an_answer_is_whole_queried_repeatable_and_amendable(team):
    case = team.positive()
    assignment = team.take(0)["assignment"]
    assert "needs a mask" in team.put(0, assignment, side="left").json["message"]
    assert "needs a side" in team.put(0, assignment, block()).json["message"]
    for side in ("right", "bilateral", "midline"):
        queried = team.put(0, assignment, block(), side=side)
        assert queried.status_code == 428
        assert "100% of the mask lies on the patient's left" in queried.json["message"]
    for _ in range(2):
        assert team.put(0, assignment, block(), side="left").json["revision"] == 1
    both = block() | block(4)
    assert team.put(0, assignment, both, side="bilateral").status_code == 409
    assert team.put(0, assignment, both, side="bilateral", replaces=1).json["revision"] == 2
    assert [each["side"] for each in team.result(case)["readers"]] == ["bilateral"]
