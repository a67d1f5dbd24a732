import zipfile
from datetime import date

import pytest
from sqlalchemy import select

from app.cases import material, patients, report
from app.cases.models import Case, Split
from app.core import db, jobs
from app.core.installation import current
from tests.app.cases.importing import said
from tests.dicom_files import IDENTITY, series_datasets, small_volume, uid, write_datasets

REPORT = (
    "Zebedee QUILLFEATHER (MRN7734219, born 14/03/1957), referred by Dr Thistlewood to Saint "
    "Wilgefortis Infirmary on 22 June 2019, acc. ACC5510387. A 96-year-old. No haemorrhage."
)
SECRETS = [
    *("quillfeather", "zebedee", "7734219", "5510387", "wilgefortis", "thistlewood", "19570314"),
    *("1957-03", "14/03/1957", "20190622", "2019-06", "june 2019", "private-note", uid("secret")),
]


@pytest.fixture
def database():
    return "sqlite"


@pytest.mark.parametrize("way", ["command", "upload", "table later"])
def test_no_identity_reaches_the_data_folder_a_page_or_an_export(
    desk, world, tmp_path, way, caplog
):
    caplog.set_level("DEBUG", "app")
    fields = {"SeriesDescription": "Head Quillfeather 20190622", "PatientAge": "096Y"}
    datasets = series_datasets(small_volume(), StudyInstanceUID=uid("secret"), **fields)
    for dataset in datasets:
        dataset.private_block(0x0011, "Vendor", create=True).add_new(1, "LO", "private-note")
    with zipfile.ZipFile(archive := tmp_path / "Quillfeather.zip", "w") as file:
        for path in write_datasets(tmp_path / "export", datasets):
            file.write(path, f"MRN7734219/{path.name}")
    table = desk.table(
        ["accession", "report", "site", "patient"],
        ["ACC5510387", REPORT, IDENTITY["InstitutionName"], "MRN7734219"],
    )
    manager = world.client(world.member("manager"))
    if way == "upload":
        with archive.open("rb") as images, table.open("rb") as rows:
            manager.post(f"{world.api}/imports", data={"files": images, "cases": rows})
        world.run_jobs()
    elif way == "command":
        desk.run(archive, "--cases", table)
    else:
        desk.run(archive)
        desk.run("--cases", table)

    case = desk.case("ACC5510387")
    assert case.report == (
        "[name] [name] ([id], born [date]), referred by Dr [name] to [place] on [date], "
        "acc. [id]. A 90+-year-old. No haemorrhage."
    )
    assert case.age == 90
    assert abs(case.day - date(2019, 6, 22).toordinal()) > 365
    desk.cli("images", "head", tmp_path / "out")
    first = jobs.latest(report.JOB, world.project.id, 2)[-1].id
    pages = ["/cases", f"/cases/{case.name}", "/imports", f"/imports/{first}", "/audit"]
    answers = [manager.get(world.pages + page) for page in pages]
    answers.append(manager.get(f"{world.api}/cases/{case.name}"))
    answers.append(world.client(world.member("labeller")).post(f"{world.api}/next"))
    assert {answer.status_code for answer in answers} == {200}
    files = [path for path in current().config.home.rglob("*") if path.is_file()]
    seen = [
        *(path.read_bytes() + bytes(path) for path in [*files, *(tmp_path / "out").iterdir()]),
        *(answer.data for answer in answers),
        caplog.text.encode(),
    ]
    assert [secret for secret in SECRETS for data in seen if secret.encode() in data.lower()] == []


