"""An nnU-Net v2 data set.

A voxel has one value, so each set of findings that overlap anywhere gets a value of its own, and
each finding is the region of all the values that include it.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import permutations
from pathlib import Path

import numpy as np

from app.core.errors import ConflictError
from app.imaging.geometry import Geometry
from app.imaging.masks.mask import Mask
from app.imaging.masks.nifti import write_label_map
from app.questions import objects
from app.releases import cohort
from app.releases.folds import FOLDS
from app.releases.imaging.contents import Contents, Scan
from radquorum.tables.writer import write_table

FOLDER = "nnunet"
_ENDINGS = {cohort.TRAIN: "Tr", "test": "Ts", "external": "External"}


def _parts(scan: Scan) -> dict[frozenset[str], Mask]:
    """The scan's masks, cut into pieces that each belong to one set of findings."""
    parts: dict[frozenset[str], Mask] = {}
    for finding, drawing in scan.drawings.items():
        rest = objects.mask_at(drawing.mask)
        for findings, part in list(parts.items()):
            parts[findings], parts[findings | {finding}] = part - rest, part & rest
            rest -= part
        parts[frozenset([finding])] = rest
        parts = {findings: part for findings, part in parts.items() if part}
    return parts


def _enclosure(parts: dict[frozenset[str], Mask]) -> dict[tuple[str, str], float]:
    """For each pair that overlap, the share of the first that lies within the second."""
    sizes, shared = Counter[str](), Counter[tuple[str, str]]()
    for findings, part in parts.items():
        sizes.update(dict.fromkeys(findings, part.count))
        shared.update(dict.fromkeys(permutations(findings, 2), part.count))
    return {pair: count / sizes[pair[0]] for pair, count in shared.items()}


def _outermost_first(findings: Sequence[str], within: dict[tuple[str, str], float]) -> list[str]:
    """nnU-Net paints regions in order, so one that lies inside another has to come after it."""
    waiting, ordered = list(findings), []

    def enclosed(one: str) -> float:
        return sum(max(within[one, other] - within[other, one], 0) for other in waiting)

    while waiting:
        ordered.append(outermost := min(waiting, key=enclosed))
        waiting.remove(outermost)
    return ordered


class DataSet:
    def __init__(self, root: Path, contents: Contents) -> None:
        self.contents, self.scans = contents, contents.complete
        if not any(scan.drawings for scan in self.scans):
            raise ConflictError(
                f"No case of the release {contents.release} has a finished mask for each of "
                "its positive findings, so nnU-Net would have nothing to learn. Finish some and "
                "freeze another release, or leave this format out."
            )
        name = re.sub(r"[^A-Za-z0-9]+", "_", contents.project)
        self.folder = root / FOLDER / f"Dataset001_{name}"
        self.folder.mkdir(parents=True)
        found: set[frozenset[str]] = set()
        within: dict[tuple[str, str], float] = defaultdict(float)
        for parts in (_parts(scan) for scan in self.scans if len(scan.drawings) > 1):
            found.update(parts)
            for pair, share in _enclosure(parts).items():
                within[pair] += share
        self.order = _outermost_first(contents.drawn, within)
        overlaps = sorted((each for each in found if len(each) > 1), key=sorted)
        listed = [*(frozenset([id_]) for id_ in contents.drawn), *overlaps]
        self.values = {findings: value for value, findings in enumerate(listed, 1)}

    def image_path(self, scan: Scan) -> Path:
        return self.folder / f"images{_ENDINGS[scan.split]}" / f"{scan.case}_0000.nii.gz"

    def write_labels(self, scan: Scan, geometry: Geometry) -> None:
        labels = np.zeros(geometry.shape, np.min_scalar_type(len(self.values)))
        for findings, part in _parts(scan).items():
            box = part.box
            labels[box][part.to_array(box)] = self.values[findings]
        path = self.folder / f"labels{_ENDINGS[scan.split]}" / f"{scan.case}.nii.gz"
        path.parent.mkdir(exist_ok=True)
        write_label_map(labels, geometry, path)

    def write_index(self) -> None:
        training = [scan for scan in self.scans if scan.split == cohort.TRAIN]
        regions = {
            id_: [value for findings, value in self.values.items() if id_ in findings]
            for id_ in self.order
        }
        # nnU-Net gives these two names a meaning of its own.
        labels = {
            f"finding {id_}" if id_ in ("background", "ignore") else id_: (
                values if len(values) > 1 else values[0]
            )
            for id_, values in regions.items()
        }
        # It scales a channel that is called CT by the whole set's values, which needs one unit.
        channel = "CT" if all(scan.in_hounsfield for scan in self.scans) else "zscore"
        described = {
            "name": self.folder.name,
            "release": self.contents.release,
            "channel_names": {"0": channel},
            "labels": {"background": 0, **labels},
            "numTraining": len(training),
            "file_ending": ".nii.gz",
        }
        if len(self.values) > len(self.order):
            described["regions_class_order"] = [values[0] for values in regions.values()]
        splits = [
            {
                "train": [scan.case for scan in training if scan.fold != fold],
                "val": [scan.case for scan in training if scan.fold == fold],
            }
            for fold in range(FOLDS)
        ]
        for name, content in (("dataset.json", described), ("splits_final.json", splits)):
            (self.folder / name).write_text(json.dumps(content, indent=1) + "\n")
        write_table(self.contents.gaps, self.folder.parent / "left_out.csv")
