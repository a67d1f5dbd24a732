"""CT values come out in HU, or the series says that they may not."""

import imagecodecs
import numpy as np
import pytest
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate

from tests.app.imaging.reading import read
from tests.dicom_files import series_datasets, small_head, write_datasets

HEAD = small_head(4)
HU = HEAD.pixels.astype(np.int32)
TWELVE = {"BitsStored": 12, "HighBit": 11}
UNSIGNED = {"PixelRepresentation": 0}
OFFSET = {**UNSIGNED, **TWELVE, "RescaleIntercept": -1024}
ENCODERS = {
    uid.JPEG2000Lossless: lambda words: imagecodecs.jpeg2k_encode(words, codecformat="j2k"),
    uid.JPEGLSLossless: imagecodecs.jpegls_encode,
    uid.JPEGLosslessSV1: lambda words: imagecodecs.jpeg8_encode(
        words, lossless=True, predictor=1, bitspersample=16
    ),
}


def come_in(folder, words, syntax=None, edit=None, **fields):
    datasets = series_datasets(HEAD, **fields)
    for dataset, plane in zip(datasets, (words & 0xFFFF).astype("<u2"), strict=True):
        dataset.PixelData = plane.tobytes()
        if syntax:
            dataset.add_new("PixelData", "OB", encapsulate([ENCODERS[syntax](plane)]))
            dataset.file_meta.TransferSyntaxUID = syntax
        if edit:
            edit(dataset)
    write_datasets(folder, datasets)
    found = read(folder)
    return found.series[0], found.volumes[0]


@pytest.mark.parametrize(
    ("words", "fields", "note"),
    [
        (HU & 0xFFF, UNSIGNED | TWELVE, "read as signed"),
        (HU, UNSIGNED | TWELVE, "read as signed"),
        (HU, UNSIGNED, "read as signed"),
        (HU, {"RescaleSlope": None, "RescaleIntercept": None}, None),
        (HU, {"RescaleType": "HU"}, None),
        (HU, {"RescaleType": "US"}, "unspecified"),
        (HU, {"PhotometricInterpretation": "MONOCHROME1"}, "shown as usual"),
        ((HU + 1024) << 4, OFFSET | {"HighBit": 15}, None),
        (HU + 1024, OFFSET | {"HighBit": 15}, None),
    ],
)
def test_values_that_can_be_told_come_out_in_hu(tmp_path, words, fields, note):
    series, volume = come_in(tmp_path, words, **fields)
    assert np.array_equal(volume.values(), HU)
    assert (series.hounsfield, series.doubts) == (True, [])
    assert [note in each for each in series.notes] == [True] * bool(note)


@pytest.mark.parametrize("syntax", [None, *ENCODERS])
@pytest.mark.parametrize(("words", "fields"), [(HU + 1024, OFFSET), (HU & 0xFFF, TWELVE)])
def test_bits_above_those_stored_are_masked(tmp_path, syntax, words, fields):
    overlay = np.random.default_rng(0).integers(0, 16, HU.shape) << 12
    assert np.array_equal(come_in(tmp_path, words | overlay, syntax, **fields)[1].values(), HU)


@pytest.mark.parametrize(
    ("words", "fields", "doubt"),
    [
        (HU + 1024, {"RescaleSlope": None, "RescaleIntercept": None}, "no rescale"),
        (HU + 1024, {}, "usual values"),
        (HU, {"RescaleIntercept": -1024}, "usual values"),
        (np.clip(HU, 0, 80) * 3, {}, "usual values"),
        (HU + 1024, OFFSET | {"PixelRepresentation": 1}, "wrapped"),
    ],
)
def test_values_that_belie_their_header_are_held(tmp_path, words, fields, doubt):
    series, _ = come_in(tmp_path, words, **fields)
    assert doubt in series.doubts[0]
    assert series.hounsfield == (doubt == "wrapped")


