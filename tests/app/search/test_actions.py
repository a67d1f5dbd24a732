"""What can be done with a result."""

import json
from urllib.parse import urlsplit

import pytest
from sqlalchemy import select

from app.adjudication.models import Review
from app.cases import cases
from app.cases.models import Split, Status, Use
from app.core import db
from app.gate import keys
from app.quality.settings import GoldSettings
from app.reading.models import AnswerKey
from app.search import actions
from app.work.models import Purpose


def referred():
    return [(each.case, each.findings) for each in db.session().scalars(select(Review))]


def test_a_batch_is_read_first(team, cli):
    _, wanted = team.case(site="A"), team.case(site="B")
    done = cli("cases", "head", "--site", "B", "--batch", "From B", "--json").stdout
    assert json.loads(done) == {"cases": 1, "passed_over": 0}
    given = team.client(team.labellers[0]).post(f"{team.api}/next", json={})
    assert wanted.name in given.text
    assert team.act("batch", {"site": "B"}, name="From B").status_code == 409


def test_adjudicators_are_asked_about_the_finding_or_else_what_is_contested(team):
    bleed, held = team.agreed("subdural"), team.agreed("subdural")
    disputed = team.answered([["fracture"], [], []])
    cases.set_status(held, Status.HELD, "A name")
    for _ in range(2):
        assert team.act("referrals", {"finding": "subdural"}).json == {"cases": 1, "passed_over": 1}
    assert team.act("referrals", {}).json == {"cases": 1, "passed_over": 2}
    assert referred() == [(bleed, ("subdural",)), (disputed, ("fracture",))]


@pytest.mark.parametrize("becomes_gold", [True, False])
def test_offered_cases_wait_for_their_answers_unless_decided(team, becomes_gold):
    GoldSettings.change(team.project, {"replenish": becomes_gold})
    plain, decided, reserved = (team.agreed("fracture") for _ in range(3))
    team.decide_in_full(decided, "fracture")
    with db.writing():
        reserved.patient.split = Split.TEST
    assert team.act("training", {"finding": "fracture"}).json == {"cases": 2, "passed_over": 1}
    assert team.act("training", {"finding": "fracture"}).json == {"cases": 0, "passed_over": 3}
    (served,) = db.session().scalars(keys.servable(team.project, Purpose.PRACTICE))
    assert (served.case, served.present) == (decided, ("fracture",))
    assert "Needs its answer" in team.manager.get(f"{team.pages}/training").text
    assert team.manager.get(f"{team.pages}/training/{plain.id}").status_code == 200
    assert keys.retire(db.session().get_one(AnswerKey, plain.id))
    assert (plain.use, plain.patient.split) == (Use.LIVE, None)


def test_nothing_is_done_from_a_stale_page_or_for_too_many(team, monkeypatch):
    for _ in range(2):
        team.agreed("fracture")
    search = {"finding": "fracture"}
    assert "now finds 2 cases, not 1" in team.act("referrals", search, expected=1).text
    assert "finds no case" in team.act("referrals", {"finding": "bleed"}).text
    monkeypatch.setattr(actions, "MOST_ONE_BY_ONE", 1)
    assert "at most 1" in team.act("referrals", search).text
    assert referred() == []
    assert team.act("referrals", search | {"limit": 1}, expected=1).json["cases"] == 1


def test_stepping_misses_nothing_when_the_case_in_view_leaves_the_result(team):
    first, second, third = (team.case() for _ in range(3))

    def step(case, at, **more):
        query = {"status": "ready", "case": case.name, "at": at, **more}
        went = urlsplit(team.manager.get(f"{team.pages}/search/step", query_string=query).location)
        return went.path.rpartition("/")[2], went.query

    assert step(first, 1) == (second.name, "status=ready&at=2&of=3")
    cases.set_status(second, Status.HELD, "A name")
    assert step(second, 2) == (third.name, "status=ready&at=2&of=2")
    assert step(second, 2, back="true")[0] == step(third, 3, back="true")[0] == first.name
    assert step(third, 2) == step(first, 1, back="true") == ("cases", "status=ready")
