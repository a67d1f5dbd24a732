import json

import nibabel
import numpy as np
import pytest
from sqlalchemy import select

from app.cases import cases, filing, importing, matching, material
from app.cases.models import Case, Series
from app.cases.settings import PrimarySettings
from app.core import db
from app.core.installation import current
from app.imaging.nifti_writer import write_nifti
from tests.app.cases.importing import said
from tests.dicom_files import IDENTITY, series_datasets, small_volume, uid, write_datasets


def test_a_study_becomes_a_case_that_is_read_and_written_back_exactly(desk, world, tmp_path):
    volume = small_volume(5, gaps=2)
    datasets = series_datasets(volume)
    paths = write_datasets(tmp_path / "export", datasets)
    before = [(path.read_bytes(), path.stat().st_mtime_ns) for path in paths]
    assert desk.run()["new"] == 1
    assert before == [(path.read_bytes(), path.stat().st_mtime_ns) for path in paths]

    case = desk.case(IDENTITY["AccessionNumber"])
    world.read(world.member("labeller"), case)
    (listed,) = desk.listed()
    wanted = {"reads": 1, "age": 62, "sex": "M", "scanner": "Synthetic Phantom 1", "thickness": 2}
    assert listed.items() >= wanted.items()
    source = db.session().get(Series, case.primary_series_id).source
    assert source["instances"] == [[dataset.SOPInstanceUID, 0] for dataset in datasets]
    assert desk.listed("--sources")[0]["study_uid"] == datasets[0].StudyInstanceUID

    desk.cli("images", "head", tmp_path / "out")
    (written,) = (tmp_path / "out").iterdir()
    assert written.name == f"{case.name}.nii.gz"
    assert np.array_equal(np.asarray(nibabel.load(written).dataobj).T, volume.pixels)


def test_repeating_an_import_under_other_names_adds_nothing(desk, tmp_path):
    desk.study("a")
    write_nifti(small_volume(9), tmp_path / "export" / "scan.nii.gz")
    assert desk.run()["new"] == 2
    moved = (tmp_path / "export").rename(tmp_path / "moved")
    write_nifti(small_volume(9), moved / "scan.nii")
    again = desk.run(moved)
    assert (again["new"], again["updated"]) == (0, 0)
    assert len(desk.listed()) == len(list(current().store.sizes("series"))) == 2


def test_a_stopped_import_offers_nothing_and_resumes_without_duplicates(desk, world, monkeypatch):
    for name in "abc":
        desk.study(name, PatientID=name)
    real, calls = filing.Filing._remember, []

    def stop_at_the_second(self, case):
        calls.append(case)
        if len(calls) == 2:
            raise RuntimeError
        real(self, case)

    monkeypatch.setattr(filing.Filing, "_remember", stop_at_the_second)
    with pytest.raises(RuntimeError):
        desk.run()
    labeller = world.client(world.member("labeller"))
    assert labeller.post(f"{world.api}/next").status_code == 204
    summary = desk.run()
    assert (summary["new"], summary["unchanged"], summary["statuses"]) == (2, 1, {"ready": 3})
    assert len(list(current().store.sizes("series"))) == 3
    assert labeller.post(f"{world.api}/next").status_code == 200


