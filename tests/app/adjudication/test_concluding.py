import pytest

from app.adjudication import reviews, testing
from app.adjudication.models import Reason
from app.adjudication.settings import AdjudicationSettings
from app.core.access import Role
from app.projects import members
from tests.adjudicating import Adjudicator, decided, group, read_by_three


@pytest.fixture
def pair(world, judge):
    AdjudicationSettings.change(world.project, {"double_share": 1})
    return judge, Adjudicator(world)


def test_two_are_blind_to_each_other_and_a_third_settles_their_conflict(world, pair):
    one, other = pair
    case = read_by_three(world, ["fracture", "subdural"])
    first = one.next()
    one.decide(first, {"fracture": "present", "subdural": "present"}, note="Plainly so.")
    assert decided(case) == {}
    assert one.next() is None
    second = other.next()
    assert second["rows"] == first["rows"]
    assert "Plainly" not in str(second)
    other.decide(second, {"fracture": "present", "subdural": "absent", "atrophy": "present"})
    assert decided(case) == {"fracture": "present"}
    assert (one.next(), other.next()) == (None, None)
    assert "no third" in one.client.get(f"{world.pages}/adjudication").text
    third = Adjudicator(world)
    sheet = third.next()
    assert (sheet["reason"], set(group(sheet, "asked"))) == ("conflict", {"subdural", "atrophy"})
    assert [each["verdicts"]["subdural"] for each in sheet["opinions"]] == ["present", "absent"]
    third.decide(sheet, {"subdural": "absent", "atrophy": "absent"})
    overruling = one.decide(first, {"subdural": "present"}, replaces=1, status=409)
    assert "decided again" in overruling["message"]
    assert decided(case) == {"fracture": "present", "subdural": "absent", "atrophy": "absent"}
    assert one.overview()["double"]["agreement"]["estimate"] == pytest.approx(1 / 3)


def test_a_test_case_is_finished_only_when_its_conflict_is(world, pair):
    one, other = pair
    case = read_by_three(world)
    testing.queue_in_full(world.project, [case.id])
    first, second = one.next("test"), other.next("test")
    one.decide(first, {"bleed": "absent"}, rest_absent=True)
    one.decide(first, {"fracture": "present"}, replaces=1)
    other.decide(second, {"fracture": "present", "subdural": "present"}, rest_absent=True)
    assert testing.decided_in_full(world.project) == set()
    third = Adjudicator(world)
    sheet = third.next("test")
    assert set(group(sheet, "asked")) == {"bleed", "subdural"}
    third.decide(sheet, {"subdural": "present"})
    assert testing.decided_in_full(world.project) == {case.id}
    assert decided(case)["fracture"] == "present"
    assert third.next("test") is None


@pytest.mark.parametrize("change", ["share", "role"])
def test_one_opinion_stands_once_no_second_can_come(world, pair, change):
    one, other = pair
    case = read_by_three(world, ["fracture"])
    one.decide(one.next(), {"fracture": "present"})
    if change == "share":
        AdjudicationSettings.change(world.project, {"double_share": 0})
    else:
        members.remove_role(other.member, Role.ADJUDICATOR)
    assert decided(case) == {"fracture": "present"}


def test_the_set_share_of_cases_goes_to_two(world, pair):
    AdjudicationSettings.change(world.project, {"double_share": 0.25})
    share = reviews.double_share(world.project)
    places = [reviews.places(f"case-{n}", Reason.ROUTINE, share) for n in range(600)]
    assert 90 < places.count(2) < 210


def test_a_second_opinion_goes_to_a_colleague_who_decides(world, judge):
    case = read_by_three(world, ["fracture", "subdural"])
    sheet, answer = judge.next(), {"second_opinion": ["subdural"], "note": "Or artefact?"}
    refusal = judge.decide(sheet, {"fracture": "absent"}, status=409, **answer)
    assert "No other adjudicator" in refusal["message"]
    colleague = Adjudicator(world)
    judge.decide(sheet, {"fracture": "absent"}, **answer)
    assert (decided(case), judge.next()) == ({"fracture": "absent"}, None)
    sheet = colleague.next()
    assert (sheet["reason"], group(sheet, "asked")) == ("second-opinion", ["subdural"])
    assert sheet["opinions"][0]["note"] == "Or artefact?"
    colleague.decide(sheet, second_opinion=["subdural"], status=409)
    colleague.decide(sheet, {"subdural": "present"}, basis="other-imaging")
    assert decided(case)["subdural"] == "present"
