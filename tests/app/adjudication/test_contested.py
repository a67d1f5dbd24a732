import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import delete, select, update

from app.adjudication import contested, queues
from app.adjudication.models import Queue
from app.cases import cases
from app.cases.models import Case, Status
from app.core import db
from app.core.columns import now
from app.core.models import AuditEvent
from app.projects.models import Member
from app.questions.models import Target
from app.scoring import runs, scores
from app.scoring.models import CaseSummary
from app.work.models import Assignment
from app.workflow import aligning
from tests.adjudicating import Adjudicator, decided, group, read_by_three
from tests.localising import BLEED
from tests.world import World


def expire(model, column):
    with db.writing() as session:
        past = now() - timedelta(seconds=1)
        session.execute(update(model).where(column.is_not(None)).values({column: past}))


def test_a_disagreement_waits_at_once_and_a_decision_outlasts_a_refit(world, judge):
    case = read_by_three(world, ["subdural", "atrophy"], ["subdural", "atrophy"], ["atrophy"])
    sheet = judge.next()
    assert (sheet["case"]["id"], group(sheet, "asked")) == (case.name, ["subdural"])
    assert group(sheet, "positive") == ["atrophy"]
    votes = dict(
        zip((r["reader"] for r in sheet["readers"]), sheet["rows"][0]["votes"], strict=True)
    )
    assert [votes[member.pseudonym] for member in world.labellers] == [True, True, False]
    assert not any(member.name in str(sheet) for member in world.labellers)
    answer = {"bleed": "absent", "fracture": "present"}
    for _ in range(2):
        assert judge.decide(sheet, answer, basis="report") == {"revision": 1, "counted": True}
    assert "atrophy" not in decided(case)
    assert judge.next() is None
    runs.refit(world.project)
    row = scores.of_case(case).row()
    assert [row[each].score for each in ("subdural", "bleed", "fracture")] == [0, 0, 1]
    record = world.client(world.member("analyst")).get(f"{world.api}/cases/{case.name}/decisions")
    assert [each["basis"] for each in record.json["decisions"]] == ["report"]
    assert "case.decided" in db.session().scalars(select(AuditEvent.action)).all()


def test_a_case_that_the_queue_scores_afresh_has_its_work_follow(app):
    world = World(app)
    case = read_by_three(world, [BLEED], [BLEED], [BLEED])
    with db.writing() as session:  # As it would be until a refit that is under way reaches it.
        session.execute(delete(Target))
        session.execute(update(CaseSummary).values(positives=(), contest=1, worst_error=1))
    assert aligning.out_of_line(world.project) == []
    assert Adjudicator(world).next() is None
    assert BLEED in db.session().get_one(CaseSummary, case.id).positives
    assert aligning.out_of_line(world.project) == []


def test_cases_come_by_weighted_error_and_only_when_they_can_be_judged(world, judge):
    read_by_three(world, ["fracture"], ["fracture"], ["fracture"])
    mild, grave = read_by_three(world, ["atrophy"]), read_by_three(world, ["subdural"])
    cases.set_status(read_by_three(world, ["subdural"]), Status.HELD)
    short = world.case()
    world.read(world.labellers[0], short, ["subdural"])
    world.read(world.labellers[1], short, [])
    assert judge.overview()["backlog"]["queues"]["contested"]["cases"] == 2
    first = judge.next(more="&prefetch=true")
    assert [first["case"]["id"], first["upcoming"]["case"]["id"]] == [grave.name, mild.name]
    assert Adjudicator(world).next() is None


def test_in_a_long_queue_a_lesser_doubt_waits_its_turn(world, judge, monkeypatch):
    monkeypatch.setattr(contested, "HORIZON", 1)
    both, middling = (
        read_by_three(world, ["subdural", "atrophy"]),
        read_by_three(world, ["fracture"]),
    )
    sheet = judge.next()
    assert (group(sheet, "asked"), group(sheet, "contested")) == (["subdural"], ["atrophy"])
    judge.decide(sheet, {"subdural": "indeterminate"})
    sheet = judge.next()
    assert sheet["case"]["id"] == middling.name
    judge.decide(sheet, {"fracture": "absent"})
    sheet = judge.next()
    assert (sheet["case"]["id"], group(sheet, "asked")) == (both.name, ["atrophy"])
    assert scores.of_case(both).row()["subdural"].score is None


