import io
import zlib

import highdicom
import imagecodecs
import nibabel
import numpy as np
import pydicom
import pytest
import SimpleITK

from app.imaging.geometry import Geometry
from app.imaging.masks.dicom_series import SeriesIdentity, slice_images
from app.imaging.masks.mask import Mask
from app.imaging.masks.nifti import write_nifti_mask
from app.imaging.masks.reading import read_mask
from app.imaging.masks.seg import Segment, write_seg
from app.imaging.masks.seg_reading import DEFLATED_FRAMES, read_seg
from app.imaging.volume import Volume
from consensus.masks import MaskError
from tests.dicom_files import ORIENTATIONS, uid

SHAPE = (6, 21, 13)
GEOMETRIES = {
    name: Geometry.stack(
        SHAPE, pixel_spacing=(0.8, 1.1), gaps=2.5, orientation=cosines, centre=(9, -30, 70)
    )
    for name, cosines in ORIENTATIONS.items()
} | {
    "tilted": Geometry.stack(SHAPE, gaps=3, tilt_degrees=-20),
    "unequal": Geometry.stack(SHAPE, gaps=[2, 2, 2, 5, 5], tilt_degrees=18.5),
}
everywhere = pytest.mark.parametrize("geometry", GEOMETRIES.values(), ids=list(GEOMETRIES))


def hook(shift=0):
    voxels = np.zeros(SHAPE, dtype=bool)
    voxels[1, 2:15, 1:3] = voxels[1, 2:4, 1:8] = voxels[2, 3, 2] = voxels[4, 5:7, 2] = True
    return Mask.from_array(np.roll(voxels, shift, axis=1))


def identity(count=SHAPE[0]):
    return SeriesIdentity(
        "P1", "C1", uid("study"), uid("series"), uid("frame"), [uid(n) for n in range(count)]
    )


def seg_of(geometry, *masks, **options):
    segments = [Segment(f"finding_{n}", mask, "Hématome\\aigu") for n, mask in enumerate(masks)]
    return write_seg(
        segments, geometry, identity(), description="Fused", uids=(uid("a"), uid("b")), **options
    )


def read(path, geometry, **options):
    with path.open("rb") as stream:
        return read_mask(stream, geometry, **options)


@everywhere
def test_nifti_keeps_patient_coordinates_and_comes_back_in_any_axis_order(geometry, tmp_path):
    path = tmp_path / "mask.nii"
    write_nifti_mask(hook(), geometry, path)
    image = SimpleITK.ReadImage(path)
    marked = np.argwhere(SimpleITK.GetArrayFromImage(image))
    found = np.array([image.TransformIndexToPhysicalPoint(at[::-1].tolist()) for at in marked])
    drawn = geometry.to_patient(np.argwhere(hook().to_array()))
    apart = np.linalg.norm(found[:, None] - drawn, axis=-1)
    assert max(apart.min(axis=0).max(), apart.min(axis=1).max()) < (
        1e-3 if geometry.regular else 2.6
    )
    assert read(path, geometry) == hook()
    turned = nibabel.load(path).as_reoriented(np.array([[2, -1], [0, -1], [1, 1]]))
    turned.to_filename(tmp_path / "turned.nii")
    assert read(tmp_path / "turned.nii", geometry) == hook()


@pytest.mark.parametrize(
    ("change", "difference"),
    [
        ({"shape": (7, 21, 13)}, "0.50 mm from slice"),
        ({"centre": (3, 0, 0)}, "3.00 mm from slice"),
        ({"centre": (0, 0, 1)}, "1.00 mm from slice"),
        ({"pixel_spacing": (0.5, 0.5)}, "1.000 × 1.000 mm, not 0.500 × 0.500"),
        ({"gaps": 2}, "1.00 mm apart, not 2.00"),
        ({"orientation": (0.96, 0.28, 0, -0.28, 0.96, 0)}, "turned by 16.3°"),
    ],
)
def test_a_mask_that_does_not_fit_is_refused_with_the_difference(change, difference, tmp_path):
    write_nifti_mask(hook(), Geometry.stack(SHAPE), tmp_path / "mask.nii")
    with pytest.raises(MaskError, match=difference):
        read(tmp_path / "mask.nii", Geometry.stack(**{"shape": SHAPE} | change))


@everywhere
def test_seg_keeps_overlapping_segments_on_their_source_slices(geometry):
    masks = hook(), hook(1)
    data = seg_of(geometry, *masks)
    seg = highdicom.seg.segread(io.BytesIO(data))
    voxels = seg.get_pixels_by_source_instance(
        identity().instance_uids, assert_missing_frames_are_empty=True
    )
    np.testing.assert_array_equal(voxels, np.stack([mask.to_array() for mask in masks], axis=-1))
    assert seg.SegmentsOverlap == "YES"
    assert seg.SegmentSequence[0].SegmentDescription.startswith("Hématome")
    assert [segment.mask for segment in read_seg(data, geometry).segments] == list(masks)


def test_seg_can_refer_to_the_frames_of_one_image():
    frames = {
        name: (pydicom.uid.EnhancedCTImageStorage, uid("all"), 6 - n)
        for n, name in enumerate(identity().instance_uids)
    }
    seg = pydicom.dcmread(io.BytesIO(seg_of(GEOMETRIES["axial"], hook(), frames=frames)))
    sources = [
        frame.DerivationImageSequence[0].SourceImageSequence[0]
        for frame in seg.PerFrameFunctionalGroupsSequence
    ]
    assert {(item.ReferencedSOPInstanceUID, item.ReferencedFrameNumber) for item in sources} == {
        (uid("all"), n) for n in (5, 4, 2)
    }
    assert len(seg.ReferencedSeriesSequence[0].ReferencedInstanceSequence) == 1


