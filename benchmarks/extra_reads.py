"""Counted errors against reads spent: extra reads for doubtful cases, beside fixed panels.

Each seed is a new project on the workload of `benchmarks.workload`, with those of its 143 readers
who would pass the gate and every finding critical. It starts cold: nothing is known of the readers
or the findings, and the consensus is refitted each time the cases have grown by half. Every way of
reading takes each case's reads from the same eight, and ends with a fit to the reads that it took.
Intervals are 95%, over seeds. Seeds from 100 are for tuning, and no figure is taken from them.

The platform's policy is called in memory. `--check` runs one small project through the queues too.
"""

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from rich.console import Console
from rich.table import Table
from scipy import stats

from app.scheduling import policy
from app.scheduling.models import Ledger
from app.scheduling.settings import ExtraReadSettings
from app.scoring import runs, scores
from benchmarks import crowd as crowds
from benchmarks.programme import LEAVES
from benchmarks.timing import Row, print_table
from benchmarks.workload import READERS, simulate
from consensus import FindingsModel, Reads, fit_findings
from consensus.odds import expit, logit

LEAST, MOST, FIXED, BUDGETS = 3, 8, (3, 4, 5), (0.5, 1, 1.5, 2)
CRITICALITY, WEIGHT = 5, 16
FIRST_FIT, GROWTH = 20, 1.5


@dataclass(frozen=True)
class Programme:
    """`truth` is (case, finding). `reader` (case, place) and `ticks` (case, place, finding) are the
    reads that each case would get, in order."""

    truth: np.ndarray
    reader: np.ndarray
    ticks: np.ndarray

    @classmethod
    def draw(cls, cases: int, findings: int, correlated: bool, seed: int) -> "Programme":
        work, rng = simulate(1, findings, seed=seed), np.random.default_rng([seed, 1])
        crowd = crowds.Crowd(work.prevalence, work.sensitivity, work.false_positive)
        # The top of Gumbel-perturbed log workloads is a weighted draw without replacement.
        workload = np.where(crowd.f1 > 0.5, rng.normal(size=READERS), -np.inf)
        reader = np.argsort(-workload - rng.gumbel(size=(cases, READERS)))[:, :MOST]
        truth = crowd.truth(rng, cases)
        chance = np.where(truth[:, None], crowd.sensitivity[reader], crowd.false_positive[reader])
        shared = rng.normal(size=(cases, 1, findings)) * correlated
        return cls(truth, reader, rng.random(chance.shape) < expit(logit(chance) + shared))

    def reads(self, sizes: np.ndarray, cases: np.ndarray | None = None) -> Reads:
        """The first so many reads of each of these cases, or of the first cases."""
        case, place = np.nonzero(np.arange(MOST) < sizes[:, None])
        row = case if cases is None else cases[case]
        read, finding = np.nonzero(self.ticks[row, place])
        return Reads.from_arrays(
            cases=range(len(sizes)),
            readers=range(READERS),
            findings=LEAVES[: self.truth.shape[1]],
            case=case,
            reader=self.reader[row, place],
            tick_read=read,
            tick_finding=finding,
        )

    def errors(self, sizes: np.ndarray) -> float:
        """Wrong labels in 1,000 cases."""
        return count_errors(fit_findings(self.reads(sizes)).scores, self.truth)


def count_errors(score: np.ndarray, truth: np.ndarray) -> float:
    return 1000 * np.count_nonzero((score > scores.POSITIVE_ABOVE) != truth) / len(truth)


def fits_after(cases: int) -> list[int]:
    ends = [FIRST_FIT]
    while ends[-1] < cases:
        ends.append(int(ends[-1] * GROWTH))
    return [*ends[:-1], cases]


def expected_errors(score: np.ndarray) -> np.ndarray:
    return WEIGHT * np.minimum(score, 1 - score).sum(1)


def spend(programme: Programme, budget: float) -> np.ndarray:
    """How many reads the policy gives each case."""
    sizes, settings = np.full(len(programme.truth), LEAST), ExtraReadSettings(budget=budget)
    ledger = Ledger(cases=len(sizes), reached=0, spent=0, recent=[])

    def grant(case: int) -> bool:
        if granted := policy.can_afford(ledger, settings):
            sizes[case] += 1
            ledger.spent += 1
        return granted

    def read(cases: np.ndarray, model: FindingsModel) -> None:
        """Each is weighed whenever its panel fills, until it is refused another read."""
        error = {
            size: expected_errors(model.score(programme.reads(np.full(len(cases), size), cases)))
            for size in range(LEAST, MOST)
        }
        for at, case in enumerate(cases):
            ledger.reached += int(sizes[case] == LEAST)
            while sizes[case] < MOST:
                if not (policy.weigh(ledger, settings, error[sizes[case]][at]) and grant(case)):
                    break

    def refit(model: FindingsModel) -> tuple[FindingsModel, int]:
        """Also says how many finished cases were sent back."""
        fit = fit_findings(programme.reads(sizes[: ledger.reached]), start=model)
        error = expected_errors(fit.scores) * (sizes[: ledger.reached] < MOST)
        best = np.argsort(-error)[: policy.second_looks(ledger, settings)]
        if again := [case for case in best if error[case] > settings.least_error and grant(case)]:
            read(np.array(again), fit.model)
        return fit.model, len(again)

    model, sent_back = FindingsModel.unfitted(), 0
    for end in fits_after(len(sizes)):
        read(np.arange(ledger.reached, end), model)
        model, sent_back = refit(model)
    while sent_back:
        model, sent_back = refit(model)
    return sizes


