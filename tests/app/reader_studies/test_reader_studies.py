import csv
import json

from sqlalchemy import select

from app.cases import cases
from app.cases.models import Status
from app.core import db
from app.reader_studies.models import Rating
from tests.localising import block
from tests.studying import Lab, rate


def test_training_then_an_arm_then_the_wash_out_then_the_model(lab):
    lab.model()
    client = lab.client(*lab.study())
    assert lab.take(client).status_code == 403
    assert "A crescent." in client.get(f"{lab.pages}/rate/trial", follow_redirects=True).text

    unaided = lab.rate_arm(client)
    assert {task["case"]["id"] for task in unaided} == {case.name for case in lab.tested}
    for task in unaided:
        case, url = task["case"], f"/api/v1/assignments/{task['assignment']}"
        assert (task["arm"], task["model"], case["question"]) == ("unaided", None, "A fall.")
        assert (case["report"], case["related"]) == (None, [])
        assert client.get(case["series"][0]["url"]).status_code == 403
        assert client.get(f"{url}/overlays/subdural").status_code == 403

    lab.pass_days(123.9)
    refusal = lab.take(client)
    assert (refusal.status_code, "Wash-out" in refusal.text) == (403, True)
    lab.pass_days(0.1)
    shown = {}

    def look(task):
        overlay = client.get(f"/api/v1/assignments/{task['assignment']}/overlays/subdural")
        shown[task["case"]["id"]] = task["model"]["findings"], overlay.json.get("runs")
        return {}

    assert {task["arm"] for task in lab.rate_arm(client, look)} == {"aided"}
    call = {"finding": "subdural", "confidence": 0.9, "threshold": 0.7, "side": "left"}
    assert shown.pop(lab.tested[0].name) == ([call | {"has_mask": True}], block().runs.tolist())
    assert list(shown.values()) == [([], None)] * 3
    assert lab.take(client).status_code == 204


def test_a_rating_is_checked_safe_to_repeat_and_final(lab):
    lab.model()
    mine, other = map(lab.client, lab.study(readers=2))
    mine.post(f"{lab.api}/rate/trial/training")
    task = lab.take(mine).json
    assert (
        mine.get(f"/api/v1/assignments/{task['assignment']}/overlays/subdural").status_code == 404
    )
    for wrong in ({"subdural": 8}, {"subdural": 0}, {"subdural": 2.5}, {"bleed": 5}):
        assert rate(mine, task, wrong).status_code in (400, 422)
    assert rate(other, task, {}).status_code == 404
    lab.pass_days(1)
    for _ in range(2):
        assert (
            rate(mine, task, {"subdural": 6, "fracture": 1}, active_seconds=41).status_code == 200
        )
    assert rate(mine, task, {"subdural": 5}).status_code == 409
    [rating] = db.session().scalars(select(Rating))
    assert (rating.scores, rating.seconds) == ({"subdural": 6}, 41)


def test_each_reader_has_an_order_of_their_own_and_a_crossover_alternates(app, cli, tmp_path):
    lab = Lab(app, cli, tmp_path, tested=9)
    lab.model()
    clients = [lab.client(one) for one in lab.study("--crossover", readers=2)]
    first, second = map(lab.rate_arm, clients)
    assert [task["case"]["id"] for task in first] != [task["case"]["id"] for task in second]
    lab.pass_days(124)
    again = lab.rate_arm(clients[0])
    assert [task["case"]["id"] for task in first] != [task["case"]["id"] for task in again]
    assert (first[0]["arm"], second[0]["arm"]) == ("unaided", "aided")


def test_another_study_is_no_way_round_the_wash_out(lab, cli):
    lab.model()
    [reader] = lab.study()
    lab.study("--reader", reader.name, readers=0, name="other")
    lab.rate_arm(client := lab.client(reader))
    client.post(f"{lab.api}/rate/other/training")
    assert "Wash-out" in lab.take(client, "other").text


