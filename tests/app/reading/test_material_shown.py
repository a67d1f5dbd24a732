"""The manager's choice of reports and related studies, and reads made without images."""

import re

import pytest

from app.core import db
from app.gate import keys
from app.quality import gold
from app.reading import reads, shown
from app.work.models import Assignment, Purpose
from ontology import parse_yaml
from tests.qualifying import TREE, School
from tests.world import World

REPORT = "A crescent of blood"


@pytest.fixture
def world(app):
    return World(app, parse_yaml(TREE))


@pytest.fixture
def school(world):
    return School(world)


def with_prior(world, patient):
    case = world.case(patient=patient, report=REPORT, question="Fall")
    world.case(patient=patient, report=REPORT, modality="MR", status="related")
    return case


def parts(work):
    case = work["case"]
    assert case["question"] == "Fall"
    return case["report"], [each["report"] for each in case["related"]]


def test_by_default_the_assessment_and_practice_give_no_report_to_copy(world, school):
    school.set("gate", practice_cases=1, least_cases=5)
    for number, use in enumerate(["practice", *["assessment"] * 5]):
        keys.curate(with_prior(world, f"p{number}"), Purpose(use), ["sdh"])
    labeller = school.labeller()
    labeller.client.post(f"{world.api}/qualification/definitions")
    ((work, _),) = labeller.read_all("practice")
    assert parts(work) == (None, [""])
    feedback = labeller.client.get(f"{world.pages}/my-work/{work['assignment']}")
    assert (feedback.status_code, REPORT in feedback.text) == (200, False)
    labeller.begin()
    assert parts(labeller.read("assessment")[0]) == (None, [""])
    assert "Reports were open to labellers in none of the 1 assessment read." in shown.account(
        world.project
    )
    school.set("material", assessment_reports=True, assessment_priors=False, reports=False)
    labeller.read("assessment")  # It may have been reserved already.
    assert parts(labeller.read("assessment")[0]) == (REPORT, [])


def test_a_change_in_mid_project_holds_on_every_route_and_for_gold(world, school, monkeypatch):
    live, hidden = with_prior(world, "a"), with_prior(world, "b")
    keys.curate(hidden, Purpose.GOLD, ["sdh"])
    school.set("gold", rate=0.5)
    first, second, third = (school.labeller(qualified=True) for _ in range(3))
    monkeypatch.setattr(gold.chance, "random", lambda: 0)
    assert parts(third.read()[0]) == (REPORT, [REPORT])  # This freezes the gold case.
    monkeypatch.setattr(gold.chance, "random", lambda: 0.99)
    before, _ = first.read()
    prior = before["case"]["related"][0]["series"][0]
    assert first.client.get(prior["url"]).status_code == 200

    school.set("material", reports=False, priors=False)
    own = f"/api/v1/assignments/{before['assignment']}"
    assert parts(first.client.get(own).json) == (None, [])
    assert parts(first.client.get(f"{world.api}/last-read").json) == (None, [])
    assert first.client.get(prior["url"]).status_code == 404
    after = second.next().json
    assert (after["case"]["id"], parts(after)) == (live.name, (None, []))
    monkeypatch.setattr(gold.chance, "random", lambda: 0)
    other = school.labeller(qualified=True).next().json
    assert (other["case"]["id"], parts(other)) == (hidden.name, (None, []))

    # A read's record stays true: what is turned on comes only with the next case.
    school.set("material", reports=True, priors=True)
    assert parts(second.read()[0]) == (None, [])
    said = shown.account(world.project)
    assert "Reports were open to labellers in 1 of the 2 live reads." in said
    assert "not all shown the same: 1." in said


def test_a_read_with_no_image_fetched_viewed_nothing_whatever_it_claims(world, school):
    world.case()
    for fetches, share in ((False, 0), (True, 0.9)):
        labeller = school.labeller(qualified=True)
        work = labeller.next().json
        url = f"/api/v1/assignments/{work['assignment']}/read"
        if fetches:
            labeller.client.get(work["case"]["series"][0]["url"])
        labeller.client.put(url, json={"findings": [], "share_viewed": 0.9})
        assert reads.current(db.session().get(Assignment, work["assignment"])).share_viewed == share


def test_the_dashboard_marks_a_script_at_the_gate_and_a_hurried_reader(world, school):
    school.set("gate", practice_cases=0, least_cases=5)
    school.keys("assessment", *["sdh"] * 5)
    script, hurried, careful = school.labeller(), *(world.member("labeller") for _ in range(2))
    script.sit()
    world.read(hurried, case := world.case(), share_viewed=0.2)
    world.read(careful, case, share_viewed=0.5)
    school.manager.get(f"{world.pages}/dashboard/readers")
    world.run_jobs()
    page = school.manager.get(f"{world.pages}/dashboard/readers").text
    assert re.findall("⚠ ([^<]+)</small>", page) == [
        "5 reads with no image",
        "1 read mostly unseen",
    ]


def test_the_data_sheet_says_what_was_shown(world, school, cli, tmp_path):
    school.set("material", reports=False)
    case = world.case()
    for _ in range(3):
        world.read(world.member("labeller"), case, ["sdh"])
    cli("export", "head", tmp_path / "out")
    sheet = (tmp_path / "out" / "datasheet.html").read_text()
    assert "Reports were open to labellers in none of the 3 live reads." in sheet
    assert "related studies were open to labellers in all 3 live reads." in sheet
    assert "not independent" not in sheet