def measure(programme: Programme) -> np.ndarray:
    """Reads a case and errors, in a row for each fixed panel and then for each budget."""
    ways = [np.full(len(programme.truth), size) for size in FIXED]
    ways += [spend(programme, budget) for budget in BUDGETS]
    return np.array([(sizes.mean(), programme.errors(sizes)) for sizes in ways])


def reads_saved(measured: np.ndarray, panel: int) -> float:
    """Percent, at a fixed panel's errors: read off the line through the budgets, from none up."""
    reads, errors = measured[[0, *range(len(FIXED), len(measured))]].T
    wanted, lowest = measured[FIXED.index(panel), 1], np.minimum.accumulate(errors)
    if wanted < lowest[-1]:  # No budget reached it, so the last stretch of the line is extended.
        slope = (reads[-1] - reads[0]) / np.log(errors[-1] / errors[0])
        return 100 * (1 - (reads[-1] + slope * np.log(wanted / errors[-1])) / panel)
    return 100 * (1 - np.interp(-np.log(wanted), -np.log(lowest), reads) / panel)


def interval(values: Iterable[float]) -> str:
    values = np.fromiter(values, float)
    return f"{values.mean():.1f} ± {stats.t.ppf(0.975, len(values) - 1) * stats.sem(values):.1f}"


def report(title: str, seeds: Sequence[np.ndarray]) -> None:
    columns = "Reading", "Reads a case", "Errors in 1,000 cases", "% of a panel of five's"
    table = Table(*columns, title=title)
    names = [*(f"Panel of {size}" for size in FIXED), *(f"Budget of {each}" for each in BUDGETS)]
    reads, errors = np.transpose(seeds)
    for name, spent, made in zip(names, reads, errors, strict=True):
        relative = 100 * made / errors[FIXED.index(5)]
        table.add_row(name, f"{spent.mean():.2f}", interval(made), interval(relative))
    Console(width=140).print(table)
    for panel, target in ((4, ""), (5, " (the target is 20%)")):
        saved = interval(reads_saved(each, panel) for each in seeds)
        print(f"Fewer reads than a panel of {panel}, at equal error: {saved} %{target}")


def check(cases: int, findings: int, seed: int, labellers: int = 12) -> list[Row]:
    """The queues choose who reads what. The policy is then given the same reads in memory."""
    crowd, rng = crowds.past_the_gate(labellers, findings, seed), np.random.default_rng(seed)
    truth, panels = crowd.truth(rng, cases), [[] for _ in range(cases)]
    ticks = np.stack([crowd.ticks(rng, at, truth) for at in range(labellers)], axis=1)
    with crowds.installation([CRITICALITY] * findings) as project:
        row_of = {id_: row for row, id_ in enumerate(crowds.add_cases(project, cases))}
        members = [crowds.enrol(project, f"labeller-{at}") for at in range(labellers)]
        ExtraReadSettings.change(project, {"budget": 1})

        def take_turn(reader: int) -> bool:
            def answer(case_id: int) -> np.ndarray:
                panels[row_of[case_id]].append(reader)
                return ticks[row_of[case_id], reader]

            return crowds.take_turn(members[reader], answer)

        def take_turns() -> int:
            return sum(map(take_turn, rng.permutation(labellers)))

        for end in fits_after(cases):
            while sum(len(each) >= LEAST for each in panels) < end:
                take_turns()
            runs.refit(project)
        while sum(iter(take_turns, 0)):
            runs.refit(project)
        found = scores.of_cases(project, list(row_of))
        score = found.score[:, [found.findings.index(id_) for id_ in crowd.findings]]
    queued = np.array([len(each) for each in panels])
    reader = np.array([[*dict.fromkeys([*each, *rng.permutation(labellers)])] for each in panels])
    programme = Programme(truth, reader, np.take_along_axis(ticks, reader[..., None], axis=1))
    sizes = spend(programme, 1)
    return [
        Row("Reads a case", queued.mean(), "", sizes.mean()),
        Row("Errors in 1,000 cases", count_errors(score, truth), "", programme.errors(sizes)),
        Row(
            "Cases that got extra reads in both, or in neither",
            100 * np.mean((queued > LEAST) == (sizes > LEAST)),
            "%",
        ),
        Row("Cases that got as many reads in both", 100 * np.mean(queued == sizes), "%"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=3000)
    parser.add_argument("--findings", type=int, default=20, help="Up to 192.")
    parser.add_argument("--correlated", action="store_true", help="Readers err on the same cases.")
    parser.add_argument("--seed", type=int, default=0, help="The first.")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--check", type=int, metavar="CASES")
    options = parser.parse_args()
    if options.check:
        rows = check(options.check, options.findings, options.seed)
        print_table(f"{options.check:,} cases through the queues", rows, peer="In memory")
        return
    programmes = (
        Programme.draw(options.cases, options.findings, options.correlated, seed)
        for seed in range(options.seed, options.seed + options.seeds)
    )
    title = f"{options.cases:,} cases, {options.findings} findings, {options.seeds} seeds"
    report(title, [measure(each) for each in programmes])


if __name__ == "__main__":
    main()