def test_nobody_rates_a_patient_met_in_another_role_or_with_sight_of_reports(lab, cli):
    lab.model()
    both = lab.member("labeller", "study-reader")
    lab.read(both, lab.tested[0])
    lab.study("--reader", both.name, readers=0)
    client = lab.client(both)
    client.post(f"{lab.api}/rate/trial/training")
    given = set()
    while (answer := lab.take(client)).status_code == 200:
        given.add(answer.json["case"]["id"])
        rate(client, answer.json, {})
    assert given == {case.name for case in lab.tested[1:]}
    for member in (lab.member("study-reader", "analyst"), lab.labellers[0]):
        cli("study", "add-reader", "head", "trial", member.name, status=1)


def test_a_flagged_case_is_held_and_a_closed_study_stops(lab, cli):
    lab.model()
    client = lab.client(*lab.study())
    client.post(f"{lab.api}/rate/trial/training")
    flagged = lab.take(client).json
    url = f"/api/v1/assignments/{flagged['assignment']}/flag"
    assert client.post(url, json={"kind": "identity"}).status_code == 204
    assert cases.find(lab.project, flagged["case"]["id"]).status != Status.READY
    task = lab.take(client).json
    assert task["case"]["id"] != flagged["case"]["id"]
    cli("study", "close", "head", "trial")
    assert (lab.take(client).status_code, rate(client, task, {}).status_code) == (403, 409)
    cli("study", "close", "head", "trial", "--reopen")
    assert rate(client, task, {}).status_code == 200


def test_progress_counts_a_case_that_is_held_after_it_was_rated(lab, cli):
    lab.model()
    client = lab.client(*lab.study())
    client.post(f"{lab.api}/rate/trial/training")
    rate(client, task := lab.take(client).json, {})
    rated = cases.find(lab.project, task["case"]["id"])
    for case, state in ((rated, "1 of 4"), (next(c for c in lab.tested if c != rated), "1 of 3")):
        cases.set_status(case, Status.HELD)
        (row,) = json.loads(cli("study", "show", "head", "trial", "--json").stdout)
        assert row["state"] == f"Unaided arm: {state} done"


def test_a_study_is_analysed_as_its_exported_ratings_are(lab, cli, tmp_path):
    lab.model()
    names = [case.name for case in lab.tested]
    scores = [([5, 1, 1, 2], [7, 1, 4, 1]), ([3, 3, 2, 1], [6, 2, 5, 5])]
    for reader, arms in zip(lab.study("--washout-days=0", readers=2), scores, strict=True):
        for given in (dict(zip(names, arm, strict=True)) for arm in arms):
            lab.rate_arm(
                lab.client(reader), lambda task, g=given: {"subdural": g[task["case"]["id"]]}
            )
    result = json.loads(cli("study", "analyse", "head", "trial", "--json").stdout)
    subdural, epidural, _ = result["findings"]
    assert {arm["arm"]: arm["auc"] for arm in subdural["arms"]} == {
        "aided": 0.9375,
        "unaided": 0.625,
    }
    assert subdural["model"]["auc"]["estimate"] == 0.75
    assert "no positive" in epidural["reason"]
    assert result["reading_time"]
    assert [(one["name"], one["arms"][0]["auc"]) for one in result["parents"]] == [
        ("Bleed", 0.9375)
    ]
    assert result["means"][0]["model"]["estimate"] == 0.75

    cli("study", "ratings", "head", "trial", table := tmp_path / "ratings.csv")
    rows = list(csv.DictReader(table.read_text().splitlines()))
    assert len(rows) == 2 * 2 * 4 * 3
    assert {row["score"] for row in rows if row["finding"] != "subdural"} == {"1"}
    assert "study-reader" not in table.read_text()
    cli("study", "ratings", "head", "trial", one := tmp_path / "a.imrmc", "--finding=subdural")
    for path in (table, one):
        again = json.loads(cli("evaluate", "readers", path, "--json").stdout)["findings"][0]
        assert again["difference"]["ci"] == subdural["difference"]["ci"]

    cli("erase", "head", names[0], "--yes")
    after = json.loads(cli("study", "analyse", "head", "trial", "--json").stdout)
    assert after["cases"] == 3
