"""A project's home: its numbers, what they open, who sees them, and the checklist."""

import re
from html import unescape

import pytest

from app.gate import keys
from app.projects.ontologies import versions
from app.threads import threads
from app.threads.models import Topic
from app.work.models import Purpose
from ontology import parse_yaml
from tests.app.releases.conftest import TREE


def listed(client, address):
    page = client.get(unescape(address)).text
    return set(re.findall(r'/cases/([\w-]+)(?:\?[^"]*)?">\1<', page))


def picture(team):
    """Each stage's cases, by its link, once its number is known to be theirs."""
    found, page = {}, team.manager.get(team.pages).text
    for stage, address, text in re.findall(
        r'id="stage-(\w+)".*?href="(.*?)">(.*?)</a>', page, re.S
    ):
        found[stage] = listed(team.manager, address)
        assert int(re.search(r"\d+", text)[0]) == len(found[stage]), stage
    return found


def outlook(team, client=None):
    return (client or team.manager).get(f"{team.pages}/outlook").text


def next_step(team):
    found = re.search(r'id="step-(\w+)" aria-current', team.manager.get(team.pages).text)
    return found and found[1]


def test_each_number_opens_exactly_its_cases(team):
    versions.publish(team.project, parse_yaml(TREE.replace("Fracture}", "Fracture, side: true}")))
    early = team.agreed("subdural")
    team.export()
    cases = {
        "unread": team.case(),
        "reading": team.answered([["subdural"]]),
        "localising": team.agreed("fracture"),
        "disputed": team.answered([["epidural"], ["epidural"], []]),
        "finished": team.agreed(),
        "teaching": team.agreed(),
        "aside": team.agreed(),
    }
    keys.curate(cases["teaching"], Purpose.PRACTICE, [])
    held = f"{team.pages}/cases/{cases['aside'].name}"
    team.manager.post(held, data={"do": "hold", "reason": "A name in the pixels"})
    team.run_jobs()
    wanted = {stage: {case.name} for stage, case in cases.items()} | {"released": {early.name}}
    wanted["imported"] = set().union(*wanted.values())
    wanted["finished"].add(early.name)
    assert picture(team) == wanted

    (address,) = re.findall(r'href="(.*?)">1 case</a>: On hold', outlook(team))
    assert listed(team.manager, address) == wanted["aside"]
    assert f'{address}">Release or exclude each' in team.manager.get(f"{team.pages}/stuck").text
    assert "Free the cases that are stuck" in outlook(team)
    team.manager.post(held, data={"do": "release"})
    assert "No case is stuck for this reason" in team.manager.get(address).text
    assert "Let the labellers finish 2 cases" in outlook(team)
    assert "5 reads are to go" in outlook(team)

    team.decide(cases["disputed"], epidural="present")
    assert picture(team)["disputed"] == set()


@pytest.mark.parametrize("roles", ["labeller", "adjudicator", "study-reader", "manager+labeller"])
def test_a_blind_role_is_shown_no_stage(team, roles):
    team.agreed("subdural")
    client = team.client(team.member(*roles.split("+")))
    page = client.get(team.pages).text
    assert "stage-" not in page
    assert ("Setting up" in page) == ("manager" in roles)
    assert client.get(f"{team.api}/cases?stage=disputed").status_code == 403


def test_the_checklist_reserves_test_patients_before_any_case_comes(team):
    assert next_step(team) == "findings"
    versions.sign_off(versions.find(team.project), "A neuroradiologist")
    assert next_step(team) == "reserve"
    team.manager.post(f"{team.pages}/checklist/reserve", data={"percent": "0.7"})
    assert team.project.settings["splits"]["reserved_share"] == 0.007
    assert next_step(team) == "import"
    case = team.case()
    assert next_step(team) == "read"
    for labeller in team.labellers:
        team.read(labeller, case)
    assert next_step(team) == "adjudicate"
    team.decide(case, fracture="absent")
    assert next_step(team) == "teach"
    team.manager.post(f"{team.pages}/checklist/skip", data={"step": "teach"})
    assert next_step(team) == "test"
    team.manager.post(f"{team.pages}/settings/splits", data={"reserved_share": "0"})
    team.run_jobs()
    team.export()
    assert next_step(team) is None
    assert "All the work is released" in outlook(team)
    team.agreed()
    assert "Freeze a release" in outlook(team)
    assert "Stuck" not in outlook(team, team.client(team.member("analyst")))


def headings(team, client):
    page = re.sub(r"</?a\b.*?>", "", client.get(team.pages).text)
    return re.findall(r"<h2.*?>(.*?)</h2>", page)


def test_no_card_repeats_the_checklist_and_an_urgent_finding_comes_first(team):
    assert headings(team, team.manager) == ["Setting up"]
    assert "Adjudication" in headings(team, team.client(team.member("adjudicator")))
    assert "Nothing is waiting for you" in team.client(team.member("analyst")).get(team.pages).text
    read = team.read(team.labellers[0], team.case())
    threads.begin(team.labellers[0], Topic.URGENT, "A large bleed", assignment=read.assignment)
    assert headings(team, team.manager) == ["⚠ Urgent findings", "Setting up"]
    team.agreed()
    team.export()
    assert {"Findings", "Teaching cases"} <= set(headings(team, team.manager))
