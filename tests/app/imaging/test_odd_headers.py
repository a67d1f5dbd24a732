"""Unusual and anonymised DICOM comes in whole, or is refused for its real cause."""

import zipfile

import imagecodecs
import numpy as np
import pytest
from pydicom import uid
from pydicom.encaps import encapsulate

from tests import dicom_files
from tests.app.imaging.reading import read
from tests.dicom_files import put_raw, series_datasets, small_volume, write_datasets

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

VOLUME = small_volume(1, (3, 4, 4), pixel_spacing=(0.5, 0.5))
UNNEEDED = (
    *("SeriesNumber", "InstanceNumber", "AcquisitionNumber", "EchoNumbers", "SliceThickness"),
    *("WindowCenter", "WindowWidth", "ImagesInAcquisition", "NumberOfSeriesRelatedInstances"),
    *("TemporalPositionIdentifier", "NumberOfFrames", "ContrastBolusVolume", "ImageType"),
    *("StudyDate", "PatientBirthDate", "PatientAge", "PatientName", "PatientSex", "HighBit"),
    *("SeriesDescription", "ConvolutionKernel", "PhotometricInterpretation", "PlanarConfiguration"),
    *("SharedFunctionalGroupsSequence", "ContrastBolusAgentSequence", "OtherPatientIDsSequence"),
)


def write_with(folder, keywords, vr, value):
    datasets = series_datasets(VOLUME)
    for dataset in datasets:
        for keyword in keywords:
            put_raw(dataset, keyword, vr, value)
    save(folder, datasets)


def save(folder, datasets):
    folder.mkdir(parents=True, exist_ok=True)
    for number, dataset in enumerate(datasets, len(list(folder.iterdir()))):
        dataset.preamble = bytes(128)
        dataset.save_as(folder / f"{number}.dcm")


def is_whole(volume, wanted=VOLUME):
    return np.array_equal(volume.values(), wanted.values())


@pytest.mark.parametrize(
    ("vr", "value"),
    [
        ("DS", b"n/a"),
        ("IS", b"NaN"),
        ("DS", b"1e999"),
        ("LO", b"\xff\xfe?"),
        ("FD", b"ab"),
        ("US", b""),
    ],
)
def test_odd_values_in_fields_that_no_pixel_depends_on_do_no_harm(tmp_path, vr, value):
    write_with(tmp_path, UNNEEDED, vr, value)
    found = read(tmp_path)
    assert not found.notices
    assert is_whole(*found.volumes)


@pytest.mark.parametrize(
    ("vr", "value"), [("DS", b"0,5\\0,5"), ("UT", b"0.5\\0.5"), ("DS", b".5\\.5\\")]
)
def test_a_spacing_is_read_however_it_is_spelt(tmp_path, vr, value):
    write_with(tmp_path, ["PixelSpacing"], vr, value)
    assert read(tmp_path).volumes[0].geometry.pixel_spacing == (0.5, 0.5)


