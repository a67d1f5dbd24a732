"""Whatever happens to the tree, reads, scores and decisions keep their meaning."""

import pytest

from app.decisions import decisions
from app.decisions.models import Verdict
from app.reading import reads
from app.scoring import runs, scores

RENAME = ("PATCH", "nodule", {"name": "Spot"})
ADD = ("POST", "", {"name": "Cyst", "parent": "lung"})
SPLIT = ("POST", "nodule/split", {"names": ["Solid", "Hazy"]})
MOVE = ("PATCH", "nodule", {"parent": "pleura"})
RETIRE = ("DELETE", "nodule", None)
REDEFINE = ("PATCH", "nodule", {"definition": "Over 6 mm.", "kind": "meaning"})

#: Each edit, with the labels of a case that has a nodule and of one that has none. None is "not
#: asked", and "gone" is no longer a column.
EDITS = {
    "rename": (RENAME, {"nodule": (True, False), "lung": (True, False)}),
    "add": (ADD, {"nodule": (True, False), "cyst": (None, None)}),
    "split": (SPLIT, {"nodule": (True, False), "lung": (True, False)}),
    "move": (MOVE, {"nodule": (True, False), "pleura": (True, False), "lung": (False, False)}),
    "retire": (RETIRE, {"nodule": ("gone", "gone"), "lung": (True, False)}),
    "redefine": (REDEFINE, {"nodule": ("gone", "gone"), "nodule_v2": (None, None)}),
}


def label(case, finding):
    row = scores.of_case(case).row()
    if finding not in row:
        return "gone"
    return None if row[finding].score is None else row[finding].positive


def take(world, client):
    return client.post(f"{world.api}/next")


def answer(client, task, findings):
    url = f"/api/v1/assignments/{task['assignment']}/read"
    return client.put(url, json={"findings": findings}).status_code


def acknowledge(world, client):
    number = world.project.ontology_version
    assert client.post(f"{world.api}/ontology/versions/{number}/acknowledgement").status_code == 200


@pytest.fixture
def panel(world):
    return [world.member("labeller") for _ in range(3)]


@pytest.fixture
def read_cases(world, panel):
    found = world.case(), world.case()
    for member in panel:
        world.read(member, found[0], ["nodule"])
        world.read(member, found[1])
    return found


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_leaves_old_and_open_reads_true(world, publish, panel, read_cases, name):
    edit, expected = EDITS[name]
    open_case, client = world.case(), world.client(panel[0])
    task = take(world, client).json
    client.put(f"/api/v1/assignments/{task['assignment']}/draft", json={"findings": ["nodule"]})
    runs.refit(world.project)
    publish(edit)
    resumed = client.post(f"{world.api}/next?prefetch=true").json
    assert (resumed["assignment"], resumed["ontology_version"]) == (task["assignment"], 1)
    assert resumed["draft"] == {"findings": ["nodule"]}
    assert answer(client, task, ["nodule"]) == 200
    assert [read.findings for read in reads.of_case(open_case) if read.counted] == [("nodule",)]
    for _ in ("before the refit", "after it"):
        assert {f: tuple(label(case, f) for case in read_cases) for f in expected} == expected
        assert label(read_cases[0], "solid") in ("gone", None)
        assert (label(read_cases[0], "mass"), label(read_cases[1], "effusion")) == (False, False)
        world.run_jobs()


def test_a_decision_is_not_stretched_over_a_finding_moved_beneath_it(world, publish):
    case, named = world.case(), {"nodule": Verdict.ABSENT, "mass": Verdict.PRESENT}
    decisions.record(case, world.member("adjudicator"), named)
    publish(SPLIT)
    publish(("PATCH", "mass", {"parent": "nodule"}))
    assert [label(case, f) for f in ("nodule", "nodule_v2", "mass")] == ["gone", True, True]


def test_a_group_decided_as_a_whole_does_not_outlive_a_move(world, publish):
    case = world.case()
    decisions.record(case, world.member("adjudicator"), {"lung": Verdict.PRESENT})
    publish(MOVE)
    assert [label(case, f) for f in ("lung", "lung_v2", "pleura")] == ["gone", None, None]


def test_only_a_change_of_meaning_must_be_acknowledged(world, manager, publish, panel):
    world.case()
    first, second = map(world.client, panel[:2])
    publish(RENAME, ADD)
    assert take(world, first).status_code == 200
    publish(REDEFINE)
    assert take(world, world.client(world.member("labeller"))).status_code == 200
    second.post(f"{world.api}/ontology/versions/2/acknowledgement")
    assert (refused := take(world, second)).status_code == 403
    assert "acknowledge" in refused.json["message"]
    assert panel[1].name in manager.get(f"{world.pages}/ontology/versions").text
    acknowledge(world, second)
    assert take(world, second).json["ontology_version"] == 3
    assert panel[1].name not in manager.get(f"{world.pages}/ontology/versions").text


def test_rereads_fill_in_just_the_changed_finding(world, manager, publish, panel, read_cases):
    half_read, url = world.case(), f"{world.api}/ontology/rereads"
    for member in panel[:2]:
        world.read(member, half_read, ["nodule", "mass"])
    publish(REDEFINE)
    world.read(panel[2], half_read, ["nodule_v2", "mass"])
    assert manager.post(url, json={"findings": ["mass"]}).status_code == 422
    for only_ticked, totals in ((True, (2, 5)), (False, (3, 8)), (False, (3, 8))):
        assert manager.post(url, json={"only_ticked": only_ticked}).status_code == 202
        world.run_jobs()
        (order,) = manager.get(url).json
        assert (order["cases"], order["reads_wanted"]) == totals
    done = []
    for client in map(world.client, reversed(panel)):
        acknowledge(world, client)
        done.append(0)
        while (given := take(world, client)).status_code == 200:
            assert given.json["findings"] == ["nodule_v2"]
            assert answer(client, given.json, ["mass"]) == 422
            normal = given.json["case"]["id"] == read_cases[1].name
            assert answer(client, given.json, [] if normal else ["nodule_v2"]) == 200
            done[-1] += 1
    assert done == [2, 3, 3]
    world.run_jobs()
    assert [label(c, "nodule_v2") for c in (*read_cases, half_read)] == [True, False, True]
    row = scores.of_case(half_read).row()
    assert [(row[f].votes, row[f].ticks) for f in ("nodule_v2", "mass")] == [(3, 3)] * 2
    assert manager.get(url).json[0]["reads_done"] == 8


def test_a_reread_never_answers_for_a_finding_retired_meanwhile(
    world, manager, publish, panel, read_cases
):
    publish(SPLIT)
    manager.post(f"{world.api}/ontology/rereads", json={"only_ticked": True})
    world.run_jobs()
    early, late, last = map(world.client, panel)
    first = take(world, early).json
    publish(("DELETE", "hazy", None))
    second = take(world, late).json
    publish(("DELETE", "solid", None))
    assert take(world, last).status_code == 204
    assert (answer(early, first, ["hazy"]), answer(late, second, [])) == (200, 200)
    asked = [read.asked.findings for read in reads.of_case(read_cases[0])[3:] if read.counted]
    assert asked == [("hazy", "solid"), ("solid",)]