@pytest.mark.parametrize(
    "fields",
    [
        {"RescaleType": "Z_EFF"},
        {"RescaleType": "mg/ml"},
        {"ImageType": ["DERIVED", "PRIMARY", "AXIAL", "ELECTRON_DENSITY"]},
        {"SeriesDescription": "Head Effective-Z"},
    ],
)
def test_a_declared_map_is_not_called_hu(tmp_path, fields):
    series, _ = come_in(tmp_path, HU, **fields)
    assert (series.hounsfield, series.doubts, len(series.notes)) == (False, [], 1)


@pytest.mark.parametrize("modality", ["CT", "MR"])
def test_inverted_pixels_are_turned_the_usual_way(tmp_path, modality):
    fields = OFFSET | {"PhotometricInterpretation": "MONOCHROME1", "Modality": modality}
    series, volume = come_in(tmp_path, 4095 - (HU + 1024), **fields)
    assert np.array_equal(volume.values(), HU)
    assert bool(series.doubts) == (modality == "CT")


@pytest.mark.parametrize("ends", [(-2000, -1990), (63546, 63536)])
def test_a_range_of_padding_is_all_padding(tmp_path, ends):
    def pad(dataset):
        for keyword, end in zip(("PixelPaddingValue", "PixelPaddingRangeLimit"), ends, strict=True):
            dataset.add_new(keyword, "SS" if end < 0 else "US", end)

    words = HU.copy()
    words[:, 0, :11] = np.arange(-2000, -1989)
    _, volume = come_in(tmp_path, words, edit=pad)
    assert np.array_equal(volume.pixels == volume.padding, words < -1000)


def test_a_look_up_table_gives_the_values(tmp_path):
    def add_table(dataset):
        table = Dataset()
        table.add_new("LUTDescriptor", "US", [4096, 0, 16])
        table.add_new("LUTData", "US", list(range(0, 8192, 2)))
        dataset.ModalityLUTSequence = [table]

    _, volume = come_in(tmp_path, HU + 1024, edit=add_table, Modality="MR", **OFFSET)
    assert np.array_equal(volume.values(), 2 * (HU + 1024))


def test_slices_of_two_pixel_types_are_one_series(tmp_path):
    def flip(dataset):
        dataset.PixelRepresentation = dataset.InstanceNumber % 2

    _, volume = come_in(tmp_path, HU + 1024, edit=flip, RescaleIntercept=-1024)
    assert np.array_equal(volume.values(), HU)


@pytest.mark.parametrize("wrong", [1, 2, 4])
@pytest.mark.parametrize(
    "fields",
    [
        {"RescaleIntercept": 0},
        {"RescaleIntercept": None},
        {"RescaleIntercept": -1000},
        {"RescaleSlope": 2},
        {"RescaleSlope": 1.02},
    ],
)
def test_one_slice_with_a_wrong_rescale_holds_its_series(tmp_path, wrong, fields):
    def spoil(dataset):
        dataset.update(fields if dataset.InstanceNumber == wrong else {})

    series, _ = come_in(tmp_path, HU + 1024, edit=spoil, **OFFSET)
    assert f"between slices {max(wrong - 1, 1)} and {max(wrong, 2)}" in series.doubt


def test_rescales_that_differ_and_are_right_hold_nothing(tmp_path):
    slopes, intercepts = np.array([1, 0.5, 1, 1]), np.array([-1024, -1000, 0, -1024])

    def rescale(dataset):
        dataset.RescaleSlope = float(slopes[dataset.InstanceNumber - 1])
        dataset.RescaleIntercept = float(intercepts[dataset.InstanceNumber - 1])

    values = HU.copy()
    values[-1] = -1000  # Above the head.
    words = ((values.T - intercepts) / slopes).T.astype(np.int32)
    series, volume = come_in(tmp_path, words, edit=rescale)
    assert np.array_equal(volume.values(), values)
    assert series.doubts == []