@pytest.mark.parametrize(
    ("keyword", "vr", "value", "cause"),
    [
        ("PixelSpacing", "DS", b"0,5,0,5", "Pixel Spacing is not 2 numbers"),
        ("ImagePositionPatient", "DS", b"", "Image Position (Patient) is missing"),
        ("RescaleIntercept", "DS", b"HU", "Rescale Intercept is not a number"),
        ("BitsAllocated", "US", b"\x0c\0", "Bits Allocated"),
        ("PixelData", "OW", b"", "no pixel data"),
        ("PixelData", "OW", bytes(8), "8 of the 32 bytes"),
        ("PixelData", "OB", encapsulate([bytes(64)]), "transfer syntax"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, keyword, vr, value, cause):
    write_with(tmp_path, [keyword], vr, value)
    found = read(tmp_path)
    assert not found.series
    assert [cause in each and "damaged" not in each for each in found.said("failed").values()] == [
        True
    ] * 3


def test_a_jpeg_stream_may_have_bytes_after_its_end(tmp_path):
    datasets = series_datasets(VOLUME)
    for dataset, pixels in zip(datasets, VOLUME.pixels.view(np.uint16), strict=True):
        stream = imagecodecs.jpeg8_encode(pixels, lossless=True, predictor=1, bitspersample=16)
        dataset.add_new("PixelData", "OB", encapsulate([stream + b"padding " * 8]))
        dataset.file_meta.TransferSyntaxUID = uid.JPEGLosslessSV1
    write_datasets(tmp_path, datasets)
    assert is_whole(*read(tmp_path).volumes)


def test_a_zip_of_another_method_is_not_called_damaged(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("slice", b"data")
        archive.filelist[0].compress_type = 9
    assert "Deflate64" in read(tmp_path).said("failed")["slice"]


def anonymised(volume, how, keywords, **fields):
    datasets = series_datasets(volume, **fields)
    for number, dataset in enumerate(datasets):
        for keyword in keywords:
            scrambled = dicom_files.uid(keyword, number, fields)
            setattr(dataset, keyword, {"empty": "", "zero": "0.0.0", "scrambled": scrambled}[how])
    return datasets


@pytest.mark.parametrize("how", ["empty", "zero", "scrambled"])
@pytest.mark.parametrize(
    "keywords",
    [
        ["StudyInstanceUID"],
        ["SeriesInstanceUID"],
        ["SOPInstanceUID", "SOPClassUID", "FrameOfReferenceUID"],
        ["StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "FrameOfReferenceUID"],
    ],
)
@pytest.mark.parametrize("folders", [("all", "all"), ("soft", "bone")])
def test_a_study_comes_in_whole_whatever_became_of_its_uids(tmp_path, how, keywords, folders):
    volumes = [small_volume(seed, (3, 4, 4)) for seed in (1, 2)]
    for number, (volume, folder) in enumerate(zip(volumes, folders, strict=True)):
        save(tmp_path / folder, anonymised(volume, how, keywords, SeriesNumber=number))
    found = read(tmp_path)
    assert len(found.studies) == 1
    assert sorted(v.pixels.tolist() for v in found.volumes) == sorted(
        v.pixels.tolist() for v in volumes
    )
    assert [series.doubts for series in found.series] == [[], []]


@pytest.mark.parametrize("how", ["empty", "scrambled"])
def test_people_under_one_anonymous_header_are_never_one_study(tmp_path, how):
    for name in "ab":
        datasets = anonymised(
            small_volume(ord(name)),
            how,
            ["StudyInstanceUID"],
            SeriesInstanceUID=dicom_files.uid(name),
        )
        save(tmp_path / name, datasets)
    assert [len(study.series) for study in read(tmp_path).studies] == [1, 1]


SHARED_FRAME = {"AccessionNumber": "", "FrameOfReferenceUID": "1.2.3"}


@pytest.mark.parametrize(
    ("both", "second", "studies"),
    [
        ({}, {}, 1),
        (SHARED_FRAME, {}, 1),
        ({"AccessionNumber": ""}, {}, 2),
        ({"AccessionNumber": "P1", "PatientID": "P1"}, {}, 2),
        ({"PatientID": "ANONYMOUS"}, {}, 2),
        ({"StudyDate": ""}, {}, 2),
        ({"StudyDate": "19000101"}, {}, 2),
        ({}, {"SeriesNumber": 2}, 2),
        ({}, {"PatientID": "OTHER"}, 2),
        ({}, {"PatientName": "Other^Person"}, 2),
        ({}, {"StudyDate": "20190623"}, 2),
        ({}, {"StudyTime": "180000"}, 2),
        ({}, {"StudyDescription": "Cervical spine"}, 2),
        (SHARED_FRAME, {"AccessionNumber": "ACC2"}, 2),
    ],
)
def test_series_with_their_own_study_uids_are_one_study_only_if_all_else_agrees(
    tmp_path, both, second, studies
):
    for number, fields in ((2, both), (3, both | second)):
        own = {"StudyInstanceUID": dicom_files.uid(number), "SeriesNumber": number}
        save(tmp_path / str(number), series_datasets(small_volume(number), **own | fields))
    found = read(tmp_path)
    assert (len(found.studies), len(found.series)) == (studies, 2)


def test_a_study_with_several_series_is_never_joined_to_another(tmp_path):
    for study, number in ((1, 2), (1, 3), (2, 4)):
        fields = {"StudyInstanceUID": dicom_files.uid(study), "SeriesNumber": number}
        save(tmp_path / str(number), series_datasets(small_volume(number), **fields))
    assert [len(study.series) for study in read(tmp_path).studies] == [2, 1]


def test_scans_that_nothing_tells_apart_are_held(tmp_path):
    for seed in (1, 2):
        keywords = ["StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID"]
        save(tmp_path, anonymised(small_volume(seed), "empty", keywords))
    assert ["different people" in series.doubts[0] for series in read(tmp_path).series] == [
        True
    ] * 2


def test_slices_whose_positions_were_wiped_are_not_offered_one_by_one(tmp_path):
    save(tmp_path, series_datasets(small_volume(1, (6, 4, 4)), ImagePositionPatient=[0, 0, 0]))
    found = read(tmp_path)
    assert not found.series
    assert "one position" in found.notices[0].message
