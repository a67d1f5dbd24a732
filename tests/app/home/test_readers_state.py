"""What a manager's pages say of a reader who was paused or excluded."""

import re

import pytest

from app.gate import results
from app.quality import evidence
from ontology import parse_yaml
from tests.qualifying import TREE, School
from tests.world import World


@pytest.fixture
def school(app):
    school = School(World(app, parse_yaml(TREE)))
    school.set("gate", least_cases=5)
    return school


def page_of(school, member):
    return f"{school.world.pages}/dashboard/readers/{member.id}"


def test_an_excluded_reader_is_nowhere_said_to_have_passed(school):
    school.keys("assessment", *["sdh"] * 5)
    labeller = school.labeller()
    labeller.sit()
    own, people = page_of(school, labeller.member), f"{school.world.pages}/people"
    assert "Passed" in re.search("<h1>.*?</h1>", school.manager.get(own).text, re.S)[0]
    school.manager.post(own, data={"do": "exclude", "reason": "Shared their account"})
    assert "Excluded" in re.search("<h1>.*?</h1>", school.manager.get(own).text, re.S)[0]
    for path in (people, f"{people}/{labeller.member.id}"):
        page = school.manager.get(path).text
        assert "Shared their account" in page
        assert "passed" not in page.lower()
    assert "taken you off live cases" in labeller.client.get(school.world.pages).text


def test_a_pause_keeps_its_date_and_reason_after_the_next_pass(school, monkeypatch):
    monkeypatch.setattr(evidence, "REVIEWED_SHARE", 1)
    school.keys("assessment", *["sdh"] * 5)
    school.keys("gold", *["sdh fracture atrophy"] * 8)
    school.set("gold", rate=1)
    school.world.case()
    labeller = school.labeller(qualified=True)
    while labeller.status["gate"] != "paused":
        assert labeller.read(answer=lambda truth: [])
    (at,) = results.pauses(labeller.member)
    labeller.sit()
    assert labeller.status["gate"] == "passed"
    page = school.manager.get(page_of(school, labeller.member)).text
    assert f"below the project's standard on {at:%Y-%m-%d %H:%M} UTC" in page
