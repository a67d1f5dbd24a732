"""Writing DICOM SEG. Frames lie on the acquired slices, however those are tilted."""

import io
import re
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from typing import Any

import numpy as np
from pydicom import Dataset
from pydicom.uid import generate_uid

from app.imaging.geometry import Geometry
from app.imaging.masks.dicom_series import SeriesIdentity, decimals, slice_headers
from app.imaging.masks.mask import Mask

ABNORMAL_STRUCTURE = ("49755003", "SCT", "Morphologically abnormal structure")

Frames = Mapping[str, tuple[str, str, int | None]]


@dataclass(frozen=True)
class Segment:
    label: str
    mask: Mask
    name: str = ""
    code: tuple[str, str] | None = None
    """The coding scheme, and the code in it."""


def write_seg(
    segments: Sequence[Segment],
    geometry: Geometry,
    identity: SeriesIdentity,
    *,
    description: str,
    uids: tuple[str, str],
    number: int = 1,
    frames: Frames | None = None,
    made_at: datetime | None = None,
) -> bytes:
    """A binary segmentation, in which segments may overlap. `uids` are its series' and its own.

    `frames` redirects the references from a slice's UID to a (SOP class, instance, frame), for a
    source whose slices were not single-frame images of the usual class. With `made_at`, the same
    arguments always give the same bytes.
    """
    import highdicom  # A second to load.

    headers = slice_headers(geometry, identity)
    measures = highdicom.PixelMeasuresSequence(
        geometry.pixel_spacing, float(headers[0].SliceThickness)
    )
    if geometry.regular and len(geometry.gaps):
        measures[0].SpacingBetweenSlices = decimals([geometry.gaps.mean()])[0]
    voxels = np.zeros((len(segments), *geometry.shape), dtype=np.uint8)
    for layer, segment in zip(voxels, segments, strict=True):
        box = segment.mask.box
        layer[box] = segment.mask.to_array(box)
    seg = highdicom.seg.Segmentation(
        source_images=headers,
        pixel_array=np.moveaxis(voxels, 0, -1),
        segmentation_type="BINARY",
        segment_descriptions=[_describe(*each) for each in enumerate(segments, 1)],
        series_instance_uid=uids[0],
        series_number=100 + number,
        sop_instance_uid=uids[1],
        instance_number=1,
        manufacturer="radquorum",
        manufacturer_model_name="radquorum",
        software_versions=version("radquorum"),
        device_serial_number="1",
        series_description=_short(description),
        pixel_measures=measures,
        omit_empty_frames=any(segment.mask for segment in segments),
    )
    seg.SpecificCharacterSet = "ISO_IR 192"
    if frames:
        _redirect(seg, frames)
    if made_at:
        _fix_in_time(seg, made_at)
    stream = io.BytesIO()
    seg.save_as(stream, enforce_file_format=True)
    return stream.getvalue()


def _fix_in_time(seg: Dataset, made_at: datetime) -> None:
    """Replace what highdicom takes from the clock and from chance."""
    organisation = generate_uid(entropy_srcs=[seg.SOPInstanceUID])
    for item in (*seg.DimensionOrganizationSequence, *seg.DimensionIndexSequence):
        item.DimensionOrganizationUID = organisation
    for event in ("Content", "InstanceCreation", "Series"):
        setattr(seg, f"{event}Date", f"{made_at:%Y%m%d}")
        setattr(seg, f"{event}Time", f"{made_at:%H%M%S}")
    for item in seg.get("ContributingEquipmentSequence") or ():
        item.pop("ContributionDateTime", None)


def _short(text: str) -> str:
    """As much as DICOM's long string holds, without its separator."""
    return re.sub(r"[\\\s]+", " ", text).encode()[:64].decode(errors="ignore")


def _describe(number: int, segment: Segment) -> Any:
    import highdicom
    from pydicom.sr.coding import Code

    scheme, code = segment.code or ("99RADQUORUM", segment.label)
    description = highdicom.seg.SegmentDescription(
        segment_number=number,
        segment_label=_short(segment.label),
        segmented_property_category=Code(*ABNORMAL_STRUCTURE),
        segmented_property_type=Code(code, scheme[:16], _short(segment.name or segment.label)),
        algorithm_type="MANUAL",
    )
    description.SegmentDescription = segment.name or segment.label
    return description


def _redirect(seg: Dataset, frames: Frames) -> None:
    def point(item: Dataset, *, to_frame: bool) -> Dataset:
        sop_class, instance, frame = frames[item.ReferencedSOPInstanceUID]
        pointer = deepcopy(item)
        pointer.ReferencedSOPClassUID, pointer.ReferencedSOPInstanceUID = sop_class, instance
        if to_frame and frame is not None:
            pointer.ReferencedFrameNumber = frame
        return pointer

    for frame in seg.PerFrameFunctionalGroupsSequence:
        for derivation in frame.get("DerivationImageSequence") or ():
            derivation.SourceImageSequence = [
                point(item, to_frame=True) for item in derivation.SourceImageSequence
            ]
    series = seg.ReferencedSeriesSequence[0]
    for owner, keyword in ((seg, "SourceImageSequence"), (series, "ReferencedInstanceSequence")):
        pointers = [point(item, to_frame=False) for item in owner[keyword].value]
        owner[keyword].value = list(
            {item.ReferencedSOPInstanceUID: item for item in pointers}.values()
        )
