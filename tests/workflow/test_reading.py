"""Reads, where they meet erasure, drafts, changes of the tree, flags and the gate."""

import json
import logging

import pytest
from sqlalchemy import select, text

from app.cases import cases
from app.cases.models import Split, Status, Use
from app.core import db
from app.core.installation import current
from app.projects.ontologies import versions
from app.reading.models import AnswerKey, Read
from app.reading.panels import PanelSettings
from app.releases import labels
from app.work import leases, tasks
from app.work.models import Assignment, Kind
from app.workflow import aligning
from ontology import Finding, Ontology
from tests.adjudicating import TREE, read_by_three
from tests.qualifying import School
from tests.world import expire_leases

WIDER = Ontology("Wider", [*TREE.findings, Finding("ivh", "Intraventricular", "bleed")])


class Labeller:
    def __init__(self, world):
        self.world, self.member = world, world.member("labeller")
        self.client = world.client(self.member)

    def next(self, query=""):
        return self.client.post(f"{self.world.api}/next{query}").get_json(silent=True)

    def send(self, given, path, method="PUT", **body):
        url = f"/api/v1/assignments/{given['assignment']}/{path}"
        return self.client.open(url, method=method, json=body)

    def read(self, *ticks):
        """The next case, with those of the ticks that it asks about."""
        given = self.next()
        asked = [each for each in ticks if each in (given["findings"] or ticks)]
        assert self.send(given, "read", findings=asked).json["counted"]
        return given

    def read_all(self, *ticks):
        return [self.read(*ticks) for _ in iter(self.next, None)]


@pytest.fixture
def crowd(world):
    return [Labeller(world) for _ in range(3)]


def widen(world, manager):
    versions.publish(world.project, WIDER)
    assert manager.post(f"{world.api}/ontology/rereads", json={}).status_code == 202
    world.run_jobs()


def label_row(case):
    found = labels.of_cases(case.project, [case.id])
    scores = [None if each != each else each > 0.5 for each in found.score[0].tolist()]
    return dict(zip(found.findings, zip(scores, found.votes[0].tolist(), strict=True), strict=True))


def test_an_answer_to_an_erased_case_lands_on_nobody(world, crowd, cli):
    first, erased, stranger = (world.case() for _ in range(3))
    given = crowd[0].next("?prefetch=true")
    assert given["upcoming"]["case"]["id"] == erased.name
    cli("erase", "head", erased.name, "--yes")
    crowd[0].send(given, "read", findings=[], case=first.name)
    following = crowd[0].next()
    assert following["case"]["id"] == stranger.name
    assert crowd[0].send(given["upcoming"], "read", findings=["fracture"]).status_code == 404
    assert crowd[0].send(following, "read", findings=[], case=erased.name).status_code == 409
    assert db.session().scalars(select(Read.case_id)).all() == [first.id]


def test_a_draft_has_a_shape_and_a_bad_row_stops_nobody(app, world, crowd, monkeypatch, caplog):
    for _ in range(2):
        world.case()
    given, url = crowd[0].next(), "/api/v1/assignments/{assignment}/draft"
    for depth in (3, 250, 20_000):
        deep = '{"a":' * depth + "1" + "}" * depth
        sent = crowd[0].client.put(url.format_map(given), data=deep, mimetype="application/json")
        assert sent.status_code == 422
    assert "findings" in crowd[0].send(given, "draft", findings="fracture").json["message"]
    with db.writing() as session:
        deep = "[" * 250 + "]" * 250
        session.connection().execute(text(f"UPDATE assignments SET draft = '{deep}'"))
    expire_leases()
    assert crowd[1].next()

    expire_leases()
    with monkeypatch.context() as patched, caplog.at_level(logging.ERROR):
        patched.setattr(aligning.tasks, "align", lambda *_: 1 / 0)
        assert crowd[2].next()
    assert "ZeroDivisionError" in caplog.text
    leases.lapse_expired()
    assert db.count(select(Assignment).filter_by(state="open")) == 1


