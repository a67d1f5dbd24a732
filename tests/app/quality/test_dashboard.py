import csv
import io
from datetime import timedelta

import pytest

from app.cases.models import Split
from app.core import db
from app.core.columns import now
from app.gate import keys
from app.quality.dashboard import charts, store
from app.work.models import Purpose


@pytest.fixture
def read(school, world):
    """Four cases in full, on which the last labeller calls a subdural extradural; two unread."""
    crowd, cases = (
        [school.labeller(qualified=True) for _ in "abc"],
        [world.case() for _ in "abcdef"],
    )
    for case, truth in zip(cases, (["sdh"], ["fracture"], [], ["sdh", "fracture"]), strict=False):
        for labeller in crowd:
            errs = labeller is crowd[2] and case is cases[3]
            ticks = ["edh", "fracture"] if errs else truth
            world.read(labeller.member, case, ticks, active_seconds=90, share_viewed=0.5)
    return crowd, cases


def test_the_figures_are_those_worked_out_by_hand(school, world, read):
    def table(name):
        return school.manager.get(f"{world.api}/dashboard/{name}").json

    [totals] = table("summary")
    assert (totals["cases_finished"], totals["reads"], totals["reads_to_go"]) == (4, 12, 6)
    assert totals["projected_end"] == (now() + timedelta(days=1)).date().isoformat()
    reader = table("readers")[2]
    figures = {"reads": 4, "median_seconds": 90, "share_viewed": 0.5, "skips": 0, "f1": 0.75}
    figures |= {"drift": -0.5, "sensitivity": 0.75, "specificity": 11 / 12}
    assert {name: reader[name] for name in figures} == figures
    [sdh] = [row for row in table("findings") if row["finding"] == "sdh"]
    assert (sdh["prevalence"], sdh["confused_with"]) == (0.5, ["edh"])
    assert sdh["fleiss_kappa"] == pytest.approx((10 / 12 - 74 / 144) / (1 - 74 / 144))
    for name in store.TABLES.keys() - {"questions", "agreement", "habits"}:
        text = school.manager.get(f"{world.api}/dashboard/{name}?format=csv").text
        assert len(list(csv.DictReader(io.StringIO(text)))) == len(table(name)) > 0


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_large_projects_figures_come_from_a_job(school, world, read, monkeypatch):
    monkeypatch.setattr(store, "SMALL", 5)
    pages, member = f"{world.pages}/dashboard", read[0][0].member
    assert "being worked out" in school.manager.get(f"{pages}/readers").text
    world.run_jobs()
    assert member.name in school.manager.get(f"{pages}/readers?sort=-f1").text
    for name in charts.CHARTS:
        assert "<svg" in school.manager.get(f"{pages}/plots/{name}.svg?member={member.id}").text


def test_a_labeller_sees_only_their_own_closed_cases_outside_the_test_set(world, read):
    (*_, labeller), cases = read
    unfinished = world.read(labeller.member, cases[4], ["sdh"])
    with db.writing():
        cases[0].patient.split = Split.TEST
    own = labeller.client.get(f"{world.api}/my/figures").json
    assert [each["case"] for each in own["feedback"]] == [case.name for case in cases[3:0:-1]]
    assert (own["feedback"][0]["missed"], own["f1"]) == (["sdh"], 2 / 3)
    assert (
        labeller.client.get(f"{world.pages}/my-work/{unfinished.assignment_id}").status_code == 404
    )
    [month] = labeller.client.get(f"{world.api}/my/statement").json
    assert (month["period"], month["reads"], month["active_hours"]) == (f"{now():%Y-%m}", 5, 0.1)
    for path in ("dashboard/readers", "keys", "attempts"):
        assert labeller.client.get(f"{world.api}/{path}").status_code == 403


def test_a_retired_key_no_longer_shapes_feedback(world, read):
    (*_, labeller), cases = read

    def missed():
        return labeller.client.get(f"{world.api}/my/figures").json["feedback"][0]["missed"]

    with db.writing():
        key = keys.or_blank(cases[3], Purpose.GOLD)
        key.changed_by = "test"
        keys.answer(key, [], ["sdh"])
        keys.save(key)
    assert missed() == []
    keys.retire(key)
    assert missed() == ["sdh"]


def test_a_read_cannot_be_amended_once_its_feedback_has_been_seen(world, read):
    labeller = read[0][2]
    last = labeller.client.get(f"{world.api}/my/figures").json["feedback"][0]["assignment"]
    body = {"findings": ["sdh", "fracture"], "replaces": 1}
    assert labeller.client.put(f"/api/v1/assignments/{last}/read", json=body).status_code == 409
