"""A simulated labelling programme, by default at full scale."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from consensus.model import FindingsModel, Rates
from consensus.odds import expit, logit
from consensus.reads import Reads

CASES, FINDINGS, READERS = 215_332, 192, 143
_BLOCK = 8192


@dataclass(frozen=True)
class Workload:
    """`truth` is (case, finding). The true rates are (reader, finding), before any case effect."""

    reads: Reads
    truth: np.ndarray
    prevalence: np.ndarray
    sensitivity: np.ndarray
    false_positive: np.ndarray

    def true_model(self) -> FindingsModel:
        """Scores with the true rates: the best that a fit could hope to do."""
        rates = (
            np.vstack([each, each.mean(0)]) for each in (self.sensitivity, self.false_positive)
        )
        names = self.reads.readers, self.reads.findings
        return FindingsModel("classic", *names, Rates(self.prevalence, *rates))

    def table(self) -> pl.DataFrame:
        return as_table(self.reads)


def as_table(reads: Reads) -> pl.DataFrame:
    """The reads as `case,reader,findings`."""
    ticks = pl.DataFrame(
        {"read": reads.tick_read, "findings": pl.Series(reads.findings)[reads.tick_finding]}
    )
    joined = ticks.group_by("read").agg(pl.col("findings").str.join(";"))
    names = {
        "case": pl.Series(reads.cases)[reads.case],
        "reader": pl.Series(reads.readers)[reads.reader],
    }
    table = pl.DataFrame(names).with_columns(read=pl.int_range(pl.len(), dtype=pl.Int32))
    return table.join(joined, "read", how="left", maintain_order="left").drop("read")


def simulate(
    cases: int = CASES,
    findings: int = FINDINGS,
    readers: int = READERS,
    *,
    correlated: bool = False,
    noise: float = 0.3,
    gate: float | None = None,
    seed: int = 0,
) -> Workload:
    """Reads of `cases` cases: 60% have three, and the rest four to eight.

    A reader's logit rates are the sum of the finding's difficulty, the reader's skill and lean,
    and `noise`. If `correlated`, each case and finding adds an effect that its readers share.
    With a `gate`, only readers whose expected F1 is above it are given cases.
    """
    random = np.random.default_rng(seed)
    prevalence = np.exp(random.uniform(np.log(0.001), np.log(0.25), findings))
    skill, lean = random.normal(0, 0.5, (readers, 1)), random.normal(0, 0.4, (readers, 1))
    hit = random.normal(0.5, 0.6, findings) + skill + lean
    alarm = logit(prevalence * random.uniform(0.1, 0.6, findings)) - skill + lean
    hit += random.normal(0, noise, hit.shape)
    alarm += random.normal(0, noise, alarm.shape)
    workload = random.normal(0, 1, readers)
    if gate is not None:
        workload[_expected_f1(prevalence, hit, alarm, correlated) <= gate] = -np.inf
    truth = np.empty((cases, findings), bool)
    blocks = []
    done = 0
    for first in range(0, cases, _BLOCK):
        count = min(_BLOCK, cases - first)
        case, reader = _draw_panels(random, count, workload)
        present = truth[first : first + count] = random.random((count, findings)) < prevalence
        odds = np.where(present[case], hit[reader], alarm[reader])
        if correlated:
            odds += random.normal(0, 1, present.shape)[case]
        read, finding = np.nonzero(random.random(odds.shape) < expit(odds))
        blocks.append((case + first, reader, read + done, finding))
        done += len(case)
    case, reader, read, finding = map(np.concatenate, zip(*blocks, strict=True))
    reads = Reads.from_arrays(
        cases=[f"case-{number:06}" for number in range(cases)],
        readers=[f"labeller-{number:03}" for number in range(readers)],
        findings=[f"finding-{number:03}" for number in range(findings)],
        case=case,
        reader=reader,
        tick_read=read,
        tick_finding=finding,
    )
    return Workload(reads, truth, prevalence, expit(hit), expit(alarm))


def _expected_f1(
    prevalence: np.ndarray, hit: np.ndarray, alarm: np.ndarray, correlated: bool
) -> np.ndarray:
    """Each reader's, micro-averaged, from their logit rates."""
    effects, weights = np.polynomial.hermite_e.hermegauss(9 if correlated else 1)
    hits, alarms = (
        np.average(expit(odds[..., None] + effects), -1, weights) @ share
        for odds, share in ((hit, prevalence), (alarm, 1 - prevalence))
    )
    return 2 * hits / (hits + alarms + prevalence.sum())


def _draw_panels(
    random: np.random.Generator, cases: int, log_workload: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    size = np.where(random.random(cases) < 0.6, 3, random.choice([4, 5, 6, 7, 8], cases, p=_MORE))
    # The top of Gumbel-perturbed log weights is a weighted draw without replacement.
    ranked = np.argsort(-log_workload - random.gumbel(size=(cases, len(log_workload))), axis=1)
    case, place = np.nonzero(np.arange(min(8, len(log_workload))) < size[:, None])
    return case, ranked[case, place]


# Larger panels are rarer, which gives about 850,000 reads at full scale.
_MORE = [0.35, 0.25, 0.18, 0.12, 0.10]
