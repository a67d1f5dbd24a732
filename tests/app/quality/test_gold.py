from app.cases.models import Split
from app.core import db
from app.decisions import decisions
from app.decisions.models import Verdict
from app.quality import gold
from app.reading import reads
from app.work import leases, tasks
from app.work.models import Kind


def shape(value):
    if isinstance(value, dict):
        return {key: shape(each) for key, each in value.items()}
    return [shape(each) for each in value] if isinstance(value, list) else type(value)


def test_gold_looks_live_and_is_no_vote(school, world):
    [hidden], live = school.keys("gold", "sdh"), world.case()
    school.set("gold", rate=1)
    labeller = school.labeller(qualified=True)
    first, second = labeller.read_all()
    assert [task["case"]["id"] for task, _ in (first, second)] == [hidden.name, live.name]
    assert shape(list(first)) == shape(list(second))
    assert reads.of_case(hidden) == []
    assert labeller.client.get(f"{world.api}/my/statement").json[0]["reads"] == 2
    assert labeller.client.get(f"{world.api}/my/figures").json["feedback"] == []


def test_gold_comes_at_the_rate_that_is_set(school):
    school.keys("gold", "sdh")
    school.set("gold", rate=0.2)
    member = school.labeller(qualified=True).member
    assert 25 <= sum(gold.offer(member) is not None for _ in range(200)) <= 55


def test_cases_decided_in_full_become_gold_unless_they_are_for_testing(school, world):
    adjudicator, (full, partly, tested) = world.member("adjudicator"), [world.case() for _ in "abc"]
    with db.writing():
        tested.patient.split = Split.TEST
    answer = dict.fromkeys(("edh", "fracture", "atrophy"), Verdict.ABSENT)
    decisions.record(partly, adjudicator, answer)
    for case in (full, tested):
        decisions.record(case, adjudicator, answer | {"sdh": Verdict.PRESENT})
    decisions.record(full, adjudicator, {"atrophy": Verdict.PRESENT})
    [key] = school.manager.get(f"{world.api}/keys").json
    assert (key["case"], key["use"], key["findings"]) == (full.name, "gold", ["atrophy", "sdh"])
    with db.writing():
        full.patient.split = Split.TEST
    assert school.manager.get(f"{world.api}/keys").json == []


def test_a_key_that_strong_readers_fail_is_flagged_and_its_correction_rescores(school, world):
    wrong, *_ = school.keys("gold", "sdh", "edh fracture atrophy", "sdh fracture")
    school.truth[wrong.name] = ["edh"]
    world.case()
    school.set("gold", rate=1)
    for _ in range(3):
        school.labeller(qualified=True).read_all()

    def flagged():
        listed = school.manager.get(f"{world.api}/keys").json
        return {row["case"]: row["disputed"] for row in listed if row["disputed"]}

    def gold_f1():
        return {row["gold_f1"] for row in school.manager.get(f"{world.api}/dashboard/readers").json}

    assert flagged() == {wrong.name: ["edh", "sdh"]}
    assert "3 of 3 ticked it" in school.manager.get(f"{world.pages}/training/{wrong.id}").text
    school.manager.post(f"{world.api}/upheld-keys/{wrong.name}")
    assert (flagged(), gold_f1()) == ({}, {10 / 12})
    school.manager.put(f"{world.api}/keys/{wrong.name}", json={"use": "gold", "findings": ["edh"]})
    assert gold_f1() == {1}


def test_an_idler_is_paused_until_they_requalify_or_the_keys_prove_wrong(school, world):
    school.keys("assessment", *["sdh"] * 5)
    keyed = school.keys("gold", *["sdh fracture atrophy"] * 7)
    world.case()
    school.set("gold", rate=1)
    idler, wronged = school.labeller(qualified=True), school.labeller(qualified=True)
    for labeller in (idler, wronged):
        for _ in keyed:
            labeller.read(answer=lambda truth: [])
        assert "paused" in labeller.next().json["message"]
    assert idler.sit()["outcome"] == "passed"
    assert idler.next().status_code == 200

    school.manager.put(f"{world.api}/keys/{keyed[0].name}", json={"use": "gold", "findings": []})
    assert wronged.status["gate"] == "waived"


def test_a_case_held_over_a_pause_is_kept_but_is_no_vote_and_takes_no_place(school, world):
    case, idler = world.case(), school.labeller(qualified=True)
    held = f"/api/v1/assignments/{idler.next().json['assignment']}"
    for hidden in school.keys("gold", *["sdh fracture atrophy"] * 7):
        if idler.member.is_qualified:
            with db.writing():
                reads.submit(leases.claim(tasks.find(hidden, Kind.GOLD), idler.member), [])
    assert idler.status["gate"] == "paused"
    assert idler.client.put(f"{held}/draft", json={}).json["state"] == "lapsed"
    assert idler.client.put(f"{held}/read", json={"findings": ["edh"]}).status_code == 200
    amended = idler.client.put(f"{held}/read", json={"findings": [], "replaces": 1})
    assert amended.status_code == 403
    for _ in range(3):
        assert school.labeller(qualified=True).read_all()
    assert [read.counted for read in reads.of_case(case)] == [False, True, True, True]
