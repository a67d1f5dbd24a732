import nibabel
import numpy as np
import pytest

from app.imaging.geometry import Geometry
from app.imaging.nifti_writer import write_array, write_nifti
from app.imaging.volume import Volume

GRID = Geometry.stack((3, 5, 7), pixel_spacing=(0.5, 0.8), gaps=2, centre=(10, 20, 30))


@pytest.mark.parametrize("ending", [".nii", ".nii.gz"])
@pytest.mark.parametrize("dtype", [bool, np.uint16, np.float32])
def test_nibabel_reads_what_is_written(tmp_path, ending, dtype):
    array = (np.random.default_rng(0).random((7, 5, 3)).T * 300 - 100).clip(0).astype(dtype)
    write_array(array, GRID, path := tmp_path / f"a{ending}")
    image = nibabel.load(path)
    assert np.array_equal(np.asarray(image.dataobj).T, array)
    assert (image.affine @ [6, 4, 2, 1])[:3] == pytest.approx([-12.4, -21, 32])
    write_array(array, GRID, again := tmp_path / f"b{ending}")
    assert again.read_bytes() == path.read_bytes()


@pytest.mark.parametrize(("slope", "dtype"), [(2, np.int16), (0.5, np.float32)])
def test_each_slice_is_rescaled(tmp_path, slope, dtype):
    pixels = np.full(GRID.shape, 3, np.uint16)
    write_nifti(Volume(pixels, GRID, (1, slope, 1), (0, 0, -1024)), tmp_path / "a.nii.gz")
    image = nibabel.load(tmp_path / "a.nii.gz")
    assert image.get_data_dtype() == dtype
    assert image.get_fdata()[0, 0].tolist() == [3, 3 * slope, -1021]