def test_a_stale_window_neither_saves_nor_submits(world, crowd):
    world.case()
    given = crowd[0].next()
    crowd[0].send(given, "draft?unless_after=0", findings=["fracture"], changed_at=5)
    stale = crowd[0].send(given, "draft?unless_after=0", none=True, changed_at=9)
    assert stale.json["newer"] == {"findings": ["fracture"], "changed_at": 5}
    assert crowd[0].send(given, "read", findings=[], draft_changed_at=0).status_code == 409
    assert crowd[0].send(given, "read", findings=[], draft_changed_at=5).status_code == 200


def test_a_reader_is_told_that_their_place_has_gone(world, crowd):
    PanelSettings.change(world.project, {"reads": 1})
    case, given = world.case(), crowd[0].next()
    crowd[0].send(given, "draft", findings=["fracture"])
    expire_leases()
    leases.lapse_expired()
    assert crowd[0].send(given, "lease", "GET").json == {"state": "lapsed"}
    crowd[1].read()
    assert "gone to someone else" in crowd[0].send(given, "lease", "GET").json["lost"]
    assert "gone to someone else" in crowd[0].send(given, "draft", comment="x").json["lost"]
    assert [each["case"] for each in crowd[0].client.get(f"{world.api}/my/lost-work").json] == [
        case.name
    ]
    assert crowd[0].send(given, "read", findings=[]).json["counted"] is False


def test_the_third_labeller_reads_the_whole_case_after_re_reads_are_ordered(
    world, manager, crowd, cli
):
    case = world.case()
    for labeller in crowd[:2]:
        labeller.read("subdural")
    widen(world, manager)
    assert [each["findings"] for each in crowd[2].read_all("ivh")] == [None]
    assert [each["findings"] for one in crowd[:2] for each in one.read_all()] == [["ivh"]] * 2
    assert json.loads(cli("cases", "head", "--json").stdout)[0]["reads"] == 3
    row = label_row(case)
    assert (row["bleed"], row["ivh"][1], row["fracture"]) == ((True, 3), 3, (False, 3))


def test_lapsed_prefetched_and_held_cases_get_their_re_reads(world, manager, crowd):
    held = world.case()
    for labeller in crowd:
        labeller.read()
    others = [world.case() for _ in range(2)]
    crowd[0].next("?prefetch=true")
    expire_leases()
    cases.set_status(held, Status.HELD, "A look")
    widen(world, manager)
    manager.patch(f"{world.api}/cases/{held.name}", json={"release": True})
    for labeller in (*crowd, crowd[0]):
        labeller.read_all()
    assert [set(label_row(case).values()) for case in (held, *others)] == [{(False, 3)}] * 3


def test_a_parent_has_a_label_when_other_readers_give_the_re_reads(world, manager, crowd):
    normal, stray = read_by_three(world), read_by_three(world, ["subdural"])
    widen(world, manager)
    assert [label_row(case)["bleed"][0] for case in (normal,)] == [None]
    for labeller in crowd:
        labeller.read()
    crowd[0].read("ivh")
    for labeller in crowd[1:]:
        labeller.read()
    assert [label_row(case)["bleed"][0] for case in (normal, stray)] == [False, False]


def test_too_few_readers_means_no_label(world, crowd):
    case = read_by_three(world, *[["fracture"]] * 3)
    versions.publish(world.project, WIDER)
    for labeller in crowd[:2]:
        world.read(labeller.member, case, ["ivh"])
    assert label_row(case)["ivh"] == (None, 2)
    world.read(crowd[2].member, case, ["ivh"])
    assert label_row(case)["ivh"] == (True, 3)


def answer_flags(world, manager):
    for flag in manager.get(f"{world.api}/flags").json["flags"]:
        manager.put(f"{world.api}/flags/{flag['id']}", json={"returned": True})


def test_a_returned_case_obeys_the_rules_and_fills(world, manager, crowd):
    child, adult = world.case(age=15), world.case(age=40)
    for _ in range(2):
        crowd[0].send(crowd[0].next(), "flag", "POST", kind="unreadable")
    manager.patch(f"{world.api}/settings/inclusion", json={"min_age": 18})
    answer_flags(world, manager)
    assert (child.status, adult.status) == (Status.EXCLUDED, Status.READY)
    assert [len(each.read_all()) for each in crowd] == [1, 1, 1]
    assert tasks.find(adult, Kind.PANEL).done == 3


