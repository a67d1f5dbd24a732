"""CPU time and memory of consensus at full scale, beside crowd-kit. `--correlated` is the variant.

crowd-kit is timed on four findings, and its time scaled to all of them. Ours are whole processes,
after one run that lets Numba compile its loop, as it does once after installing.
"""

import json
import pickle
import sys
import tempfile
from pathlib import Path

from benchmarks import crowd_kit
from benchmarks.marking import mark_findings
from benchmarks.timing import RADQUORUM, REFERENCE_DATA, Row, print_table, time_process
from benchmarks.workload import FINDINGS, simulate
from consensus import fit_findings

_FIT = """
import json, pickle, sys, time
from consensus import fit_findings

reads = pickle.load(open(sys.argv[1], "rb"))
began = time.process_time()
fit = fit_findings(reads)
fit.scores
print(json.dumps([time.process_time() - began, fit.sweeps]))
"""


def main(folder: Path) -> None:
    work = simulate(correlated="--correlated" in sys.argv, seed=11)
    fit = fit_findings(work.reads)
    errors = mark_findings(fit.scores, work.truth).errors
    settled = fit_findings(work.reads, start=fit.model, tolerance=1e-4)
    excess = 100 * (errors / mark_findings(settled.scores, work.truth).errors - 1)
    _, seconds = crowd_kit.fit_findings(work.reads, range(0, FINDINGS, FINDINGS // 4))
    peer = sum(seconds) * FINDINGS / len(seconds)

    (folder / "reads.pickle").write_bytes(pickle.dumps(work.reads))
    process = time_process([sys.executable, "-c", _FIT, folder / "reads.pickle"])
    cpu, sweeps = json.loads(process.output)
    work.table().write_csv(folder / "reads.csv")
    aggregate = [*RADQUORUM, "aggregate", "--out", folder / "scores.parquet"]
    whole = time_process([*aggregate, folder / "reads.csv"])
    rows = [
        Row(f"Fit and score ({sweeps} sweeps)", cpu, "s", peer, "100×", peer / cpu >= 100),
        Row("Its peak memory", process.peak_mb, "MB", None, "1,500 MB", process.peak_mb < 1500),
        Row(
            "Its errors over a fully converged fit's",
            excess,
            "%",
            None,
            "0.2%",
            settled.converged and excess <= 0.2,
        ),
        Row("aggregate by the clock", whole.wall, "s", peer, "50×", peer / whole.wall >= 50),
        Row("Its CPU time, from CSV to Parquet", whole.cpu, "s"),
        Row("Its peak memory", whole.peak_mb, "MB"),
    ]
    if (cq500 := REFERENCE_DATA / "votes" / "cq500" / "reads.csv").exists():
        wall = time_process([*aggregate, cq500]).wall
        rows.append(Row("aggregate on cq500, wall time", wall, "s", None, "1.5 s", wall < 1.5))
    print_table("Consensus: speed", rows, peer="crowd-kit")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
