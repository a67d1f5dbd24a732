"""The gate's cold start."""

import re

import pytest

from app.cases.models import Split
from app.core import db
from app.gate import assessment, coverage, keys
from app.gate.settings import GateSettings
from app.work.models import Purpose
from tests.app.search.conftest import Team


@pytest.fixture
def team(app, cli, tmp_path):
    team = Team(app, cli, tmp_path)
    GateSettings.change(team.project, {"least_cases": 5, "assessment_cases": 5})
    team.url = f"{team.pages}/training/proposal"
    return team


def settled(team, *findings, **fields):
    """One reader missed them all, and an adjudicator has decided only those."""
    case = team.answered([findings, findings, []], **fields)
    team.decide(case, **dict.fromkeys(findings, "present"))
    return case


def proposed(client, url):
    """The form, as the page would send it."""
    page = client.get(url).text
    findings = dict(re.findall(r'name="(findings:.*?)" value="(.*?)"', page))
    uses = dict(re.findall(r'name="(use:.*?)".*?value="(\w+)" selected', page, re.S))
    return findings | uses | {"case": [name[4:] for name in uses]}


def test_one_review_opens_the_gate(team):
    rare = settled(team, "epidural")
    for _ in range(8):
        settled(team, "subdural", "fracture")
    twins = {settled(team, "fracture", patient="one").name for _ in range(2)}
    reserved, undecided = settled(team, "epidural"), team.agreed("epidural")
    in_doubt = team.answered([["epidural", "fracture"], ["epidural"], []])
    team.decide(in_doubt, epidural="present")
    with db.writing():
        reserved.patient.split = Split.TEST

    form = proposed(team.manager, team.url)
    assert not {reserved.name, undecided.name, in_doubt.name} & set(form["case"])
    assert len(twins.intersection(form["case"])) == 1
    assert form[f"use:{rare.name}"] == "assessment"
    assert team.manager.post(team.url, data=form).status_code == 303

    sizes = {use: db.count(keys.servable(team.project, use)) for use in keys.USES}
    assert sizes == {Purpose.ASSESSMENT: 5, Purpose.PRACTICE: 3, Purpose.GOLD: 2}
    covered = {"findings": 3, "assessment": 3, "practice": 2, "gold": 2}
    assert coverage.totals(team.project) == covered
    assert (keys.of_case(rare).present, assessment.shortfall(team.project)) == (("epidural",), None)
    assert "nothing to propose" in team.manager.get(team.url).text
    assert team.manager.post(team.url, data=form).status_code == 409


def test_a_stale_review_saves_nothing_and_an_adjudicator_sees_no_consensus(team):
    whole, partly = team.agreed("fracture"), settled(team, "subdural")
    team.decide_in_full(whole, "fracture")
    assert proposed(team.client(team.adjudicator), team.url)["case"] == [whole.name]
    form = proposed(team.manager, team.url)
    team.decide(partly, subdural="absent")
    assert team.manager.post(team.url, data=form).status_code == 409
    assert db.count(keys.servable(team.project, Purpose.ASSESSMENT)) == 0
    team.manager.post(team.url, data=form | {f"use:{partly.name}": ""})
    assert db.count(keys.servable(team.project, Purpose.ASSESSMENT)) == 1
