import pytest

from app.quality import evidence, gold, pausing

ALL = ["sdh", "fracture", "atrophy"]


@pytest.fixture
def loner(school, world, monkeypatch):
    """Someone who ticked nothing on four cases where the rest of the panel agreed."""
    monkeypatch.setattr(evidence, "REVIEWED_SHARE", 1)
    labeller, others = school.labeller(qualified=True), [world.member("labeller") for _ in "ab"]
    for case in [world.case() for _ in range(4)]:
        world.read(labeller.member, case, [])
        for member in others:
            world.read(member, case, ALL)
    world.read(labeller.member, world.case(), [])
    world.case()
    return labeller


def test_differing_from_panels_brings_gold_and_a_warning_but_no_pause(loner, school, world):
    assert (pausing.in_doubt(world.project), loner.status["gate"]) == ([loner.member], "waived")
    assert "In doubt" in school.manager.get(world.pages, follow_redirects=True).text
    school.keys("gold", "sdh")
    assert 35 <= sum(gold.offer(loner.member) is not None for _ in range(100)) <= 65
    school.set("gold", pause=False)
    assert sum(gold.offer(loner.member) is not None for _ in range(100)) <= 12


def test_a_few_gold_cases_then_pause_them_unless_a_key_proves_wrong(loner, school, world):
    keyed = school.keys("gold", *[" ".join(ALL)] * 4)
    school.set("gold", rate=1)
    for _ in keyed:
        loner.read(answer=lambda truth: [])
    assert loner.status["gate"] == "paused"
    url = f"{world.api}/keys/{keyed[0].name}"
    school.manager.put(url, json={"use": "gold", "findings": ALL, "note": "Looked again."})
    assert loner.status["gate"] == "paused"
    school.manager.put(url, json={"use": "gold", "findings": []})
    assert loner.status["gate"] == "waived"


def test_gold_clears_the_one_who_was_right(loner, school, world):
    keyed = school.keys("gold", *[" ".join(ALL)] * 4)
    school.set("gold", rate=1)
    for _ in keyed:
        loner.read()
    assert pausing.in_doubt(world.project) == []
