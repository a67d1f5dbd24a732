"""Decisions, where they meet pairs of adjudicators, revisions, the audit and masks."""

import pytest

from app.adjudication import accuracy, reviews, testing
from app.adjudication.settings import AdjudicationSettings
from tests.adjudicating import Adjudicator, decided, group, read_by_three
from tests.localising import BLEED, Team, block, brain
from tests.workflow.invariants import let_time_pass
from tests.world import World


@pytest.fixture
def pair(world, judge):
    AdjudicationSettings.change(world.project, {"double_share": 1})
    return judge, Adjudicator(world)


def answer_both(pair, first, second):
    sheets = [each.next() for each in pair]
    for each, sheet, verdicts in zip(pair, sheets, (first, second), strict=True):
        each.decide(sheet, verdicts)
    return sheets


def mine(judge):
    return judge.client.get(f"{judge.world.pages}/adjudication/mine").text


def test_what_only_one_of_a_pair_answers_is_not_asked_of_them_again(world, pair, monkeypatch):
    monkeypatch.setattr("app.adjudication.contested.HORIZON", 0)
    case = read_by_three(world, ["subdural", "atrophy"])
    answer_both(pair, {"subdural": "absent", "atrophy": "absent"}, {"subdural": "absent"})
    assert decided(case) == {"subdural": "absent", "atrophy": "absent"}
    assert [each.next() for each in pair] == [None, None]


def test_one_of_a_pair_cannot_overturn_both_and_either_can_concede(world, pair):
    case, (one, other) = read_by_three(world, ["fracture"]), pair
    first, second = answer_both(pair, *[{"fracture": "present"}] * 2)
    one.decide(first, {"fracture": "absent"}, replaces=1)
    assert decided(case) == {"fracture": "present"}
    assert "A colleague answered differently on Fracture" in mine(other)
    assert other.reopen(second)["opinions"][0]["verdicts"] == {"fracture": "absent"}
    third = Adjudicator(world)
    assert third.overview()["backlog"]["queues"]["contested"]["referred"] == 1
    other.decide(second, {"fracture": "absent"}, replaces=1)
    assert (decided(case), third.next()) == ({"fracture": "absent"}, None)


def test_an_adjudicator_is_not_told_that_a_case_is_doubled(world, pair, manager):
    read_by_three(world, ["fracture"])
    one, other = pair
    before = other.overview()["backlog"]
    one.decide(one.next(), {"fracture": "present"})
    assert other.overview()["backlog"]["queues"]["contested"] == before["queues"]["contested"]
    assert one.overview()["backlog"]["queues"]["contested"]["cases"] == 0
    assert "second adjudicator" not in one.client.get(f"{world.pages}/adjudication").text
    assert "1 waiting for a second" in manager.get(f"{world.pages}/adjudication").text


def test_a_referral_takes_a_finding_out_of_a_conflict(world, pair, manager):
    case = read_by_three(world, ["fracture"])
    answer_both(pair, {"fracture": "present"}, {"fracture": "absent"})
    counts = (each.get(f"{world.api}/adjudication").json for each in (manager, pair[0].client))
    assert [each["backlog"]["queues"]["contested"]["cases"] for each in counts] == [0, 0]
    assert manager.get(f"{world.api}/stuck").json[0]["cases"] == [case.name]
    reviews.refer(case, ["fracture"])
    pair[0].decide(pair[0].next(), {"fracture": "absent"})
    assert (decided(case), manager.get(f"{world.api}/stuck").json) == ({"fracture": "absent"}, [])


def test_the_contested_count_leaves_out_a_case_that_waits_in_another_queue(world, judge, manager):
    testing.queue_in_full(world.project, [read_by_three(world, ["fracture"]).id])
    for client in (judge.client, manager):
        queues = client.get(f"{world.api}/adjudication").json["backlog"]["queues"]
        assert (queues["contested"]["cases"], queues["test"]["cases"]) == (0, 1)


def test_a_revision_of_a_parent_carries_its_kinds_and_the_other_way_round(world, judge):
    case = read_by_three(world, ["subdural"], ["subdural"])
    judge.decide(sheet := judge.next(), {"subdural": "present"})
    judge.decide(sheet, {"bleed": "absent"}, replaces=1)
    assert set(decided(case).values()) == {"absent"}
    judge.decide(sheet, {"extradural": "present"}, replaces=2)
    own = judge.reopen(sheet)["own"]["verdicts"]
    assert own == {"extradural": "present", "subdural": "absent", "subarachnoid": "absent"}
    assert decided(case) == own | {"bleed": "present"}


def test_a_case_that_was_only_fetched_ahead_can_be_audited_blind(world, judge):
    Adjudicator(world)
    read_by_three(world, ["subdural"])
    ahead = read_by_three(world, ["atrophy"])
    upcoming = judge.next(more="&prefetch=true")["upcoming"]
    assert (upcoming["case"]["id"], "rows" in upcoming) == (ahead.name, False)
    audit = judge.next("audit")
    assert (audit["case"]["id"], audit["blind"]) == (ahead.name, True)
    judge.reopen(upcoming, status=403)


