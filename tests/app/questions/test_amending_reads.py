"""A read and its answers can change only while its reader is blind, and nobody has settled them."""

import pytest

from tests.adjudicating import Adjudicator
from tests.questioning import SHIFT, Answerers, tree


@pytest.fixture
def team(app):
    return Answerers(app, tree(bleed=[SHIFT]))


def amend(team, number, assignment, status, replaces=1):
    body = {"findings": ["bleed"], "answers": {"bleed": {"shift": 7}}, "replaces": replaces}
    return team.call(number, "PUT", assignment, "read", body, status)


def test_a_reader_who_was_asked_about_a_finding_cannot_go_back_and_tick_it(team):
    team.case()
    agreeing = [team.read(number, bleed={"shift": 4}) for number in (0, 1)]
    missed = team.read(2)
    team.world.run_jobs()
    assert [each["finding"] for each in team.take(2)["targets"]] == ["bleed"]
    assert "what others found" in amend(team, 2, missed, 409)["message"]
    assert team.clients[2].get(f"{team.world.api}/last-read").status_code == 409
    amend(team, 0, agreeing[0], 200)


def test_settled_answers_cannot_be_amended_with_their_read(team):
    case = team.case()
    reads = [team.read(by, bleed={"shift": shift}) for by, shift in enumerate((2, 10, 20))]
    team.fuse()
    judge = Adjudicator(team.world)
    judge.decide(judge.next(), answers={"shift": 9})
    assert "adjudicated" in amend(team, 0, reads[0], 409)["message"]
    assert team.values(case) == {"shift": 9}
