import io

import nibabel
import numpy as np
import pytest
import SimpleITK

from app.imaging.geometry import Geometry
from app.imaging.masks.dicom_series import SeriesIdentity, slice_images
from app.imaging.masks.mask import Mask
from app.imaging.masks.nifti import write_nifti_mask
from app.imaging.masks.reading import read_mask, read_segments
from app.imaging.masks.seg import Segment, write_seg
from app.imaging.resampling import orthogonal_grid
from app.imaging.volume import Volume
from consensus.masks import MaskError
from tests.dicom_files import ORIENTATIONS, uid
from tests.mask_files import itk_image, write_scaled, write_slicer

SHAPE = (8, 21, 13)
OBLIQUE = Geometry.stack(
    SHAPE, pixel_spacing=(0.8, 1.1), gaps=2.5, orientation=ORIENTATIONS["oblique"]
)
IRREGULAR = {
    "tilted": Geometry.stack(SHAPE, gaps=5, tilt_degrees=17),
    "tilted back": Geometry.stack(SHAPE, gaps=3, tilt_degrees=-20),
    "barely tilted": Geometry.stack(SHAPE, pixel_spacing=(0.2, 0.2), gaps=5, tilt_degrees=2),
    "unequal": Geometry.stack(SHAPE, gaps=[2, 2, 2, 5, 5, 5, 5]),
    "both": Geometry.stack(SHAPE, gaps=[4.22] * 3 + [1.14] + [7.38] * 3, tilt_degrees=18.5),
}
irregular = pytest.mark.parametrize("geometry", IRREGULAR.values(), ids=list(IRREGULAR))
IDENTITY = SeriesIdentity("P", "C", uid("a"), uid("b"), uid("c"), [uid(n) for n in range(8)])
HOOK = np.zeros(SHAPE, dtype=bool)
HOOK[3, 4:15, 2:4] = HOOK[3, 4:6, 2:8] = HOOK[4, 5, 3] = HOOK[6, 7:9, 3] = True


def read(path, geometry, **options):
    return read_mask(io.BytesIO(path.read_bytes()), geometry, **options).to_array()


def through(image, path, geometry):
    SimpleITK.WriteImage(image, path)
    return read(path, geometry)


def random_geometry(rng):
    runs = np.repeat(rng.uniform(0.5, 8, 3), rng.integers(1, 4, 3))
    cosines = np.round(list(ORIENTATIONS.values())[rng.integers(len(ORIENTATIONS))], 6)
    geometry = Geometry.stack(
        (len(runs) + 1, 9, 7), gaps=runs, orientation=cosines, tilt_degrees=rng.uniform(-30, 30)
    )
    rounded = np.round(geometry.orientation, rng.choice([3, 6]))
    return Geometry(9, 7, (0.9, 1.2), rounded, np.round(geometry.positions, 2))


def test_an_export_keeps_each_slices_volume_and_comes_back_exactly(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "mask.nii"
    for geometry in [*IRREGULAR.values(), *(random_geometry(rng) for _ in range(20))]:
        for number in range(geometry.shape[0]):
            voxels = np.zeros(geometry.shape, dtype=bool)
            voxels[number] = rng.random(geometry.shape[1:]) < 0.5
            write_nifti_mask(mask := Mask.from_array(voxels), geometry, path)
            image = nibabel.load(path)
            volume = np.count_nonzero(image.dataobj) * np.prod(image.header.get_zooms()) / 1000
            assert volume == pytest.approx(mask.volume_ml(geometry), rel=0.05)
            np.testing.assert_array_equal(read(path, geometry), voxels)


def test_equally_spaced_tilted_slices_are_exported_one_for_one():
    grid = orthogonal_grid(IRREGULAR["tilted"])
    assert grid.heights == pytest.approx(IRREGULAR["tilted"].heights, abs=1e-4)


@irregular
def test_a_part_of_an_export_comes_back(geometry, tmp_path):
    write_nifti_mask(Mask.from_array(HOOK), geometry, tmp_path / "mask.nii")
    image = SimpleITK.ReadImage(tmp_path / "mask.nii")
    box = Mask.from_array(SimpleITK.GetArrayFromImage(image)).box
    np.testing.assert_array_equal(through(image[box[::-1]], tmp_path / "a.mha", geometry), HOOK)


def test_an_edited_export_follows_most_planes_and_loses_no_thin_lesion(tmp_path):
    geometry, path = IRREGULAR["both"], tmp_path / "mask.nii"
    voxels = np.zeros(SHAPE, dtype=bool)
    voxels[5, 2:6, 2:6] = True
    write_nifti_mask(Mask.from_array(voxels), geometry, path)
    edited = SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(path))
    last = np.flatnonzero(edited.any(axis=(1, 2)))[-1]
    edited[last + 1] = edited[last]
    edited[last, np.flatnonzero(edited[last].any(axis=1))[0], 10] = voxels[5, 2, 10] = 1
    image = itk_image(edited, orthogonal_grid(geometry))
    np.testing.assert_array_equal(through(image, path, geometry), voxels)


