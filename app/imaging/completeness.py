"""Whether a stack has all of its slices. A sure lack refuses it, and a doubt holds it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from pydicom import Dataset

from app.imaging import limits
from app.imaging.headers import SeriesHeader, identifier, whole_number
from app.imaging.series import SeriesImages
from app.imaging.stacks import Stack, find_gap, heights

#: A series this long covers a head, whatever else its acquisition gave.
WHOLE_HEAD_MM = 140
#: A series this long is more than half of any scan of the head alone.
OVER_HALF_MM = 120


class Flaw(NamedTuple):
    name: str
    """The file to look at."""
    message: str


@dataclass
class Tally:
    """What is known of a study's files beside its frames."""

    damaged: dict[str, str]
    """By file name: an unreadable file beside it that seems to be of the same series."""
    unplaced: dict[str, tuple[str, bool]] = field(default_factory=dict)
    """By series UID: a file that gave no frames, and whether the UID may be cut short."""
    files: Counter[str] = field(default_factory=Counter)
    """By series UID. Localizers and other files that are left out count too."""
    images: Counter[int | None] = field(default_factory=Counter)
    """By the number of images that their acquisition declares."""

    def count(self, dataset: Dataset) -> None:
        self.files[identifier(dataset, "SeriesInstanceUID")] += 1
        frames = whole_number(dataset, "NumberOfFrames") or 1
        self.images[whole_number(dataset, "ImagesInAcquisition")] += frames

    def flaw(self, header: SeriesHeader, stack: Stack) -> Flaw | None:
        """Why a stack cannot be used."""
        for frame in stack:
            if frame.fault:
                return Flaw(frame.name, frame.fault if frame.data else "this slice cannot be used.")
            if frame.name in self.damaged:
                return Flaw(self.damaged[frame.name], "this file among its slices cannot be read.")
        for uid, (name, cut) in self.unplaced.items():
            if header.uid in (uid, "") or (cut and header.uid.startswith(uid)):
                return Flaw(name, "this slice cannot be read.")
        if (gap := find_gap(stack)) and gap[1]:
            return Flaw(stack[gap[0]].name, "a slice is missing next to this one.")
        rows, columns = stack[0].shape
        if len(stack) > limits.MAX_SLICES or len(stack) * rows * columns > limits.MAX_VOXELS:
            limit = f"{limits.MAX_SLICES:,} slices or {limits.MAX_VOXELS:,} voxels"
            return Flaw(stack[0].name, f"it has over {limit}.")
        return None

    def doubts(self, header: SeriesHeader, stack: Stack) -> list[str]:
        """The doubts about a stack that has no flaw."""
        doubts, along = [], heights(stack)
        if gap := find_gap(stack):
            at = gap[0] + 1
            doubts.append(
                f"Slices {at} and {at + 1} lie {along[at] - along[at - 1]:.1f} mm apart, further "
                "than their neighbours: one may be missing."
            )
        declared, found = header.declared_files or 0, self.files[header.uid]
        if header.uid and declared > found:
            doubts.append(f"It declares {declared} files, and has {found}: it may stop short.")
        return doubts

    def check_acquisition(self, series: SeriesImages, scan: SeriesImages) -> None:
        """Note or doubt a shortfall of images. `scan` is the series, or what it was joined into."""
        header = series.header
        declared, found = header.acquired_images or 0, self.images[header.acquired_images]
        if declared <= found:
            return
        said = f"Its acquisition declares {declared} images, and {found} came"
        # Each reconstruction of the same slices counts, and an export may take only one. But an
        # export that stopped halfway gives the same counts, and only its length tells it apart.
        enough = WHOLE_HEAD_MM if declared % len(series) else OVER_HALF_MM
        if scan.index.geometry.slice_widths.sum() >= enough:
            series.notes.append(f"{said}. The rest are taken to be other series.")
        else:
            series.doubts.append(f"{said}: it may stop short.")
