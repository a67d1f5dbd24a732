"""Writes generated volumes as DICOM, the way a scanner would.

    volume = small_volume(seed=1, tilt_degrees=18.5, gaps=[4, 4, 7])   # or a phantom's volume
    write_series(folder, volume, PatientID="P1", StudyInstanceUID=uid("study", 1))

Any DICOM keyword can be given; None leaves the field out.
"""

from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.dataelem import RawDataElement
from pydicom.dataset import FileMetaDataset
from pydicom.tag import Tag
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, MRImageStorage, generate_uid

from app.imaging.geometry import AXIAL, Geometry
from app.imaging.volume import Volume

ORIENTATIONS = {
    "axial": AXIAL,
    "prone": (-1, 0, 0, 0, -1, 0),
    "mirrored": (-1, 0, 0, 0, 1, 0),
    "decubitus": (0, 1, 0, -1, 0, 0),
    "coronal": (1, 0, 0, 0, 0, -1),
    "sagittal": (0, 1, 0, 0, 0, -1),
    "oblique": (0.96, 0.28, 0, -0.2688, 0.9216, -0.28),
}

IDENTITY = {
    "PatientName": "Quillfeather^Zebedee",
    "PatientID": "MRN7734219",
    "PatientBirthDate": "19570314",
    "PatientSex": "M",
    "AccessionNumber": "ACC5510387",
    "StudyDate": "20190622",
    "StudyTime": "101500",
    "InstitutionName": "Saint Wilgefortis Infirmary",
    "ReferringPhysicianName": "Thistlewood^Ottoline",
}


def uid(*parts):
    """The same UID for the same parts."""
    return generate_uid(entropy_srcs=[repr(parts)])


def small_volume(seed=0, shape=(4, 16, 16), **geometry):
    """Random int16 HU on `Geometry.stack(shape, **geometry)`."""
    pixels = np.random.default_rng(seed).integers(-1000, 1500, shape, dtype=np.int16)
    return Volume(pixels, Geometry.stack(shape, **geometry))


def small_head(slices=6, side=48, **geometry):
    """Air, a skull and a brain that differs from slice to slice, in int16 HU."""
    radius = np.hypot(*(np.indices((side, side)) - side / 2)) / side
    pixels = [
        np.select([radius < 0.36, radius < 0.42], [30 + number, 1400], -1000)
        for number in range(slices)
    ]
    return Volume(np.array(pixels, np.int16), Geometry.stack((slices, side, side), **geometry))


def put_raw(dataset, keyword, vr, value):
    """Store bytes that pydicom would not write by itself."""
    value += b" " * (len(value) % 2)
    tag = Tag(keyword)
    dataset._dict[tag] = RawDataElement(tag, vr, len(value), value, 0, False, True)
    dataset.set_original_encoding(False, True, dataset._character_set)


def _decimals(numbers):
    return [f"{number:.6f}" for number in numbers]


def series_datasets(volume, **fields):
    """One data set for each slice. The UIDs that are not given follow from the other fields."""
    geometry = volume.geometry
    fields = {**IDENTITY, "Modality": "CT", "SeriesNumber": 2, **fields}
    visit = [fields[name] for name in ("PatientID", "AccessionNumber", "StudyDate")]
    study = fields.setdefault("StudyInstanceUID", uid(*visit))
    series = fields.setdefault("SeriesInstanceUID", uid(study, fields["SeriesNumber"]))
    datasets = []
    for number, pixels in enumerate(volume.pixels):
        values = {
            "SpecificCharacterSet": "ISO_IR 192",
            "SOPClassUID": MRImageStorage if fields["Modality"] == "MR" else CTImageStorage,
            "SOPInstanceUID": uid(series, number, fields.get("AcquisitionNumber")),
            "FrameOfReferenceUID": uid(study, "frame"),
            "ImageType": ["ORIGINAL", "PRIMARY", "AXIAL"],
            "SeriesDescription": "Head",
            "Manufacturer": "Synthetic",
            "ManufacturerModelName": "Phantom 1",
            "InstanceNumber": number + 1,
            "ImagePositionPatient": _decimals(geometry.positions[number]),
            "ImageOrientationPatient": _decimals(geometry.orientation),
            "PixelSpacing": _decimals(geometry.pixel_spacing),
            "SliceThickness": geometry.slice_thickness,
            "RescaleSlope": volume.slopes[number],
            "RescaleIntercept": volume.intercepts[number],
            "Rows": geometry.rows,
            "Columns": geometry.columns,
            "SamplesPerPixel": 1,
            "PhotometricInterpretation": "MONOCHROME2",
            "BitsAllocated": 16,
            "BitsStored": 16,
            "HighBit": 15,
            "PixelRepresentation": int(pixels.dtype.kind == "i"),
            **fields,
        }
        dataset = Dataset()
        for keyword, value in values.items():
            if value is not None:
                setattr(dataset, keyword, value)
        if volume.padding is not None:
            dataset.add_new(
                "PixelPaddingValue", "SS" if volume.padding < 0 else "US", volume.padding
            )
        dataset.add_new("PixelData", "OW", pixels.tobytes())
        dataset.file_meta = FileMetaDataset()
        dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        datasets.append(dataset)
    return datasets


def write_datasets(folder, datasets):
    """Save under names that say nothing of the order. Returns the paths, in the order given."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"IM{dataset.SOPInstanceUID[-12:]}" for dataset in datasets]
    for dataset, path in zip(datasets, paths, strict=True):
        dataset.save_as(path, enforce_file_format=True)
    return paths


def write_series(folder, volume, **fields):
    return write_datasets(folder, series_datasets(volume, **fields))
