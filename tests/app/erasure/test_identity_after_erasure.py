"""Imports after an erasure, and patients who may be one person."""

import json

import pytest
from sqlalchemy import select

from app.cases import duplicates, patients
from app.cases.models import Case, ImportNotice, Series, Split, Status
from app.core import db
from app.core.installation import current
from app.core.models import Job
from app.erasure import verifying
from app.releases import cohort
from tests.app.cases.importing import said

ID = "MRN7734219"
NO_BIRTH = {"PatientBirthDate": ""}
OTHER = {"PatientID": "MRN5550001", "PatientName": "Other^Person"}


def everything_said():
    notices = db.session().execute(select(ImportNotice.name, ImportNotice.message)).all()
    return str([notices, db.session().execute(select(Job.arguments, Job.error)).all()])


def two_spellings(desk):
    desk.study("a", InstitutionName="St Mary's Hospital", **NO_BIRTH)
    desk.study("b", InstitutionName="ST MARYS HOSP", **NO_BIRTH)
    summary = desk.run()
    return desk.case("ACC-a"), desk.case("ACC-b"), summary


def test_import_reports_forget_the_patient_and_keep_the_rest(desk, cli):
    desk.study("room-4/ct")
    desk.study("room-5/ct", **OTHER)
    root = desk.folder / "export"
    for name in ("room-4/letter", "room-5/letter", f"{ID} consent", "zebedee_quillfeather"):
        (root / f"{name}.pdf").write_bytes(b"%PDF")
    desk.run()
    desk.run(root / "room-4")
    assert all(word in everything_said() for word in ("room-4", ID, "zebedee"))

    cli("erase", "head", ID, "--yes")

    assert not any(word in everything_said() for word in ("room-4", ID, "zebedee"))
    assert "room-5/letter" in everything_said()
    assert ID not in str(desk.run())
    assert "room-4" not in everything_said()
    assert verifying.faults(desk.world.project) == []


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({}, None),
        (NO_BIRTH, None),
        ({"InstitutionName": "Elsewhere"}, None),
        ({"InstitutionName": "Elsewhere", **NO_BIRTH}, Status.HELD),
        ({"InstitutionName": "Elsewhere", "PatientBirthDate": "19800101"}, Status.READY),
        (OTHER, Status.READY),
    ],
)
def test_a_new_study_under_an_erased_id(desk, cli, fields, status):
    desk.study("a")
    desk.run()
    cli("erase", "head", ID, "--yes")
    desk.study("later", **fields)

    summary = desk.run()

    assert [case["status"] for case in desk.listed()] == ([status] if status else [])
    if status is None:
        assert said(summary, "left_out") == {"(erased)": patients.STAYS_OUT}
        assert not list(current().store.sizes("series"))
        assert "Erased" in cli("erase", "head", ID, "--yes").stdout


def test_a_table_that_names_an_erased_patient_erases_only_what_it_brings(desk, cli):
    desk.study("a")
    desk.study("old", PatientID="")
    desk.run()
    cli("erase", "head", ID, "--yes")
    desk.study("new", PatientID="")
    table = desk.table(["accession", "patient"], ["ACC-old", ID], ["ACC-new", ID])

    desk.run(desk.folder / "export", "--cases", table)
    desk.world.run_jobs()

    assert [desk.case(name).status for name in ("ACC-old", "ACC-new")] == ["held", "erased"]
    assert db.count(select(Series)) == 1
    assert verifying.faults(desk.world.project) == []


@pytest.mark.parametrize(
    ("first", "second", "asked"),
    [
        (NO_BIRTH, {"InstitutionName": "Other spelling"}, True),
        ({"PatientName": ""}, {"InstitutionName": "Other spelling", "PatientName": ""}, True),
        ({}, {"PatientBirthDate": "19800101"}, True),
        ({}, {"PatientSex": "F"}, True),
        ({}, {"PatientBirthDate": "19800101", "PatientName": "Other^Person"}, False),
        (NO_BIRTH, {"InstitutionName": "Elsewhere", "PatientName": "Other^Person"}, False),
        (
            {"IssuerOfPatientID": "A", "PatientName": "", **NO_BIRTH},
            {"IssuerOfPatientID": "B", "PatientName": "", **NO_BIRTH},
            False,
        ),
    ],
)
def test_two_patients_with_one_id_are_kept_together_unless_clearly_two(desk, first, second, asked):
    desk.study("a", **first)
    desk.study("b", **second)
    desk.run()
    assert len({case["patient"] for case in desk.listed("--find", ID.lower())}) == 2
    assert len(duplicates.records(desk.world.project)) == asked
    assert cohort.load(desk.world.project)["group"].n_unique() == 2 - asked


def test_the_manager_is_asked_and_the_answer_decides_the_splits(desk, cli):
    one, other, summary = two_spellings(desk)
    world, names = desk.world, (one.patient.name, other.patient.name)
    manager = world.client(world.member("manager"))
    assert list(said(summary, "note").values()) == [patients.OTHER_SITE]
    assert "may be one person" in manager.get(f"{world.pages}/outlook").text
    with db.writing():
        one.patient.split = Split.TRAINING
    desk.set("splits.reserved_share=1")
    assert cohort.load(world.project)["due"].to_list() == ["training", "training"]

    answer = {"one": names[0], "other": names[1], "same": False}
    assert manager.post(f"{world.api}/duplicates", json=answer).status_code == 200
    assert cohort.load(world.project)["due"].to_list() == ["training", "test"]
    assert "may be one person" not in manager.get(f"{world.pages}/outlook").text

    for _ in range(2):
        cli("duplicates", "head", "--same", *names)
    assert one.patient is other.patient
    assert len(desk.listed("--find", names[1])) == 2
    assert manager.post(f"{world.api}/duplicates", json=answer).status_code == 409


def test_one_answer_serves_for_two_sites(desk, cli):
    for name, site in (("c", "St Mary's Hospital"), ("d", "ST MARYS HOSP")):
        desk.study(name, InstitutionName=site, **OTHER, **NO_BIRTH)
    one, other, _ = two_spellings(desk)
    assert len(json.loads(cli("duplicates", "head", "--json").stdout)) == 2
    cli("duplicates", "head", "--sites", "--same", other.site, one.site)
    assert len(set(db.session().scalars(select(Case.patient_id)))) == 2


def test_an_erasure_names_a_possible_duplicate_and_a_yes_erases_them_too(desk, cli):
    one, other, _ = two_spellings(desk)
    names = one.patient.name, other.patient.name
    assert f"{names[1]} may be the same" in cli("erase", "head", one.name, "--yes").stdout
    faults = cohort.load(desk.world.project)["fault"].to_list()
    assert faults == ["erased", "may be a patient who was erased"]
    assert "(erased)" in cli("erase", "head", ID, "--yes", status=1).stderr

    assert "--erase" in cli("duplicates", "head", "--same", *names, status=1).stderr
    cli("duplicates", "head", "--same", *names, "--erase")
    desk.world.run_jobs()

    assert (other.status, db.count(select(Series))) == (Status.ERASED, 0)
    assert verifying.faults(desk.world.project) == []
