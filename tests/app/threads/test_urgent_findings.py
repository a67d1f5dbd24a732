from datetime import timedelta

import pytest
from sqlalchemy import select

from app.cases import cases
from app.cases.models import Status
from app.core import db
from app.core.errors import ConflictError
from app.core.models import AuditEvent
from app.erasure import erasing
from app.threads import threads
from app.threads.models import Message, Thread
from tests.app.cases.importing import Desk


def test_it_reaches_the_managers_and_stays_until_one_records_what_was_done(
    world, person, cli, tmp_path, monkeypatch
):
    manager, reader, other, judge = map(person, ("manager", "labeller", "labeller", "adjudicator"))
    desk = Desk(world, cli, tmp_path)
    desk.study("a", StudyInstanceUID="1.2.3.4.5", PatientName="Quennell^Ottoline")
    desk.run()
    work = reader.take()
    thread = reader.speak(work, "urgent", "Ottoline Quennell has an unreported aneurysm.")
    assert reader.speak(work, "urgent", "Ottoline Quennell has an unreported aneurysm.") == thread
    assert len(manager.notices) == 1

    shown = manager.open(thread).json
    assert "Quennell" not in shown["messages"][0]["comment"]
    assert "unreported aneurysm" in shown["messages"][0]["comment"]
    assert (shown["source"]["study_uid"], shown["pin"]["point"]) == ("1.2.3.4.5", [1, 2, 3])
    assert shown["pin"]["series"] == shown["case"]["series"][0]["id"]
    assert manager.client.get(shown["case"]["series"][0]["url"]).status_code == 200
    assert manager.bell == {"unseen": 0, "urgent": [f"{world.pages}/threads/{thread}"]}
    assert "waiting for you to act" in manager.client.get(world.pages).text
    for outsider in (other, judge, person("analyst")):
        assert (outsider.open(thread).status_code, outsider.threads) == (404, [])
        assert (outsider.say(thread, "Done").status_code, outsider.bell["urgent"]) == (404, [])
    assert "source" not in reader.open(thread).json
    assert reader.say(thread, "Done").status_code == 409

    newcomer = person("manager")
    threads.remind()
    assert newcomer.notices == []
    monkeypatch.setattr(threads, "REMIND_AFTER", timedelta())
    threads.remind()
    assert (len(newcomer.notices), len(manager.notices)) == (1, 2)

    assert manager.say(thread, " ").status_code == 422
    assert manager.say(thread, "Known since the first reading.").json["waiting"] is False
    threads.remind()
    assert (newcomer.bell["urgent"], len(newcomer.notices)) == ([], 1)
    assert reader.notices == ["A manager has dealt with your urgent finding in head."]
    assert "Known since" not in reader.open(thread).text
    assert "Known since" not in reader.client.get(f"{world.pages}/threads/{thread}").text
    trail = select(AuditEvent.action, AuditEvent.subject).where(AuditEvent.action.like("urgent.%"))
    assert db.session().execute(trail.order_by(AuditEvent.id)).all() == [
        ("urgent.raised", f"thread {thread}"),
        ("urgent.answered", f"thread {thread}"),
    ]


def test_it_is_taken_even_from_someone_who_has_flagged_the_case(world, person):
    manager, reader = person("manager"), person("labeller")
    world.case()
    work = reader.take()
    reader.on(work, "POST", "flag", {"kind": "identity"})
    thread = reader.speak(work, "urgent")
    assert reader.open(thread).json["case"] is None
    assert manager.open(thread).json["case"]["id"] == work["case"]["id"]


def test_a_manager_who_also_reads_is_shown_it_only_if_nobody_else_could_act(world, person):
    both, reader = person("manager", "labeller"), person("labeller")
    world.case()
    theirs = both.take()
    own = both.speak(theirs, "urgent", "A bleed.")
    thread = reader.speak(reader.take(), "urgent")
    assert (len(both.bell["urgent"]), both.open(own).json["other_reports"]) == (2, [])
    assert [each["excerpt"] for each in both.threads] == ["", "A bleed."]
    assert both.take()["assignment"] == theirs["assignment"]
    assert both.open(thread).json["answers"]
    assert both.on(theirs, "PUT", "read", {"findings": []}).json["counted"] is False

    person("manager")
    assert (both.open(thread).status_code, both.bell["urgent"]) == (404, [])


def test_a_name_that_is_struck_later_goes_and_so_does_an_erased_patient_s_thread(world, person):
    manager, reader = person("manager"), person("labeller")
    case = world.case()
    thread = reader.speak(reader.take(), "urgent", "The falcon has a bleed.")
    manager.say(thread, "The falcon was recalled.")
    assert manager.open(thread).text.count("falcon") == 3
    manager.client.patch(f"{world.api}/cases/{case.name}", json={"strike": "falcon"})
    world.run_jobs()
    assert "falcon" not in manager.open(thread).text

    manager.client.post(f"{world.api}/erasures", json={"patient": case.name})
    world.run_jobs()
    assert (db.count(select(Thread)), db.count(select(Message))) == (0, 0)
    assert (manager.bell["urgent"], manager.open(thread).status_code) == ([], 404)
    assert case.name not in manager.client.get("/notices").text


def test_no_way_of_erasing_a_patient_loses_one_that_waits(world, person, cli):
    manager, reader = person("manager"), person("labeller")
    case = world.case()
    work, gone = reader.take(), world.case()
    cli("erase", "head", gone.name, "--yes")

    def erase():
        return manager.client.post(f"{world.api}/erasures", json={"patient": case.name})

    assert erase().status_code == 202
    thread = reader.speak(work, "urgent")  # Before the job has run.
    with pytest.raises(ConflictError, match="urgent finding"):
        world.run_jobs()
    pair = {"one": gone.patient.name, "other": case.patient.name, "same": True, "erase": True}
    for refusal in (erase(), manager.client.post(f"{world.api}/duplicates", json=pair)):
        assert (refusal.status_code, "urgent finding" in refusal.text) == (409, True)
    assert "urgent finding" in cli("erase", "head", case.name, "--yes", status=1).stderr
    page = manager.client.post(f"{world.pages}/releases/erasure", data={"patient": case.name}).text
    assert ("Go to Threads" in page, "Erase this patient" in page) == (True, False)
    assert (case.status, manager.open(thread).json["waiting"]) == (Status.READY, True)

    manager.say(thread, "The ward was told.")
    assert erase().status_code == 202
    world.run_jobs()
    assert (case.status, len(manager.notices)) == (Status.ERASED, 1)


def test_the_managers_are_told_if_one_goes_with_a_case_that_a_restore_has_closed(world, person):
    manager, reader = person("manager"), person("labeller")
    case = world.case()
    reader.speak(reader.take(), "urgent")
    cases.set_status(case, Status.ERASED)
    erasing.resume()
    world.run_jobs()
    assert db.count(select(Thread)) == 0
    assert f"Ask {reader.member.name}, who reported it" in manager.notices[0]
    assert case.name not in manager.notices[0]
