import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage

from app.imaging.geometry import Geometry
from app.imaging.masks.interpolation import interpolate
from app.imaging.masks.mask import Mask, ProbabilityMap, grid_of
from app.imaging.masks.regions import grow_region, remove_islands
from consensus.masks import MaskError, dice

SHAPE = (3, 4, 5)
VOXELS = arrays(bool, SHAPE)
TILTED = Geometry.stack(
    (21, 90, 70), pixel_spacing=(0.8, 1.0), gaps=[1] * 10 + [4] * 10, tilt_degrees=25
)
SQUARE = Geometry.stack((21, 90, 70), pixel_spacing=(0.8, 1.0), gaps=2.5)


def points(geometry):
    return geometry.to_patient(np.moveaxis(np.indices(geometry.shape), 0, -1))


def ball(geometry, centre, radius):
    return np.linalg.norm(points(geometry) - centre, axis=-1) <= radius


def only(voxels, kept, axis=0):
    sparse = np.zeros_like(voxels)
    np.moveaxis(sparse, axis, 0)[kept] = np.moveaxis(voxels, axis, 0)[kept]
    return Mask.from_array(sparse)


@given(VOXELS, VOXELS)
def test_runs_behave_as_the_arrays_do(one, other):
    first, second = Mask.from_array(one), Mask.from_array(other)
    np.testing.assert_array_equal(Mask.decode(first.encode()).to_array(), one)
    assert Mask.from_runs(first.runs.tolist(), SHAPE) == first
    assert first | second == Mask.from_array(one | other)
    assert first - second == Mask.from_array(one & ~other)
    assert first.count == one.sum()
    np.testing.assert_array_equal(first.to_array(first.box), one[first.box])
    chances = (0.25 * one + 0.5 * other).astype(np.float32)
    stored = ProbabilityMap.from_array(chances).encode()
    np.testing.assert_array_equal(ProbabilityMap.decode(stored).to_array(), chances)


@pytest.mark.parametrize(
    "runs", [[1], [0, 61], [-1, 2], [0.5, 1], ["a", "b"], [2**62] * 4, [2**70, 1]]
)
def test_bad_runs_are_refused(runs):
    with pytest.raises(MaskError):
        Mask.from_runs(runs, SHAPE)


@pytest.mark.parametrize("geometry", [SQUARE, TILTED])
def test_a_ball_has_its_volume_and_is_stored_compactly(geometry):
    mask = Mask.from_array(ball(geometry, (0, 0, 0), 18))
    assert mask.volume_ml(geometry) == pytest.approx(4 / 3 * np.pi * 1.8**3, rel=0.02)
    assert len(mask.encode()) < mask.count / 8


@pytest.mark.parametrize("geometry", [SQUARE, TILTED])
def test_interpolation_follows_a_leaning_cone_in_millimetres(geometry):
    at = points(geometry)
    height = at @ geometry.normal
    axis = height[..., None] * (geometry.normal + np.array([0.2, 0, 0]))
    cone = np.linalg.norm(at - axis, axis=-1) <= 12 + 0.3 * height
    filled = interpolate(only(cone, [0, 20]), geometry).to_array()
    assert min(dice(*planes) for planes in zip(filled, cone, strict=True)) > 0.87
    assert dice(filled, cone) > 0.95
    np.testing.assert_array_equal(filled[[0, 20]], cone[[0, 20]])


def test_a_thin_drifting_crescent_keeps_its_thickness():
    at = points(SQUARE)
    reach = np.hypot(at[..., 0] - 0.15 * at[..., 2], at[..., 1])
    crescent = (reach > 24) & (reach < 27) & (at[..., 0] - 0.15 * at[..., 2] > 8)
    assert dice(interpolate(only(crescent, [0, 10, 20]), SQUARE).to_array(), crescent) > 0.8


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_each_lesion_is_filled_between_its_own_slices(axis):
    bars = np.zeros((2, *SQUARE.shape), dtype=bool)
    bars[0, 2:11, 2:11, 2:11] = bars[1, 6:15, 6:15, 6:15] = True
    bars[1] = np.roll(bars[1], 40, 2 if axis == 1 else 1)
    keys = only(bars[0], [2, 10], axis) | only(bars[1], [6, 14], axis)
    assert interpolate(keys, SQUARE, axis) == Mask.from_array(bars.any(axis=0))
    assert not interpolate(Mask.empty(SQUARE.shape), SQUARE, axis)


def test_a_tilted_series_is_interpolated_on_its_slices_only():
    with pytest.raises(MaskError, match="own slices"):
        interpolate(Mask.empty(TILTED.shape), TILTED, 1)


@pytest.mark.parametrize("geometry", [SQUARE, TILTED])
def test_growing_stops_at_a_radius_in_millimetres(geometry):
    seed = (10, 45, 30)
    flat = np.zeros(geometry.shape[1:])
    grown = grow_region(lambda _: flat, geometry, seed, low=-1, high=1, radius_mm=15).to_array()
    centre = geometry.to_patient(seed)
    assert not (grown & ~ball(geometry, centre, 15.8)).any()
    assert grown[ball(geometry, centre, 14.2)].all()


@given(st.integers(0, 999))
def test_growing_matches_connected_components(seed):
    geometry = Geometry.stack((6, 12, 9))
    values = np.random.default_rng(seed).uniform(0, 100, geometry.shape)
    values[2, 1, 7] = 20
    labels, _ = ndimage.label(values <= 40)
    grown = grow_region(values.__getitem__, geometry, (2, 1, 7), low=0, high=40, radius_mm=200)
    assert grown == Mask.from_array(labels == labels[2, 1, 7])
    with pytest.raises(MaskError, match="20 HU, outside"):
        grow_region(values.__getitem__, geometry, (2, 1, 7), low=30, high=40, radius_mm=9)


def test_islands_are_judged_by_volume_and_not_by_voxels():
    many, few = np.zeros((2, *TILTED.shape), dtype=bool)
    many[2, 10:20, 10:20] = few[18, 50:56, 50:56] = True
    assert grid_of(TILTED).volume(many) < 90 < grid_of(TILTED).volume(few)
    both = Mask.from_array(many | few)
    for limit in (0.09, None):
        assert remove_islands(both, TILTED, smaller_than_ml=limit) == Mask.from_array(few)
    assert remove_islands(both, TILTED, smaller_than_ml=0.01) == both


def test_a_mask_too_large_or_ragged_to_fuse_is_refused():
    shape, plane = (400, 512, 512), 512 * 512
    Mask.from_runs([plane, 30_000_000], shape).require_fusable()
    for runs, cause in (
        ([plane, 30_000_001], "30,000,001 voxels"),
        ([plane, plane] * 4, "ragged"),
        ([1, 1] * 250_001, "ragged"),
    ):
        with pytest.raises(MaskError, match=cause):
            Mask.from_runs(runs, shape).require_fusable()
