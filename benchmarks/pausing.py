"""Pausing labellers who have stopped looking, and leaving good ones alone.

Some labellers go through the platform's own `next` and submit, with every case gold. To resolve a
rate of 1%, many more go through its test of the evidence alone. Each of those who turn bad has read
well first. Cases have about nine findings each (192 asked), or about one (20 asked).
"""

import argparse
from collections.abc import Callable

import numpy as np

from app.cases.models import Case
from app.core import db
from app.gate import keys, status
from app.projects.models import Gate
from app.quality import evidence
from app.quality.settings import GoldSettings
from app.work.models import Purpose
from benchmarks import crowd as crowds
from benchmarks.timing import Row, print_table

GOOD_FIRST, WITHIN, WATCHED, GOLD_CASES, MANY = 5, 20, 100, 200, 1000

#: Gives a labeller's ticks from how many cases they have read, and this one's truth.
Behaviour = Callable[[int, np.ndarray], np.ndarray]


def behaviours(crowd, rng, reader: int) -> dict[str, Behaviour]:
    def turning_to(chance) -> Behaviour:
        return lambda done, truth: (
            crowd.ticks(rng, reader, truth)
            if done < GOOD_FIRST
            else rng.random(len(truth)) < chance
        )

    return {
        "tick nothing": turning_to(0),
        "tick by a coin": turning_to(0.5),
        "tick two at random": turning_to(2 / len(crowd.prevalence)),
        "tick at each finding's prevalence": turning_to(crowd.prevalence),
        "good": lambda done, truth: crowd.ticks(rng, reader, truth),
    }


def by_evidence(crowd, rng, behaviour: Behaviour, cases: int) -> bool:
    suspicion = 0.0

    def marks():
        for done in range(cases):
            drawn = crowd.truth(rng, evidence.choice_of_gold(suspicion))
            truth = drawn[drawn.sum(1).argmax()]
            ticks = behaviour(done, truth)
            yield np.count_nonzero(ticks & truth), np.count_nonzero(ticks ^ truth)

    trail = evidence.trail(marks(), 0.5)
    return any((suspicion := each) >= 1 for each in trail)


def by_platform(member, truth, behaviour: Behaviour, cases: int) -> bool:
    done = iter(range(cases))
    with db.writing():
        for _ in range(cases):
            crowds.take_turn(member, lambda case_id: behaviour(next(done), truth[case_id]))
            if member.gate == Gate.PAUSED:
                return True
    return False


def judged(kind: str, how: str, paused: list[bool]) -> Row:
    share = 100 * np.mean(paused)
    if kind == "good":
        work = f"{how}: of {len(paused):,} with F1 above 0.50, paused in {WATCHED}"
        return Row(work, share, "%", None, "under 1%", share < 1)
    work = f"{how}: of {len(paused):,} who {kind}, paused within {WITHIN}"
    return Row(work, share, "%", None, "99%", share >= 99)


def measure(findings: int, few: int, seed: int) -> list[Row]:
    crowd, rng = crowds.past_the_gate(MANY, findings, seed), np.random.default_rng(seed)
    readers = [behaviours(crowd, rng, at) for at in range(len(crowd.sensitivity))]
    rows = []
    with crowds.installation([3] * findings) as project:
        # The one case that is left live keeps the gold coming.
        case_ids = crowds.add_cases(project, GOLD_CASES + 1)[1:]
        truth = dict(zip(case_ids, crowd.truth(rng, GOLD_CASES), strict=True))
        with db.writing() as session:
            for case_id, present in truth.items():
                keys.curate(session.get_one(Case, case_id), Purpose.GOLD, crowds.names(present))
        GoldSettings.change(project, {"rate": 1})
        for number, kind in enumerate(reversed(readers[0])):
            cases = WATCHED if kind == "good" else GOOD_FIRST + WITHIN
            paused = [
                by_platform(crowds.enrol(project, f"l{number}-{at}"), truth, each[kind], cases)
                for at, each in enumerate(readers[:few])
            ]
            many = [by_evidence(crowd, rng, each[kind], cases) for each in readers]
            rows += [judged(kind, "Platform", paused), judged(kind, "Evidence", many)]
        flagged = 100 * status.supply(project)["flagged"] / GOLD_CASES
    return [*rows, Row("Right keys that were flagged", flagged, "%")]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labellers", type=int, default=10, help="Of each kind, on the platform.")
    parser.add_argument("--seed", type=int, default=5)
    options = parser.parse_args()
    for findings in (192, 20):
        print_table(f"{findings} findings", measure(findings, options.labellers, options.seed))
