"""`radquorum match` on LIDC and at scale, and combined numbers beside the mean and the median."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.timing import RADQUORUM, REFERENCE_DATA, Row, print_table, time_process
from consensus.numbers import fit_numbers
from tests.consensus.test_marks import partition
from tests.consensus.test_numbers import crowd


def matching(folder: Path) -> Iterator[Row]:
    lidc, marks, out = (
        REFERENCE_DATA / "lesions/lidc/marks.csv",
        folder / "in.csv",
        folder / "out.csv",
    )
    time_process([*RADQUORUM, "match", lidc, "--out", out])
    scans = pl.read_csv(out).partition_by("case")
    exact = 100 * np.mean(
        [partition(each["lesion"]) == partition(each["nodule"]) for each in scans]
    )
    yield Row(f"Of {len(scans)} LIDC scans, grouped exactly", exact, "%", None, "99%", exact >= 99)
    given = pl.read_csv(lidc)
    for size in (200_000, 2_000_000):
        copies = range(size // len(given) + 1)
        many = pl.concat(given.with_columns(pl.col("case") + f"-{copy}") for copy in copies)
        many.head(size).sample(fraction=1, shuffle=True, seed=0).write_csv(marks)
        cost = time_process([*RADQUORUM, "match", marks, "--out", out])
        target = ("under 5 s", cost.wall < 5) if size == 200_000 else ()
        yield Row(f"{size:,} marks, by the clock", cost.wall, "s", None, *target)
        yield Row(f"{size:,} marks, memory", cost.peak_mb or 0, "MB")


def numbers() -> Iterator[Row]:
    for slips in (0, 0.02):
        errors, covered = [], []
        for seed in range(1000, 1010):
            given, truth, _, _ = crowd(seed, slips=slips)
            found = fit_numbers(given).estimate(given)
            rivals = (given.medians(), np.bincount(given.case, given.value) / given.sizes)
            errors.append([np.abs(each - truth).mean() for each in (found.value, *rivals)])
            covered.append(((found.low <= truth) & (truth <= found.high)).mean())
        ours, *others = np.mean(errors, 0)
        yield Row(f"Numbers with {slips:.0%} slipped points: mean error", ours, "mm", min(others))
        yield Row("  95% intervals that hold the truth", 100 * float(np.mean(covered)), "%")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = [*matching(Path(folder)), *numbers()]
    print_table("Marks and numbers", rows, peer="Better of mean and median")


if __name__ == "__main__":
    main()
