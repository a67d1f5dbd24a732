from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from app.adjudication import reviews
from app.cases import cases
from app.cases.models import Status
from app.core import db
from app.core.access import Role
from app.projects import members
from app.reading.models import Read
from app.reading.panels import PanelSettings
from app.work import offers, tasks
from app.work.models import Kind
from tests.world import expire_leases

BLEED = "acute_subdural_haematoma"


def labellers(world, number):
    return [world.client(world.member("labeller")) for _ in range(number)]


def take(world, client, query=""):
    response = client.post(f"{world.api}/next{query}")
    assert response.status_code in (200, 204), response.text
    return response.json if response.status_code == 200 else None


def submit(client, given, findings=(), **more):
    url = f"/api/v1/assignments/{given['assignment']}/read"
    return client.put(url, json={"findings": list(findings), **more})


def all_reads():
    return db.session().scalars(select(Read).order_by(Read.id)).all()


def test_many_at_once_fill_each_panel_exactly(world):
    names = [world.case().name for _ in range(6)]
    url = f"{world.api}/next"

    def work(client):
        seen = []
        while (response := client.post(url)).status_code == 200:
            assert submit(client, response.json).status_code == 200
            seen.append(response.json["case"]["id"])
        assert response.status_code == 204
        return seen

    with ThreadPoolExecutor(10) as pool:
        seen = list(pool.map(work, labellers(world, 10)))

    assert all(len(each) == len(set(each)) for each in seen)
    assert Counter(name for each in seen for name in each) == dict.fromkeys(names, 3)
    assert sum(read.counted for read in all_reads()) == 18


def test_asking_again_gives_the_open_assignment_and_prefetch_reserves_one_more(world):
    for _ in range(3):
        world.case()
    (client,) = labellers(world, 1)
    first = take(world, client)
    both = take(world, client, "?prefetch=true")
    assert both["assignment"] == first["assignment"]
    assert both["upcoming"]["case"]["id"] != first["case"]["id"]
    assert client.get(both["upcoming"]["case"]["series"][0]["url"] + "?slices=1,0").data
    submit(client, first)
    assert take(world, client)["assignment"] == both["upcoming"]["assignment"]


def test_an_abandoned_place_returns_and_a_late_read_is_kept_uncounted(world):
    PanelSettings.change(world.project, {"reads": 1})
    world.case()
    slow, quick = labellers(world, 2)
    abandoned = take(world, slow)
    assert take(world, quick) is None
    expire_leases()
    assert submit(quick, take(world, quick)).status_code == 200
    assert submit(slow, abandoned, [BLEED]).status_code == 200
    assert [(read.findings, read.counted) for read in all_reads()] == [
        ((), True),
        ((BLEED,), False),
    ]


def test_a_lapsed_lease_resumes_with_its_draft_while_there_is_room(world):
    world.case()
    client, other = labellers(world, 2)
    given = take(world, client)
    client.put(f"/api/v1/assignments/{given['assignment']}/draft", json={"ticked": [BLEED]})
    expire_leases()
    take(world, other)
    again = take(world, client)
    assert (again["assignment"], again["draft"]) == (given["assignment"], {"ticked": [BLEED]})


def test_a_draft_renews_the_lease(world):
    PanelSettings.change(world.project, {"reads": 1})
    world.case()
    client, other = labellers(world, 2)
    given = take(world, client)
    expire_leases()
    client.put(f"/api/v1/assignments/{given['assignment']}/draft", json={})
    assert take(world, other) is None


def test_a_repeat_changes_nothing_and_an_amendment_names_its_revision(world):
    world.case()
    (client,) = labellers(world, 1)
    given = take(world, client)
    assert submit(client, given, ["no_such_finding"]).status_code == 422
    assert [submit(client, given, [BLEED]).json["revision"] for _ in range(2)] == [1, 1]
    assert submit(client, given, []).status_code == 409
    assert [submit(client, given, [], replaces=1).json["revision"] for _ in range(2)] == [2, 2]
    assert [(read.findings, read.counted) for read in all_reads()] == [
        ((BLEED,), False),
        ((), True),
    ]


def test_nobody_reaches_another_s_assignment_or_another_case_s_images(world):
    world.case()
    unassigned = world.case()
    mine, theirs = labellers(world, 2)
    given = take(world, mine)
    url = given["case"]["series"][0]["url"]
    assert mine.get(url).status_code == 200
    assert theirs.get(url).status_code == 404
    assert submit(theirs, given).status_code == 404
    assert mine.get(f"{url.rpartition('/')[0]}/{unassigned.primary_series_id}").status_code == 404
    assert mine.get(f"{world.api}/cases/{given['case']['id']}/reads").status_code == 403


def test_the_gate_comes_first(world):
    world.case()
    client = world.client(world.member("labeller", qualified=False))
    assert client.post(f"{world.api}/next").status_code == 403


def test_a_held_case_is_closed_to_its_readers_until_it_is_released(world):
    case = world.case()
    (client,) = labellers(world, 1)
    given = take(world, client)
    cases.set_status(case, Status.HELD)
    assert client.get(given["case"]["series"][0]["url"]).status_code == 403
    assert take(world, client) is None
    cases.set_status(case, Status.READY)
    assert take(world, client)["assignment"] == given["assignment"]


def test_losing_the_role_frees_the_place(world):
    case, member = world.case(), world.member("labeller")
    client = world.client(member)
    given = take(world, client)
    members.remove_role(member, Role.LABELLER)
    assert tasks.find(case, Kind.PANEL).taken == 0
    assert submit(client, given).status_code == 403


def test_nobody_adjudicates_a_patient_whom_they_labelled(world):
    both = world.member("labeller", "adjudicator")
    labelled, sibling, other = (world.case(patient=patient) for patient in "AAB")
    world.read(both, labelled)
    for case in (labelled, sibling, other):
        reviews.refer(case, [BLEED])
    offered = db.session().scalars(offers.new_to(both, Kind.REVIEW))
    assert [task.case for task in offered] == [other]


def test_the_database_itself_refuses_a_place_too_many(world):
    panel = tasks.find(world.case(), Kind.PANEL)
    with pytest.raises(IntegrityError), db.writing():
        panel.taken = 4
