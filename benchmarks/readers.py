"""A full-scale reader study, from its CSV file to JSON, as a whole process.

--report also times writing the HTML and CSV; --coverage also runs the Roe–Metz simulation.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.timing import RADQUORUM, Row, print_table, time_process
from radquorum.evaluation.readers.simulation import STRUCTURES, simulate

FINDINGS, READERS, CASES = 192, 32, 2848
# The FDA's Java iMRMC 4.0.3 takes this long over one finding of the same size, on two cores.
IMRMC_SECONDS = 118


def write_study(path: Path, seed: int) -> None:
    generator = np.random.default_rng(seed)
    arm, reader, case = np.indices((2, READERS, CASES)).reshape(3, -1)
    keys = pl.DataFrame(
        {
            "reader": "reader" + pl.Series(reader).cast(pl.String),
            "case": case + 100_000,
            "arm": pl.Series(["aided", "unaided"])[arm],
        }
    )
    with path.open("wb") as file:
        for at in range(FINDINGS):
            truth = generator.random(CASES) < np.exp(generator.uniform(np.log(0.005), np.log(0.25)))
            latent = simulate(generator, STRUCTURES["HH"], READERS, truth)
            scores = np.digitize(latent, np.linspace(0.5, 2.5, 6)).ravel() + 1
            rows = keys.with_columns(
                score=scores,
                truth=truth[case].astype(int),
                finding=pl.lit(f"simulated_finding_{at}"),
            )
            rows.write_csv(file, include_header=at == 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--report", action="store_true")
    parser.add_argument("--coverage", action="store_true")
    options = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        ratings = Path(folder) / "ratings.csv"
        write_study(ratings, options.seed)
        runs = {"AUC": (["--bootstrap", "0"], 20), "With 1,000 bootstrap samples": ([], 45)}
        if options.report:
            runs["AUC, with the report"] = (["--bootstrap", "0", "--out", folder], 20)
        for name, (more, target) in runs.items():
            cost = time_process([*RADQUORUM, "evaluate", "readers", ratings, "--json", *more])
            findings = json.loads(cost.output)["findings"]
            if sum(one["difference"]["estimate"] is not None for one in findings) != FINDINGS:
                raise RuntimeError("Some findings were not analysed.")
            peer, memory = FINDINGS * IMRMC_SECONDS, cost.peak_mb or 0
            rows += [
                Row(f"{name}: wall", cost.wall, "s", peer, f"under {target} s", cost.wall < target),
                Row(f"{name}: CPU", cost.cpu, "s", peer),
                Row(f"{name}: memory", memory, "MB", None, "under 2 GB", memory < 2000),
            ]
        size = ratings.stat().st_size / 1e9
    title = f"{FINDINGS} findings × {READERS} readers × {CASES:,} cases × 2 arms ({size:.1f} GB)"
    print_table(title, rows, peer="iMRMC (stated)")
    if options.coverage:
        subprocess.run([*RADQUORUM, "evaluate", "coverage"], check=True)


if __name__ == "__main__":
    main()
