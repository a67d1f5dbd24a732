"""Read a NIfTI, NRRD or MetaImage file as a series."""

import json
import re
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import IO

import numpy as np

from app.imaging import bids, limits
from app.imaging.errors import ImageError, NotAnImageError
from app.imaging.headers import SeriesHeader, modality_named
from app.imaging.lettering import shows_text
from app.imaging.notices import Notice
from app.imaging.series import SeriesImages
from app.imaging.slicing import as_volume
from app.imaging.sources import Opener, Source
from app.imaging.survey import sidecar_name
from app.imaging.values import HIGHEST_MINIMUM_HU
from radquorum.voxels.contents import VoxelFileError, Voxels
from radquorum.voxels.reader import read_voxels

NOT_HU = "Its values are not HU (none is as low as fat), so CT windows do not apply."
UNREAD_SIDECAR = "It cannot be read as a sidecar, so its image is taken for {modality}."
TWO_SIDES = (
    "Its qform and sform disagree on left and right. It is shown as the sform says, and may be "
    "mirrored."
)
NO_SIDES = "It does not say how it lies in the patient. It is shown as axial, and may be mirrored."
A_MASK = "A segmentation, with a few labels on a background of 0. Import it as a mask of its case."
MOST_LABELS = 16


def read_series(
    source: Source, companions: Mapping[str, Source], opener: Opener, notices: list[Notice]
) -> SeriesImages:
    """`companions` has, by name, any sidecar and any file that holds the header's voxels."""
    named = bids.parse_name(source.name)
    modality = named.modality if named else "CT"
    if modality is None:
        raise NotAnImageError("A mask, a derived image or another modality, by its BIDS name.")
    if sidecar := companions.get(sidecar_name(source.name)):
        try:
            modality = _stated_modality(sidecar, opener) or modality
        except NotAnImageError:
            raise
        except (ImageError, ValueError, AttributeError, RecursionError):
            notices.append(Notice("note", sidecar.name, UNREAD_SIDECAR.format(modality=modality)))

    def beside(name: str) -> AbstractContextManager[IO[bytes]]:
        if (found := companions.get(source.beside(name))) is None:
            raise VoxelFileError("The file that holds its voxels is missing. Import both.")
        return opener.open(found)

    with opener.open(source) as stream:
        if not stream.read(1):
            raise ImageError("The file is empty: its copy was cut short. Copy it again.")
        stream.seek(0)
        try:
            voxels = read_voxels(stream, beside)
        except VoxelFileError as error:
            raise ImageError(str(error)) from error
    if voxels.format != "NIfTI" and _is_label_map(voxels):
        raise NotAnImageError(A_MASK)
    if named and len(voxels.layers) > 1:
        raise NotAnImageError("A sequence of many volumes: only single volumes are imported.")
    volume = as_volume(voxels)
    header = SeriesHeader(
        modality=modality,
        description=re.sub(r"[_-]", " ", named.sequence) if named else "",
        contrast=bool(named and named.contrast),
    )
    series = SeriesImages.of(volume, header, source.name)
    ends = float(volume.pixels.min()), float(volume.pixels.max())
    lowest = min(end * voxels.slope for end in ends) + voxels.intercept
    if series.hounsfield and lowest >= HIGHEST_MINIMUM_HU:
        series.hounsfield = False
        series.notes.append(NOT_HU)
    series.doubts += [TWO_SIDES] * voxels.contradictory + [NO_SIDES] * (not voxels.oriented)
    series.doubt_lettering(map(shows_text, volume.pixels))
    return series


def _is_label_map(voxels: Voxels) -> bool:
    """Editors save masks in these formats, often beside the images that they were drawn on."""
    if "Segment0_ID" in voxels.fields:
        return True
    layers = voxels.layers
    if layers.min() != 0 or not 0 < np.count_nonzero(layers) < layers.size / 2:
        return False
    return bool(layers.max() < 256) and len(np.unique(layers[layers > 0])) <= MOST_LABELS


def _stated_modality(sidecar: Source, opener: Opener) -> str | None:
    with opener.open(sidecar) as stream:
        fields = json.loads(stream.read(limits.MAX_SIDECAR_BYTES))
    # BIDS has no field for it, but only an MRI has an echo time.
    stated = str(fields.get("Modality") or ("MR" if "EchoTime" in fields else ""))
    if stated and not modality_named(stated):
        raise NotAnImageError("Its sidecar names another modality: only CT and MR are imported.")
    return modality_named(stated)
