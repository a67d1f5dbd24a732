"""`radquorum import-reads` and `radquorum consensus` as whole processes, on a new data folder.

By default at a tenth of full scale; `--full` is full scale, and takes some minutes. Set
RADQUORUM_DATABASE_URL to an empty PostgreSQL database to measure that instead of SQLite.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.timing import RADQUORUM, Row, print_table, time_process
from benchmarks.workload import CASES, FINDINGS, simulate
from ontology import Finding, Ontology

PARENTS = 22


def main(folder: Path) -> None:
    cases = CASES if "--full" in sys.argv else CASES // 10
    work = simulate(cases, seed=11)
    parents = [Finding(f"group_{number}", f"Group {number}") for number in range(PARENTS)]
    leaves = [
        Finding(f"leaf_{number}", f"Leaf {number}", parent=parents[number % PARENTS].id)
        for number in range(FINDINGS)
    ]
    work = replace(work, reads=replace(work.reads, findings=[leaf.id for leaf in leaves]))
    (folder / "tree.yaml").write_text(Ontology("Simulated", [*parents, *leaves]).to_yaml())
    work.table().write_csv(folder / "reads.csv")

    def run(*arguments: str | Path):
        return time_process([*RADQUORUM, *arguments], env={"RADQUORUM_HOME": str(folder / "home")})

    run("project", "create", "scale", "--ontology", folder / "tree.yaml")
    imported = run("import-reads", "scale", folder / "reads.csv", "--asked", "all")
    refit = run("consensus", "scale")
    met = refit.wall < 30 if cases == CASES else None
    rows = [
        Row("import-reads, with the first fit: wall time", imported.wall, "s"),
        Row("import-reads: peak memory", imported.peak_mb, "MB"),
        Row("consensus: wall time", refit.wall, "s", target="30 s at full scale", met=met),
        Row("consensus: CPU time", refit.cpu, "s"),
        Row("consensus: peak memory", refit.peak_mb, "MB"),
    ]
    print_table(f"{cases:,} cases and {len(work.reads.case):,} reads", rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
