import pytest
import xlsxwriter

from app.cases import case_table, matching
from app.cases.case_table import CaseTable
from app.imaging.nifti_writer import write_nifti
from radquorum.errors import InputError
from tests.app.cases.importing import said
from tests.dicom_files import small_volume, uid


def test_a_nifti_file_is_mr_if_its_sidecar_or_its_row_says_so(desk, tmp_path):
    desk.study("dicom")
    sidecars = {"t1": '{"Modality": "MR"}', "bids": '{"EchoTime": 0.1}', "bad": "[", "ct": "{}"}
    sidecars["pet"] = '{"Modality": "PT"}'
    for seed, name in enumerate([*sidecars, "flair"]):
        write_nifti(small_volume(seed), tmp_path / "export" / f"{name}.nii.gz")
    for name, content in sidecars.items():
        (tmp_path / "export" / f"{name}.json").write_text(content)
    table = desk.table(
        ["File", "Patient", "Modality"],
        ["flair", "7", "mri"],
        ["ct", "7", "CT head"],
        ["dicom", "", "MR"],
    )
    summary = desk.run(tmp_path / "export", "--cases", table)
    assert "export/bad.json" in said(summary, "note")
    assert list(said(summary, "left_out")) == ["export/pet.nii.gz"]
    found = [desk.case(name) for name in ("t1", "bids", "flair", "ct", "dicom")]
    assert [case.modality for case in found] == ["MR", "MR", "MR", "CT", "CT"]
    assert [case.status for case in found[2:4]] == ["related", "ready"]


def test_rows_match_by_uid_accession_or_file_and_the_rest_are_listed(desk, world, tmp_path):
    desk.study("a", StudyInstanceUID=uid(1))
    desk.study("b")
    desk.study("c/inner", AccessionNumber="")
    for seed, name in enumerate(("p1/ct.nii.gz", "p2/ct.nii.gz", "lone.nii")):
        (path := tmp_path / "export" / name).parent.mkdir(exist_ok=True)
        write_nifti(small_volume(seed), path)
    table = desk.table(
        ["Study UID", "Accession Number", "File name", "Report", "Age", "Sex", "Site", "Patient"],
        [uid(1), "", "", "By UID", "71", "female", "North", ""],
        ["", "acc-B", "", "By accession", "", "", "", ""],
        ["", "", "c", "By folder", "", "", "", ""],
        ["", "", r"D:\scans\export\p1\ct.nii.gz", "By path", "93", "M", "South", "7"],
        ["", "", "lone", "By bare name", "", "", "South", "7"],
        ["", "", "ct.nii.gz", "Ambiguous", "", "", "", ""],
        ["", "", "p3/ct.nii.gz", "Another folder", "", "", "", ""],
        ["", "ACC-none", "", "Nothing", "", "", "", ""],
    )
    summary = desk.run(tmp_path / "export", "--cases", table)
    assert said(summary, "failed") == {"cases.csv, row 7": case_table.AMBIGUOUS}
    assert list(said(summary, "unmatched")) == [
        "cases.csv, row 8 ('p3/ct.nii.gz')",
        "cases.csv, row 9 ('ACC-none')",
    ]
    found = [desk.case(name) for name in ("a", "b", "c", "p1", "lone.nii", "p2")]
    reports = ["By UID", "By accession", "By folder", "By path", "By bare name", ""]
    assert [case.report for case in found] == reports
    assert [(c.age, c.sex, c.site) for c in found[::3]] == [(71, "F", "North"), (90, "M", "South")]
    assert found[3].patient_id == found[4].patient_id != found[5].patient_id
    with pytest.raises(InputError, match="more than one case"):
        matching.match_cases(world.project, ["ct"])


def test_rows_that_disagree_or_would_change_what_readers_saw_are_not_used(desk, world):
    desk.study("a")
    desk.study("b", PatientID="B")
    desk.run(desk.folder / "export", "--cases", desk.table(["file", "report"], ["b", "First"]))
    world.read(world.member("labeller"), desk.case("b"))
    table = desk.table(["file", "report"], ["a", "One"], ["a", "Two"], ["b", "Second"])
    failed = list(said(desk.run("--cases", table), "failed").values())
    assert failed[:2] == [case_table.REPEATED] * 2
    assert "report stayed as they saw it" in failed[2]
    assert (desk.case("a").report, desk.case("b").report) == ("", "First")


def test_a_report_is_not_kept_before_the_images_that_it_must_be_scrubbed_by(desk, world):
    matching.ensure_cases(world.project, ["c1"])
    summary = desk.run("--cases", desk.table(["case", "report", "age"], ["c1", "Mr Who", "40"]))
    assert "no images yet" in said(summary, "failed")["cases.csv, row 2"]
    assert (desk.case("c1").report, desk.case("c1").age) == ("", 40)


def test_a_site_has_one_spelling_and_lost_zeros_are_named(desk):
    for name in "abc":
        desk.study(name)
    desk.run()
    desk.run("--cases", desk.table(["file", "site"], ["a", "North"], ["b", "north"]))
    summary = desk.run("--cases", desk.table(["file", "site"], ["c", "NORTH"], ["123", "East"]))
    assert {case["site"] for case in desk.listed()} == {"North"}
    assert "leading zeros" in said(summary, "unmatched")["cases.csv, row 3 ('123')"]


def test_a_workbook_reads_as_its_csv_does(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "cases.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["AccessionNumber", "Clinical question", "Age"])
        sheet.write_row(1, 0, [5510387, "Fall;\nbleed?", 62])
    text = b'accession;question;age\n5510387;"Fall;\nbleed?";62\n'
    assert CaseTable.read(tmp_path / "cases.xlsx").rows == CaseTable.read(text).rows


def test_ages_are_read_with_their_units_and_capped():
    ages = {"045Y": 45, "62.9": 62, "18 months": 1, "12M": 1, ">89": 90, "90+": 90, "104": 90}
    text = "\n".join(["file;age", *(f"a;{age}" for age in [*ages, "n/a"])])
    assert [row["age"] for row in CaseTable.read(text.encode()).rows] == [*ages.values(), None]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("report,age\nx,1", "no column that names"),
        ("file,age\na,old", "row 2, column 'age'"),
        ("file,age\na,1957", "not an age"),
        ("file,sex\na,1", "row 2, column 'sex'"),
    ],
)
def test_a_wrong_table_is_refused_with_its_place(text, cause):
    with pytest.raises(InputError, match=cause):
        CaseTable.read(text.encode())