@pytest.mark.parametrize("sides", [(181, 217), (3, 3), (5, 7), (8, 8), (9, 10), (7, 9), (11, 4)])
def test_frames_that_end_inside_a_byte_come_back(sides):
    geometry = Geometry.stack((6, *sides))
    voxels = np.random.default_rng(0).random(geometry.shape) < 0.5
    voxels[:, -1, -1] = True
    data = seg_of(geometry, Mask.from_array(voxels))
    bits = np.frombuffer(pydicom.dcmread(io.BytesIO(data)).PixelData, np.uint8)
    assert np.unpackbits(bits, bitorder="little")[: voxels.size].sum() == voxels.sum()
    assert read_seg(data, geometry).segments[0].mask == Mask.from_array(voxels)


def packed(frame):
    return np.packbits(frame, bitorder="little").tobytes()


@pytest.mark.parametrize(
    ("syntax", "bits", "encode"),
    [
        (DEFLATED_FRAMES, 1, lambda frame: zlib.compress(packed(frame), wbits=-15)),
        (DEFLATED_FRAMES, 8, lambda frame: zlib.compress(frame.tobytes(), wbits=-15)),
        (pydicom.uid.DeflatedExplicitVRLittleEndian, 1, None),
        (pydicom.uid.ExplicitVRLittleEndian, 1, packed),
        (pydicom.uid.JPEGLSLossless, 8, imagecodecs.jpegls_encode),
        (
            pydicom.uid.JPEG2000Lossless,
            1,
            lambda frame: imagecodecs.jpeg2k_encode(frame, codecformat="j2k", bitspersample=1),
        ),
        (pydicom.uid.MPEG2MPML, 1, packed),
    ],
)
def test_a_seg_is_read_however_it_is_packed_or_its_syntax_is_named(syntax, bits, encode):
    geometry, stream = GEOMETRIES["tilted"], io.BytesIO()
    seg = pydicom.dcmread(io.BytesIO(seg_of(geometry, hook())))
    frames = encode and list(map(encode, seg.pixel_array))
    if syntax == pydicom.uid.ExplicitVRLittleEndian:
        seg.PixelData = b"".join(frames)
    elif frames:
        seg.add_new("PixelData", "OB", pydicom.encaps.encapsulate(frames))
        seg["PixelData"].is_undefined_length = True
    seg.BitsAllocated, seg.BitsStored, seg.HighBit = bits, bits, bits - 1
    seg.file_meta.TransferSyntaxUID = syntax
    pydicom.dcmwrite(stream, seg, implicit_vr=False, little_endian=True, force_encoding=True)
    if syntax == pydicom.uid.MPEG2MPML:
        with pytest.raises(MaskError, match="transfer syntax MPEG2"):
            read_seg(stream.getvalue(), geometry)
    else:
        assert read_seg(stream.getvalue(), geometry).segments[0].mask == hook()


def test_a_wrong_or_damaged_seg_is_refused():
    data = seg_of(GEOMETRIES["axial"], hook())
    with pytest.raises(MaskError, match="turned by"):
        read_seg(data, GEOMETRIES["oblique"])
    with pytest.raises(ValueError, match=r"damaged|cut short"):
        read_seg(data[:-60], GEOMETRIES["axial"])


@pytest.mark.parametrize(
    ("name", "truths"),
    [
        ("liver", ["liver_seg"]),
        ("partial_overlaps", ["partial_overlaps-1", "partial_overlaps-2", "partial_overlaps-3"]),
    ],
)
def test_segs_from_dcmqi_match_their_own_label_maps(reference_data, name, truths):
    folder = reference_data / "images" / "seg_liver_dcmqi"
    slices = [pydicom.dcmread(path) for path in folder.glob("0?.dcm")]
    positions = sorted((tuple(each.ImagePositionPatient) for each in slices), key=lambda at: at[2])
    geometry = Geometry(
        512, 512, slices[0].PixelSpacing, slices[0].ImageOrientationPatient, positions
    )
    segments = read_seg((folder / f"{name}.dcm").read_bytes(), geometry).segments
    maps = [
        SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(folder / f"{truth}.nrrd"))
        for truth in truths
    ]
    expected = [Mask.from_array(each == value) for each in maps for value in np.unique(each)[1:]]
    assert sorted(each.mask.encode() for each in segments) == sorted(
        each.encode() for each in expected
    )


@pytest.mark.parametrize("dtype", ["int16", "uint16", "float32"])
def test_the_series_is_read_back_by_simpleitk(dtype, tmp_path):
    geometry = GEOMETRIES["oblique"]
    pixels = np.random.default_rng(0).uniform(0, 3000, SHAPE).astype(dtype)
    volume = Volume(pixels, geometry, intercepts=(-1024,) * 6)
    for image in slice_images(volume, identity()):
        image.save_as(tmp_path / f"{image.InstanceNumber}.dcm", enforce_file_format=True)
    image = SimpleITK.ReadImage(SimpleITK.ImageSeriesReader.GetGDCMSeriesFileNames(str(tmp_path)))
    np.testing.assert_allclose(SimpleITK.GetArrayFromImage(image), volume.values(), atol=0.06)
    assert image.TransformIndexToPhysicalPoint((3, 7, 5)) == pytest.approx(
        geometry.to_patient((5, 7, 3)), abs=1e-3
    )
