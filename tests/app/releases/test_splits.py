import json
from collections import Counter

import pytest
from sqlalchemy import select

from app.cases.models import Case
from app.core import db, jobs
from app.core.errors import ConflictError
from app.releases import cohort, testset
from app.releases.models import ChosenCase
from app.releases.settings import SplitSettings
from app.work import tasks
from app.work.models import Kind
from tests.dicom_files import small_volume


def chosen():
    return db.session().scalars(select(Case).join(ChosenCase).order_by(Case.id)).all()


def choose(cli, *options, status=0):
    result = cli("test-set", "choose", "head", "--json", *options, status=status)
    return result.stderr if status else json.loads(result.stdout)


def test_the_test_set_is_smallest_waits_for_adjudication_and_takes_whole_patients(team, cli):
    both = team.agreed("subdural", "fracture", patient="A")
    sibling = team.agreed(patient="A")
    others = [team.agreed(finding, patient=finding) for finding in ("subdural", "fracture")]

    assert choose(cli, "--positives", 1)["too_rare"] == {"epidural": 0}
    assert chosen() == [both]
    queued = select(tasks.Task.case_id).filter_by(kind=Kind.REVIEW)
    assert both.id in db.session().scalars(queued).all()
    early = team.export()
    assert early.column("cases", "split") == {case.name: "train" for case in others}
    assert early["left_out"][both.name]["reason"] == cohort.AWAITING

    team.decide_in_full(both, "subdural", "fracture")
    late = team.export()
    assert late["cases"][both.name]["split"] == "test"
    assert late["cases"][both.name]["test_reason"] == "Positive for Bleed; Subdural; Fracture"
    assert late.column("left_out", "reason") == {sibling.name: "another study of a test patient"}


def test_an_overturned_positive_is_topped_up(team, cli):
    for _ in range(3):
        team.agreed("fracture")
    choose(cli, "--positives", 1)
    (first,) = chosen()
    team.decide_in_full(first)
    team.run_jobs()
    assert len(chosen()) == 2
    assert testset.status(team.project)["adjudicated"] == 1


def test_the_random_stratum_and_the_minimum_size(team, cli):
    for _ in range(8):
        team.agreed()
    assert "Only 8 cases" in choose(cli, "--minimum-size", 9, status=1)
    assert choose(cli, "--minimum-size", 5, "--random", 3)["added"] == 5
    assert choose(cli, "--minimum-size", 5, "--random", 3)["added"] == 0
    reasons = Counter(db.session().scalars(select(ChosenCase.reason)))
    assert reasons == {"Drawn at random": 3, "Drawn to reach the minimum size": 2}


def test_a_refused_choice_leaves_no_failure_once_another_succeeds(team):
    team.agreed()
    manager, url = team.client(team.member("manager")), f"{team.pages}/releases/test-set"

    def asked_for(size):
        return manager.post(url, data={"minimum_size": size}, follow_redirects=True).text

    assert "Ask for a minimum size" in asked_for(0)
    assert not jobs.latest("choose-test-set", team.project.id)
    asked_for(2)
    with pytest.raises(ConflictError):
        team.run_jobs()
    assert "Only 1 case can" in manager.get(team.pages).text
    asked_for(1)
    team.run_jobs()
    assert len(chosen()) == 1
    assert "Choose the test set” failed" not in manager.get(team.pages).text


def test_patients_keep_their_side_and_fold_and_the_reserve_is_spared(team, cli):
    patients = {team.agreed(patient=str(number)).name: str(number) for number in range(24)}
    SplitSettings.change(team.project, {"reserved_share": 0.5})
    first = team.export()
    folds, reserved = first.column("cases", "fold"), set(first["left_out"])
    assert folds
    assert set(first.column("left_out", "reason").values()) == {"reserved for testing"}

    later = {team.agreed(patient=patients[name]).name: fold for name, fold in folds.items()}
    SplitSettings.change(team.project, {"seed": 2})
    choose(cli, "--random", len(reserved))
    assert {case.name for case in chosen()} == reserved
    assert team.export().column("cases", "fold") == folds | later


def test_the_same_pixels_under_two_patients_stay_together(team, cli):
    trained = team.agreed(patient="A", volume=small_volume(99))
    team.export()
    twin = team.agreed("fracture", patient="B", volume=small_volume(99))
    twin_s_other = team.agreed("fracture", patient="B")

    assert "Only 0 cases" in choose(cli, "--positives", 1, status=1)
    rows = team.export()["cases"]
    assert (
        len(
            {(rows[c.name]["patient"], rows[c.name]["fold"]) for c in (trained, twin, twin_s_other)}
        )
        == 1
    )
    assert rows[twin.name]["same_pixels_as"] == trained.name


def test_a_held_out_site_takes_its_patients_out_of_training(team, cli, tmp_path):
    veteran = team.agreed(patient="V", site="North")
    team.export()
    outside, visit = team.agreed(patient="A", site="South"), team.agreed(patient="A", site="North")
    late, nameless = team.agreed(patient="V", site="South"), team.agreed(site="North")
    refused = cli("project", "settings", "head", "splits.external_sites=Sooth", status=1).stderr
    assert "'sooth'. Its sites are: North; South." in refused
    assert SplitSettings.of(team.project).external_sites is None
    SplitSettings.change(team.project, {"external_sites": " south ;"})

    out = team.export()

    assert out.column("cases", "split") == {
        veteran.name: "train",
        nameless.name: "train",
        outside.name: "external",
    }
    assert set(out["left_out"]) == {visit.name, late.name}
    assert out["cases"][nameless.name]["patient_known"] == "0"
    SplitSettings.change(team.project, {"external_sites": ""})
    assert set(team.export()["cases"]) == {veteran.name, nameless.name, late.name}
