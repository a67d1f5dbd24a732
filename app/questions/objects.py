"""Masks in the store, and the series that they lie on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom.uid import generate_uid

from app.cases.models import Series
from app.core.installation import current
from app.imaging.geometry import Geometry
from app.imaging.masks.mask import Mask, ProbabilityMap
from app.imaging.masks.regions import SliceValues
from app.imaging.stored import SeriesIndex, decode_slice


def mask_at(key: str) -> Mask:
    return Mask.decode(current().store.get(key))


def probability_at(key: str) -> ProbabilityMap:
    return ProbabilityMap.decode(current().store.get(key))


def geometry_of(series: Series) -> Geometry:
    return Geometry.from_dict(series.index["geometry"])


def values_of(series: Series) -> SliceValues:
    """Fetches and decodes one slice at a time."""
    index, store, key = SeriesIndex.from_dict(series.index), current().store, series.key

    def values(number: int) -> NDArray[Any]:
        (data,) = store.get_ranges(key, [index.byte_range(number)])
        pixels = decode_slice(data, index)
        slope, intercept = index.slopes[number], index.intercepts[number]
        return (
            pixels
            if (slope, intercept) == (1, 0)
            else pixels * np.float32(slope) + np.float32(intercept)
        )

    return values


def public_uid(*parts: object) -> str:
    """A DICOM UID that is the same in every export, and tells nothing of its source."""
    return generate_uid(entropy_srcs=[current().keys.hash("uid", "/".join(map(str, parts)))])


def public_series_uid(series: Series) -> str:
    return public_uid("series", series.key)
