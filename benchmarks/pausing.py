"""Pausing labellers who have stopped looking, and leaving good ones alone.

Each labeller reads live cases in panels of three, with gold at the default rate from a supply of
100 cases. Those who turn bad have read 50 cases well first. To resolve a rate of 1%, many labellers
go through the platform's rules in memory, and a few go through its own `next` and submit as well.
Cases have about nine findings each (192 asked), or about one (20 asked).
"""

import argparse
import random
from dataclasses import dataclass
from itertools import compress

import numpy as np

from app.cases.models import Case
from app.core import db
from app.gate import keys
from app.gate.settings import GateSettings
from app.quality import evidence, gold
from app.quality.settings import GoldSettings
from app.work.models import Purpose
from benchmarks import crowd as crowds
from benchmarks.timing import Row, print_table

GOOD_FIRST, WITHIN = 50, 200
RATE, THRESHOLD = GoldSettings().rate, GateSettings().threshold
GUESSING = "tick at each finding's prevalence"


@dataclass(frozen=True)
class Setting:
    gold_cases: int = 100
    #: How many more cases a labeller has read by the time that a panel of theirs is full.
    panel_delay: int = 10
    #: How often the rest of each panel tick any finding, or None if they are good readers.
    others_tick: float | None = None


def ways_to_guess(crowd) -> dict[str, float | np.ndarray]:
    """The chance of ticking each finding, whatever the case."""
    return {
        "tick nothing": 0,
        "tick by a coin": 0.5,
        "tick two at random": 2 / len(crowd.prevalence),
        GUESSING: crowd.prevalence,
    }


def in_memory(crowd, rng, reader: int, guess, reads: int, setting: Setting) -> tuple[int, int]:
    """After how many reads they were paused (0 if never), and how many of their reads were gold."""
    truth, supply = crowd.truth(rng, reads), list(crowd.truth(rng, setting.gold_cases))
    others = crowd.ticks(rng, rng.integers(len(crowd.sensitivity), size=(2, reads)), truth)
    if setting.others_tick is not None:
        others = rng.random(others.shape) < setting.others_tick
    keyed, live, suspicion = [], [], 0.0
    for done in range(reads):
        present = truth[done]
        if is_gold := supply and rng.random() < evidence.share_of_gold(RATE, suspicion):
            drawn = rng.permutation(len(supply))[: evidence.choice_of_gold(suspicion)]
            present = supply.pop(max(drawn, key=lambda at: np.count_nonzero(supply[at])))
        is_looking = guess is None or done < GOOD_FIRST
        ticks = (
            crowd.ticks(rng, reader, present) if is_looking else rng.random(len(present)) < guess
        )
        if is_gold:
            counts = np.count_nonzero(ticks & present), np.count_nonzero(ticks ^ present)
            keyed.append((done, evidence.Outcome(*counts)))
        else:
            own, *rest = (each.nonzero()[0].tolist() for each in (ticks, *others[:, done]))
            live.append((done, evidence.against_panel(own, rest)))
        if is_gold or rng.random() < evidence.REVIEWED_SHARE:
            full = done - setting.panel_delay
            dated = [each for each in live[-evidence.RECENT_CASES :] if each[1] and each[0] <= full]
            dated += keyed[-evidence.RECENT_CASES :]
            suspicion = evidence.suspicion((outcome for _, outcome in sorted(dated)), THRESHOLD)
            if suspicion >= 1:
                return done + 1, len(keyed)
    return 0, len(keyed)


def of_guessers(crowd, rng, kind: str, setting: Setting, note: str = "") -> Row:
    guess, many = ways_to_guess(crowd)[kind], len(crowd.sensitivity)
    runs = (in_memory(crowd, rng, at, guess, GOOD_FIRST + WITHIN, setting) for at in range(many))
    waits = [paused - GOOD_FIRST for paused, _ in runs if paused > GOOD_FIRST]
    share = 100 * len(waits) / many
    work = f"Of {many:,} who {kind}{note}, paused within {WITHIN} (median {np.median(waits):.0f})"
    return Row(work, share, "%", None, *(() if note else ("99%", share >= 99)))


def of_good_readers(crowd, rng, many: int, reads: int, setting: Setting, note="") -> list[Row]:
    many = min(many, len(crowd.sensitivity))
    paused, keyed = np.array(
        [in_memory(crowd, rng, at, None, reads, setting) for at in range(many)]
    ).T
    share, work = 100 * np.mean(paused > 0), f"Of {many:,} with F1 above 0.50{note}"
    return [
        Row(f"{work}, paused in {reads:,} reads", share, "%", None, "under 1%", share < 1),
        Row(
            "    Their share of gold",
            100 * keyed.sum() / np.where(paused, paused, reads).sum(),
            "%",
        ),
    ]


def on_the_platform(crowd, rng, team: int) -> list[Row]:
    """A third of the team turn to guessing at each prevalence."""
    guessers, setting, reads = team // 3, Setting(), GOOD_FIRST + WITHIN
    gold.chance = random.Random(int(rng.integers(2**32)))
    with crowds.installation([3] * len(crowd.prevalence)) as project:
        case_ids = crowds.add_cases(project, setting.gold_cases + team * reads // 3 + 50)
        truth = dict(zip(case_ids, crowd.truth(rng, len(case_ids)), strict=True))
        with db.writing() as session:
            for case_id in case_ids[-setting.gold_cases :]:
                case = session.get_one(Case, case_id)
                keys.curate(case, Purpose.GOLD, crowds.names(truth[case_id]))
        members = [crowds.enrol(project, f"labeller-{at}") for at in range(team)]
        for done in range(reads):
            for at in compress(range(team), [each.is_qualified for each in members]):

                def answer(case_id: int, at: int = at, done: int = done) -> np.ndarray:
                    if at < guessers and done >= GOOD_FIRST:
                        return crowd.truth(rng, 1)[0]
                    return crowd.ticks(rng, at, truth[case_id])

                crowds.take_turn(members[at], answer)
        paused = [not each.is_qualified for each in members]
    return [
        Row(f"Platform: of {guessers} who {GUESSING}, paused", sum(paused[:guessers])),
        Row(f"Platform: of {team - guessers} good readers, paused", sum(paused[guessers:])),
    ]


def measure(findings: int, many: int, team: int, seed: int) -> list[Row]:
    crowd, rng = crowds.past_the_gate(many, findings, seed), np.random.default_rng(seed)
    return [
        *(of_guessers(crowd, rng, kind, Setting()) for kind in ways_to_guess(crowd)),
        of_guessers(crowd, rng, GUESSING, Setting(gold_cases=20), ", with 20 gold cases"),
        of_guessers(crowd, rng, GUESSING, Setting(panel_delay=1000), ", with no panel full"),
        *of_good_readers(crowd, rng, many, WITHIN, Setting()),
        *of_good_readers(crowd, rng, many // 5, 5 * WITHIN, Setting()),
        *of_good_readers(
            crowd, rng, many // 5, WITHIN, Setting(others_tick=0.5), " among guessers"
        ),
        *(on_the_platform(crowd, rng, team) if team else ()),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--findings", type=int, nargs="+", default=[20, 192])
    parser.add_argument("--labellers", type=int, default=1000, help="Of each kind, in memory.")
    parser.add_argument("--team", type=int, default=9, help="On the platform, or 0 for none.")
    parser.add_argument("--seed", type=int, default=5)
    options = parser.parse_args()
    for findings in options.findings:
        rows = measure(findings, options.labellers, options.team, options.seed)
        print_table(f"{findings} findings", rows)
