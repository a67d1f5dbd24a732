"""A stored series as de-identified DICOM images, for a segmentation to refer to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from pydicom import Dataset
from pydicom.dataset import FileMetaDataset
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, MRImageStorage
from pydicom.valuerep import format_number_as_ds

from app.imaging.geometry import Geometry
from app.imaging.volume import Volume

# Type 2 fields: a valid image has them, and they may be empty.
EMPTY = (
    "PatientBirthDate",
    "StudyDate",
    "StudyTime",
    "AccessionNumber",
    "ReferringPhysicianName",
    "Manufacturer",
    "PositionReferenceIndicator",
    "PatientPosition",
    "Laterality",
    "AcquisitionNumber",
)
EMPTY_MR = ("ScanOptions", "MRAcquisitionType", "RepetitionTime", "EchoTime", "EchoTrainLength")


@dataclass(frozen=True)
class SeriesIdentity:
    patient: str
    study: str
    study_uid: str
    series_uid: str
    frame_of_reference_uid: str
    instance_uids: Sequence[str]
    """One for each slice."""
    modality: str = "CT"
    sex: str = ""


def decimals(numbers: Sequence[float]) -> list[str]:
    return [format_number_as_ds(round(float(number), 8)) for number in numbers]


def slice_headers(geometry: Geometry, identity: SeriesIdentity) -> list[Dataset]:
    """An image without pixels for each slice."""
    shared = {
        **dict.fromkeys(EMPTY, ""),
        "SpecificCharacterSet": "ISO_IR 192",
        "PatientName": f"{identity.patient}^",
        "PatientID": identity.patient,
        "PatientSex": identity.sex if identity.sex in ("M", "F", "O") else "",
        "PatientIdentityRemoved": "YES",
        "DeidentificationMethod": "Rebuilt from pixels and geometry alone",
        "StudyID": identity.study[:16],
        "StudyInstanceUID": identity.study_uid,
        "SeriesInstanceUID": identity.series_uid,
        "FrameOfReferenceUID": identity.frame_of_reference_uid,
        "SeriesNumber": 1,
        "Modality": identity.modality,
        "ImageType": ["DERIVED", "SECONDARY", "AXIAL" if identity.modality == "CT" else "OTHER"],
        "ImageOrientationPatient": decimals(geometry.orientation),
        "PixelSpacing": decimals(geometry.pixel_spacing),
        "SliceThickness": decimals([geometry.slice_thickness or geometry.slice_widths.min()])[0],
        "Rows": geometry.rows,
        "Columns": geometry.columns,
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 16,
        "BitsStored": 16,
        "HighBit": 15,
    }
    if identity.modality == "MR":
        shared |= dict.fromkeys(EMPTY_MR, "")
        shared |= {
            "SOPClassUID": MRImageStorage,
            "ScanningSequence": "RM",
            "SequenceVariant": "NONE",
        }
    else:
        shared |= {"SOPClassUID": CTImageStorage, "KVP": ""}
    headers = []
    for number, (uid, position) in enumerate(
        zip(identity.instance_uids, geometry.positions, strict=True), 1
    ):
        own = {
            "SOPInstanceUID": uid,
            "InstanceNumber": number,
            "ImagePositionPatient": decimals(position),
        }
        header = Dataset()
        for keyword, value in (shared | own).items():
            setattr(header, keyword, value)
        header.file_meta = FileMetaDataset()
        header.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        headers.append(header)
    return headers


def slice_images(volume: Volume, identity: SeriesIdentity) -> Iterator[Dataset]:
    """Each slice as an image. Whole-numbered pixels are exact; others are rounded to 16 bits."""
    pixels = volume.pixels
    scale = 1.0
    if fractional := pixels.dtype.kind == "f":
        scale = max(float(np.abs(pixels).max()), 1e-3) / 32767
    for number, image in enumerate(slice_headers(volume.geometry, identity)):
        plane = np.rint(pixels[number] / scale).astype(np.int16) if fractional else pixels[number]
        signed = plane.dtype.kind == "i"
        image.PixelRepresentation = int(signed)
        image.RescaleSlope = format_number_as_ds(volume.slopes[number] * scale)
        image.RescaleIntercept = format_number_as_ds(volume.intercepts[number])
        if volume.padding is not None and not fractional:
            image.add_new("PixelPaddingValue", "SS" if signed else "US", volume.padding)
        image.add_new("PixelData", "OW", plane.astype(plane.dtype.newbyteorder("<")).tobytes())
        yield image
