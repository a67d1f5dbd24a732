"""NIfTI, NRRD and MetaImage images, as other programs write them."""

import gzip
import shutil
import tracemalloc

import nibabel
import numpy as np
import pytest
import SimpleITK

from tests.app.imaging.reading import read
from tests.dicom_files import ORIENTATIONS, small_volume


def write_with_itk(volume, path, compressed=False):
    geometry, image = volume.geometry, SimpleITK.GetImageFromArray(volume.pixels)
    axes = geometry.affine[:3, :3]
    image.SetSpacing(np.linalg.norm(axes, axis=0).tolist())
    image.SetDirection((axes / np.linalg.norm(axes, axis=0)).ravel().tolist())
    image.SetOrigin(geometry.positions[0])
    path.parent.mkdir(parents=True, exist_ok=True)
    SimpleITK.WriteImage(image, path, compressed)


@pytest.mark.parametrize("ending", ["nrrd", "nhdr", "mha", "mhd"])
@pytest.mark.parametrize("compressed", [False, True])
def test_an_image_has_its_values_in_their_place_even_from_a_zip(tmp_path, ending, compressed):
    volumes = [
        small_volume(
            seed, (4, 6, 5), pixel_spacing=(0.5, 0.7), gaps=3, orientation=ORIENTATIONS["oblique"]
        )
        for seed in (1, 2)
    ]
    for number, volume in enumerate(volumes):
        write_with_itk(volume, tmp_path / "scans" / str(number) / f"image.{ending}", compressed)
    found = read(shutil.make_archive(tmp_path / "all", "zip", tmp_path / "scans"))
    assert not found.notices
    for got, volume in zip(found.volumes, volumes, strict=True):
        assert np.array_equal(got.values(), volume.values())
        assert got.geometry.origins == pytest.approx(volume.geometry.origins, abs=1e-4)
        assert got.geometry.orientation == pytest.approx(volume.geometry.orientation, abs=1e-5)
        assert got.geometry.pixel_spacing == pytest.approx((0.5, 0.7))


def test_a_header_without_its_voxels_and_a_mask_are_named(tmp_path):
    write_with_itk(volume := small_volume(), tmp_path / "scan.mhd")
    (tmp_path / "scan.raw").unlink()
    volume.pixels[:] = volume.pixels > 1000
    write_with_itk(volume, tmp_path / "drawn.nrrd")
    found = read(tmp_path)
    assert "voxels is missing" in found.said("failed")["scan.mhd"]
    assert "segmentation" in found.said("left_out")["drawn.nrrd"]


@pytest.mark.parametrize(
    ("qform", "sform", "doubt"),
    [([1, 1, 1], [1, 1, 1], ""), ([-1, 1, 1], [1, 1, 1], "disagree"), (None, None, "mirrored")],
)
def test_a_file_that_leaves_left_and_right_open_is_held(tmp_path, qform, sform, doubt):
    image = nibabel.Nifti1Image(small_volume().pixels, None)
    if qform:
        image.set_qform(np.diag([*qform, 1]), "scanner")
        image.set_sform(np.diag([*sform, 1]), "scanner")
    image.to_filename(tmp_path / "a.nii")
    assert [doubt in each for each in read(tmp_path).series[0].doubts] == [True] * bool(doubt)


def test_a_tiny_file_that_declares_a_huge_volume_takes_no_memory(tmp_path):
    header = nibabel.Nifti1Image(np.zeros((2, 2, 2), np.int16), np.eye(4)).header
    header.set_data_shape((1024, 1024, 1024))
    (tmp_path / "a.nii.gz").write_bytes(gzip.compress(header.binaryblock + bytes(4)))
    read(tmp_path)  # Loads the modules.
    tracemalloc.start()
    found = read(tmp_path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "cut short" in found.said("failed")["a.nii.gz"]
    assert peak < 2**24
