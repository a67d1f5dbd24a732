import re

import pytest

from app.core import db
from app.core.access import Role
from app.gate import keys
from app.projects import members
from app.quality import gold
from app.quality.settings import GoldSettings
from app.work import disclosures
from app.work.models import Assignment, Purpose
from tests.qualifying import School


def test_a_reply_waits_for_the_read_and_then_ends_amending(world, person):
    reader, other, judge = map(person, ("labeller", "labeller", "adjudicator"))
    case = world.case()
    work = reader.take()
    thread = reader.speak(work, "question", finding="sdh")
    other.speak(other.take(), "question", "Is the scan cut off?")
    assert judge.notices == ["A labeller's question waits in head."]
    assert case.name not in str(judge.threads)
    assert not disclosures.has_seen(judge.member.user_id, case.id)
    assert (len(other.threads), other.open(thread).status_code) == (1, 404)

    judge.say(thread, "It is a vessel on end.")
    judge.say(thread, "It is a vessel on end.")
    assert disclosures.has_seen(judge.member.user_id, case.id)
    shown = judge.open(thread).json
    assert [each["author"] for each in shown["messages"]] == [
        reader.member.pseudonym,
        judge.member.name,
    ]
    assert reader.member.name not in judge.client.get(shown["url"]).text
    assert reader.notices == ["Your question in head has a reply."]
    assert reader.open(thread).json["reply_held"]
    assert "vessel" not in reader.open(thread).text + reader.client.get(shown["url"]).text

    assert reader.on(work, "PUT", "read", {"findings": ["sdh"]}).json["counted"]
    shown = reader.open(thread).json
    assert shown["messages"][1]["comment"] == "It is a vessel on end."
    assert shown["pin"] == {"series": work["case"]["series"][0]["id"], "point": [1, 2, 3]}
    assert reader.on(work, "PUT", "read", {"findings": [], "replaces": 1}).status_code == 409
    assert reader.say(thread, "And the one above it?").json["waiting"]
    team_s_images = judge.open(thread).json["case"]["series"][0]["url"]
    assert reader.client.get(team_s_images).status_code == 404


def test_a_reader_may_skip_the_case_to_see_the_reply(world, person):
    reader, manager = person("labeller"), person("manager")
    world.case()
    thread = reader.speak(reader.take(), "question")
    manager.say(thread, "Leave it.")
    reader.client.post(f"{world.pages}/threads/{thread}/skip")
    assert "Leave it." in reader.client.get(f"{world.pages}/threads/{thread}").text
    assert reader.take() is None


def test_a_question_about_a_definition_is_answered_at_once(world, person):
    reader, judge = person("labeller", qualified=False), person("adjudicator")
    ask = f"{world.api}/threads"
    assert (
        reader.client.post(ask, json={"comment": "Why?", "finding": "nonsense"}).status_code == 422
    )
    thread = reader.client.post(ask, json={"comment": "Does a rim count?", "finding": "sdh"}).json
    judge.say(thread["id"], "From 2 mm.")
    page = reader.client.get(thread["url"]).text
    assert "From 2 mm." in page
    assert "The definition of Subdural" in page


@pytest.mark.parametrize("topic", ["urgent", "question"])
def test_a_gold_case_looks_and_behaves_as_a_live_one(world, person, monkeypatch, topic):
    manager, live = person("manager"), world.case()
    keys.curate(hidden := world.case(), Purpose.GOLD, ["sdh"])
    GoldSettings.change(world.project, {"rate": 0.5})

    def all_that_is_seen(purpose, case):
        monkeypatch.setattr(gold.chance, "random", lambda: 0 if purpose == Purpose.GOLD else 0.99)
        reader = person("labeller")
        work = reader.take()
        assert db.session().get(Assignment, work["assignment"]).purpose == purpose
        thread = reader.speak(work, topic)
        seen = [reader.open(thread).text, manager.open(thread).text]
        manager.say(thread, "Thank you.")
        seen += [reader.open(thread).text, reader.on(work, "PUT", "read", {"findings": []}).text]
        seen += [reader.open(thread).text, str([reader.threads, reader.notices, reader.bell])]
        seen.append(reader.on(work, "PUT", "read", {"findings": ["sdh"], "replaces": 1}).text)
        assert reader.open(thread).json["pin"]["series"] == work["case"]["series"][0]["id"] > 99
        return [re.sub(r"[\d.]+", "#", each.replace(case.name, "")) for each in seen]

    assert all_that_is_seen(Purpose.GOLD, hidden) == all_that_is_seen(Purpose.LIVE, live)


def test_an_adjudicator_who_replies_has_met_the_patient(world, person):
    reader, judge = person("labeller"), person("adjudicator")
    world.case(patient="one")
    thread = reader.speak(reader.take(), "question")
    world.case(patient="one")
    other = world.case()
    judge.say(thread, "No.")
    members.add(world.project, judge.member.user, Role.LABELLER, waive_gate="x", exception="x")
    given = judge.client.post(f"{world.api}/next?prefetch=true").json
    assert (given["case"]["id"], given["upcoming"]) == (other.name, None)
    assert judge.open(thread).status_code == 404

    # Nor does someone who has read a case answer about it.
    theirs = person("labeller")
    theirs.take()
    members.add(world.project, theirs.member.user, Role.ADJUDICATOR, exception="x")
    members.remove_role(theirs.member, Role.LABELLER)
    assert theirs.open(thread).status_code == 404
    assert person("adjudicator").open(thread).status_code == 200


def test_an_assessment_takes_an_urgent_finding_and_no_question(world):
    school = School(world)
    school.set("gate", practice_cases=0, least_cases=5)
    school.keys("assessment", *["sdh"] * 5)
    labeller = school.labeller()
    assert labeller.begin().status_code == 200
    url = f"/api/v1/assignments/{labeller.next('assessment').json['assignment']}/threads"
    assert [
        labeller.client.post(url, json={"topic": topic, "comment": "A bleed?"}).status_code
        for topic in ("question", "urgent")
    ] == [409, 201]
