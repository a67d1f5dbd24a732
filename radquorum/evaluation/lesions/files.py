"""True and predicted masks in NIfTI files."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from consensus.masks.files import ENDINGS, read_values
from radquorum.errors import InputError
from radquorum.evaluation.lesions.matching import Scan
from radquorum.evaluation.scores import few


@dataclass(frozen=True)
class Pairs:
    """Each case's true and predicted file, and the cases that have only one of them."""

    files: dict[str, tuple[Path, Path]]
    unmatched: list[str]


def pair_files(truth: Path, predicted: Path) -> Pairs:
    """Two files, or two folders in which a case's files have one name."""
    if truth.is_file() and predicted.is_file():
        return Pairs({case_of(truth) or truth.name: (truth, predicted)}, [])
    return pair_by_name(*(sorted(side.rglob("*")) or [side] for side in (truth, predicted)))


def pair_by_name(truths: list[Path], predictions: list[Path]) -> Pairs:
    true, predicted = _by_case(truths), _by_case(predictions)
    files = {case: (path, predicted[case]) for case, path in true.items() if case in predicted}
    if not files:
        raise InputError(
            "No NIfTI file has the same name among the true masks "
            f"({few(list(true)) or 'none'}) and the predicted ones "
            f"({few(list(predicted)) or 'none'}). Name both of a case's files CASE.nii.gz."
        )
    return Pairs(files, sorted(true.keys() ^ predicted.keys()))


def case_of(path: Path) -> str | None:
    """A NIfTI file's name without its ending. None for any other file, and for a hidden one."""
    endings = [ending for ending in ENDINGS if path.name.lower().endswith(ending)]
    return path.name[: -len(endings[0])] if endings and not path.name.startswith(".") else None


def read_scan(case: str, truth: Path, predicted: Path) -> Scan:
    given = read_values([truth, predicted])
    true, values = given.masks
    true = _as_mask(true, truth.name)
    return Scan(
        case,
        true if true.dtype == bool else true > 0.5,
        _as_mask(values, predicted.name),
        given.grid,
    )


def _as_mask(values: np.ndarray, name: str) -> np.ndarray:
    """Whole numbers are labels, of which all but 0 are lesions. Others are probabilities."""
    low, high = values.min(), values.max()
    if low >= 0 and (values.dtype.kind != "f" or not (values[values > 0] % 1).any()):
        return values > 0
    if not (low >= 0 and high <= 1.001):
        raise InputError(
            f"{name} holds values from {low:g} to {high:g}. Save it as a mask of 0 and whole "
            "labels, or as probabilities from 0 to 1."
        )
    return values


def _by_case(paths: list[Path]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in paths:
        if (case := case_of(path)) and found.setdefault(case, path) != path:
            raise InputError(f"Case {case} has two files on one side. Keep one.")
    return found
