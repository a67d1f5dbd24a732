"""Three to eight reads against a fixed panel of five, on 20 critical findings.

In a programme that has some earlier cases, labellers take and submit new ones through the
platform's code. A panel of five is scored by the same consensus, in programmes of that size.
Counted errors are few and noisy, so the target is judged on their expectation, given the votes and
the true rates.
"""

import argparse
import io
import time
from itertools import count

import numpy as np

from app.core import db
from app.scheduling.settings import ExtraReadSettings
from app.scoring import importing, runs, scores
from benchmarks import crowd as crowds
from benchmarks.timing import Row, print_table
from benchmarks.workload import as_table
from consensus import Reads, fit_findings
from consensus.odds import expit, logit

CRITICAL, READERS, BUDGET, PROGRAMMES_OF_FIVE = 20, 30, 0.98, 5
REFIT_EVERY = 2000


def fixed_panel(crowd, rng, cases: int, size: int):
    """The truth, and the reads."""
    truth = crowd.truth(rng, cases)
    reader = np.argsort(rng.random((cases, READERS)))[:, :size].ravel()
    case = np.repeat(np.arange(cases), size)
    read, finding = np.nonzero(crowd.ticks(rng, reader, truth[case]))
    return truth, Reads.from_arrays(
        cases=[f"case-{at}" for at in range(cases)],
        readers=[f"labeller-{at}" for at in range(READERS)],
        findings=crowd.findings,
        case=case,
        reader=reader,
        tick_read=read,
        tick_finding=finding,
    )


def errors(crowd, truth, score, case, reader, ticks) -> tuple[float, float]:
    """Expected and counted, in 1,000 cases. The last three arrays have a row for each read."""
    hit, alarm = crowd.sensitivity[reader], crowd.false_positive[reader]
    odds = np.tile(logit(crowd.prevalence), (len(truth), 1))
    np.add.at(odds, case, np.log(np.where(ticks, hit / alarm, (1 - hit) / (1 - alarm))))
    positive, chance = score > 0.5, expit(odds)
    kinds = np.where(positive, 1 - chance, chance), positive != truth
    expected, counted = (1000 * kind[:, :CRITICAL].sum(1).mean() for kind in kinds)
    return expected, counted


def panel_of_five(crowd, rng, cases: int) -> tuple[float, float]:
    truth, reads = fixed_panel(crowd, rng, cases, 5)
    ticks = np.zeros((len(reads.case), len(crowd.findings)), bool)
    ticks[reads.tick_read, reads.tick_finding] = True
    score = fit_findings(reads).model.score(reads)
    return errors(crowd, truth, score, reads.case, reads.reader, ticks)


def on_the_platform(project, crowd, rng, cases: int, earlier: int):
    """Reads for each case, errors, and milliseconds of CPU for a `next` and its submit."""
    row_of = {id_: row for row, id_ in enumerate(crowds.add_cases(project, cases))}
    if earlier:
        table = as_table(fixed_panel(crowd, rng, earlier, 4)[1]).write_csv()
        importing.import_reads(project, io.BytesIO(table.encode()), name="reads.csv", asked="all")
    labellers = [crowds.enrol(project, f"labeller-{at}") for at in range(READERS)]
    ExtraReadSettings.change(project, {"budget": BUDGET})
    truth, given, cpu = crowd.truth(rng, cases), [], 0.0

    def turn(reader: int) -> bool:
        def answer(case_id: int) -> np.ndarray:
            given.append(
                (row_of[case_id], reader, crowd.ticks(rng, reader, truth[row_of[case_id]]))
            )
            return given[-1][2]

        return crowds.take_turn(labellers[reader], answer)

    for refits in count(1):
        began, is_busy = time.process_time(), True
        while is_busy and len(given) < refits * REFIT_EVERY:
            with db.writing():
                is_busy = sum(map(turn, rng.permutation(READERS))) > 0
        cpu += time.process_time() - began
        runs.refit(project)
        if not is_busy:
            break
    found = scores.of_cases(project, list(row_of))
    columns = [found.findings.index(id_) for id_ in crowd.findings]
    score = found.score[np.argsort([row_of[id_] for id_ in found.case_ids])][:, columns]
    made = errors(crowd, truth, score, *map(np.array, zip(*given, strict=True)))
    return len(given) / cases, made, 1000 * cpu / len(given)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=1500)
    parser.add_argument("--findings", type=int, default=CRITICAL, help="Up to 192, the rest minor.")
    parser.add_argument("--earlier", type=int, default=6000, help="Cases that were read before.")
    parser.add_argument("--seed", type=int, default=5)
    options = parser.parse_args()
    crowd = crowds.past_the_gate(READERS, options.findings, options.seed)
    rng = np.random.default_rng(options.seed)
    levels = [5] * CRITICAL + [1 + at % 2 for at in range(options.findings - CRITICAL)]
    with crowds.installation(levels) as project:
        reads, (expected, counted), cpu = on_the_platform(
            project, crowd, rng, options.cases, options.earlier
        )
    fives = [
        panel_of_five(crowd, rng, options.cases + options.earlier)
        for _ in range(PROGRAMMES_OF_FIVE)
    ]
    five_expected, five_counted = np.mean(fives, 0)
    rows = [
        Row("Reads for each case", reads, "", 5, "20% fewer", reads <= 4),
        Row(
            "Expected errors in 1,000 cases",
            expected,
            "",
            five_expected,
            "no more",
            expected <= five_expected,
        ),
        Row("Counted errors in 1,000 cases", counted, "", five_counted),
        Row("CPU for a next and its submit", cpu, "ms"),
    ]
    print_table(f"{options.cases:,} cases, {READERS} labellers", rows, peer="Panel of five")


if __name__ == "__main__":
    main()
