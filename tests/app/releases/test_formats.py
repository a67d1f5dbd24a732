"""Each format, read back with SimpleITK (nnU-Net's own reader), nibabel, GDCM and dcmqi."""

import csv
import hashlib
import json
import re
import subprocess
import sys
import zipfile
from io import BytesIO
from pathlib import Path

import nibabel
import numpy as np
import pydicom
import pytest
import SimpleITK
from sqlalchemy import select

from app.cases import cases, identity
from app.cases.models import Case, Series, Status
from app.core import db
from app.core.installation import current
from app.core.models import Job
from app.imaging.geometry import Geometry
from app.imaging.masks.mask import Mask
from ontology import parse_yaml
from tests import localising
from tests.conftest import ROOT
from tests.dicom_files import IDENTITY, ORIENTATIONS, write_series
from tests.heads import head_with_face
from tests.localising import BLEED, CLOT, SHAPE, block, brain
from tests.world import World

TREE = f"""
name: Small
findings:
  - id: bleed
    name: Bleed
    children:
      - {{id: {BLEED}, name: Subdural, side: true, mask: true, codes: ["RADLEX:RID4706"]}}
      - {{id: {CLOT}, name: Clot, side: true, mask: true}}
"""
ALL = [word for name in ("nifti", "nnunet", "monai", "dicom-seg") for word in ("--format", name)]
HOOK = block() | block(30, width=4, rows=slice(8, 10), slices=slice(1, 2))
ACROSS = block(38, width=8, rows=slice(16, 26), slices=slice(2, 5))
TILTED = Geometry.stack(SHAPE, gaps=[2, 2, 2, 5, 5], tilt_degrees=18.5, centre=(60, 0, 0))
only_sqlite = pytest.mark.parametrize("database", ["sqlite"])


class Team(localising.Team):
    def labelled(self, volume=None, case=None, **verdicts):
        """Three readers found nothing, and then these findings were decided."""
        case = case or self.world.case(volume or brain())
        for reader in self.readers:
            self.world.read(reader, case)
        if verdicts:
            self.decide_each(case, verdicts)
        return case

    def drawn(self, masks, **options):
        case = self.labelled(**options, **dict.fromkeys(masks, "present"))
        for number in range(3):
            for target in self.take(number)["targets"]:
                mask = masks[target["finding"]]
                self.put(number, target["assignment"], mask, side="left", confirmed=True)
        self.world.run_jobs()
        return case


@pytest.fixture
def world(app):
    return World(app, parse_yaml(TREE))


@pytest.fixture
def team(world, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    team = Team(world)
    team.clear = team.labelled()
    return team


def voxels(path):
    return SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(path))


def points(path):
    image = SimpleITK.ReadImage(path)
    marked = np.argwhere(SimpleITK.GetArrayFromImage(image))
    return np.array([image.TransformIndexToPhysicalPoint(at[::-1].tolist()) for at in marked])


def apart(found, mask, geometry):
    """The Hausdorff distance in mm from the patient coordinates at which the mask was drawn."""
    drawn = geometry.to_patient(np.argwhere(mask.to_array()))
    distances = np.linalg.norm(found[:, None] - drawn, axis=-1)
    return max(distances.min(axis=0).max(), distances.min(axis=1).max())


def rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def digests(folder):
    return {
        path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


def test_overlaps_survive_and_no_gap_becomes_background(team, cli):
    both = team.drawn({BLEED: HOOK, CLOT: ACROSS})
    unfinished = team.labelled(**{BLEED: "present"})
    unknown = team.labelled(**{CLOT: "indeterminate"})
    unnamed = team.labelled(bleed="present")
    cli("export", "head", "out", *ALL)
    masks = {BLEED: HOOK.to_array(), CLOT: ACROSS.to_array()}
    assert (masks[BLEED] & masks[CLOT]).any()

    listed = rows("out/nifti/files.csv")
    assert sum(row["kind"] == "image" for row in listed) == 5
    drawn = [row for row in listed if row["kind"] != "image"]
    assert [row["kind"] for row in drawn] == ["fused", "probability", *["reader"] * 3] * 2
    for row in drawn:
        assert row["case"] == both.name
        assert np.array_equal(voxels(f"out/nifti/{row['path']}") > 0.5, masks[row["finding"]])

    raw = Path("out/nnunet/Dataset001_head")
    described, complete = json.loads((raw / "dataset.json").read_text()), {both, team.clear}
    assert {path.name for path in (raw / "labelsTr").iterdir()} == {
        f"{case.name}.nii.gz" for case in complete
    }
    assert (described["numTraining"], described["regions_class_order"]) == (2, [1, 2])
    assert described["channel_names"] == {"0": "CT"}
    for finding, mask in masks.items():
        labels = voxels(raw / f"labelsTr/{both.name}.nii.gz")
        assert np.array_equal(np.isin(labels, described["labels"][finding]), mask)
    assert not voxels(raw / f"labelsTr/{team.clear.name}.nii.gz").any()
    assert np.array_equal(voxels(raw / f"imagesTr/{both.name}_0000.nii.gz"), brain().pixels)
    folds = {row["case"]: int(row["fold"]) for row in rows("out/cases.csv")}
    splits = json.loads((raw / "splits_final.json").read_text())
    assert {case: n for n, split in enumerate(splits) for case in split["val"]} == {
        case.name: folds[case.name] for case in complete
    }
    assert all(
        sorted(each["train"] + each["val"]) == sorted(c.name for c in complete) for each in splits
    )
    for name in ("nnunet", "monai"):
        assert {row["case"]: row["reason"] for row in rows(f"out/{name}/left_out.csv")} == {
            unfinished.name: f"{BLEED} is positive, and has no finished mask",
            unknown.name: f"{CLOT} has no label",
            unnamed.name: "bleed is positive, and its kind is not agreed",
        }

    listing = json.loads(Path("out/monai/segmentation.json").read_text())
    items = {item["case"]: item for item in listing["training"]}
    assert items.keys() == {case.name for case in complete}
    for at, finding in enumerate(listing["findings"]):
        assert np.array_equal(voxels(f"out/monai/{items[both.name]['label'][at]}"), masks[finding])
        assert not voxels(f"out/monai/{items[team.clear.name]['label'][at]}").any()
    listing = json.loads(Path("out/monai/classification.json").read_text())
    at = listing["findings"].index(CLOT)
    labels = {item["case"]: item["label"][at] for item in listing["training"]}
    assert [labels[case.name] for case in (both, unfinished, unknown)] == [1, 0, -1]
    assert all(Path("out/monai", item["image"]).is_file() for item in listing["training"])

    dcmqi = Path(sys.executable).with_name("segimage2itkimage")
    seg = f"out/dicom-seg/{both.name}/fused.seg.dcm"
    subprocess.run([dcmqi, "--inputDICOM", seg, "--outputDirectory", "."], check=True)
    segments = [row for row in rows("out/dicom-seg/segments.csv") if "fused" in row["path"]]
    assert len(segments) == 2
    for row in segments:
        mask = {BLEED: HOOK, CLOT: ACROSS}[row["finding"]]
        assert apart(points(f"{row['segment']}.nrrd"), mask, brain().geometry) < 1e-3

    example = re.search(
        r"```python\n(.*?)```", (ROOT / "docs/release-formats.md").read_text(), re.S
    )
    exec(example[1], names := {})
    pairs = [*names["training"], *names["validation"]]
    assert sorted(int(mask.sum()) for _, mask in pairs) == [0, 0, 0, HOOK.count]
    assert all(image.shape == mask.shape for image, mask in pairs)


@only_sqlite
@pytest.mark.parametrize(("outer", "inner"), [(BLEED, CLOT), (CLOT, BLEED)])
def test_nnunet_paints_an_enclosed_finding_last(team, cli, outer, inner):
    core = block(40, width=3, rows=slice(18, 22), slices=slice(3, 4))
    assert core & ACROSS == core
    case = team.drawn({outer: ACROSS, inner: core})
    # Its size elsewhere says nothing of which encloses which.
    team.drawn({inner: block(32, width=20, rows=slice(8, 40), slices=slice(0, 6))})
    cli("export", "head", "out", "--format", "nnunet")
    raw = Path("out/nnunet/Dataset001_head")
    described = json.loads((raw / "dataset.json").read_text())
    labels = voxels(raw / f"labelsTr/{case.name}.nii.gz")
    _, *regions = described["labels"].values()
    painted = np.zeros_like(labels)
    for region, value in zip(regions, described["regions_class_order"], strict=True):
        painted[np.isin(labels, region)] = value
    for finding, mask in ((inner, core), (outer, ACROSS - core)):
        assert np.array_equal(painted == described["labels"][finding][0], mask.to_array())


@only_sqlite
def test_every_image_leaves_without_its_face_unless_a_manager_keeps_it(team, cli):
    head = head_with_face(Geometry.stack((36, 80, 64), pixel_spacing=(3, 3), gaps=5))
    pixels = head.volume.pixels
    bruise = head.nose & (np.arange(64) > 31)
    case = team.drawn({BLEED: Mask.from_array(bruise)}, volume=head.volume)

    def images(*options):
        report = json.loads(
            cli("images", "head", folder := f"out{len(options)}i", "--json", *options).stdout
        )
        cli("export", "head", out := f"out{len(options)}", *ALL, *options)
        slices = sorted(Path(out, "dicom-seg", case.name, "series").iterdir())
        assert np.array_equal(
            voxels(f"{out}/nifti/images/{team.clear.name}.nii.gz"), brain().pixels
        )
        faces = [
            {row["case"]: row["face"] for row in rows(f"{out}/{name}/faces.csv")}
            for name in ("nifti", "nnunet", "dicom-seg")
        ]
        return (
            report["masked"],
            faces,
            [
                voxels(f"{folder}/{case.name}.nii.gz"),
                voxels(f"{out}/nifti/images/{case.name}.nii.gz"),
                voxels(f"{out}/nnunet/Dataset001_head/imagesTr/{case.name}_0000.nii.gz"),
                np.stack([pydicom.dcmread(path).pixel_array for path in slices]),
            ],
        )

    masked, faces, written = images()
    assert masked == [case.name]
    assert [each[case.name] for each in faces] == ["masked"] * 3
    assert faces[0][team.clear.name] == "none found"
    assert b"masked" in nibabel.load(f"out0i/{case.name}.nii.gz").header["descrip"].item()
    for each in written:
        assert (each[head.nose & ~bruise] == 0).all()
        assert not (each != pixels)[bruise | head.vault | head.orbits].any()
    stored = cases.volume_of(db.session().get(Series, case.primary_series_id))
    assert np.array_equal(stored.pixels, pixels)

    masked, faces, written = images("--keep-faces", "A study of nasal fractures")
    assert (masked, faces[0][case.name]) == ([], "kept")
    assert all(np.array_equal(each, pixels) for each in written)
    trail = team.manager.get(f"{team.world.api}/audit").text
    assert trail.count("A study of nasal fractures") == 2
    assert "reason" in cli("images", "head", "no", "--keep-faces", " ", status=1).output


@only_sqlite
def test_a_reason_for_keeping_faces_is_stored_without_identity(team, cli):
    with db.writing():
        identity.add_marks(team.clear, identity.scrubber().marks(patients=["Marsh^Rose"]))
    reason = "Nasal fractures like that of rose marsh, MRN7734219"
    cli("images", "head", "images", "--keep-faces", reason)
    cli("export", "head", "export", "--format", "nifti", "--keep-faces", reason)
    asked = {"formats": ["nifti"], "keep_faces": reason}
    team.manager.post(f"{team.world.api}/releases/r1/downloads", json=asked)
    team.world.run_jobs()
    trail = team.manager.get(f"{team.world.api}/audit").text
    stored = trail + str(db.session().scalars(select(Job.arguments)).all())
    assert stored.count("Nasal fractures like that of") == 4
    assert not any(word in stored for word in ("rose", "marsh", "7734219"))


@only_sqlite
def test_only_a_manager_packs_or_fetches_faces(team, cli):
    cli("release", "freeze", "head")
    url, analyst = f"{team.world.api}/releases/r1/downloads", team.world.member("analyst")
    asked = {"formats": ["nifti"], "keep_faces": "For the surgeons"}
    assert team.world.client(analyst).post(url, json=asked).status_code == 403
    assert team.manager.post(url, json=asked | {"keep_faces": ""}).status_code == 422
    started = team.manager.post(url, json=asked)
    team.world.run_jobs()
    download = team.manager.get(started.json["url"]).json["result"]["download"]
    assert team.world.client(analyst).get(f"{url}/{download}").status_code == 403
    packed = zipfile.ZipFile(BytesIO(team.manager.get(f"{url}/{download}").data))
    assert b",kept" in packed.read("nifti/faces.csv")


@only_sqlite
def test_masks_lie_on_their_images_in_every_orientation(team, cli):
    geometries = [
        Geometry.stack(SHAPE, pixel_spacing=(0.8, 1.1), gaps=2.5, orientation=cosines)
        for cosines in ORIENTATIONS.values()
    ]
    found = {each: team.drawn({BLEED: HOOK}, volume=brain(each)) for each in (*geometries, TILTED)}
    cli("export", "head", "out", *ALL)
    for geometry, case in found.items():
        image = SimpleITK.ReadImage(f"out/nifti/images/{case.name}.nii.gz")
        for path in (
            f"out/nifti/masks/{case.name}/{BLEED}/fused.nii.gz",
            f"out/nnunet/Dataset001_head/labelsTr/{case.name}.nii.gz",
        ):
            assert apart(points(path), HOOK, geometry) < (1e-3 if geometry.regular else 2.6)
            inside = SimpleITK.Mask(image, SimpleITK.ReadImage(path))  # It refuses another grid.
            values = SimpleITK.GetArrayFromImage(inside)
            assert np.median(values[values > 0]) == pytest.approx(
                70, abs=0 if geometry.regular else 3
            )
        folder = Path("out/dicom-seg", case.name)
        seg, marked = pydicom.dcmread(folder / "fused.seg.dcm"), []
        slices = {pydicom.dcmread(path).SOPInstanceUID: path for path in folder.glob("series/*")}
        for frame, plane in zip(seg.PerFrameFunctionalGroupsSequence, seg.pixel_array, strict=True):
            source = frame.DerivationImageSequence[0].SourceImageSequence[0]
            image = SimpleITK.ReadImage(slices[source.ReferencedSOPInstanceUID])
            position = frame.PlanePositionSequence[0].ImagePositionPatient
            assert image.GetOrigin() == pytest.approx(position)
            assert np.median(SimpleITK.GetArrayFromImage(image)[0][plane > 0]) == 70
            marked += [
                image.TransformIndexToPhysicalPoint([column, row, 0])
                for row, column in np.argwhere(plane).tolist()
            ]
        assert apart(np.array(marked), HOOK, geometry) < 1e-3


@only_sqlite
def test_a_release_keeps_its_masks_until_a_patient_is_erased(team, cli):
    kept, absent, erased, going = (team.drawn({BLEED: HOOK}) for _ in range(4))
    team.decide(absent, "absent")
    cli("export", "head", "first", *ALL)
    assert {path.name for path in Path("first/nifti/masks").iterdir()} == {
        case.name for case in (kept, erased, going)
    }
    for name in ("nifti", "nnunet", "monai", "dicom-seg"):
        lines = Path("first", name, "SHA256SUMS").read_text().splitlines()
        found = digests(f"first/{name}")
        del found["SHA256SUMS"]
        assert dict(line.split("  ")[::-1] for line in lines) == found
    team.decide(kept, "absent")
    cli("export", "head", "again", "--release", "r1", *ALL)
    assert digests("again") == digests("first")
    cli("erase", "head", erased.name, "--yes")
    cases.set_status(going, Status.ERASED)
    cli("export", "head", "after", "--release", "r1", *ALL)
    listed = "".join(path.read_text() for path in Path("after").glob("*/SHA256SUMS"))
    listed += Path("after/monai/classification.json").read_text()
    assert [case.name in listed for case in (kept, erased, going)] == [True, False, False]


@only_sqlite
def test_source_uids_appear_only_when_they_are_asked_for(team, cli):
    sources = [pydicom.dcmread(path) for path in write_series("in", brain(TILTED))]
    cli("import", "head", "in")
    case = db.session().query(Case).order_by(Case.id.desc()).first()
    cases.set_status(case, Status.READY)
    team.drawn({BLEED: HOOK}, case=case)
    generated = team.drawn({BLEED: HOOK})
    cli("export", "head", "out", "--format", "dicom-seg")
    written = b"".join(path.read_bytes() for path in Path("out/dicom-seg").rglob("*.dcm"))
    for keyword in ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "PatientID"):
        assert sources[1][keyword].value.encode() not in written

    again = "--case", case.name, "--finding", BLEED, "--reader", "outsider", "--side", "left"
    cli("masks", "import", "head", f"out/dicom-seg/{case.name}/fused.seg.dcm", *again)

    url = f"{team.world.api}/releases/r1/downloads"
    started = team.manager.post(url, json={"formats": ["dicom-seg"], "source_uids": True})
    team.world.run_jobs()
    download = team.manager.get(started.json["url"]).json["result"]["download"]
    packed = zipfile.ZipFile(BytesIO(team.manager.get(f"{url}/{download}").data))
    series = {name.split("/")[1] for name in packed.namelist() if "/series/" in name}
    assert series == {generated.name}
    seg = pydicom.dcmread(BytesIO(packed.read(f"dicom-seg/{case.name}/fused.seg.dcm")))
    assert seg.StudyInstanceUID == sources[0].StudyInstanceUID
    assert seg.ReferencedSeriesSequence[0].SeriesInstanceUID == sources[0].SeriesInstanceUID
    assert seg.PatientID != IDENTITY["PatientID"]
    positions = {each.SOPInstanceUID: each.ImagePositionPatient for each in sources}
    for frame in seg.PerFrameFunctionalGroupsSequence:
        uid = frame.DerivationImageSequence[0].SourceImageSequence[0].ReferencedSOPInstanceUID
        assert frame.PlanePositionSequence[0].ImagePositionPatient == pytest.approx(positions[uid])


@only_sqlite
def test_an_export_that_cannot_be_whole_says_why_and_leaves_nothing(team, cli):
    assert "finished mask" in cli("export", "head", "out", "--format", "nnunet", status=1).output
    cli("export", "head", "labels", "--format", "monai", "--format", "dicom-seg")
    assert {path.name for path in Path("labels/monai").glob("*.json")} == {"classification.json"}
    current().store.delete(db.session().get(Series, team.clear.primary_series_id).key)
    refusal = cli("export", "head", "out", "--format", "nifti", status=1).output
    assert team.clear.name in refusal
    assert not any(Path("out").iterdir())
