"""Lesions that are given as marks: a centre in patient mm, and perhaps a diameter and a score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from consensus.masks import Grid, label_lesions
from consensus.masks.grid import bounding_box
from radquorum.errors import InputError
from radquorum.evaluation.lesions.matching import (
    MOST_LESIONS,
    Lesion,
    Prediction,
    ScanResult,
    diameters,
)
from radquorum.evaluation.options import Matching

MOST_TRUE_MARKS = 1000


@dataclass(frozen=True, eq=False)
class Mark:
    centre: Sequence[float]
    diameter_mm: float | None = None
    score: float = 1.0
    #: For a part of a mask, which need not be round: the centres (voxels, 3) of its voxels.
    voxels: np.ndarray | None = None


@dataclass(frozen=True)
class MarkedScan:
    name: str
    truth: Sequence[Mark]
    predicted: Sequence[Mark]


def in_words(rule: Matching) -> str:
    least = "" if rule.least_score is None else f" Scores below {rule.least_score:g} are left out."
    return (
        f"A prediction hits a true mark if its centre is within that mark's radius or within "
        f"{rule.within:g} mm, and a true mask if it is within {rule.within:g} mm of a voxel. From "
        "the most confident, each prediction finds the nearest lesion that it hits and that is not "
        f"yet found. One that hits no lesion is a false positive.{least}"
    )


def marks_of(name: str, values: np.ndarray, grid: Grid, threshold: float = 0.5) -> list[Mark]:
    """A mark for each piece of a mask or probability map, with its peak as the score."""
    from scipy import ndimage

    mask = values > threshold
    if (box := bounding_box([mask])) is None:
        return []
    grid, values = grid.crop(box), values[box]
    labels, sizes = label_lesions(mask[box], grid)
    if len(sizes) > MOST_LESIONS + 1:
        raise InputError(f"A mask of {name} is in over {MOST_LESIONS:,} pieces. Remove its noise.")
    marks, pieces = [], ndimage.value_indices(labels, ignore_value=0)
    for indices, diameter in zip(pieces.values(), diameters(labels, grid), strict=True):
        voxels = grid.points(*indices)
        centre = np.average(voxels, 0, grid.voxel_volumes[indices[0]]).tolist()
        marks.append(Mark(centre, diameter, float(values[indices].max()), voxels))
    return marks


def _distances(lesion: Mark, centres: np.ndarray, within: float) -> np.ndarray:
    """(prediction,) in mm, or infinite for one that does not hit the lesion."""
    from scipy.spatial import KDTree

    if lesion.voxels is None:
        apart = np.linalg.norm(centres - lesion.centre, axis=1)
        within = max(within, (lesion.diameter_mm or 0) / 2)
    else:
        apart = KDTree(lesion.voxels).query(centres)[0]
    return np.where(apart <= within + 1e-9, apart, np.inf)


def match_marked(scan: MarkedScan, rule: Matching) -> ScanResult:
    if len(scan.truth) > MOST_TRUE_MARKS or len(scan.predicted) > MOST_LESIONS:
        raise InputError(
            f"{scan.name} has over {MOST_TRUE_MARKS:,} true lesions or {MOST_LESIONS:,} predicted "
            "ones. Check that each case has a name of its own."
        )
    least = -np.inf if rule.least_score is None else rule.least_score
    kept = (mark for mark in scan.predicted if mark.score >= least)
    predicted = sorted(kept, key=lambda mark: tuple(mark.centre))
    centres = np.array([mark.centre for mark in predicted], float).reshape(-1, 3)
    apart = np.empty((len(predicted), len(scan.truth)))
    for at, lesion in enumerate(scan.truth):
        apart[:, at] = _distances(lesion, centres, rule.within)
    found_by: list[list[Prediction]] = [[] for _ in scan.truth]
    false = []
    # Equal scores go nearest first, so that the order of a table's rows changes nothing.
    for at in np.lexsort((apart.min(1, initial=np.inf), [-mark.score for mark in predicted])):
        prediction, hit = Prediction(predicted[at].score, None), np.flatnonzero(apart[at] < np.inf)
        if len(hit):
            found_by[min(hit, key=lambda n: (bool(found_by[n]), apart[at, n]))].append(prediction)
        else:
            false.append(prediction)
    lesions = [
        Lesion(lesion.diameter_mm, None, None, by)
        for lesion, by in zip(scan.truth, found_by, strict=True)
    ]
    return ScanResult(scan.name, lesions, false, None)
