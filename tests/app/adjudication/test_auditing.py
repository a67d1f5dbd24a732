import numpy as np
import pytest
from scipy.stats import binomtest
from sqlalchemy import select

from app.adjudication import accuracy, auditing, testing
from app.adjudication.models import Review
from app.adjudication.settings import AdjudicationSettings
from app.cases import cases
from app.cases.models import Case, Status, Use
from app.core import db, jobs, lanes
from app.scoring import scores
from app.work import disclosures
from tests.adjudicating import TREE, Adjudicator, decided, read_by_three
from tests.interrupting import before_write
from tests.localising import BLEED, Team
from tests.world import World


def test_the_votes_stay_hidden_until_the_blind_answer(world, judge):
    case = read_by_three(world, ["fracture"], ["fracture"])
    sheet = judge.next("audit")
    for shown in (sheet, judge.reopen(sheet)):
        assert shown["blind"]
        assert "fracture" not in str(shown)
    judge.decide(sheet, {"fracture": "present"}, rest_absent=True, status=409)
    judge.defer(sheet)
    assert judge.next() is None
    testing.queue_in_full(world.project, [case.id])
    assert judge.next("test") is None
    judge.answer_blind(sheet, ["bleed"], status=422)
    for _ in range(2):
        assert judge.answer_blind(sheet, [])["rows"][0]["votes"].count(True) == 2
    judge.answer_blind(sheet, ["fracture"], status=409)
    judge.decide(sheet, {"fracture": "present"}, rest_absent=True)
    assert decided(case)["fracture"] == "present"
    assert judge.overview()["audit"]["precision"]["estimate"] == 0
    assert judge.next("test") is None


def test_the_audit_measures_the_labels_as_they_stood(world, judge):
    truth = {}
    for ticked, present in [
        ([], []),
        ([], ["subdural"]),
        (["fracture", "atrophy"], ["fracture"]),
        (["subdural"], ["subdural", "atrophy"]),
        (["fracture"], ["fracture"]),
    ]:
        case = read_by_three(world, ticked, ticked, ticked)
        truth[case.name] = case, present
    scored = []
    while sheet := judge.next("audit"):
        case, present = truth[sheet["case"]["id"]]
        row = scores.of_case(case).row()
        scored += [row[leaf].score for leaf in TREE.leaves if leaf != "extradural"]
        judge.answer_blind(sheet, present, indeterminate=["extradural"])
        judge.decide(sheet, dict.fromkeys(present, "present"), rest_absent=True)
    found = accuracy.measure(world.project)
    rates = [found[name] for name in ("sensitivity", "precision", "specificity")]
    assert [(each["estimate"], each["n"]) for each in rates] == [
        (3 / 5, 5),
        (3 / 4, 4),
        (14 / 15, 15),
    ]
    bands = [(each["mean_score"], each["present"]) for each in found["calibration"]]
    assert sum(mean * rate["n"] for mean, rate in bands) == pytest.approx(sum(scored), 1e-4)
    assert sum(rate["estimate"] * rate["n"] for _, rate in bands) == pytest.approx(5)
    assert found["findings"][0]["finding"] == "atrophy"
    page = world.client(world.member("manager")).get(f"{world.pages}/adjudication").text
    assert "60.0%" in page


def test_a_case_already_seen_waits_for_a_colleague_and_the_draw_stops_at_its_size(world, judge):
    seen = read_by_three(world, ["fracture"])
    judge.decide(judge.next(), {"fracture": "present"})
    colleague = Adjudicator(world)
    assert judge.overview()["backlog"]["queues"]["audit"]["cases"] == 0
    assert judge.next("audit") is None
    sheet = colleague.next("audit")
    assert sheet["case"]["id"] == seen.name
    colleague.answer_blind(sheet, ["fracture"])
    colleague.decide(sheet, rest_absent=True)
    assert accuracy.measure(world.project)["sensitivity"]["estimate"] == 1
    for _ in range(3):
        read_by_three(world)
    AdjudicationSettings.change(world.project, {"audit_share": 0.5, "audit_least": 0})
    assert len(auditing.next_in_the_draw(world.project)) == 1


@pytest.mark.parametrize(
    "take_away",
    [
        lambda case: cases.set_use(case, Use.TRAINING),
        lambda case: cases.set_status(case, Status.HELD),
        lambda case: jobs.run_here(lanes.ERASURE, case.project_id, patient=case.patient_id),
    ],
    ids=["taught", "held", "erased"],
)
def test_a_case_that_leaves_the_draw_as_it_is_made_gives_way_to_the_next(world, judge, take_away):
    names = {case.id: case.name for case in (read_by_three(world), read_by_three(world))}
    AdjudicationSettings.change(world.project, {"audit_share": 0, "audit_least": 1})
    (first,) = auditing.next_in_the_draw(world.project)
    with before_write(world.app, lambda: take_away(db.session().get_one(Case, first))):
        sheet = judge.next("audit")
    (second,) = names.keys() - {first}
    assert sheet["case"]["id"] == names[second]
    assert db.session().scalars(select(Review.case_id)).all() == [second]


def test_a_rate_is_wilsons_when_no_case_has_two_findings():
    found = accuracy.rate([1] * 300 + [0] * 100, [1] * 400)
    assert found["ci"] == pytest.approx(
        binomtest(300, 400).proportion_ci(method="wilson"), abs=2e-4
    )
    assert accuracy.rate([0], [0]) is None


def test_intervals_cover_the_truth_when_a_cases_findings_go_together():
    random, covered = np.random.default_rng(0), 0
    for _ in range(400):
        trials = random.integers(0, 12, 60)
        low, high = accuracy.rate(random.binomial(trials, random.beta(1.6, 0.4, 60)), trials)["ci"]
        covered += low <= 0.8 <= high
    assert 0.92 <= covered / 400 <= 0.99


@pytest.mark.parametrize(
    "listing", ["{0.pages}/consensus", "{0.pages}/masks/results", "{0.api}/masks/results"]
)
def test_a_case_that_was_seen_in_a_list_is_known_to_have_been_seen(app, listing):
    team = Team(world := World(app, name="listed"))
    case = team.positive(BLEED)
    team.take(0)
    member = world.member("analyst", "adjudicator")
    assert case.name in world.client(member).get(listing.format(world)).text
    assert disclosures.has_seen(member.user_id, case.id)
