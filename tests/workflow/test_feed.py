"""The feed of events, which a pipeline follows by its cursor."""

from app.core import jobs
from app.reading import reads
from app.reading.panels import PanelSettings
from tests.adjudicating import read_by_three


def follower(world):
    client, cursor = world.client(world.member("analyst")), [0]

    def news(**query):
        feed = client.get(f"{world.api}/events", query_string={"after": cursor[-1], **query}).json
        cursor.extend(each["cursor"] for each in feed["events"])
        return [(each["kind"], each["subject"]) for each in feed["events"]]

    return news


def test_each_event_comes_once_and_in_order(world, judge):
    news, case = follower(world), read_by_three(world, ["fracture"])
    assert news() == [("case.finished", case.name)]
    judge.decide(judge.next(), {"fracture": "present"})
    jobs.run_here("freeze", world.project.id, name="r1")
    other, labeller = world.case(), world.client(world.labellers[0])
    given = labeller.post(f"{world.api}/next").json
    labeller.post(f"/api/v1/assignments/{given['assignment']}/flag", json={"kind": "unreadable"})
    assert news(per_page=2) == [("case.decided", case.name), ("release.frozen", "r1")]
    assert news(kind="case.decided") == []
    assert (news(), news()) == ([("case.flagged", other.name)], [])


def test_a_case_is_finished_by_a_smaller_panel_and_again_by_a_newer_read(world):
    news, case = follower(world), world.case()
    *_, last = (world.read(world.member("labeller"), case) for _ in range(2))
    assert news() == []
    PanelSettings.change(world.project, {"reads": 2})
    assert news() == [("case.finished", case.name)]
    reads.submit(last.assignment, ["fracture"], replaces=1)
    world.run_jobs()
    assert news() == [("case.finished", case.name)]