def test_a_lone_adjudicators_audit_has_the_contested_cases_and_is_not_flattered(world, judge):
    read_by_three(world, ["fracture"])
    judge.decide(judge.next(), {"fracture": "present"})
    judge.answer_blind(judge.next("audit"), ["fracture"])
    found = accuracy.measure(world.project)
    assert (found["cases"], found["not_blind"], found["sensitivity"]["estimate"]) == (1, 1, 0)


class Disputed(Team):
    def __init__(self, app):
        super().__init__(World(app, name="masks"))
        self.case, self.judge = self.world.case(brain()), Adjudicator(self.world)
        for reader in self.readers:
            self.world.read(reader, self.case, [BLEED])
        self.localise(block(39), block(34), block(34))
        self.page = f"{self.world.pages}/masks/results/{self.case.name}/{BLEED}"

    def take_dispute(self):
        url = f"{self.world.api}/localisation/disputes/next"
        return self.judge.client.post(url).get_json(silent=True)

    def settle(self, **body):
        self.judge.send("PUT", self.take_dispute(), "settlement", body | {"confirmed": True}, 200)
        return self.manager.get(self.page).text


@pytest.fixture
def disputed(app):
    return Disputed(app)


def test_settle_masks_waits_for_the_same_persons_blind_audit(disputed):
    audit = disputed.judge.next("audit")
    assert disputed.take_dispute() is None
    disputed.judge.answer_blind(audit, [BLEED])
    assert group(disputed.judge.reopen(audit), "positive") == [BLEED]
    assert disputed.take_dispute()


def test_a_skipped_dispute_comes_back(disputed):
    disputed.judge.send("POST", disputed.take_dispute(), "settlement/skip", None, 204)
    assert disputed.take_dispute() is None
    let_time_pass()
    assert "accepted the fusion" in disputed.settle(choice="fusion")


def test_a_masks_page_says_truly_what_the_adjudicator_did(disputed):
    assert "changed it" in disputed.settle(choice="fusion", side="bilateral")
    disputed.manager.post(f"{disputed.page}/dispute")
    assert "accepted" not in disputed.settle(choice="fusion")
    disputed.manager.post(f"{disputed.page}/dispute")
    assert "no longer counts as present" in disputed.settle(choice="absent")
    listed = mine(disputed.judge)
    assert all(text in listed for text in ("Absent:", "Acute subdural", "Side: bilateral"))
    disputed.decide(disputed.case, "present")
    disputed.world.run_jobs()
    assert disputed.take_dispute()


def test_half_a_decision_in_full_takes_the_place_of_a_routine_review(world, pair):
    case, (one, other) = read_by_three(world, ["fracture"]), pair
    one.defer(one.next())
    testing.queue_in_full(world.project, [case.id])
    one.decide(one.next("test"), {"fracture": "present"}, rest_absent=True)
    let_time_pass()
    assert [each.next() for each in pair] == [None, None]
    other.decide(other.next("test"), {"fracture": "present"}, rest_absent=True)
    assert decided(case)["fracture"] == "present"


def test_an_old_answer_cannot_overturn_a_later_decision(world, pair):
    case, (one, other) = read_by_three(world, ["fracture"]), pair
    first, _ = answer_both(pair, *[{"fracture": "present"}] * 2)
    for note in ("See the bone window.", "And the MRI.", "And the MRI."):
        reviews.refer(case, ["fracture"], note)
    sheet = other.next()
    assert sheet["note"] == "See the bone window.\nAnd the MRI."
    other.decide(sheet, {"fracture": "absent"})
    assert "Fracture has since been decided otherwise" in mine(one)
    assert "decided again" in one.decide(first, {"fracture": "present"}, 409, replaces=1)["message"]
    one.decide(first, {"fracture": "absent", "atrophy": "absent"}, replaces=1)
    assert decided(case)["fracture"] == "absent"


def test_whoever_asked_for_a_second_opinion_cannot_overturn_it(world, judge):
    case, other = read_by_three(world, ["fracture"]), Adjudicator(world)
    judge.decide(sheet := judge.next(), second_opinion=["fracture"])
    other.decide(other.next(), {"fracture": "absent"})
    judge.decide(sheet, {"fracture": "present"}, 409, replaces=1)
    assert decided(case) == {"fracture": "absent"}


def test_a_manager_sends_a_conflict_back_when_nobody_is_left(world, pair, manager):
    case, (one, _) = read_by_three(world, ["fracture"]), pair
    answer_both(pair, {"fracture": "present"}, {"fracture": "absent"})
    (stuck,) = manager.get(f"{world.api}/stuck").json
    assert "Send them back" in manager.get(f"{world.pages}/stuck").text
    for _ in range(2):
        assert manager.post(stuck["url"]).status_code == 303
    one.decide(one.next(), {"fracture": "present"})
    assert (decided(case), one.next()) == ({"fracture": "present"}, None)


@pytest.mark.parametrize("path", ["reads", "scores", "decisions", "masks"])
def test_an_analyst_who_has_seen_the_votes_leaves_the_audit_to_a_colleague(world, judge, path):
    case, both = read_by_three(world), Adjudicator(world, world.member("adjudicator", "analyst"))
    assert both.client.get(f"{world.api}/cases/{case.name}/{path}").status_code == 200
    assert (both.next("audit"), judge.next("audit")["blind"]) == (None, True)
