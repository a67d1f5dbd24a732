"""One finding's labels over many cases, in a form that is quick to store and to search."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import zstandard
from numpy.typing import NDArray

if TYPE_CHECKING:
    from app.releases.labels import Labels

#: In place of a finding: the highest score of all, and whether any is decided or contested.
ANY = ""
#: An even step is a score of four decimals, and an odd one is any score between two of those. A
#: comparison with a bound of four decimals is therefore exact.
STEPS = 20_000
NO_LABEL = 65_535
_ROW = np.dtype([("gap", "<u4"), ("steps", "<u2"), ("decided", "?"), ("contested", "?")])


class Column(NamedTuple):
    """Arrays are (case,), in the order of `case_ids`."""

    case_ids: NDArray[np.int64]
    steps: NDArray[np.uint16]
    decided: NDArray[np.bool_]
    contested: NDArray[np.bool_]

    @classmethod
    def unlabelled(cls, case_ids: NDArray[np.int64]) -> "Column":
        flags = np.zeros((2, len(case_ids)), bool)
        return cls(case_ids, np.full(len(case_ids), NO_LABEL, np.uint16), *flags)

    @property
    def labelled(self) -> NDArray[np.bool_]:
        return self.steps != NO_LABEL

    @property
    def positive(self) -> NDArray[np.bool_]:
        return self.labelled & (self.steps > STEPS // 2)

    @property
    def negative(self) -> NDArray[np.bool_]:
        return self.steps <= STEPS // 2

    @property
    def score(self) -> NDArray[np.float64]:
        """NaN where there is no label."""
        return np.where(self.labelled, self.steps / STEPS, np.nan)

    def take(self, rows: NDArray[np.intp] | NDArray[np.bool_] | slice) -> "Column":
        return Column(*(array[rows] for array in self))  # type: ignore[arg-type]

    def fill(self, other: "Column") -> None:
        """Take the other's values, for the cases that both have. This one's ids are sorted."""
        rows = np.searchsorted(self.case_ids, other.case_ids)
        shared = np.append(self.case_ids, -1)[rows] == other.case_ids
        rows = rows[shared]
        for mine, theirs in zip(self[1:], other[1:], strict=True):
            mine[rows] = theirs[shared]

    def to_bytes(self) -> bytes:
        rows = np.rec.fromarrays([np.diff(self.case_ids, prepend=0), *self[1:]], _ROW)
        # Each byte of a row in a plane of its own, since most planes are all but constant.
        planes = np.asarray(rows).view(np.uint8).reshape(-1, _ROW.itemsize).T
        return zstandard.compress(planes.tobytes(), 1)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Column":
        planes = np.frombuffer(zstandard.decompress(data), np.uint8).reshape(_ROW.itemsize, -1)
        rows = np.stack(list(planes), axis=1).view(_ROW).ravel()
        case_ids = rows["gap"].cumsum(dtype=np.int64)
        return cls(case_ids, rows["steps"], rows["decided"], rows["contested"])


def columns_of(stated: "Labels", findings: Sequence[str]) -> Iterator[Column]:
    """With scores rounded as a release rounds them."""
    import polars as pl

    from app.releases import labels

    if ANY not in findings:
        at = [stated.findings.index(each) for each in findings]
        arrays: Any = stated.score, stated.votes, stated.decided, stated.contested
        stated = labels.Labels(stated.case_ids, findings, *(each[:, at] for each in arrays))
    soft = labels.soft(pl.Series(ANY, stated.case_ids), stated).drop(ANY)
    for finding in findings:
        if finding == ANY:
            highest = soft.select(pl.max_horizontal(pl.all())).to_series().to_numpy()
            # As for a parent, a case is negative only if every finding is.
            is_known = stated.positive.any(1) | ~np.isnan(stated.score).any(1)
            score = np.where(is_known, highest, np.nan)
            flags: Any = stated.decided.any(1), stated.contested.any(1)
        else:
            place, score = stated.findings.index(finding), soft[finding].to_numpy()
            flags = stated.decided[:, place], stated.contested[:, place]
        hundreds = np.rint(score.astype(np.float64) * 1e6) / 100
        steps = np.nan_to_num(np.floor(hundreds) + np.ceil(hundreds), nan=NO_LABEL)
        yield Column(stated.case_ids, steps.astype(np.uint16), *flags)
