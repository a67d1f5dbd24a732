"""A head that was scanned in pieces comes in whole, with every value in its place."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.imaging import joining
from app.imaging.geometry import Geometry
from app.imaging.headers import SeriesHeader
from app.imaging.series import SeriesImages
from app.imaging.stored import decode_series
from app.imaging.volume import Volume
from tests.app.imaging.reading import read
from tests.dicom_files import series_datasets, uid, write_datasets, write_series

RAMP = np.array([6.0, -4.0, 5.0])


def points_of(geometry):
    return geometry.to_patient(np.moveaxis(np.indices(geometry.shape), 0, -1))


def piece(start, count, gap=5, tilt=0, spacing=1, side=24):
    """A ramp through the patient, scanned upwards from `start` mm."""
    geometry = Geometry.stack(
        (count, side, side),
        gaps=gap,
        tilt_degrees=tilt,
        pixel_spacing=(spacing, spacing),
        centre=(0, 0, start + gap * (count - 1) / 2),
    )
    return Volume(np.rint(points_of(geometry) @ RAMP - 500).astype(np.int16), geometry)


def write_as_one(folder, *volumes):
    datasets = [dataset for volume in volumes for dataset in series_datasets(volume)]
    for number, dataset in enumerate(datasets, 1):
        dataset.InstanceNumber, dataset.SOPInstanceUID = number, uid("slice", number)
    write_datasets(folder, datasets)


@settings(max_examples=15, deadline=None)
@given(st.floats(-18, 18), st.floats(-18, 18), st.sampled_from([0.8, 1, 1.25]), st.integers(4, 16))
def test_every_value_stays_where_it_is_in_the_patient(lower, upper, spacing, count):
    volumes = piece(0, count, 2.5, lower, spacing), piece(2.5 * count + 1.25, 8, 5, upper)
    pieces = [joining.Piece(SeriesImages.of(v, SeriesHeader(), ""), 0, 0) for v in volumes]
    (scan,) = joining.find_scans(pieces)
    joined = joining.join(scan)
    points = points_of(joined.index.geometry)
    values = decode_series(joined.data, joined.index).values()
    inside = np.zeros(values.shape, dtype=bool)
    for volume in volumes:
        index = volume.geometry.to_index(points)
        inside |= ((index >= 0) & (index <= np.array(volume.geometry.shape) - 1)).all(axis=-1)
        # Nothing that was scanned lies beyond the first or last slice.
        slices = joined.index.geometry.to_index(points_of(volume.geometry))[..., 0]
        assert slices.min() >= -0.6
        assert slices.max() <= len(joined) - 0.4
    errors = np.abs(values - (points @ RAMP - 500))[inside]
    assert np.percentile(errors, 90) <= 1
    assert errors.max() < 2.6 * np.abs(RAMP).sum()
    assert not joined.doubts


@pytest.mark.parametrize("upper", [{"tilt": 10}, {"spacing": 0.75, "side": 32}])
@pytest.mark.parametrize("as_one", [True, False])
def test_pieces_are_kept_as_acquired_beside_the_whole(tmp_path, upper, as_one):
    volumes = piece(0, 8), piece(40, 12, **upper)
    if as_one:
        write_as_one(tmp_path, *volumes)
    for number, volume in enumerate(() if as_one else volumes):
        write_series(tmp_path, volume, SeriesNumber=number)
    found = read(tmp_path)
    assert [series.fragment for series in found.series] == [True, True, False]
    *kept, whole = found.volumes
    assert sorted(v.pixels.tolist() for v in kept) == sorted(v.pixels.tolist() for v in volumes)
    assert len(whole.pixels) == 20
    assert np.array_equal(whole.values()[8:], volumes[1].pixels)
    assert (whole.values()[:, 2:-2, 2:-2] != joining.OUTSIDE_HU).all()
    assert not found.series[2].doubts


def test_a_stretch_at_another_spacing_in_the_middle_is_no_gap(tmp_path):
    write_as_one(tmp_path, piece(0, 5), piece(25, 4, spacing=1.2), piece(45, 5))
    found = read(tmp_path)
    assert [(len(each), each.doubts) for each in found.series if not each.fragment] == [(14, [])]


def test_pieces_with_a_stretch_between_them_are_held(tmp_path):
    write_as_one(tmp_path, piece(0, 8), piece(60, 8, tilt=10))
    assert "about 20 mm between" in read(tmp_path).series[-1].doubts[0]


def test_a_series_whose_tilt_changes_to_and_fro_is_held(tmp_path):
    datasets = series_datasets(piece(0, 8))
    for dataset in datasets[::2]:
        dataset.ImageOrientationPatient = [1, 0, 0, 0, 1, 0.01]
    write_datasets(tmp_path, datasets)
    assert ["to and fro" in series.doubt for series in read(tmp_path).series] == [True, True]


def test_pieces_that_fit_no_grid_are_held(tmp_path):
    write_as_one(tmp_path, piece(0, 8, spacing=5), piece(40, 8, spacing=0.01))
    assert ["one piece" in series.doubt for series in read(tmp_path).series] == [True, True]


def test_a_doubt_about_a_piece_is_a_doubt_about_the_whole(tmp_path):
    write_series(tmp_path, piece(0, 8), NumberOfSeriesRelatedInstances=9)
    write_series(tmp_path, piece(40, 8, tilt=10), SeriesNumber=3)
    assert "declares 9 files" in read(tmp_path).series[-1].doubt


def test_each_reconstruction_is_joined_with_its_own_kind(tmp_path):
    for number, (start, kernel) in enumerate(
        [(0, "H31s"), (0, "H70h"), (40, "H70h"), (40, "H30s")]
    ):
        volume = piece(start, 8, tilt=start / 4)
        pixels = volume.pixels + (1000 if kernel == "H70h" else 0)
        pixels[:, 0, 0] = -1000
        fields = {"SeriesNumber": number, "ConvolutionKernel": kernel}
        write_series(tmp_path, Volume(pixels, volume.geometry), **fields)
    middles = [volume.values()[:, 12, 12] > 300 for volume in read(tmp_path).volumes[4:]]
    assert sorted(set(middle.tolist()) == {True} for middle in middles) == [False, True]
    assert [len(set(middle.tolist())) for middle in middles] == [1, 1]


@pytest.mark.parametrize(
    ("start", "fields"),
    [(0, {}), (80, {}), (40, {"SeriesDescription": "C-spine"}), (40, {"ContrastBolusVolume": 9})],
)
def test_other_scans_are_not_joined(tmp_path, start, fields):
    write_series(tmp_path, piece(0, 8))
    write_series(tmp_path, piece(start, 8, tilt=10), SeriesNumber=3, **fields)
    assert [series.fragment for series in read(tmp_path).series] == [False, False]