def test_a_flag_ends_with_its_hold_and_never_lifts_a_managers_own(world, manager, crowd):
    case = world.case()
    url = f"{world.api}/cases/{case.name}"
    crowd[0].send(crowd[0].next(), "flag", "POST", kind="unreadable")
    manager.patch(url, json={"release": True})
    manager.patch(url, json={"hold": "Consent"})
    assert manager.get(f"{world.api}/flags").json["flags"] == []
    manager.patch(url, json={"release": True})
    crowd[1].send(crowd[1].next(), "flag", "POST", kind="identity")
    manager.patch(url, json={"hold": "Consent"})
    answer_flags(world, manager)
    assert case.status == Status.HELD


def test_opening_a_case_under_training_changes_nothing_until_it_is_saved(world, manager):
    case = world.case()
    opened = manager.post(f"{world.pages}/training", data={"case": "", "use": "gold"})
    assert "selected>Use for gold" in manager.get(opened.location).text
    assert (case.use, case.patient.split, db.count(select(AnswerKey))) == (Use.LIVE, None, 0)
    manager.put(url := f"{world.api}/keys/{case.name}", json={"use": "gold", "findings": []})
    assert (case.use, case.patient.split) == (Use.TRAINING, Split.TRAINING)
    manager.delete(url)
    assert (case.use, case.patient.split) == (Use.LIVE, None)


@pytest.mark.parametrize("spare", [0, 1])
def test_one_candidates_flag_does_not_void_anothers_attempt(world, manager, spare):
    school = School(world)
    school.set("gate", least_cases=5, assessment_cases=5)
    school.keys("assessment", *["fracture"] * 5)
    flagger, other = school.labeller(), school.labeller()
    for each in (flagger, other):
        each.begin()
    url = f"/api/v1/assignments/{flagger.next('assessment').json['assignment']}/flag"
    flagger.client.post(url, json={"kind": "unreadable"})
    school.keys("assessment", *["fracture"] * spare)
    for _ in range(4 + spare):
        other.read("assessment")
    if not spare:
        assert "held until a manager" in other.next("assessment").json["message"]
        answer_flags(world, manager)
        other.read("assessment")
    assert [each["outcome"] for each in other.status["attempts"]] == ["passed"]


def test_the_manager_is_told_what_is_stuck_and_the_remedy_works(world, manager, crowd, cli):
    case = world.case()
    crowd[0].send(crowd[0].next(), "skip", "POST", reason="Motion")
    assert manager.get(f"{world.api}/stuck").json == []
    for labeller in crowd[1:]:
        labeller.read()
    assert case.name in cli("stuck", "head").stdout
    assert "Offer them again" in manager.get(f"{world.pages}/stuck").text
    manager.post(f"{world.pages}/stuck/skips")
    crowd[0].read()
    assert "Nothing is stuck" in manager.get(f"{world.pages}/stuck").text


def test_check_finds_a_case_out_of_line_and_mends_it(world, cli, monkeypatch):
    monkeypatch.setenv("RADQUORUM_HOME", str(current().config.home))
    monkeypatch.setenv("RADQUORUM_DATABASE_URL", current().config.database_url)
    case = world.case()
    with db.writing():
        tasks.find(case, Kind.PANEL).is_open = False
    assert case.name in cli("check", "--quick", status=1).stderr
    cli("check", "--quick", "--mend")
    assert tasks.find(case, Kind.PANEL).is_open


def test_a_large_project_follows_a_change_in_a_job(world, monkeypatch):
    monkeypatch.setattr(aligning, "AT_ONCE", 1)
    found = [world.case() for _ in range(2)]
    PanelSettings.change(world.project, {"reads": 5})
    assert len(aligning.out_of_line(world.project)) == 2
    world.run_jobs()
    assert [tasks.find(case, Kind.PANEL).wanted for case in found] == [5, 5]
