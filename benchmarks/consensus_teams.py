"""The default consensus on small simulated teams, whose errors are independent, and on grades.

Each seed draws a team of its kind, of three to five readers, and prevalences from 1% to 30%. The
method was tuned on eight other, fixed teams and on seeds below 1,000. `--seed N` starts elsewhere.
"""

from collections.abc import Iterator
from typing import NamedTuple

import click
import numpy as np
from scipy.special import ndtr

from benchmarks.marking import mark_findings, mark_question
from benchmarks.timing import Row, print_table
from benchmarks.workload import Workload
from consensus import Reads, Votes, fit_findings, fit_question

#: The ranges of a reader's sensitivity and false-positive rate.
GOOD, WEAK = ((0.75, 0.92), (0.01, 0.04)), ((0.5, 0.7), (0.05, 0.15))
CARELESS, EXPERT = ((0.45, 0.65), (0.15, 0.35)), ((0.92, 0.98), (0.003, 0.015))
OVERCALLS, UNDERCALLS = ((0.88, 0.97), (0.1, 0.25)), ((0.35, 0.55), (0.002, 0.01))
#: A team of n has the first n of these readers.
KINDS = {
    "One careless": [CARELESS, *[GOOD] * 4],
    "One expert among weak ones": [EXPERT, *[WEAK] * 4],
    "Two who overcall": [*[OVERCALLS] * 2, *[GOOD] * 3],
    "Two who undercall": [*[UNDERCALLS] * 2, *[GOOD] * 3],
    "All equal": [GOOD] * 5,
}


def draw_team(kind: str, cases: int, findings: int, seed: int) -> Workload:
    random = np.random.default_rng(seed)
    ranges = np.array(KINDS[kind][: 3 + seed % 3])
    rates = random.uniform(ranges[..., 0], ranges[..., 1])
    if kind == "All equal":
        rates[:] = rates[0]
    return simulate_team(rates[:, 0], rates[:, 1], cases, findings, random)


def simulate_team(
    sensitivity: np.ndarray,
    false_positive: np.ndarray,
    cases: int,
    findings: int,
    random: np.random.Generator,
) -> Workload:
    """Every reader reads every case, with the same rates on every finding."""
    prevalence = np.exp(random.uniform(np.log(0.01), np.log(0.3), findings))
    truth = random.random((cases, findings)) < prevalence
    hit, alarm = (np.outer(each, np.ones(findings)) for each in (sensitivity, false_positive))
    chance = np.where(truth[:, None], hit, alarm)
    reads = Reads.from_dense(random.random(chance.shape) < chance)
    return Workload(reads, truth, prevalence, hit, alarm)


class Graded(NamedTuple):
    """`truth`, `median` and `likeliest`, which knows the readers, have a grade for each case."""

    votes: Votes
    truth: np.ndarray
    median: np.ndarray
    likeliest: np.ndarray


def simulate_grades(cases: int, readers: int, seed: int) -> Graded:
    """Five grades, by three readers a case, who each add their lean and normal noise."""
    random = np.random.default_rng(seed)
    prevalence = random.dirichlet(np.full(5, 8))
    truth = random.choice(5, cases, p=prevalence)
    reader = np.argsort(random.random((cases, readers)), 1)[:, :3]
    lean, spread = random.normal(0, 0.4, readers)[reader], random.uniform(0.3, 1, readers)[reader]
    grade = np.rint(truth[:, None] + random.normal(lean, spread)).clip(0, 4).astype(int)
    edges = np.array([-np.inf, 0.5, 1.5, 2.5, 3.5, np.inf])
    low, high = (
        ndtr((edges[at] - np.arange(5)[:, None, None] - lean) / spread) for at in (grade, grade + 1)
    )
    votes = Votes.from_arrays(
        cases=range(cases),
        readers=range(readers),
        labels=range(5),
        case=np.repeat(np.arange(cases), 3),
        reader=reader.ravel(),
        label=grade.ravel(),
    )
    return Graded(
        votes, truth, np.median(grade, 1), ((high - low).prod(2).T * prevalence).argmax(1)
    )


def teams(first: int, findings: int, seeds: int) -> Iterator[Row]:
    for kind in KINDS:
        errors = []
        for seed in range(first, first + seeds):
            large, small = (draw_team(kind, cases, findings, seed) for cases in (3000, 300))
            fits = fit_findings(large.reads).scores, large.true_model().score(large.reads)
            methods = (fit_findings(small.reads, m) for m in ("pooled", "majority", "classic"))
            errors.append(
                [mark_findings(scores, large.truth).errors for scores in fits]
                + [mark_findings(fit.scores, small.truth).errors for fit in methods]
            )
        ours, ideal, few, *others = np.transpose(errors)
        ratio = ours.sum() / ideal.sum()
        name = f"{kind} ({findings} finding{'s' * (findings > 1)})"
        yield Row(
            f"{name}: 3,000 cases, to the true rates", ratio, "×", None, "1.25", ratio <= 1.25
        )
        if findings > 1:
            worst = (ours / ideal).max()
            yield Row("  the worst team", worst, "×", None, "1.25", worst <= 1.25)
        ratio = few.sum() / min(each.sum() for each in others)
        yield Row("  300 cases, to majority or classic", ratio, "×", None, "1.1", ratio <= 1.1)


def grades(first: int) -> Iterator[Row]:
    for cases, readers in ((3000, 60), (3000, 3), (500, 60), (500, 3)):
        errors = np.zeros(4)
        for seed in range(first, first + 10):
            votes, truth, median, likeliest = simulate_grades(cases, readers, seed)
            fits = (fit_question(votes, ordered=each) for each in (True, False))
            errors[:2] += [mark_question(fit.scores, truth).errors for fit in fits]
            errors[2:] += (median != truth).sum(), (likeliest != truth).sum()
        ordered, unordered, _, ideal = errors / errors[2]
        name = f"Grades of {cases:,} cases by 3 of {readers} readers, to the median"
        yield Row(name, ordered, "×", None, f"0.87 (true model {ideal:.2f})", ordered <= 0.87)
        yield Row("  without --ordered", unordered, "×")


@click.command(help=__doc__)
@click.option("--seed", default=1000)
def main(seed: int) -> None:
    rows = [*teams(seed, 20, 12), *teams(seed, 1, 60), *grades(seed)]
    print_table("Consensus: errors of small teams", rows)


if __name__ == "__main__":
    main()