class TestOnOneDatabase:
    @pytest.fixture
    def database(self):
        return "sqlite"

    def test_worker_processes_give_the_same_cases(self, desk, tmp_path, monkeypatch):
        monkeypatch.setattr(importing, "PARALLEL_FROM", 1)
        monkeypatch.setattr("app.imaging.survey.BATCH_FILES", 2)
        for name in "abcd":
            desk.study(name)
        assert desk.run(tmp_path / "export", "--workers", 2)["statuses"] == {"ready": 4}
        assert [cases.volume_of(s).pixels.tolist() for s in db.session().query(Series)] == [
            small_volume(seed, (4, 8, 8)).pixels.tolist() for seed in (1, 2, 3, 4)
        ]

    def test_faults_are_named_and_the_rest_go_on(self, desk, tmp_path):
        desk.study("whole")
        cut = desk.study("cut")[1]
        cut.write_bytes(cut.read_bytes()[:-30])
        (tmp_path / "export" / "bad.zip").write_bytes(b"PK")
        summary = desk.run()
        assert set(said(summary, "failed")) == {"export/bad.zip", f"export/cut/{cut.name}"}
        assert len(desk.listed()) == 1
        refusal = desk.cli("import", "head", cut.parent, status=1)
        assert f"Nothing was imported. cut/{cut.name}" in refusal.stderr

    def test_the_primary_series_is_the_thin_axial_brain_one(self, desk):
        others = [
            ("Head 5.0", {"gaps": 5}, {}),
            ("Head 0.6", {"gaps": 0.6}, {"ConvolutionKernel": "H70h"}),
            ("Bone", {"gaps": 0.6}, {}),
            ("Head cor", {"gaps": 0.9, "orientation": (1, 0, 0, 0, 0, -1)}, {}),
            ("C-spine", {"gaps": 0.9}, {}),
            ("Head", {"gaps": 0.9}, {"ContrastBolusAgent": "Iohexol"}),
            ("Posterior fossa", {"gaps": 0.3}, {}),
            ("Head 1.0 soft", {"gaps": 1}, {"ConvolutionKernel": "H31s"}),
        ]
        for number, (name, geometry, fields) in enumerate(others):
            shape = (10 if "fossa" in name else round(14 / geometry["gaps"]), 4, 4)
            desk.study("a", shape, geometry, SeriesNumber=number, SeriesDescription=name, **fields)
        desk.run()
        shown = desk.shown("ACC-a")["series"]
        assert len(shown) == len(others)
        assert [each["description"] for each in shown if each["primary"]] == ["Head 1.0 soft"]

    def test_a_project_of_another_region_names_its_own_words(self, desk, world):
        PrimarySettings.change(
            world.project, {"preferred_words": "Chest; lung", "avoided_words": ""}
        )
        for number, (name, gaps) in enumerate([("Head", 1), ("Thorax/chest", 3), ("LUNG", 2)]):
            desk.study("a", (6, 4, 4), {"gaps": gaps}, SeriesNumber=number, SeriesDescription=name)
        desk.run()
        shown = desk.shown("ACC-a")["series"]
        assert [each["description"] for each in shown if each["primary"]] == ["LUNG"]

    def test_a_manager_changes_the_primary_until_a_reader_has_the_case(self, desk, world):
        desk.study("a", (20, 8, 8), SeriesNumber=1)
        desk.study("a", geometry={"gaps": 5}, SeriesNumber=2)
        desk.run()
        case = desk.case("ACC-a")
        thin, thick = sorted(desk.shown("ACC-a")["series"], key=lambda each: not each["primary"])
        digest = case.pixel_digest
        desk.cli("case", "head", case.name, "--primary", thick["id"])
        desk.study("a", (24, 8, 8), SeriesNumber=3)
        assert desk.run()["updated"] == 1
        assert (case.primary_series_id, case.thickness) == (thick["id"], 5)
        assert case.pixel_digest != digest
        world.read(world.member("labeller"), case)
        refused = desk.cli("case", "head", case.name, "--primary", thin["id"], status=1)
        assert "is fixed" in refused.stderr

    def test_a_case_whose_best_series_is_incomplete_waits_for_it(self, desk):
        lost = desk.study("a", (20, 4, 4), SeriesNumber=1)[7]
        desk.study("a", (4, 4, 4), {"gaps": 5}, SeriesNumber=2)
        kept = lost.read_bytes()
        lost.unlink()
        assert desk.run()["statuses"] == {"incomplete": 1}
        lost.write_bytes(kept)
        assert desk.run()["statuses"] == {"ready": 1}
        assert desk.case("ACC-a").thickness == 1

    def test_a_series_that_comes_in_two_parts_is_not_offered_until_it_is_whole(self, desk):
        paths = desk.study("a", (10, 4, 4))
        desk.run(*paths[:5])
        second = desk.run(*paths[5:])
        assert second["statuses"] == {"incomplete": 1}
        assert list(said(second, "failed").values()) == [filing.IN_PARTS]
        assert desk.run()["statuses"] == {"ready": 1}
        (series,) = desk.shown("ACC-a")["series"]
        assert len(series["index"]["slopes"]) == 10
        assert desk.run(*paths[2:6])["unchanged"] == 1

    def test_a_case_that_was_read_on_part_of_its_series_is_held(self, desk, world):
        paths = desk.study("a", (10, 4, 4))
        desk.run(*paths[:6])
        world.read(world.member("labeller"), desk.case("ACC-a"))
        assert desk.run()["statuses"] == {"held": 1}
        assert len(desk.shown("ACC-a")["series"]) == 1
        assert len(desk.shown("ACC-a", material.View.EVERYTHING)["series"]) == 2

    def test_the_same_pixels_under_two_patients_have_one_digest(self, desk, tmp_path):
        for patient in ("1", "2"):
            write_datasets(tmp_path / "export", series_datasets(small_volume(), PatientID=patient))
        desk.run()
        rows = db.session().execute(select(Case.patient_id, Case.pixel_digest)).all()
        assert [len(set(column)) for column in zip(*rows, strict=True)] == [2, 1]


def test_cases_that_came_with_reads_take_their_images_later(desk, world, tmp_path):
    names = [uid("late"), "ACC-b", "scans/c.nii.gz", "d", "shared", "2"]
    made = matching.ensure_cases(world.project, names, {"ACC-b": "P1", "d": "P1"})
    assert matching.ensure_cases(world.project, names) == made
    assert {case["status"] for case in desk.listed()} == {"no-images"}
    desk.study("a", StudyInstanceUID=uid("late"), PatientID="A")
    desk.study("b", PatientID="B")
    desk.study("d", AccessionNumber="", PatientID="D")
    desk.study("shared/1", PatientID="E")
    desk.study("shared/2", PatientID="F")
    (tmp_path / "export" / "scans").mkdir()
    write_nifti(small_volume(), tmp_path / "export" / "scans" / "c.nii.gz")
    summary = desk.run()
    found = {name: db.session().get(Case, id_) for name, id_ in made.items()}
    assert [case.status for case in found.values()] == ["ready"] * 4 + ["no-images"] * 2
    assert found["ACC-b"].patient_id == found["d"].patient_id
    assert list(said(summary, "note").values()).count(filing.DOUBTFUL) == 2
    assert matching.match_cases(world.project, [*names, "nothing"]) == made
    assert "ACC" not in json.dumps(desk.listed())


@pytest.mark.parametrize(
    ("values", "kept"),
    [
        (["CQ500-CT-7", "CQ500-CT-427"], True),
        (["007", "7", "a"], True),
        (["Smith_01", "Jones_02"], False),
        (["55103871"], False),
        (["ACC12"], False),
        (["a/1"], False),
    ],
)
def test_only_serial_numbers_become_case_ids(values, kept):
    assert matching.are_serial_numbers(values) is kept
