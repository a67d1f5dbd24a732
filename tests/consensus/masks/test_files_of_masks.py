import json

import nibabel
import numpy as np
import pytest
import SimpleITK
from click.testing import CliRunner

from app.cli import main
from app.imaging.geometry import Geometry
from app.imaging.masks.mask import Mask, corner_of
from tests.dicom_files import ORIENTATIONS
from tests.mask_files import itk_image, write_scaled, write_slicer

SHAPE = (8, 20, 16)
GEOMETRY = Geometry.stack(
    SHAPE, pixel_spacing=(0.8, 1.1), gaps=2.5, orientation=ORIENTATIONS["oblique"]
)
MASK = np.zeros(SHAPE, dtype=bool)
MASK[2:5, 4:15, 2:4] = MASK[3, 4:6, 2:8] = True


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def on_the_series(path):
    whole = itk_image(MASK, GEOMETRY)
    moved = SimpleITK.Resample(
        SimpleITK.ReadImage(path), whole, interpolator=SimpleITK.sitkNearestNeighbor
    )
    return SimpleITK.GetArrayFromImage(moved)


@pytest.fixture
def forms(tmp_path):
    """One mask, saved in five ways."""
    image, box = itk_image(MASK, GEOMETRY), Mask.from_array(MASK).box
    SimpleITK.WriteImage(SimpleITK.DICOMOrient(image[1:9, 2:, 1:], "SRA"), tmp_path / "a.mhd", True)
    SimpleITK.WriteImage(itk_image(MASK * 1.00002 + 1e-8, GEOMETRY), tmp_path / "b.nrrd")
    SimpleITK.WriteImage(image, tmp_path / "c.nii.gz")
    slicer = tmp_path / "d.seg.nrrd"
    write_slicer(slicer, GEOMETRY, [MASK[box]], [("Bleed", 0, 1)], corner_of(box))
    scaled = write_scaled(tmp_path / "e.nii", MASK, GEOMETRY)
    return [tmp_path / "a.mhd", tmp_path / "b.nrrd", tmp_path / "c.nii.gz", slicer, scaled]


@pytest.mark.parametrize("first", range(5))
@pytest.mark.parametrize("label", [[], ["--label", 1]])
def test_every_form_fuses_to_the_same_mask(forms, first, label, tmp_path):
    out = tmp_path / "fused.nii.gz"
    result = run("fuse", *forms[first:], *forms[:first], "--out", out, "--json", *label)
    assert {pair["dice"] for pair in json.loads(result.stdout)["pairs"]} == {1}
    np.testing.assert_array_equal(on_the_series(out), MASK)


def test_every_form_is_the_same_lesion(forms):
    reports = [json.loads(run("evaluate", "lesions", forms[2], f, "--json").stdout) for f in forms]
    for report in reports:
        assert report["dice"]["found_lesions"] == pytest.approx(1)
        assert report["froc_ranked_by"] == "volume"


def test_cropped_segments_fuse_by_name_and_an_empty_segmentation_is_a_vote(tmp_path):
    box, paths = Mask.from_array(MASK).box, []
    for shift in (0, 1):
        layers, segments = [~MASK[box], MASK[box]], [("Oedema", 0, 1), ("Bleed", 1, 1)]
        path = tmp_path / f"{shift}.seg.nrrd"
        paths.append(write_slicer(path, GEOMETRY, layers, segments, (2, 4 + shift, 2)))
    nothing = [np.zeros((1, 1, 1))], [("Bleed", 0, 1)]
    empty = write_slicer(tmp_path / "e.seg.nrrd", Geometry.stack((1, 1, 1)), *nothing)
    arguments = "fuse", empty, *paths, "--out", tmp_path / "f.nii", "--method", "majority"
    assert "1 (Oedema), 1 (Bleed)" in run(*arguments).stderr
    assert run(*arguments, "--label", "bleed").exit_code == 0
    expected = MASK & np.roll(MASK, 1, axis=1)
    np.testing.assert_array_equal(on_the_series(tmp_path / "f.nii"), expected)


def test_forms_that_disagree_on_left_and_right_never_pass_without_a_word(forms, tmp_path):
    image = nibabel.load(forms[2])
    image.set_qform(np.diag([-1, 1, 1, 1]) @ image.affine, 1)
    image.to_filename(both := tmp_path / "both.nii")
    for other, code in ((forms[2], 1), (both, 0)):
        result = run("fuse", other, both, "--out", tmp_path / "fused.nii")
        assert (result.exit_code, "qform and sform disagree" in result.stderr) == (code, True)
