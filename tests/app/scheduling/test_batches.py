import json
import random

from app.cases import review
from app.cases.models import Status
from app.quality import gold
from app.reading import reads
from app.workflow import aligning, reading


def read_all(labeller):
    return [page["case"]["id"] for page, _ in labeller.read_all()]


def test_a_batch_keeps_its_order_for_every_reader_and_the_newest_goes_first(school, world):
    for name in ("S100", "S130", "S140", "S145", "S149", "S150"):
        world.case(name=name, site="North" if name == "S150" else None)
    analyst, given = world.client(world.member("analyst")), ["S149", "S140", "S145", "S130"]
    body = {"name": "first", "cases": [*given, "S149"], "site": "North"}
    made = analyst.post(f"{world.api}/batches", json=body)
    assert (made.status_code, made.json["cases"]) == (201, 5)
    crowd = [school.labeller(qualified=True) for _ in range(6)]
    assert read_all(crowd[0]) == read_all(crowd[1]) == [*given, "S150", "S100"]
    analyst.post(f"{world.api}/batches", json={"name": "second", "cases": ["S130", "S100"]})
    assert read_all(crowd[2]) == ["S130", "S100", "S149", "S140", "S145", "S150"]
    listed = analyst.get(f"{world.api}/batches").json
    assert [(each["batch"], each["cases"], each["finished"]) for each in listed] == [
        ("second", 2, 2),
        ("first", 4, 4),
    ]
    assert aligning.out_of_line(world.project) == []


def test_only_named_readers_get_it_and_the_manager_is_told_when_they_are_too_few(school, world):
    free, theirs = world.case(), world.case()
    one, two, other = (school.labeller(qualified=True) for _ in range(3))
    names, url = [one.member.name, two.member.name], f"{world.api}/batches"
    school.manager.post(url, json={"name": "b", "cases": [theirs.name], "readers": names})
    (stuck,) = school.manager.get(f"{world.api}/stuck").json
    assert (stuck["cases"], stuck["url"].rpartition("/")[2]) == ([theirs.name], "batches")
    assert read_all(other) == [free.name]
    assert read_all(one) == read_all(two) == [theirs.name, free.name]
    assert school.manager.get(f"{world.api}/stuck").json == [stuck]

    school.manager.patch(f"{url}/b", json={"readers": [*names, other.member.name]})
    assert school.manager.get(f"{world.api}/stuck").json == []
    assert read_all(other) == [theirs.name]


def test_a_batch_does_not_show_which_cases_are_gold(school, world, monkeypatch):
    monkeypatch.setattr(gold, "chance", random.Random(1))
    live = [world.case().name for _ in range(5)]
    named, other, late = (school.labeller(qualified=True) for _ in range(3))
    (in_hand,) = reading.next_for(other.member)
    school.keys("gold", *["sdh"] * 8)
    school.set("gold", rate=0.5)
    body = {"name": "secret", "cases": live, "readers": [named.member.name], "due": "2027-02-01"}
    school.manager.post(f"{world.api}/batches", json=body)
    # Gold is never all that is left, and no live case is taken back.
    assert late.next().status_code == 204
    assert reads.submit(in_hand, []).counted
    assert other.next().status_code == 204
    pages = named.read_all()
    shown = [page["case"]["id"] for page, _ in pages]
    assert [name for name in shown if name in live] == live != shown
    assert len({(*page, *page["case"], *reply) for page, reply in pages}) == 1
    assert named.client.get(f"{world.api}/batches").status_code == 403
    assert "secret" not in named.client.get(world.pages).text
    assert school.manager.get(f"{world.api}/batches").json[0]["reads"] == 6


def test_progress_and_the_due_date(school, world, cli):
    cases, crowd = [world.case() for _ in range(3)], [world.member("labeller") for _ in range(3)]
    cli("quality", "prioritise", "head", "b", *(c.name for c in cases), "--due", "2020-01-31")
    for member in crowd:
        world.read(member, cases[0])
    world.read(crowd[0], cases[1])
    review.withhold(cases[2], Status.EXCLUDED, "Motion")

    def listed(*options):
        return json.loads(cli("quality", "batches", "head", "--json", *options).stdout)[0]

    figures = ("cases", "finished", "waiting", "set_aside", "reads", "reads_wanted", "overdue")
    assert [listed()[name] for name in figures] == [3, 1, 1, 1, 4, 6, True]
    assert "2020-01-31 (overdue)" in cli("quality", "batches", "head").output
    changed = listed("--change", "b", "--reader", crowd[1].name)
    assert (changed["readers"], changed["due"]) == ([crowd[1].name], "2020-01-31")
    changed = listed("--change", "b", "--any-reader", "--due", "2999-01-01")
    assert (changed["readers"], changed["overdue"]) == ([], False)
    assert listed("--change", "b", "--no-due")["due"] is None


def test_progress_does_not_show_extra_reads_to_someone_who_is_blind(school, world):
    case, url = world.case(), f"{world.api}/batches"
    blind = world.client(world.member("analyst", "labeller"))
    school.set("extra_reads", budget=2, least_error=0)
    for ticks in (["sdh"], [], []):
        world.read(world.member("labeller"), case, ticks)
    made = blind.post(url, json={"name": "b", "cases": [case.name]}).json
    seen = made, blind.get(url).json[0], school.manager.get(url).json[0]
    figures = [(each["finished"], each["waiting"], each["reads_wanted"]) for each in seen]
    assert figures == [(1, 0, 3), (1, 0, 3), (0, 1, 4)]


def test_a_batch_that_makes_no_sense_is_refused_whole(school, world):
    case, analyst, url = world.case(), world.member("analyst"), f"{world.api}/batches"
    for wrong, cause in (
        ({"readers": ["nobody"]}, "not a member"),
        ({"readers": [analyst.name]}, "not a labeller"),
        ({"due": "01/02/2027"}, "due"),
        ({"site": "Nowhere"}, "Nowhere"),
        ({"cases": []}, "no live cases"),
    ):
        answer = school.manager.post(url, json={"name": "b", "cases": [case.name]} | wrong)
        assert answer.status_code == 422
        assert cause in answer.text
    assert school.manager.get(url).json == []
    assert school.manager.patch(f"{url}/b", json={"due": None}).status_code == 404
