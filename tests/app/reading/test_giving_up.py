"""Skips, flags and amendments, through the API and the manager's pages."""

import pytest

from app.cases.models import Status
from app.core import db
from app.decisions.models import Ruling
from app.projects.ontologies import versions
from app.work import tasks
from app.work.models import Kind


def take(world, client):
    answer = client.post(f"{world.api}/next").json
    return answer, f"/api/v1/assignments/{answer['assignment']}"


@pytest.fixture
def reader(world):
    return world.client(world.member("labeller"))


@pytest.fixture
def manager(world):
    return world.client(world.member("manager"))


def test_a_skip_needs_a_reason_and_passes_the_case_on(world, reader, manager):
    case = world.case()
    _, url = take(world, reader)
    other = world.client(world.member("labeller"))
    assert other.post(f"{url}/skip", json={"reason": "x"}).status_code == 404
    for reason in (" ", "x" * 501):
        assert reader.post(f"{url}/skip", json={"reason": reason}).status_code == 422
    for _ in range(2):
        assert reader.post(f"{url}/skip", json={"reason": "<b>Mine</b>"}).status_code == 204
    assert reader.post(f"{world.api}/next").status_code == 204
    assert tasks.find(case, Kind.PANEL).taken == 0
    assert "&lt;b&gt;Mine" in manager.get(f"{world.pages}/flags/skips").text


def test_a_flag_holds_a_case_from_everyone_until_each_is_returned(world, reader, manager):
    case = world.case()
    others = [world.client(world.member("labeller")) for _ in range(2)]
    (_, url), (_, second_url), (seen, _) = (take(world, each) for each in (reader, *others))
    for _ in range(2):
        assert reader.post(f"{url}/flag", json={"kind": "identity"}).status_code == 204
    assert others[0].post(f"{second_url}/flag", json={"kind": "unreadable"}).status_code == 204
    assert others[1].get(seen["case"]["series"][0]["url"]).status_code == 403
    assert others[1].post(f"{world.api}/next").status_code == 204
    assert reader.get(f"{world.api}/flags").status_code == 403
    assert "Review the flags" in manager.get(world.pages).text

    first, second = manager.get(f"{world.api}/flags").json["flags"]
    manager.post(f"{world.pages}/flags/{first['id']}", data={"returned": "False"})
    manager.put(f"{world.api}/flags/{second['id']}", json={"returned": True})
    assert case.status == Status.HELD
    assert "Kept held" in manager.get(f"{world.pages}/flags").text
    manager.post(f"{world.pages}/flags/{first['id']}", data={"returned": "True"})
    assert case.status == Status.READY
    assert take(world, others[1])[0]["assignment"] == seen["assignment"]


def test_a_flag_on_a_related_study_holds_that_too(world, reader, manager):
    case = world.case(patient="one", day=0)
    scan = world.case(patient="one", day=-3, modality="MR", status=Status.RELATED)
    given, url = take(world, reader)
    assert reader.post(f"{url}/flag", json={"kind": "identity", "series": 999}).status_code == 404
    series = given["case"]["related"][0]["series"][0]["id"]
    reader.post(f"{url}/flag", json={"kind": "identity", "series": series})
    assert (case.status, scan.status) == (Status.HELD, Status.HELD)
    for flag in manager.get(f"{world.api}/flags").json["flags"]:
        manager.put(f"{world.api}/flags/{flag['id']}", json={"returned": True})
    assert (case.status, scan.status) == (Status.READY, Status.RELATED)


def test_only_the_last_read_is_amended_and_only_until_it_is_adjudicated(world, reader):
    cases = [world.case(), world.case()]
    finding = versions.tree(world.project).leaves[0]
    assert reader.get(f"{world.api}/last-read").status_code == 404
    urls = []
    for _ in cases:
        urls.append(take(world, reader)[1])
        reader.put(f"{urls[-1]}/read", json={"findings": [], "comment": "Sure"})
    amendment = {"findings": [finding], "replaces": 1}
    assert "last read" in reader.put(f"{urls[0]}/read", json=amendment).json["message"]
    assert reader.put(f"{urls[1]}/read", json={"findings": [], "comment": "No"}).status_code == 409
    assert reader.put(f"{urls[1]}/read", json=amendment).json == {"revision": 2, "counted": True}
    assert reader.get(f"{world.api}/last-read").json["read"]["findings"] == [finding]

    with db.writing() as session:
        decided = {"present": (finding,), "absent": (), "indeterminate": ()}
        session.add(Ruling(case_id=cases[1].id, project_id=world.project.id, **decided))
    assert "adjudicated" in reader.get(f"{world.api}/last-read").json["message"]
    assert reader.put(f"{urls[1]}/read", json={"findings": [], "replaces": 2}).status_code == 409


@pytest.mark.parametrize("text", ["a\0b", "a\ud800b"])
def test_text_that_no_database_holds_is_refused(world, reader, text):
    world.case()
    calls = [
        ("PUT", "read", {"findings": [], "comment": text}),
        ("POST", "skip", {"reason": text}),
        ("POST", "flag", {"kind": "identity", "note": text}),
    ]
    for method, path, body in calls:
        answer = reader.open(f"{take(world, reader)[1]}/{path}", method=method, json=body)
        assert answer.status_code == 422
