"""A small picture of a series' middle slice."""

import io

import numpy as np

from app.cases.models import Series
from app.core.installation import current
from app.imaging.stored import SeriesIndex, decode_slice
from app.viewing.settings import ViewingSettings

SIZE = 128
#: For each plane, the patient's directions (LPS) that lie rightward and downward on a screen.
_ON_SCREEN = {
    "axial": ((1, 0, 0), (0, 1, 0)),
    "coronal": ((1, 0, 0), (0, 0, -1)),
    "sagittal": ((0, 1, 0), (0, 0, -1)),
}


def png_of(series: Series) -> bytes:
    """Turned as the viewer shows it. A CT is in the project's first window."""
    from PIL import Image

    index = SeriesIndex.from_dict(series.index)
    geometry, middle = index.geometry, index.geometry.shape[0] // 2
    (data,) = current().store.get_ranges(series.key, [index.byte_range(middle)])
    pixels = decode_slice(data, index)
    values = np.nan_to_num(pixels * index.slopes[middle] + index.intercepts[middle])
    is_ct = series.modality == "CT" and (series.traits or {}).get("hounsfield", True)
    window = ViewingSettings.of(series.case.project).listed[0]
    usual = window["centre"] - window["width"] / 2, window["centre"] + window["width"] / 2
    low, high = usual if is_ct else np.percentile(values, (0.5, 99.5))
    grey = np.clip((values - low) / (high - low or 1) * 255, 0, 255).astype(np.uint8)
    grey[pixels == index.padding] = 0
    right, down = np.array(_ON_SCREEN[geometry.plane])
    along_rows, along_columns = geometry.column_step, geometry.row_step
    if abs(geometry.orientation[:3] @ right) < abs(geometry.orientation[3:] @ right):
        grey, along_rows, along_columns = grey.T, along_columns, along_rows
    grey = grey[:: 1 if along_columns @ down > 0 else -1, :: 1 if along_rows @ right > 0 else -1]
    mm = np.linalg.norm([along_rows, along_columns], axis=1) * grey.shape[::-1]
    width, height = np.maximum(np.rint(mm / mm.max() * SIZE), 1).astype(int).tolist()
    Image.fromarray(grey).resize((width, height)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()
