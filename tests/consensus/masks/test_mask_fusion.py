import json
from dataclasses import astuple

import nibabel
import numpy as np
import pytest
import SimpleITK
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from app.cli import main
from app.imaging.geometry import Geometry
from app.imaging.masks.mask import grid_of
from consensus.compiling import compiled
from consensus.masks import (
    Grid,
    MaskError,
    agreement,
    compare,
    dice,
    find_lone_lesions,
    fuse,
    label_lesions,
)
from consensus.masks.files import read_masks


def ball(centre, radius, shape=(20, 30, 34)):
    axes = np.ogrid[tuple(map(slice, shape))]
    return sum((axis - at) ** 2 for axis, at in zip(axes, centre, strict=True)) <= radius**2


def readers(seed, count=4):
    rng = np.random.default_rng(seed)
    return [ball(rng.normal((10, 14, 18), 1), rng.uniform(4, 7)) for _ in range(count)]


def test_staple_matches_the_reference_values(reference_data):
    folders = sorted((reference_data / "masks").glob("LIDC*"))
    assert len(folders) == 12
    for folder in folders:
        expected = json.loads((folder / "staple.json").read_text())
        masks = read_masks([folder / reader["file"] for reader in expected["readers"]]).masks
        fusion = fuse(masks, region="whole")
        for rate in ("sensitivity", "specificity"):
            wanted = [reader[rate] for reader in expected["readers"]]
            assert getattr(fusion, rate) == pytest.approx(wanted, abs=1e-6), folder.name
        assert fusion.mask.sum() == expected["staple"]["fused_voxels_ge_0_5"]
        total = fusion.probability.sum(dtype=float)
        assert total == pytest.approx(expected["staple"]["probability_sum"], rel=1e-6)
        voted = fuse(masks, method="majority").mask.sum()
        assert voted == expected["voxels_with_at_least_k_votes"][str(len(masks) // 2 + 1)]


@pytest.mark.parametrize("count", [2, 3, 5, 9, 17])
def test_staple_matches_simpleitk_voxel_for_voxel(count):
    masks = readers(count, count)
    images = [SimpleITK.GetImageFromArray(mask.astype(np.uint8)) for mask in masks]
    expected = SimpleITK.GetArrayFromImage(SimpleITK.STAPLE(images, 1.0, 1.0))
    np.testing.assert_allclose(fuse(masks, region="whole").probability, expected, atol=1e-5)


@given(st.integers(0, 999), st.integers(1, 30))
def test_the_default_ignores_background_and_memory_order(seed, margin):
    masks = readers(seed)
    tight = fuse(masks)
    padded = fuse([np.asfortranarray(np.pad(mask, margin) * np.int16(255)) for mask in masks])
    np.testing.assert_array_equal(padded.probability, np.pad(tight.probability, margin))
    np.testing.assert_array_equal(padded.mask, np.pad(tight.mask, margin))
    assert padded.sensitivity == pytest.approx(tight.sensitivity)


def test_a_shifted_reader_is_outvoted_and_iterations_are_capped():
    truth = ball((10, 14, 9), 6)
    masks = [truth, ball((10, 15, 9), 6), ball((10, 14, 26), 6)]
    fusion = fuse(masks)
    assert dice(fusion.mask, truth) > 0.9
    assert fusion.sensitivity[2] < 0.01
    capped = fuse(masks, max_iterations=2)
    assert (capped.iterations, capped.converged) == (2, False)


def test_empty_full_and_equal_masks():
    empty, some = np.zeros((20, 30, 34), dtype=bool), ball((9, 9, 9), 4)
    assert not fuse([empty] * 3).probability.any()
    assert np.isnan(fuse([empty] * 3).sensitivity).all()
    assert fuse([~empty] * 3, region="whole").mask.all()
    np.testing.assert_array_equal(fuse([some] * 3).probability, some)
    np.testing.assert_array_equal(fuse([some, some, empty]).mask, some)
    np.testing.assert_array_equal(fuse([some[9]] * 2).mask, some[9])
    assert not fuse([some, empty, empty]).mask.any()
    with pytest.raises(MaskError, match=r"\(19, 30, 34\)"):
        fuse([some, some[1:]])


@pytest.mark.parametrize("region", ["lesion", "whole"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_the_probabilities_above_zero_are_those_of_the_map(region, order):
    fusion = fuse([np.asarray(mask, order=order) for mask in readers(2)], region=region)
    where, chances = fusion.above_zero()
    np.testing.assert_array_equal(where, fusion.probability > 0)
    np.testing.assert_array_equal(chances, fusion.probability[where])


def test_a_thick_slice_counts_as_two_thin_ones():
    masks = readers(3)
    repeats = np.where(np.arange(20) < 10, 1, 2)
    square = Grid.regular(masks[0].shape)
    grid = Grid(square.origins, square.row_step, square.column_step, repeats.astype(float))
    doubled = [np.repeat(mask, repeats, axis=0) for mask in masks]
    assert fuse(masks, grid=grid).sensitivity == pytest.approx(fuse(doubled).sensitivity)
    assert dice(*masks[:2], grid) == pytest.approx(dice(*doubled[:2]))


def test_dice_and_surface_distance_match_simpleitk():
    masks, spacing = readers(5, 2), (2.5, 0.7, 0.4)
    images = [SimpleITK.GetImageFromArray(mask.astype(np.uint8)) for mask in masks]
    for image in images:
        image.SetSpacing(spacing[::-1])
    overlap = SimpleITK.LabelOverlapMeasuresImageFilter()
    overlap.Execute(*images)
    hausdorff = SimpleITK.HausdorffDistanceImageFilter()
    hausdorff.Execute(*(SimpleITK.BinaryContour(image, False, 0, 1) for image in images))
    (pair,) = compare(masks, Grid.regular(masks[0].shape, spacing))
    assert pair.dice == pytest.approx(overlap.GetDiceCoefficient())
    assert pair.distance.greatest == pytest.approx(hausdorff.GetHausdorffDistance())
    assert 0 < pair.distance.mean < pair.distance.percentile_95 <= pair.distance.greatest


def test_a_lesion_that_one_reader_drew_is_found_and_a_speck_is_not():
    shared, extra = ball((10, 14, 9), 5), ball((10, 14, 27), 3)
    masks = [shared, shared | extra, shared | ball((1, 1, 1), 0)]
    (lone,) = find_lone_lesions(masks, Grid.regular(shared.shape))
    assert (lone.reader, lone.volume_mm3, lone.voxel) == (1, extra.sum(), (10, 14, 27))


def test_lesions_connect_in_the_patient_on_tilted_slices():
    affine = np.eye(4)
    affine[1, 0] = 3
    upright = np.zeros((3, 9, 2), dtype=bool)
    upright[[0, 1, 2], [6, 3, 0], 0] = True
    assert label_lesions(upright, Grid.from_affine(upright.shape, affine))[1].tolist() == [0, 3]
    assert label_lesions(upright, Grid.regular(upright.shape))[1].tolist() == [0, 1, 1, 1]


@pytest.mark.parametrize("share", [0, 0.05, 0.15, 0.6, 1])
def test_lesions_are_those_that_scipy_labels(share):
    one, other = np.random.default_rng(0).random((2, 7, 12, 9)) < share
    grid, (expected, count) = Grid.regular(one.shape), ndimage.label(one, np.ones((3, 3, 3)))
    labels, sizes = label_lesions(one, grid)
    np.testing.assert_array_equal(labels, expected)
    assert sizes[1:].tolist() == np.bincount(expected.ravel())[1:].tolist()
    lone = [
        each for each in find_lone_lesions([one, other], grid, smallest_mm3=0) if not each.reader
    ]
    assert sorted(expected[each.voxel] for each in lone) == sorted(
        set(range(1, count + 1)) - set(expected[other])
    )


@pytest.mark.parametrize(("tilt", "tolerance"), [(0, 1e-5), (18.5, 0.1)])
def test_the_distance_transform_of_large_masks_agrees_with_the_tree(tilt, tolerance, monkeypatch):
    rng = np.random.default_rng(0)
    sparse = rng.random((20, 30, 34)) < 0.002
    sparse[:3] = sparse[8:12] = False
    masks = [*readers(5, 2), sparse, rng.random(sparse.shape) < 0.5, ball((19, 0, 33), 0)]
    gaps = rng.uniform(0.5, 4, 19)
    grid = grid_of(
        Geometry.stack(sparse.shape, pixel_spacing=(0.7, 0.4), gaps=gaps, tilt_degrees=tilt)
    )
    found = []
    for most in (0, np.inf):
        monkeypatch.setattr(agreement, "TREE_UP_TO_VOXELS", most)
        found.append([astuple(pair.distance) for pair in compare(masks, grid)])
    np.testing.assert_allclose(*found, atol=tolerance)


AFFINE = np.array([[0, -2.0, 0, 5], [0.5, 0, 0, -7], [0, 0, 0.8, 11], [0, 0, 0, 1]])


def run_fuse(folder, images, *options):
    paths = [folder / f"{number}.nii.gz" for number in range(len(images))]
    for image, path in zip(images, paths, strict=True):
        image.to_filename(path)
    arguments = ["fuse", *paths, "--out", folder / "fused.nii.gz", *options]
    return CliRunner().invoke(main, list(map(str, arguments)))


def test_the_command_fuses_files_in_any_axis_order(tmp_path):
    masks = readers(8, 3)
    images = [nibabel.Nifti1Image(mask.astype(np.uint8), AFFINE) for mask in masks]
    images[1] = images[1].as_reoriented(np.array([[2, -1], [0, 1], [1, -1]]))
    result = run_fuse(tmp_path, images, "--json", "--probability", tmp_path / "p.nii")
    report, expected = json.loads(result.stdout), fuse(masks)
    written = nibabel.load(tmp_path / "fused.nii.gz")
    np.testing.assert_array_equal(written.dataobj, expected.mask)
    np.testing.assert_allclose(written.affine, AFFINE)
    np.testing.assert_allclose(nibabel.load(tmp_path / "p.nii").dataobj, expected.probability)
    assert report["volume_ml"] == pytest.approx(expected.mask.sum() * 0.8 / 1000)
    pair = compare(masks, Grid.regular(masks[0].shape, (0.5, 2, 0.8)))[0]
    assert report["pairs"][0]["surface_distance_mm"]["mean"] == pytest.approx(pair.distance.mean)
    assert "Sensitivity" in run_fuse(tmp_path, images).stdout


def test_the_command_names_what_does_not_fit(tmp_path):
    mask = readers(1, 1)[0].astype(np.uint8)
    moved = AFFINE.copy()
    moved[0, 3] += 3
    several = mask * np.arange(34, dtype=np.uint8)
    for array, affine, message in (
        (mask, moved, "3.00 mm away"),
        (mask, AFFINE @ np.diag([2, 2, 2, 1]), "its voxels are 1 × 4 × 1.6 mm, not 0.5 × 2 × 0.8"),
        (mask[1:], AFFINE, "19 × 30 × 34"),
        (several, AFFINE, "not one mask"),
    ):
        images = [nibabel.Nifti1Image(mask, AFFINE), nibabel.Nifti1Image(array, affine)]
        result = run_fuse(tmp_path, images)
        assert result.exit_code == 1
        assert message in result.stderr
        assert not (tmp_path / "fused.nii.gz").exists()


def test_a_loop_compiles_where_numba_has_nowhere_to_keep_it():
    made = {}
    exec("def twice(number): return 2 * number", made)  # With no file, it has no folder either.
    assert compiled(made["twice"])(4) == 8