def test_a_mask_on_finer_planes_from_the_first_slice_to_the_last_is_read(tmp_path):
    geometry = IRREGULAR["unequal"]
    finer = Geometry.stack((17, 21, 13), gaps=26 / 16)
    nearest = np.abs(finer.heights[:, None] - geometry.heights).argmin(axis=1)
    image = itk_image(HOOK[nearest], finer)
    np.testing.assert_array_equal(through(image, tmp_path / "a.nii", geometry), HOOK)


def as_itk_loads(geometry, folder, order=1):
    """The hook, drawn on the series as SimpleITK reads it from DICOM."""
    names = [str(folder / f"{number}.dcm") for number in range(len(HOOK))]
    images = slice_images(Volume(HOOK.astype("i2"), geometry), IDENTITY)
    for name, image in zip(names, images, strict=True):
        image.save_as(name, enforce_file_format=True)
    return SimpleITK.ReadImage(names[::order]) > 0


@irregular
@pytest.mark.parametrize("order", [1, -1])
def test_a_mask_drawn_in_itk_is_taken_slice_for_slice(geometry, order, tmp_path):
    image = as_itk_loads(geometry, tmp_path, order)
    for name, part in (("a.nii.gz", image), ("a.nrrd", image[1:9, 3:16, 1:7])):
        np.testing.assert_array_equal(through(part, tmp_path / name, geometry), HOOK)


@irregular
def test_a_seg_of_a_mask_drawn_in_itk_is_taken_slice_for_slice(geometry, tmp_path):
    image = as_itk_loads(geometry, tmp_path)
    corners = [image.TransformIndexToPhysicalPoint((0, 0, k)) for k in range(len(HOOK))]
    loaded = Geometry(21, 13, geometry.pixel_spacing, geometry.orientation, corners)
    segments = [Segment("bleed", Mask.from_array(HOOK))]
    data = write_seg(segments, loaded, IDENTITY, description="", uids=(uid(1), uid(2)))
    assert read_mask(io.BytesIO(data), geometry) == segments[0].mask


def test_a_sheared_mask_is_placed_and_one_resampled_otherwise_is_refused(tmp_path):
    geometry = IRREGULAR["tilted"]
    affine = np.eye(4)
    affine[:3] = np.column_stack(
        [geometry.column_step, geometry.row_step, (0, 0, 5), geometry.to_patient((2, 1, 0))]
    )
    part = HOOK[2:, 1:].T.astype("u1")
    nibabel.Nifti1Image(part, np.diag([-1, -1, 1, 1]) @ affine).to_filename(tmp_path / "a.nii")
    np.testing.assert_array_equal(read(tmp_path / "a.nii", geometry), HOOK)
    with pytest.raises(MaskError, match=r"turned by 17.0°.*tilted"):
        through(itk_image(HOOK, Geometry.stack(SHAPE, gaps=5)), tmp_path / "b.nii", geometry)


