"""The true and predicted lesions of one scan, and which of them match.

A lesion is a 3D component: voxels that touch, even at a corner.
"""

from dataclasses import dataclass

import numpy as np

from consensus.masks import Grid, label_lesions
from consensus.masks.grid import bounding_box
from radquorum.errors import InputError
from radquorum.evaluation.options import Lesions

MOST_LESIONS = 20_000


def in_words(rule: Lesions) -> str:
    lesion = (
        f"A lesion is a set of voxels that touch, even at a corner; a predicted voxel has a "
        f"value above {rule.threshold:g}. "
    )
    if rule.match == "overlap":
        return lesion + (
            "A true lesion is found if a predicted one shares a voxel with it. A predicted "
            "lesion that shares none with any is a false positive."
        )
    return lesion + (
        f"Lesions pair off one to one, the most confident prediction first, if their "
        f"intersection over union is at least {rule.iou:g}. Any other prediction is false."
    )


@dataclass(frozen=True)
class Scan:
    """`truth` (bool) and `predicted` (bool, or probabilities) are (slices, rows, columns)."""

    name: str
    truth: np.ndarray
    predicted: np.ndarray
    grid: Grid


@dataclass(frozen=True)
class Prediction:
    peak: float
    #: None for a mark.
    volume_mm3: float | None


@dataclass(frozen=True)
class Lesion:
    """`dice` is against all the predictions in `found_by` together. A mark lacks some figures."""

    diameter_mm: float | None
    volume_mm3: float | None
    dice: float | None
    found_by: list[Prediction]


@dataclass(frozen=True)
class ScanResult:
    """`dice` is of the whole masks, and None if both are empty."""

    case: str
    lesions: list[Lesion]
    false_positives: list[Prediction]
    dice: float | None


def match_scan(scan: Scan, rule: Lesions) -> ScanResult:
    predicted = scan.predicted if scan.predicted.dtype == bool else scan.predicted > rule.threshold
    if (box := bounding_box([scan.truth, predicted])) is None:
        return ScanResult(scan.name, [], [], None)
    grid, truth, predicted = scan.grid.crop(box), scan.truth[box], predicted[box]
    true_labels, true_sizes = label_lesions(truth, grid)
    labels, sizes = label_lesions(predicted, grid)
    if max(len(sizes), len(true_sizes)) > MOST_LESIONS + 1:
        raise InputError(
            f"A mask of {scan.name} is in over {MOST_LESIONS:,} pieces. Remove its noise first."
        )
    peaks = np.zeros(len(sizes))
    np.maximum.at(peaks, labels[predicted], scan.predicted[box][predicted].astype(float))
    predictions = list(map(Prediction, peaks.tolist(), sizes.tolist()))
    both = np.nonzero(truth & predicted)
    pairs, which = np.unique(
        true_labels[both] * np.int64(len(sizes)) + labels[both], return_inverse=True
    )
    volumes = np.bincount(which, grid.voxel_volumes[both[0]], len(pairs)).tolist()
    shared = {divmod(pair, len(sizes)): v for pair, v in zip(pairs.tolist(), volumes, strict=True)}
    matches = list(shared)
    if rule.match == "iou":
        matches = _one_to_one(shared, true_sizes, sizes, peaks, rule.iou)
    finders: dict[int, list[int]] = {}
    for lesion, prediction in matches:
        finders.setdefault(lesion, []).append(prediction)
    lesions = []
    for number, diameter in enumerate(diameters(true_labels, grid), 1):
        by, size = finders.get(number, []), float(true_sizes[number])
        dice = 2 * sum(shared[number, one] for one in by) / (size + float(sizes[by].sum()))
        lesions.append(Lesion(diameter, size, dice, [predictions[one] for one in by]))
    false = sorted(set(range(1, len(sizes))) - {prediction for _, prediction in matches})
    whole = 2 * sum(volumes) / float(sizes.sum() + true_sizes.sum())
    return ScanResult(scan.name, lesions, [predictions[one] for one in false], whole)


def _one_to_one(
    shared: dict[tuple[int, int], float],
    true_sizes: np.ndarray,
    sizes: np.ndarray,
    peaks: np.ndarray,
    least: float,
) -> list[tuple[int, int]]:
    ranked = []
    for (lesion, number), volume in shared.items():
        iou = volume / (true_sizes[lesion] + sizes[number] - volume)
        if iou >= least - 1e-12:
            ranked.append((peaks[number], sizes[number], iou, lesion, number))
    matches: dict[int, int] = {}
    used = set()
    for *_, lesion, number in sorted(ranked, reverse=True):
        if lesion not in matches and number not in used:
            matches[lesion] = number
            used.add(number)
    return list(matches.items())


def diameters(labels: np.ndarray, grid: Grid) -> list[float]:
    """The longest distance between two voxels' centres, plus a voxel's shortest edge."""
    from scipy import ndimage
    from scipy.spatial import ConvexHull
    from scipy.spatial.distance import pdist

    edges = np.linalg.norm([grid.row_step, grid.column_step], axis=1)
    pixel = float(min(*edges, grid.voxel_volumes.min() / edges.prod()))
    found = []
    for number, box in enumerate(ndimage.find_objects(labels), 1):
        inside = labels[box] == number
        # The two farthest voxels each end a row.
        slices, rows = np.nonzero(inside.any(-1))
        lines = inside[slices, rows]
        ends = (lines.argmax(-1), lines.shape[-1] - 1 - lines[:, ::-1].argmax(-1))
        points = np.concatenate([grid.crop(box).points(slices, rows, end) for end in ends])
        if len(points) > 200:
            points = points[ConvexHull(points, qhull_options="QJ").vertices]
        found.append(round(float(pdist(points).max()) + pixel, 4))
    return found
