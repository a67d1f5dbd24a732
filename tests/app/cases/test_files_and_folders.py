"""What makes one case: renamed files, BIDS sessions, studies with no UIDs; and their tables."""

import json
import shutil

import pytest
from sqlalchemy import event, select

from app.cases import importing
from app.cases.models import Series
from app.core import db
from app.imaging.nifti_writer import write_nifti
from tests.app.cases.importing import said
from tests.app.imaging.reading import read_nifti
from tests.app.imaging.test_voxel_files import write_with_itk
from tests.dicom_files import small_volume, uid


def save(path, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_nifti(small_volume(seed), path)
    return path


def test_a_renamed_or_converted_file_is_the_same_case(desk, tmp_path):
    first = save(tmp_path / "a.nii.gz", 1)
    desk.run(first)
    write_with_itk(read_nifti(first), tmp_path / "again" / "c.nrrd")
    first.rename(tmp_path / "again" / "b.nii.gz")
    summary = desk.run(tmp_path / "again")
    assert (summary["new"], summary["unchanged"]) == (0, 2)
    assert desk.case("a") is desk.case("b.nii.gz") is desk.case("c.nrrd")
    assert all(desk.case("a").name in note for note in said(summary, "note").values())


@pytest.mark.parametrize("described", [True, False])
def test_a_bids_session_is_one_case_and_its_subject_one_patient(desk, tmp_path, described):
    def data_set(name, *files):
        for file in files:
            subject, session, _ = file.split("_", 2)
            path = tmp_path / name / subject / session / "anat" / f"{file}.nii.gz"
            save(path, list(f"{name}{file}".encode()))
        if described:
            (tmp_path / name / "dataset_description.json").write_text(json.dumps({"Name": name}))
        return desk.run(tmp_path / name)

    sequences = [f"sub-01_ses-1_{each}" for each in ("ce-gad_T1w", "T1w", "T2w", "label-L_mask")]
    assert data_set("one", *sequences, "sub-01_ses-2_T1w", "sub-02_ses-1_T1w")["new"] == 3
    assert data_set("one", "sub-01_ses-1_FLAIR")["new"] == 0
    assert data_set("two", "sub-01_ses-1_T1w")["new"] == 1
    shown = desk.shown("sub-01_ses-1_T2w")
    assert sorted(each["description"] for each in shown["series"]) == [
        "FLAIR",
        "T1w",
        "T2w",
        "ce gad T1w",
    ]
    assert {each["modality"] for each in shown["series"]} == {"MR"}
    assert not desk.case("sub-01_ses-1_T2w").contrast
    assert len(shown["related"]) == 1
    assert len({case["patient"] for case in desk.listed()}) == 3


def test_studies_with_no_uids_are_known_by_their_pixels(desk, tmp_path):
    blank = dict.fromkeys(("StudyInstanceUID", "SeriesInstanceUID", "PatientID"), "")
    desk.study("ct", **blank)
    assert desk.run()["statuses"] == {"ready": 1}
    moved = (tmp_path / "export").rename(tmp_path / "moved")
    assert desk.run(moved)["unchanged"] == 1
    desk.study("ct", **blank)
    assert desk.run()["new"] == 1


@pytest.mark.parametrize("earlier", [[], [2], [3], [2, 3]])
def test_series_with_their_own_study_uids_are_one_case_and_come_in_once(desk, tmp_path, earlier):
    for number in (2, 3):
        desk.study(f"a/{number}", SeriesNumber=number, StudyInstanceUID=uid(number))
    for number in earlier:
        desk.run(tmp_path / "export" / "a" / str(number))
    assert desk.run()["new"] == (not earlier)
    assert desk.run(tmp_path / "export" / "a" / "3")["unchanged"] == 1
    assert len({desk.case(uid(number)) for number in (2, 3)}) == max(len(earlier), 1)
    sources = [series.source["study_uid"] for series in db.session().scalars(select(Series))]
    assert sorted(sources) == sorted([uid(2), uid(3)])


def test_a_case_table_in_the_folder_is_used_or_pointed_out(desk, tmp_path):
    desk.study("a")
    table = desk.table(["accession", "age"], ["ACC-a", 41], ["ACC-none", 42])
    shutil.copy(table, other := tmp_path / "export" / "reports.csv")
    assert said(desk.run(), "note") == {"export/reports.csv": importing.TABLE_NOT_USED}
    assert desk.case("ACC-a").age == 62
    other.rename(other.with_name("Cases.csv"))
    summary = desk.run()
    assert (summary["rows"], summary["unmatched"], desk.case("ACC-a").age) == (1, 1, 41)


@pytest.mark.parametrize("database", ["sqlite"])
def test_work_grows_in_step_with_a_patients_studies(desk, tmp_path):
    def statements(patient, count):
        for number in range(count):
            desk.study(
                f"{patient}/{number}", (2, 2, 2), PatientID=patient, AccessionNumber=str(number)
            )
        made = []
        event.listen(db.session().get_bind(), "before_cursor_execute", lambda *_: made.append(1))
        assert desk.run(tmp_path / "export" / patient)["statuses"] == {"ready": count}
        return len(made)

    assert statements("MRN1", 30) < 6 * statements("MRN2", 5)
