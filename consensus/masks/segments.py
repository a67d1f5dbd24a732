"""What the values in a mask's file mean: labels, named segments or probabilities."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, takewhile
from typing import Any, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from consensus.masks.grid import MaskError
from radquorum.voxels.contents import Voxels

# A value this close to a whole number is that label, stored as a float.
TOLERANCE = 1e-3

Label = int | str
"""A value in a file, or the number or name of one of its segments."""
IsWanted = Callable[[str], bool]
"""Whether a segment of this name is the one to take when no label is given."""


class Named(Protocol):
    @property
    def number(self) -> int: ...
    @property
    def names(self) -> Sequence[str]: ...


_Named = TypeVar("_Named", bound=Named)


def as_label(text: str | None) -> Label | None:
    """A label as someone typed it. A spreadsheet may have made 2 into 2.0."""
    text = (text or "").strip()
    with suppress(ValueError):
        if (number := float(text)).is_integer() and abs(number) < 2**53:
            return int(number)
    return text or None


def choose(
    segments: Sequence[_Named], label: Label | None, is_wanted: IsWanted | None = None
) -> _Named:
    """The segment with this number or name. Without one, the only segment or the wanted one."""
    if label is not None:
        found = [each for each in segments if each.number == label] or [
            each for each in segments if str(label).casefold() in map(str.casefold, each.names)
        ]
    elif len(segments) > 1 and is_wanted:
        found = [each for each in segments if any(map(is_wanted, each.names))]
    else:
        found = list(segments)
    if len(found) != 1:
        listed = ", ".join(f"{each.number} ({each.names[0][:64]})" for each in segments[:20])
        shared = len({each.number for each in segments}) < len(segments)
        raise MaskError(
            f"The file has the segments {listed or 'of none'}. Give the "
            f"{'name' if shared else 'number or name'} of one as the label."
        )
    return found[0]


@dataclass(frozen=True)
class SlicerSegment:
    """Segments that overlap are on different layers, where their numbers may be the same."""

    number: int
    names: tuple[str, str]
    layer: int


@dataclass(frozen=True, eq=False)
class MaskValues:
    layers: NDArray[Any]
    """(layers, i, j, k), after scaling."""
    are_labels: bool
    segments: list[SlicerSegment]

    @classmethod
    def of(cls, voxels: Voxels) -> Self:
        segments = _slicer_segments(voxels)
        if len(voxels.layers) > 1 and not segments:
            raise MaskError(
                f"The file holds {len(voxels.layers)} volumes, not one grey volume. Save each "
                "mask alone."
            )
        return cls(*_scaled(voxels), segments)

    def mask(
        self, label: Label | None = None, is_wanted: IsWanted | None = None
    ) -> NDArray[np.bool_]:
        """The voxels (i, j, k) of one label or segment; without one, of the only one there is."""
        if self.segments:
            return self.segment(choose(self.segments, label, is_wanted))
        if isinstance(label, str):
            raise MaskError("The file does not name its segments. Give a number as the label.")
        values = self.layers[0]
        if label is not None and self.are_labels:
            return values == label
        mask, high = values > 0, values.max()
        lowest = values.min(where=mask, initial=high)
        if label is None and values.min() >= 0 and lowest == high:
            return mask
        remedy = (
            "Give the label to use, or save the mask alone as 0 and 1."
            if self.are_labels
            else "They are not whole labels: cut probabilities at a threshold, and resample "
            "labels by nearest voxel."
        )
        raise MaskError(f"{self._range()}, so it is not one mask. {remedy}")

    def segment(self, segment: SlicerSegment) -> NDArray[np.bool_]:
        return self.layers[segment.layer] == segment.number

    def chances(self) -> NDArray[Any]:
        """Probabilities (i, j, k); or of a file of labels, whether a voxel has any."""
        if self.are_labels and self.layers.min() >= 0:
            return self.layers.max(axis=0) > 0 if len(self.layers) > 1 else self.layers[0] > 0
        if not (self.layers.min() >= -TOLERANCE and self.layers.max() <= 1 + TOLERANCE):
            raise MaskError(
                f"{self._range()}. Save it as a mask of 0 and whole labels, or as probabilities "
                "from 0 to 1."
            )
        return self.layers.max(axis=0) if len(self.layers) > 1 else self.layers[0]

    def _range(self) -> str:
        return f"The file holds values from {self.layers.min():g} to {self.layers.max():g}"


def _scaled(voxels: Voxels) -> tuple[NDArray[Any], bool]:
    """The values, and whether they are whole numbers but for the way in which they were stored."""
    stored = voxels.layers
    if stored.dtype.kind != "f" and (voxels.slope, voxels.intercept) == (1, 0):
        return stored, True
    values = np.multiply(stored, voxels.slope, dtype=np.result_type(stored, np.float32))
    values += voxels.intercept
    values[np.isnan(values)] = 0
    # Integers with a slope cannot come nearer to a label than half of that slope.
    half_step = 0 if stored.dtype.kind == "f" else min(abs(voxels.slope) / 2, 0.45)
    with np.errstate(invalid="ignore"):
        if all(np.abs(plane - np.rint(plane)).max() <= TOLERANCE + half_step for plane in values.T):
            return np.rint(values, out=values), True
    return values, False


def _slicer_segments(voxels: Voxels) -> list[SlicerSegment]:
    """Before version 4.11, Slicer gave each segment a layer of its own, and wrote no numbers."""
    fields = voxels.fields if voxels.format == "NRRD" else {}
    segments, depth = [], len(voxels.layers)
    for at in takewhile(lambda at: {f"Segment{at}_ID", f"Segment{at}_Name"} & {*fields}, count()):
        name, id_, number, layer = (
            fields.get(f"Segment{at}_{key}", "") for key in ("Name", "ID", "LabelValue", "Layer")
        )
        number, layer = as_label(number or "1"), as_label(layer or str(0 if number else at))
        if not (isinstance(number, int) and isinstance(layer, int) and 0 <= layer < depth):
            raise MaskError(f"Segment {at + 1} has no layer or value in the file. Save it again.")
        segments.append(SlicerSegment(number, (name or id_, id_), layer))
    return segments