def test_a_positive_parent_with_no_agreed_child_is_contested(world, judge):
    case = read_by_three(world, ["subdural"], ["extradural"], ["subarachnoid"])
    sheet = judge.next()
    assert set(group(sheet, "asked")) == {"bleed", "subdural", "extradural", "subarachnoid"}
    refusal = judge.decide(sheet, {"bleed": "absent", "subdural": "present"}, status=409)
    assert "Decide both together" in refusal["message"]
    omitted = judge.decide(sheet, {"subdural": "present"}, status=422)["message"]
    assert ("Extradural" in omitted, "Subarachnoid" in omitted, decided(case)) == (True, True, {})
    others = dict.fromkeys(["extradural", "subarachnoid"], "absent")
    judge.decide(sheet, {"subdural": "present"} | others)
    assert decided(case) == {"subdural": "present", "bleed": "present"} | others
    assert judge.next() is None


def test_in_a_long_queue_a_parent_waits_for_its_contested_children(world, judge, monkeypatch):
    monkeypatch.setattr(contested, "HORIZON", 0)
    case = read_by_three(world, ["subdural"], ["extradural"], ["subarachnoid"])
    sheet = judge.next()
    assert group(sheet, "contested") == ["bleed"]
    judge.decide(
        sheet, dict.fromkeys(group(sheet, "asked"), "absent") | {"subarachnoid": "present"}
    )
    assert (decided(case)["bleed"], judge.next()) == ("present", None)


def test_nobody_adjudicates_a_patient_met_in_another_role(world):
    both = Adjudicator(world, world.member("labeller", "adjudicator"))
    world.read(both.member, met := world.case(patient="one"))
    read_by_three(world, ["subdural"], patient="one")
    assert both.next() is None
    stranger = read_by_three(world, ["atrophy"], patient="two")
    sheet = both.next()
    assert sheet["case"]["id"] == stranger.name
    with db.writing() as session:
        session.get(Case, stranger.id).patient_id = met.patient_id
    both.decide(sheet, {"atrophy": "absent"}, status=403)
    assert both.next() is None
    assert both.next("audit") is None


def test_adjudicators_who_ask_at_once_get_different_cases(world, app):
    wanted = {read_by_three(world, ["fracture"]).id for _ in range(3)}
    members = [world.member("adjudicator").id for _ in range(5)]

    def ask(member_id):
        with app.app_context():
            member = db.session().get(Member, member_id)
            return [each.case_id for each in queues.next_for(member, Queue.CONTESTED)]

    with ThreadPoolExecutor(5) as pool:
        assert sorted(id_ for ids in pool.map(ask, members) for id_ in ids) == sorted(wanted)


def test_a_late_answer_is_kept_and_decides_nothing(world, judge):
    case, other = read_by_three(world, ["fracture"]), Adjudicator(world)
    late = judge.next()
    expire(Assignment, Assignment.expires_at)
    other.decide(other.next(), {"fracture": "absent"})
    assert judge.decide(late, {"fracture": "present"})["counted"] is False
    judge.decide(late, {"fracture": "indeterminate"}, replaces=1, status=409)
    assert decided(case) == {"fracture": "absent"}
    assert "Too late" in judge.client.get(f"{world.pages}/adjudication/mine").text


def test_a_deferred_case_returns_with_its_draft(world, judge):
    case = read_by_three(world, ["fracture"])
    sheet = judge.next()
    judge.send("PUT", sheet, "draft", {"note": "half"}, 200)
    judge.defer(sheet, "Wait for the <MRI>")
    assert judge.next() is None
    assert "Wait for the &lt;MRI&gt;" in judge.client.get(f"{world.pages}/adjudication").text
    expire(Assignment, Assignment.deferred_until)
    assert judge.next()["draft"] == {"note": "half"}
    judge.defer(sheet)
    assert Adjudicator(world).next()["case"]["id"] == case.name


def test_a_revision_names_what_it_replaces_and_keeps_the_rest(world, judge):
    case = read_by_three(world, ["fracture", "atrophy"])
    sheet = judge.next()
    judge.decide(sheet, {"fracture": "absent", "atrophy": "present"})
    assert "to revise it" in judge.decide(sheet, {"fracture": "present"}, status=409)["message"]
    for _ in range(2):
        assert judge.decide(sheet, {"fracture": "present"}, replaces=1)["revision"] == 2
    assert decided(case) == {"fracture": "present", "atrophy": "present"}
    assert len(judge.reopen(sheet)["decisions"]) == 2


