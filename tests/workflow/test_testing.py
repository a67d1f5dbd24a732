"""The reserve, the test set and reader studies, where they meet the rest."""

import io
import json

from app.cases import patients
from app.core import db
from app.releases import testset
from app.releases.settings import SplitSettings
from tests.adjudicating import read_by_three
from tests.studying import lab, rate

__all__ = ["lab"]


def reserve_half(world, manager):
    """Of cases that came before the setting, and after it."""
    found = [read_by_three(world, *[["fracture"]] * 3) for _ in range(6)]
    SplitSettings.change(world.project, {"reserved_share": 0.5})
    world.run_jobs()
    found += [read_by_three(world, *[["fracture"]] * 3) for _ in range(8)]
    drawn = {
        case.name for case in found if SplitSettings.of(world.project).reserves(case.patient.name)
    }
    listed = manager.get(f"{world.pages}/releases/reserve?format=csv").text
    assert 4 <= len(drawn) < len(found)
    assert {case.name for case in found if case.name in listed} == drawn
    return found, drawn


def test_a_table_of_keys_names_every_reserved_case_at_once(world, manager):
    found, drawn = reserve_half(world, manager)
    table = "case,findings\n" + "".join(f"{case.name},\n" for case in found)
    form = {"use": "practice", "table": (io.BytesIO(table.encode()), "keys.csv")}
    message = manager.post(f"{world.api}/keys", data=form).json["message"]
    assert {case.name for case in found if case.name in message} == drawn
    assert min(drawn) in manager.get(f"{world.pages}/releases/reserve").text


def test_the_test_set_draws_on_the_reserve_first(world, manager):
    _, drawn = reserve_half(world, manager)

    def choose(**wanted):
        testset.choose(world.project, testset.Wanted(**wanted))
        return set(db.session().scalars(testset.chosen_cases(world.project)))

    assert choose(random_cases=1, positives=3, minimum_size=4) <= drawn
    assert choose(positives=len(drawn) + 1) > drawn


def test_a_test_patient_who_is_joined_to_a_training_one_is_no_longer_counted(lab):
    lab.model()
    evaluate = "model", "evaluate", "head", "net", "--release=r1"
    assert "in training too" not in lab.cli(*evaluate).output
    with db.writing():
        patients.move([lab.tested[0]], lab.trained[0].patient)
    status = json.loads(lab.cli("test-set", "show", "head", "--json").stdout)
    assert (status["cases"], status["spoilt"]) == (3, [lab.tested[0].name])
    assert lab.tested[0].name in lab.cli(*evaluate).output
    for page in ("test-set", "named/r1"):
        assert "in training" in lab.client(lab.manager).get(f"{lab.pages}/releases/{page}").text


def test_a_study_reader_gets_back_the_case_that_they_flagged(lab):
    lab.model()
    reader, manager = lab.client(lab.study()[0]), lab.client(lab.manager)
    reader.post(f"{lab.api}/rate/trial/training")
    flagged = lab.take(reader).json
    reader.post(f"/api/v1/assignments/{flagged['assignment']}/flag", json={"kind": "unreadable"})
    assert rate(reader, lab.take(reader).json, {}, case=flagged["case"]["id"]).status_code == 409
    (flag,) = manager.get(f"{lab.api}/flags").json["flags"]
    manager.put(f"{lab.api}/flags/{flag['id']}", json={"returned": True})
    assert flagged["case"]["id"] in [task["case"]["id"] for task in lab.rate_arm(reader)]


def test_a_site_that_is_held_out_too_late_is_said_to_be_left_out(lab):
    SplitSettings.change(lab.project, {"external_sites": "north"})
    page = lab.client(lab.manager).get(f"{lab.pages}/releases/test-set").text
    assert "2 cases of held-out sites belong to patients who are in training already" in page
