"""True and predicted masks in NIfTI, NRRD and MetaImage files."""

from dataclasses import dataclass
from pathlib import Path

from consensus.masks.files import CONTRADICTORY, read_values
from consensus.masks.segments import MaskValues
from radquorum.errors import InputError
from radquorum.evaluation.lesions.marks import Mark, marks_of
from radquorum.evaluation.lesions.matching import Scan
from radquorum.evaluation.scores import few
from radquorum.voxels.reader import stem_of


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
            "No mask file has the same name among the true masks "
            f"({few(list(true)) or 'none'}) and the predicted ones "
            f"({few(list(predicted)) or 'none'}). Name both of a case's files CASE.nii.gz."
        )
    return Pairs(files, sorted(true.keys() ^ predicted.keys()))


def case_of(path: Path) -> str | None:
    """A mask file's name without its ending. None for any other file, and for a hidden one."""
    return None if path.name.startswith(".") else stem_of(path.name)


def read_scan(case: str, truth: Path, predicted: Path) -> Scan:
    """Every label and segment is a lesion. True probabilities are cut at a half."""
    given = read_values([truth, predicted], MaskValues.chances)
    true, values = given.masks
    return Scan(case, true if true.dtype == bool else true > 0.5, values, given.grid)


def masks_in(path: Path) -> dict[str, Path]:
    """Each case's file, in a folder or alone."""
    if not (found := _by_case(sorted(path.rglob("*")) or [path])):
        raise InputError(f"{path.name} is neither a table of marks nor mask files. Check the path.")
    return found


def read_marks(case: str, path: Path, threshold: float) -> list[Mark]:
    given = read_values([path], MaskValues.chances)
    if given.contradictory:
        raise InputError(f"{path.name}: {CONTRADICTORY}")
    return marks_of(case, given.masks[0], given.grid, threshold)


def _by_case(paths: list[Path]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in paths:
        if (case := case_of(path)) and found.setdefault(case, path) != path:
            raise InputError(f"Case {case} has two files on one side. Keep one.")
    return found
