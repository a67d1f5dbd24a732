"""Generated DICOM, with the faults that real exports have."""

import copy

import imagecodecs
import numpy as np
import pytest
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate
from pydicom.fileset import FileSet

from app.imaging.volume import Volume
from tests import dicom_files
from tests.app.imaging.reading import read
from tests.dicom_files import (
    ORIENTATIONS,
    series_datasets,
    small_volume,
    write_datasets,
    write_series,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

LONG = (10, 8, 8)


def same(found, volume):
    return np.array_equal(found.values(), volume.values()) and np.allclose(
        found.geometry.origins, volume.geometry.origins, atol=1e-4
    )


@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_order_comes_from_positions_not_names_numbers_or_the_tilt_tag(tmp_path, orientation):
    volume = small_volume(
        1, (6, 8, 10), orientation=ORIENTATIONS[orientation], tilt_degrees=20, gaps=[4, 4, 1, 7, 7]
    )
    datasets = series_datasets(volume, GantryDetectorTilt=-20)
    for dataset, number in zip(datasets, [4, 1, 6, 2, 5, 3], strict=True):
        dataset.InstanceNumber = number
    write_datasets(tmp_path, datasets)
    (found,) = read(tmp_path).volumes
    assert same(found, volume)


def test_a_cluttered_folder_gives_its_one_series(tmp_path):
    volume = small_volume(1, LONG)
    datasets = series_datasets(volume, StudyID="1")
    write_datasets(tmp_path, datasets)
    one = small_volume(2, (1, 8, 8))
    again = copy.deepcopy(datasets[3])
    again.SOPInstanceUID = dicom_files.uid("again")
    clutter = {
        "scout": series_datasets(one, SeriesNumber=1, ImageType=["ORIGINAL", "X", "LOCALIZER"])[0],
        "dose": series_datasets(one, SeriesNumber=9, SeriesDescription="Dose Report")[0],
        "capture": series_datasets(one, SOPClassUID=uid.SecondaryCaptureImageStorage)[0],
        "text": series_datasets(one, SeriesNumber=7, BurnedInAnnotation="YES")[0],
        "stray": series_datasets(one, PatientID="OTHER")[0],
        "copy": datasets[2],
        "rescan": again,
    }
    for name, dataset in clutter.items():
        dataset.save_as(tmp_path / name, enforce_file_format=True)
    index = FileSet()
    index.add(datasets[0])
    index.write(tmp_path / "disc")
    (tmp_path / "disc" / "DICOMDIR").rename(tmp_path / "DICOMDIR")
    found = read(*(path for path in tmp_path.iterdir() if path.is_file()))
    assert [same(each, volume) for each in found.volumes] == [True]
    assert not found.said("failed")
    assert len(found.said("left_out")) == len(clutter) + 1


def test_another_patients_slice_under_the_same_uids_stays_out(tmp_path):
    datasets = series_datasets(small_volume(1, LONG))
    datasets[-1].PatientID = "OTHER"
    write_datasets(tmp_path, datasets)
    assert [len(volume.pixels) for volume in read(tmp_path).volumes] == [9]


@pytest.mark.parametrize("numbered", [True, False])
def test_two_acquisitions_at_the_same_positions_become_two_series(tmp_path, numbered):
    scans = [small_volume(seed, LONG) for seed in (1, 2)]
    for number, scan in enumerate(scans):
        datasets = series_datasets(scan, AcquisitionNumber=number + 1)
        for dataset in datasets:
            dataset.InstanceNumber += 10 * number
            dataset.AcquisitionNumber = number + 1 if numbered else None
        write_datasets(tmp_path, datasets)
    assert [same(*pair) for pair in zip(read(tmp_path).volumes, scans, strict=True)] == [True] * 2


def test_echoes_of_an_mr_series_are_kept_apart(tmp_path):
    for echo in (1, 2):
        write_series(
            tmp_path, small_volume(echo), Modality="MR", EchoNumbers=echo, AcquisitionNumber=echo
        )
    series = read(tmp_path).series
    assert [(each.header.modality, each.hounsfield) for each in series] == [("MR", False)] * 2


def test_each_slice_has_its_own_rescale(tmp_path):
    plain = small_volume(1)
    volume = Volume(plain.pixels, plain.geometry, (1, 2, 0.5, 1), (-1024, 0, -1000, 7))
    write_series(tmp_path, volume)
    assert same(read(tmp_path).volumes[0], volume)


def test_unsigned_padding_on_signed_pixels_is_read_as_negative(tmp_path):
    plain = small_volume(1)
    write_series(tmp_path, Volume(plain.pixels, plain.geometry, padding=63536))
    assert read(tmp_path).volumes[0].padding == -2000


@pytest.mark.parametrize("bits", [13, 16])
def test_a_jpeg_2000_stream_whose_sign_disagrees_with_its_header(tmp_path, bits):
    volume = small_volume(1, (2, 32, 32))
    datasets = series_datasets(volume, BitsStored=bits, HighBit=bits - 1)
    for dataset, pixels in zip(datasets, volume.pixels, strict=True):
        unsigned = pixels.view(np.uint16) & (2**bits - 1)
        stream = imagecodecs.jpeg2k_encode(unsigned, codecformat="j2k", bitspersample=bits)
        dataset.add_new("PixelData", "OB", encapsulate([stream]))
        dataset.file_meta.TransferSyntaxUID = uid.JPEG2000Lossless
    write_datasets(tmp_path, datasets)
    assert same(read(tmp_path).volumes[0], volume)


def item(**fields):
    dataset = Dataset()
    dataset.update(fields)
    return [dataset]


@pytest.mark.parametrize("kind", [uid.EnhancedCTImageStorage, uid.EnhancedMRImageStorage])
def test_enhanced_frames_are_placed_and_rescaled_one_by_one(tmp_path, kind):
    plain = small_volume(1, tilt_degrees=10)
    volume = Volume(plain.pixels, plain.geometry, (1, 2, 3, 4), (0, -10, -20, -30))
    slices, order = series_datasets(volume, SOPClassUID=kind), [2, 0, 3, 1]
    file = copy.deepcopy(slices[0])
    file.NumberOfFrames, file.PixelData = 4, volume.pixels[order].tobytes()
    file.SharedFunctionalGroupsSequence = item(
        PixelMeasuresSequence=item(PixelSpacing=file.PixelSpacing),
        PlaneOrientationSequence=item(ImageOrientationPatient=file.ImageOrientationPatient),
    )
    file.PerFrameFunctionalGroupsSequence = [
        item(
            PlanePositionSequence=item(ImagePositionPatient=slices[n].ImagePositionPatient),
            PixelValueTransformationSequence=item(
                RescaleSlope=volume.slopes[n], RescaleIntercept=volume.intercepts[n]
            ),
        )[0]
        for n in order
    ]
    del file.ImagePositionPatient, file.ImageOrientationPatient, file.PixelSpacing
    write_datasets(tmp_path, [file])
    found = read(tmp_path)
    assert same(found.volumes[0], volume)
    assert [frame for _, frame in found.series[0].instances] == [1, 3, 0, 2]


@pytest.mark.parametrize("numbers", ["kept", "renumbered", "absent"])
@pytest.mark.parametrize("lost", [[1], [4], [4, 5], [8]])
def test_a_series_with_a_missing_slice_is_refused_or_else_held(tmp_path, lost, numbers):
    datasets = [d for n, d in enumerate(series_datasets(small_volume(1, LONG))) if n not in lost]
    for number, dataset in enumerate(datasets if numbers != "kept" else []):
        dataset.InstanceNumber = number + 1 if numbers == "renumbered" else None
    write_datasets(tmp_path, datasets)
    write_series(tmp_path, small_volume(2), SeriesNumber=3)
    found = read(tmp_path)
    doubts = {series.header.number: series.doubts for series in found.series}
    assert doubts.pop(3) == []
    if numbers == "kept":
        (message,) = found.said("failed").values()
        assert "Series 2 is incomplete" in message
        assert not doubts
    else:
        assert f"Slices {lost[0]} and {lost[0] + 1} lie {len(lost) + 1}.0 mm apart" in doubts[2][0]


@pytest.mark.parametrize("which", [0, 1, 2])
def test_a_series_with_an_unreadable_slice_is_refused_even_at_its_end(tmp_path, which):
    path = write_series(tmp_path, small_volume(1, (3, 4, 4)))[which]
    sound = path.read_bytes()
    for keep in range(0, len(sound), 19):
        path.write_bytes(sound[:keep])
        found = read(tmp_path)
        assert not found.series, keep
        assert path.name in found.said("failed")


@pytest.mark.parametrize(
    ("fields", "gap", "doubt", "note"),
    [
        ({"NumberOfSeriesRelatedInstances": 6}, 1, "declares 6 files, and has 5", ""),
        ({"NumberOfSeriesRelatedInstances": 5, "ImagesInAcquisition": 5}, 1, "", ""),
        ({"ImagesInAcquisition": 7}, 1, "declares 7 images, and 5 came", ""),
        ({"ImagesInAcquisition": 7}, 50, "", "other series"),
        ({"ImagesInAcquisition": 7}, 32, "may stop short", ""),
        ({"ImagesInAcquisition": 12}, 32, "", "other series"),
        ({"ImagesInAcquisition": 12}, 1, "may stop short", ""),
    ],
)
def test_a_declared_count_takes_in_a_localizer_and_other_series(tmp_path, fields, gap, doubt, note):
    datasets = series_datasets(small_volume(1, gaps=gap), **fields)
    scout = copy.deepcopy(datasets[0])
    scout.SOPInstanceUID, scout.ImageType = dicom_files.uid("scout"), ["DERIVED", "X", "LOCALIZER"]
    write_datasets(tmp_path, [*datasets, scout])
    (series,) = read(tmp_path).series
    for wanted, said in ((doubt, series.doubts), (note, series.notes)):
        assert [wanted in each for each in said] == [True] * bool(wanted)


@pytest.mark.parametrize(
    ("declared", "kept", "held"),
    [(32, slice(16), True), (32, slice(16, 32), True), (64, slice(32), False)],
)
def test_half_a_head_is_held_and_one_of_two_reconstructions_is_not(tmp_path, declared, kept, held):
    head = dicom_files.small_head(32, 16, gaps=5)
    write_datasets(tmp_path, series_datasets(head, ImagesInAcquisition=declared)[kept])
    (series,) = read(tmp_path).series
    assert ("may stop short" in (series.doubt or "")) == held


def test_one_reconstruction_of_a_head_in_two_pieces_is_measured_whole(tmp_path):
    datasets = series_datasets(dicom_files.small_head(28, 16, gaps=5), ImagesInAcquisition=56)
    for dataset in datasets[14:]:
        dataset.SeriesInstanceUID, dataset.SeriesNumber = dicom_files.uid("vertex"), 3
    write_datasets(tmp_path, datasets)
    assert [(len(s), s.doubt) for s in read(tmp_path).series] == [
        (14, None),
        (14, None),
        (28, None),
    ]


def test_a_corrupt_file_beside_a_whole_series_is_named_and_the_series_comes_in(tmp_path):
    write_series(tmp_path, small_volume(1))
    (tmp_path / "corrupt.dcm").write_bytes(b"\0" * 128 + b"DICM" + b"\xff" * 50)
    found = read(tmp_path)
    assert (len(found.series), list(found.said("failed"))) == (1, ["corrupt.dcm"])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_damage_anywhere_in_a_file_never_crashes_or_quotes_identity(tmp_path):
    path = write_series(tmp_path, small_volume(1, (2, 4, 4)))[0]
    sound, rng = path.read_bytes(), np.random.default_rng(0)
    for _ in range(150):
        data = np.frombuffer(sound, dtype=np.uint8).copy()
        data[rng.integers(128, len(data), 3)] = rng.integers(0, 256, 3)
        path.write_bytes(data.tobytes())
        assert not any("Quill" in notice.message for notice in read(tmp_path).notices)


@pytest.mark.parametrize(
    ("fields", "contrast"),
    [
        ({"SeriesDescription": "Head non-contrast"}, False),
        ({"SeriesDescription": "HEAD WITHOUT CONTRAST", "ContrastBolusAgent": "NONE"}, False),
        ({"SeriesDescription": "Brain post contrast"}, True),
        ({"SeriesDescription": "CTA_Head"}, True),
        ({"ContrastBolusAgent": "Omnipaque"}, True),
        ({"ContrastBolusAgent": "", "ContrastBolusRoute": "IV", "ContrastBolusVolume": 80}, True),
        ({"ContrastBolusRoute": "IV"}, True),
        ({"ContrastBolusTotalDose": 24}, True),
        ({"ContrastBolusRoute": "IV", "ContrastBolusVolume": 0}, False),
        ({"SeriesDescription": "Schädel mit KM"}, True),
        ({"SeriesDescription": "Schädel ohne KM"}, False),
    ],
)
def test_contrast_is_read_from_the_bolus_or_the_description(tmp_path, fields, contrast):
    write_series(tmp_path, small_volume(), **fields)
    assert read(tmp_path).series[0].header.contrast is contrast


def test_contrast_is_told_for_each_scan_of_a_series(tmp_path):
    write_series(tmp_path, small_volume(1), AcquisitionNumber=1)
    write_series(tmp_path, small_volume(2), AcquisitionNumber=2, ContrastBolusVolume=60)
    assert [series.header.contrast for series in read(tmp_path).series] == [False, True]
