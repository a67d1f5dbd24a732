import pytest

from tests.adjudicating import Adjudicator, decided, group
from tests.localising import BLEED, Team, block, brain
from tests.world import World


@pytest.fixture
def world(app):
    return World(app)


@pytest.fixture
def team(world):
    return Team(world)


def doubted(world, team):
    case = world.case(brain())
    for reader in team.readers:
        world.read(reader, case, [BLEED])
    team.localise(block(), None, None)
    return case


def test_a_finding_that_a_localiser_cannot_see_goes_once_to_an_adjudicator(world, team):
    case, judge = doubted(world, team), Adjudicator(world)
    assert judge.overview()["backlog"]["queues"]["contested"]["referred"] == 1
    sheet = judge.next()
    assert (sheet["reason"], group(sheet, "asked")) == ("not-seen", [BLEED])
    judge.decide(sheet, {BLEED: "absent", "intracranial_haemorrhage": "absent"})
    assert (decided(case)[BLEED], team.result(case)["stage"]) == ("absent", "withdrawn")
    assert judge.next() is None


def test_a_finding_that_is_decided_meanwhile_or_before_is_not_asked_again(world, team):
    case = doubted(world, team)
    team.decide(case, "present")
    earlier = team.positive()
    team.localise(block(), None, block())
    assert [team.result(each)["stage"] for each in (case, earlier)] == ["disputed"] * 2
    judge = Adjudicator(world)
    for _ in range(2):
        sheet = judge.next()
        assert (sheet["reason"], group(sheet, "asked")) == ("answers", [])
        judge.decide(sheet, answers={})
    assert judge.next() is None
