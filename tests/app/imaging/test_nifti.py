from itertools import permutations, product

import nibabel
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.imaging.geometry import Geometry
from app.imaging.nifti_writer import write_nifti
from app.imaging.resampling import orthogonal_grid, resample_mask, resample_volume
from app.imaging.volume import Volume
from tests.app.imaging.reading import read, read_nifti
from tests.dicom_files import ORIENTATIONS, small_volume


def test_every_axis_order_gives_the_same_slices_in_the_same_place(tmp_path):
    volume = small_volume(1, (4, 6, 5), pixel_spacing=(0.5, 0.6), gaps=3, centre=(10, -20, 30))
    write_nifti(volume, tmp_path / "plain.nii")
    plain = nibabel.load(tmp_path / "plain.nii")
    for order, signs in product(permutations(range(3)), product((1, -1), repeat=3)):
        plain.as_reoriented(np.column_stack([order, signs])).to_filename(tmp_path / "turned.nii")
        found = read_nifti(tmp_path / "turned.nii")
        assert np.array_equal(found.values(), volume.values())
        assert found.geometry.origins == pytest.approx(volume.geometry.origins, abs=1e-4)
        assert found.geometry.pixel_spacing == pytest.approx((0.5, 0.6))


def test_a_sheared_affine_is_read_as_a_tilted_series(tmp_path):
    affine = np.eye(4)
    affine[1:3, 2] = 1, 3
    nibabel.Nifti1Image(np.zeros((4, 4, 3), np.int16), affine).to_filename(tmp_path / "a.nii")
    geometry = read_nifti(tmp_path / "a.nii").geometry
    assert not geometry.regular
    assert np.diff(geometry.origins, axis=0).tolist() == [[0, -1, 3]] * 2


def test_a_file_of_several_volumes_is_refused_with_its_cause(tmp_path):
    nibabel.Nifti1Image(np.zeros((4, 4, 4, 2), np.int16), np.eye(4)).to_filename(tmp_path / "a.nii")
    assert "not one grey volume" in read(tmp_path).said("failed")["a.nii"]


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz"])
@pytest.mark.parametrize("keep", [0, 200, -4])
def test_a_file_cut_short_is_refused(tmp_path, name, keep):
    write_nifti(small_volume(), path := tmp_path / name)
    path.write_bytes(path.read_bytes()[:keep])
    assert "cut short" in read(path).said("failed")[name]


irregular = st.builds(
    Geometry.stack,
    st.just((6, 12, 10)),
    orientation=st.sampled_from(list(ORIENTATIONS.values())),
    tilt_degrees=st.floats(-30, 30),
    gaps=st.lists(st.floats(2, 7), min_size=5, max_size=5),
)


def points_of(geometry):
    return geometry.to_patient(np.moveaxis(np.indices(geometry.shape), 0, -1))


@given(irregular)
def test_resampling_keeps_a_ramp_where_it_is_in_the_patient(geometry):
    ramp = np.array([3.0, -2.0, 1.0])
    result = resample_volume(Volume((points_of(geometry) @ ramp).astype(np.float32), geometry))
    points = points_of(result.geometry)
    # Each voxel has the value of the nearest slice, straight above or below it.
    above = (points @ geometry.normal)[..., None] - geometry.origins @ geometry.normal
    nearest = np.take_along_axis(above, np.abs(above).argmin(-1)[..., None], -1)
    points = points - nearest * geometry.normal
    index = geometry.to_index(points)
    inside = ((index[..., 1:] >= 0) & (index[..., 1:] <= [11, 9])).all(axis=-1)
    assert result.geometry.regular
    assert inside.any()
    assert result.values()[inside] == pytest.approx((points @ ramp)[inside], abs=0.4)


@given(irregular)
def test_padding_never_blends_into_tissue(geometry):
    pixels = np.full(geometry.shape, 40, dtype=np.int16)
    pixels[:, :3] = pixels[:, :, -2:] = -1200
    result = resample_volume(Volume(pixels, geometry, padding=-1200))
    assert set(np.unique(result.values())) == {-1200, 40}


@given(irregular, st.integers(0, 5))
def test_a_single_voxel_of_a_mask_survives_near_its_place(geometry, number):
    mask = np.zeros(geometry.shape, dtype=bool)
    mask[number, 3, 7] = True
    landed = orthogonal_grid(geometry).to_patient(np.argwhere(resample_mask(mask, geometry)))
    offsets = landed - geometry.to_patient([number, 3, 7])
    assert len(landed)
    assert np.abs(offsets @ geometry.normal).max() <= geometry.gaps.max() / 2 + 1e-3
    assert np.abs(offsets @ np.array([geometry.row_step, geometry.column_step]).T).max() < 0.57