@pytest.mark.parametrize(
    ("first", "second", "linked"),
    [
        ({}, {}, True),
        ({}, {"PatientName": "Married^Zebedee"}, True),
        ({}, {"InstitutionName": "Elsewhere"}, True),
        ({}, {"PatientBirthDate": "19800101"}, False),
        ({}, {"PatientSex": "F"}, False),
        ({}, {"PatientName": "Other^Person"}, False),
        ({}, {"PatientID": "ANOTHER"}, False),
        ({"PatientID": ""}, {"PatientID": ""}, False),
        ({"PatientID": "ANON"}, {"PatientID": "ANON"}, False),
        ({"PatientBirthDate": ""}, {"PatientBirthDate": "", "InstitutionName": "Other"}, False),
        ({"PatientBirthDate": ""}, {"PatientName": "Quillfeather^Anna"}, False),
    ],
)
def test_studies_are_linked_only_when_their_patient_is_surely_the_same(desk, first, second, linked):
    desk.study("a", **first)
    desk.study("b", StudyDate="20190602", **second)
    desk.run()
    offsets = [study["offset_days"] for study in desk.shown("ACC-a")["related"]]
    assert offsets == [-20] * linked


def test_an_id_in_conflict_is_reported_and_its_patient_counts_as_not_known(desk):
    desk.study("a")
    desk.study("b", PatientBirthDate="19800101")
    assert list(said(desk.run(), "note").values()) == [patients.CONFLICT]
    assert [case["patient_known"] for case in desk.listed()] == [True, False]


def test_a_table_joins_and_parts_patients_and_days_keep_their_distance(desk):
    desk.study("a", PatientID="1")
    desk.study("b", PatientID="2", StudyDate="20190625")
    desk.study("c", PatientID="2", StudyDate="20190627")
    desk.study("d", PatientID="1", StudyDate="20190630")
    desk.run()
    with db.writing():
        desk_cases = db.session().scalars(select(Case).order_by(Case.id)).all()
        desk_cases[0].patient.split, desk_cases[1].patient.split = Split.TEST, Split.TRAINING
    table = desk.table(["accession", "patient"], ["ACC-a", "X"], ["ACC-d", "Y"], ["ACC-b", "X"])
    assert list(said(desk.run("--cases", table), "failed").values()) == [patients.BOTH_SPLITS]
    assert [study["offset_days"] for study in desk.shown("ACC-a")["related"]] == [3, 5]
    assert (desk.case("ACC-a").patient.split, desk.case("ACC-d").patient.split) == (
        "training",
        "test",
    )


def test_related_studies_keep_to_the_window_and_freeze_with_the_case(desk, world):
    desk.study("case")
    desk.study("mri", Modality="MR", StudyDate="20190629")
    desk.study("old", StudyDate="20150101")
    desk.set("related.days_before=365", "related.days_after=30")
    assert desk.run()["statuses"] == {"ready": 2, "related": 1}
    seen = desk.shown("ACC-case")
    assert [(each["modality"], each["offset_days"]) for each in seen["related"]] == [("MR", 7)]

    world.read(world.member("labeller"), desk.case("ACC-case"))
    desk.study("next", StudyDate="20190623")
    table = desk.table(
        ["accession", "report", "age"], ["ACC-case", "Late", 70], ["ACC-mri", "B", 70]
    )
    desk.run(desk.folder / "export", "--cases", table)
    assert desk.shown("ACC-case") == seen
    today = desk.shown("ACC-case", material.View.EVERYTHING)
    assert (today["report"], len(today["related"])) == ("Late", 2)

    for withheld in ("--hold", "--exclude"):
        desk.cli("case", "head", desk.case("ACC-mri").name, withheld, "Shows a name")
        assert desk.shown("ACC-case")["related"] == []


def test_a_manager_strikes_a_name_that_no_header_knew(desk):
    desk.study("a")
    table = desk.table(["accession", "report"], ["ACC-a", "Told his wife, Philippa."])
    desk.run(desk.folder / "export", "--cases", table)
    desk.cli("case", "head", desk.case("ACC-a").name, "--strike", "Philippa")
    assert desk.run("--cases", table)["failed"] == 0
    assert desk.case("ACC-a").report == "Told his wife, [name]."
