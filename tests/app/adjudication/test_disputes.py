"""Disputed answers follow the rules of any other review."""

import pytest
from sqlalchemy import event

from app.adjudication import testing
from app.adjudication.settings import AdjudicationSettings
from app.cases import cases
from app.cases.models import Status
from app.core.installation import current
from app.workflow import aligning
from tests.adjudicating import Adjudicator, decided
from tests.questioning import CAUSE, GRADE, SHIFT, Answerers, tree

SPLIT = [{"cause": "trauma", "shift": shift} for shift in (2, 10, 20)]


@pytest.fixture
def team(app):
    return Answerers(app, tree(bleed=[CAUSE, SHIFT], mass=[GRADE | {"when": "after"}]))


@pytest.fixture
def case(team):
    return team.read_by_all("bleed", *SPLIT)


@pytest.fixture
def judge(team):
    return Adjudicator(team.world)


@pytest.fixture
def pair(team, judge):
    other = Adjudicator(team.world)
    AdjudicationSettings.change(team.world.project, {"double_share": 1})
    return judge, other


def mine(judge, more=""):
    return judge.client.get(f"{judge.world.pages}/adjudication/mine{more}").text


def test_only_what_is_disputed_must_be_answered_and_it_can_be_revised(team, case, judge):
    sheet = judge.next()
    figures = sheet["dispute"]["figures"]
    assert (figures["cause"]["reasons"], figures["shift"]["reasons"]) == ([], ["number"])
    assert [each["answers"] for each in sheet["dispute"]["readers"]] == SPLIT
    judge.decide(sheet, {"bleed": "present"}, 422)
    judge.decide(sheet, {"bleed": "absent"}, 422, answers={"shift": 9})
    for _ in range(2):
        assert judge.decide(sheet, answers={"shift": 9})["revision"] == 1
    assert team.values(case) == {"cause": "trauma", "shift": 9}
    judge.decide(sheet, status=409, answers={"shift": 12})
    judge.decide(sheet, answers={"shift": 12}, replaces=1)
    assert (
        judge.reopen(sheet)["dispute"]["own"]
        == team.values(case)
        == {"cause": "trauma", "shift": 12}
    )
    judge.decide(sheet, {"bleed": "indeterminate"}, replaces=2)
    assert (team.values(case), judge.next()) == ({}, None)
    judge.decide(sheet, answers={"shift": 11}, replaces=3)
    assert (decided(case), team.values(case)["shift"], judge.next()) == (
        {"bleed": "present"},
        11,
        None,
    )
    team.manager.post(f"{team.world.api}/cases/{case.name}/masks/bleed/dispute?question=shift")
    judge.decide(sheet, status=409, answers={"shift": 12}, replaces=4)
    assert "put to an adjudicator again" in mine(judge)
    assert judge.next()["reason"] == "requested"


def test_a_pair_who_agree_within_tolerance_settle_it_and_neither_can_undo_that(team, case, pair):
    sheets = [each.next() for each in pair]
    pair[0].decide(sheets[0], answers={"shift": 10})
    assert (team.values(case)["shift"], pair[1].reopen(sheets[1])["dispute"]["opinions"]) == (
        "unfinished",
        [],
    )
    pair[1].decide(sheets[1], answers={"shift": 11})
    assert team.values(case)["shift"] == 10
    pair[1].decide(sheets[1], answers={"shift": 20}, replaces=1)
    assert (team.values(case)["shift"], pair[0].next()) == ("unfinished", None)
    assert "answered differently on these questions" in mine(pair[0])
    pair[0].decide(sheets[0], answers={"shift": 19}, replaces=1)
    assert (team.values(case)["shift"], Adjudicator(team.world).next()) == (20, None)


def test_a_third_settles_the_verdict_and_the_answers_in_one_review(team, case, pair):
    sheets = [each.next() for each in pair]
    pair[0].decide(sheets[0], {"bleed": "absent"})
    pair[1].decide(sheets[1], answers={"shift": 20})
    third = Adjudicator(team.world)
    sheet = third.next()
    assert (sheet["reason"], sheet["dispute"]["opinions"][0]["answers"]["shift"]) == (
        "conflict",
        20,
    )
    third.decide(sheet, answers={"shift": 15})
    assert (decided(case), team.values(case)["shift"], third.next()) == (
        {"bleed": "present"},
        15,
        None,
    )


def test_a_conflict_that_nobody_is_left_for_can_be_sent_back(team, case, pair):
    for each, sheet, shift in zip(pair, [each.next() for each in pair], (2, 20), strict=True):
        each.decide(sheet, answers={"shift": shift})
    (stuck,) = team.manager.get(f"{team.world.api}/stuck").json
    team.manager.post(stuck["url"])
    pair[0].decide(pair[0].next(), answers={"shift": 4})
    assert team.values(case)["shift"] == 4


def test_a_dispute_is_passed_on_held_and_overtaken_like_any_review(team, case, judge):
    other = Adjudicator(team.world)
    judge.decide(judge.next(), second_opinion=["bleed"])
    sheet = other.next()
    for status in (Status.HELD, Status.READY):
        cases.set_status(case, status)
    assert (judge.next(), other.next()["assignment"]) == (None, sheet["assignment"])
    last = team.clients[2].get(f"{team.world.api}/last-read").json["assignment"]
    amended = {"findings": ["bleed"], "answers": {"bleed": SPLIT[1]}, "replaces": 1}
    team.call(2, "PUT", last, "read", amended)
    team.fuse()
    other.decide(sheet, answers={"shift": 30})
    assert team.values(case)["shift"] == pytest.approx(10, abs=0.5)
    assert aligning.out_of_line(team.world.project) == []


def test_the_adjudicator_reads_why_a_finding_was_not_seen(team, judge):
    team.read_by_all("mass")
    team.give(0, {"fisher": "2"})
    team.give(1, {}, not_seen=True, comment="Only a streak.")
    ((shown,),) = [judge.next()["answers"]]
    said = [(each["not_seen"], each["comment"], each["answers"]) for each in shown["readers"]]
    assert said == [(False, "", {"fisher": "2"}), (True, "Only a streak.", {})]


def test_a_test_cases_answers_are_adjudicated_even_if_its_readers_agree(team, judge):
    case = team.read_by_all("bleed", *[SPLIT[0]] * 3)
    testing.queue_in_full(team.world.project, [case.id])
    assert team.values(case)["shift"] == "unfinished"
    sheet = judge.next()
    assert sheet["dispute"]["reasons"][0]["id"] == "test"
    judge.decide(sheet, answers={})
    assert team.finals(case)["shift"].source == "decision"


def test_your_decisions_takes_no_query_for_a_row_and_forgives_a_typo(team, judge):
    counts, statements = [], []
    event.listen(current().engine, "before_cursor_execute", lambda *_: statements.append(1))
    for _ in range(3):
        team.read_by_all("bleed", *SPLIT)
        judge.decide(judge.next(), {"fracture": "absent"}, answers={"shift": 9})
        statements.clear()
        assert "Shift: 9 mm" in mine(judge)
        counts.append(len(statements))
    assert counts[1] == counts[2]
    assert "no case with that id" in mine(judge, "?case=typo")
    listed = team.manager.get(f"{team.world.pages}/adjudication/decisions?case=typo")
    assert (listed.status_code, "No case with that id" in listed.text) == (200, True)
