"""Real files, against facts that were worked out without this code."""

import json

import nibabel
import numpy as np
import pydicom
import pytest
import SimpleITK

from app.imaging.nifti_writer import write_nifti
from tests.app.imaging.reading import read

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

LOSSLESS = ["2", "2.1", "2.1.99", "2.2", "2.4.57", "2.4.70", "2.4.80", "2.4.90", "2.5"]


@pytest.fixture
def images(reference_data):
    return reference_data / "images"


def facts_of(folder):
    return json.loads((folder / "facts.json").read_text())


def bone_centroid(path):
    image = nibabel.load(path)
    centre = np.argwhere(np.asarray(image.dataobj) > 300).mean(axis=0)
    return nibabel.affines.apply_affine(image.affine, centre) * [-1, -1, 1]


@pytest.mark.parametrize(
    "name",
    ["ge_head_tilt_unequal", "philips_phantom_thin", "seg_liver_dcmqi", "enhanced_ct_2frame"],
)
def test_a_real_series_has_its_known_values_and_place(images, name, tmp_path):
    facts, found = facts_of(images / name), read(images / name)
    (volume,) = found.volumes
    values = volume.values()
    assert not found.said("failed")
    assert list(values.shape) == facts["shape_zyx"]
    assert (values.min(), values.max()) == (facts["hu_min"], facts["hu_max"])
    assert values.mean(dtype=float) == pytest.approx(facts["hu_mean"], abs=1e-3)
    for number, known in enumerate(facts["per_slice"]):
        assert volume.geometry.positions[number] == pytest.approx(known["position"], abs=1e-3)
        assert (values[number] > 300).sum() == known["voxels_over_300"]

    write_nifti(volume, path := tmp_path / "series.nii")
    axes = nibabel.load(path).affine[:3, :3]
    assert axes.T @ axes == pytest.approx(np.diag(np.diag(axes.T @ axes)), abs=1e-5)
    written = SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(path))
    assert np.array_equal(written, values) == volume.geometry.regular
    if centroid := facts["centroid_over_300_lps_gap_weighted"]:
        allowed = 0.01 if volume.geometry.regular else 1.5
        assert np.linalg.norm(bone_centroid(path) - centroid) < allowed
    if name == "philips_phantom_thin":
        assert len(found.series[0].data) < volume.pixels.nbytes / 3


def in_syntax(images, ending):
    (path,) = (images / "transfer_syntaxes").glob(f"*_1.2.840.10008.1.{ending}.dcm")
    return path


@pytest.mark.parametrize("ending", LOSSLESS)
def test_lossless_syntaxes_are_bit_exact(images, ending):
    (volume,) = read(in_syntax(images, ending)).volumes
    assert np.array_equal(volume.pixels[0], pydicom.dcmread(in_syntax(images, "2.1")).pixel_array)
    assert volume.values().min() == -3024


@pytest.mark.parametrize(
    ("ending", "mean_error"), [("2.4.81", 2), ("2.4.91", 2), ("2.4.51", 10), ("2.4.50", 20)]
)
def test_lossy_syntaxes_come_close_in_hu(images, ending, mean_error):
    (exact,), (lossy,) = (read(in_syntax(images, each)).volumes for each in ("2.1", ending))
    assert np.abs(lossy.values() - exact.values()).mean() < mean_error


@pytest.mark.parametrize("ending", ["2.4.53", "2.4.55"])
def test_retired_jpeg_syntaxes_are_refused_by_name(images, ending):
    found = read(in_syntax(images, ending))
    (message,) = found.said("failed").values()
    assert not found.series
    assert f"1.2.840.10008.1.{ending}" in message
    assert "JPEG" in message


@pytest.mark.parametrize("ending", [*LOSSLESS, "2.4.50", "2.4.51"])
def test_a_file_cut_short_is_refused_in_any_syntax(images, ending, tmp_path):
    data = in_syntax(images, ending).read_bytes()
    (tmp_path / "cut").write_bytes(data[: len(data) * 9 // 10])
    found = read(tmp_path)
    assert not found.series
    assert "cut" in found.said("failed")


def test_a_localizer_is_left_out(images):
    found = read(images / "philips_localizer")
    assert not found.series
    assert found.said("left_out")["I10"] == "A localizer."


@pytest.mark.parametrize("name", ["CT_AVM.nii.gz", "CT_pitch.nii.gz"])
def test_an_8_bit_nifti_keeps_its_values_and_is_not_called_hu(images, name, tmp_path):
    facts, found = facts_of(images / "nifti_head_ct")[name], read(images / "nifti_head_ct" / name)
    (volume,) = found.volumes
    assert not found.series[0].hounsfield
    assert "not HU" in found.said("note")[name]
    assert volume.values().mean(dtype=float) == pytest.approx(facts["mean"], rel=1e-5)
    if facts["centroid_lps"]:
        write_nifti(volume, tmp_path / "out.nii")
        assert bone_centroid(tmp_path / "out.nii") == pytest.approx(facts["centroid_lps"], abs=0.01)