def test_a_manager_has_a_decided_finding_looked_at_again(world, judge):
    case, manager = read_by_three(world, ["fracture"]), world.client(world.member("manager"))
    judge.decide(judge.next(), {"fracture": "absent"})
    read_by_three(world, ["subdural"])
    form = {"case": case.name, "findings": "Fracture; sah", "note": "See the MRI."}
    for _ in range(2):
        assert manager.post(f"{world.pages}/adjudication/referrals", data=form).status_code == 303
    assert judge.overview()["backlog"]["queues"]["contested"]["referred"] == 1
    sheet = judge.next()
    assert (sheet["reason"], sheet["note"]) == ("requested", "See the MRI.")
    assert "Subarachnoid" in judge.decide(sheet, {"fracture": "present"}, status=422)["message"]
    judge.decide(sheet, {"fracture": "present", "subarachnoid": "absent"})
    assert decided(case)["fracture"] == "present"
    assert case.name in manager.get(f"{world.pages}/adjudication/decisions").text


@pytest.mark.parametrize("database", ["sqlite"])
def test_bad_answers_and_other_roles_are_refused(world, judge):
    case = read_by_three(world, ["fracture"])
    sheet = judge.next()
    for verdicts, more in [
        ({}, {}),
        ({"nothing": "present"}, {}),
        ({"fracture": "maybe"}, {}),
        ({"fracture": "absent"}, {"basis": "a hunch"}),
        ({"fracture": "absent"}, {"note": "\0"}),
        ({"fracture": "absent"}, {"second_opinion": ["fracture"]}),
    ]:
        judge.decide(sheet, verdicts, status=422, **more)
    assert judge.client.post(f"{world.api}/adjudication/next?queue=all").status_code == 422
    Adjudicator(world).decide(sheet, {"fracture": "absent"}, status=404)
    assert decided(case) == {}
    for member in (world.labellers[0], world.member("study-reader")):
        client = world.client(member)
        assert client.post(f"{world.api}/adjudication/next").status_code == 403
        for path in ("adjudication", f"cases/{case.name}/decisions"):
            assert client.get(f"{world.api}/{path}").status_code == 403
    own = db.session().scalar(select(Assignment.id).filter_by(member_id=world.labellers[0].id))
    labeller = Adjudicator(world, world.labellers[0])
    labeller.reopen({"assignment": own}, status=404)
    labeller.decide({"assignment": own}, {"fracture": "present"}, status=404)


def test_the_backlog_is_timed_and_its_errors_are_the_scores_own(world, judge):
    found = [read_by_three(world, ["fracture"]) for _ in range(7)]
    for seconds in (10, 20, 30, 40, 900):
        judge.decide(judge.next(), {"fracture": "absent"}, active_seconds=seconds)
    backlog = judge.overview()["backlog"]
    assert backlog["queues"]["contested"]["hours"] == pytest.approx(2 * 30 / 3600)
    rows = [scores.of_case(case).row() for case in found]
    doubts = [
        (each.contested, min(each.score, 1 - each.score))
        for row in rows
        for id_, each in row.items()
        if id_ != "bleed"
    ]
    assert backlog["expected_errors"] == pytest.approx(sum(doubt for _, doubt in doubts), 1e-4)
    after = sum(doubt for is_contested, doubt in doubts if not is_contested)
    assert backlog["expected_errors_after"] == pytest.approx(after, 1e-4)
    assert "2 contested" in judge.client.get(world.pages).text


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_case_is_referred_and_followed_by_command(world, judge, cli):
    case = read_by_three(world)
    cli("adjudication", "refer", "head", case.name, "SAH", "--note", "See the MRI.")
    assert "contested: 1 waiting" in cli("adjudication", "status", "head").stdout
    assert json.loads(cli("adjudication", "status", "head", "--json").stdout) == judge.overview()
    judge.decide(judge.next(), {"subarachnoid": "present"})
    (record,) = json.loads(cli("adjudication", "decisions", "head", case.name, "--json").stdout)
    assert record["verdicts"] == {"subarachnoid": "present"}