@pytest.mark.parametrize("ending", ["nii.gz", "nrrd", "mha"])
def test_a_mask_may_cover_less_or_more_than_the_series_in_any_axis_order(ending, tmp_path):
    image, path = itk_image(HOOK, OBLIQUE), tmp_path / f"a.{ending}"
    padded = SimpleITK.ConstantPad(image, (2, 0, 3), (1, 4, 0))
    for part in (image[2:8, 4:15, 3:7], padded, padded[:12, 2:, 5:]):
        for code in ("LPS", "SRA", "PIL"):
            turned = SimpleITK.DICOMOrient(part, code)
            np.testing.assert_array_equal(through(turned, path, OBLIQUE), HOOK)
    assert through(image[:, :, 3:4], path, OBLIQUE).sum(axis=(1, 2))[3] == HOOK[3].sum()
    padded[0, 0, 5] = padded[5, 5, 0] = 1
    with pytest.raises(MaskError, match="2 of its voxels are outside"):
        through(padded, path, OBLIQUE)
    with pytest.raises(MaskError, match=r"5.00 mm apart, not 2.50"):
        through(image[:, :, ::2], path, OBLIQUE)


@pytest.mark.parametrize("dtype", ["int16", "uint8", "int8"])
def test_labels_stored_with_a_slope_are_whole(dtype, tmp_path):
    labels = HOOK * 1
    labels[0, 0, :2] = 2, 37
    path = write_scaled(tmp_path / "a.nii", labels, OBLIQUE, dtype)
    assert not (nibabel.load(path).get_fdata() == 1).any()
    np.testing.assert_array_equal(read(path, OBLIQUE, label=1), HOOK)


def test_probabilities_are_cut_only_where_they_are_expected(tmp_path):
    chances = np.where(HOOK, 0.6, 0.4)
    chances[3, 4, 2] = 1
    path = write_scaled(tmp_path / "a.nii", chances, OBLIQUE, "uint8")
    np.testing.assert_array_equal(read(path, OBLIQUE, probabilities=True), HOOK)
    for label in (None, 1):
        with pytest.raises(MaskError, match="not whole labels"):
            read(path, OBLIQUE, label=label)


def test_slicers_segments_are_chosen_by_name_or_number(tmp_path):
    other, dot = np.roll(HOOK, 1, axis=1), np.zeros(SHAPE, dtype=bool)
    dot[7, 20, 12] = True
    layers = [(HOOK + 2 * dot)[2:, 1:], other[2:, 1:]]
    segments = [("Bleed", 0, 1), ("Oedema", 1, 1), ("Dot", 0, 2)]
    path = write_slicer(tmp_path / "a.seg.nrrd", OBLIQUE, layers, segments, (2, 1, 0))
    for options, expected in (
        ({"label": "bleed"}, HOOK),
        ({"label": "Segment_2"}, other),
        ({"label": 2}, dot),
        ({"is_wanted": "Oedema".__eq__}, other),
    ):
        np.testing.assert_array_equal(read(path, OBLIQUE, **options), expected)
    for label in (None, 1, "cyst"):
        with pytest.raises(MaskError, match=r"1 \(Bleed\), 1 \(Oedema\), 2 \(Dot\). Give the name"):
            read(path, OBLIQUE, label=label)
    write_slicer(path, OBLIQUE, [HOOK, other], [("a", None, None), ("b", None, None)])
    assert read_segments(io.BytesIO(path.read_bytes()), OBLIQUE) == [
        ("a", Mask.from_array(HOOK)),
        ("b", Mask.from_array(other)),
    ]


def test_a_mask_that_may_be_mirrored_is_refused(tmp_path):
    geometry, path = Geometry.stack(SHAPE), tmp_path / "a.nii"
    image = nibabel.load(write_scaled(tmp_path / "b.nii", HOOK, geometry))
    image.set_qform(np.diag([-1, 1, 1, 1]) @ image.affine, 1)
    image.to_filename(path)
    with pytest.raises(MaskError, match="qform and sform disagree"):
        read(path, geometry)
    nibabel.Nifti1Image(HOOK.T.astype("u1"), None).to_filename(path)
    with pytest.raises(MaskError, match="no orientation"):
        read(path, geometry)
