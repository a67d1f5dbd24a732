"""Which known answers may teach, each with what the votes said about it.

Answers that were picked by their votes teach fairly. Those picked by the answer itself do not: a
list of the consensus's mistakes would teach it that it is always wrong.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from consensus.correction import is_disputed
from consensus.odds import expit
from consensus.panels import Panels
from consensus.reads import Truth

#: Beyond this many, the lessons that surprise least are thinned, and the rest stand for them.
MOST_LESSONS = 40_000

#: For some panels, gives a block's (case, finding) log odds.
Odds = Callable[[Panels], Callable[[slice], np.ndarray]]


@dataclass(frozen=True)
class Lessons:
    """Each has a `case`, a `finding`, whether it is `present`, the consensus's log `odds`, and how
    many answers it is `worth`.

    `votes` is (lesson, reader): 0.5 for a tick and -0.5 for none. `shares` is (lesson, finding):
    the share of the case's readers who ticked.
    """

    case: np.ndarray
    finding: np.ndarray
    present: np.ndarray
    odds: np.ndarray
    worth: np.ndarray
    votes: sparse.csr_array
    shares: sparse.csr_array


def gather_lessons(
    panels: Panels, odds_of: Odds, known: Truth, prompted: Truth | None
) -> Lessons | None:
    """From the cases that are `known` in full, and the answers in `prompted`.

    `known` is in order of case, and has only what someone was asked.
    """
    is_prompted = _is_among(known, prompted, panels.shape[1])
    chosen = is_prompted | _is_known_in_full(panels, known)[known.case]
    finding, present = known.finding[chosen], known.present[chosen]
    if present.all() or not present.any():
        return None
    cases, case = np.unique(known.case[chosen], return_inverse=True)
    panels = Panels(panels.reads.of_cases(cases), share_repeats=True)
    odds, shares, of_block = np.empty(len(case)), [], odds_of(panels)
    for block in panels.blocks():
        among = slice(*np.searchsorted(case, [block.start, block.stop]))
        odds[among] = of_block(block)[case[among] - block.start, finding[among]]
        shares.append(sparse.csr_array(np.nan_to_num(panels.shares(block))))
    surprise, by_case = np.abs(present - expit(odds)), sparse.vstack(shares, "csr")
    wrong = np.sign(surprise - 0.5) * ~is_prompted[chosen]
    if max(wrong.sum(), wrong[~is_disputed(by_case[case, finding])].sum()) > 0:
        # Wrong more often than right, in all or where readers agree: these are corrections.
        return None
    kept, worth = _thin(surprise)
    case, finding = case[kept], finding[kept]
    votes = _votes(panels, case, finding)
    return Lessons(case, finding, present[kept], odds[kept], worth, votes, by_case[case])


def without_volunteered(panels: Panels, known: Truth, prompted: Truth) -> Truth:
    """Only the answers that someone had to give. The rest are mostly the consensus's mistakes."""
    kept = (
        _is_among(known, prompted, panels.shape[1]) | _is_known_in_full(panels, known)[known.case]
    )
    return Truth(known.case[kept], known.finding[kept], known.present[kept])


def _is_among(known: Truth, some: Truth | None, findings: int) -> np.ndarray:
    if some is None:
        return np.zeros(len(known.case), bool)
    own, theirs = (each.case.astype(np.int64) * findings + each.finding for each in (known, some))
    return np.isin(own, theirs)


def _is_known_in_full(panels: Panels, known: Truth) -> np.ndarray:
    """Whether a case has nine in ten of the answers that it could have. An auditor may leave a
    few open, and a table of truth may leave some findings out altogether."""
    covered = np.bincount(known.finding, minlength=panels.shape[1]) > 0
    of_group = ((panels.weight > 0) & covered).sum(1)
    asked = np.zeros(panels.shape[0], int)
    np.maximum.at(asked, panels.reads.case, of_group[panels.group])
    return np.bincount(known.case, minlength=len(asked)) >= 0.9 * asked


def _thin(surprise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An even sample, in proportion to `surprise`, and how many each of those stands for."""
    chance = np.ones(len(surprise))
    if len(surprise) > MOST_LESSONS:
        chance = np.minimum(MOST_LESSONS * surprise / surprise.sum(), 1)
    kept = np.flatnonzero(np.diff(np.floor(np.cumsum(chance)), prepend=0))
    return kept, 1 / chance[kept]


def _votes(panels: Panels, case: np.ndarray, finding: np.ndarray) -> sparse.csr_array:
    reads, findings = panels.reads, panels.shape[1]
    sizes = np.diff(panels.read_starts)[case]
    lesson = np.repeat(np.arange(len(case)), sizes)
    read = np.arange(len(lesson)) + (panels.read_starts[case] - np.cumsum(sizes) + sizes)[lesson]
    ticks = reads.tick_read.astype(np.int64) * findings + reads.tick_finding
    ticked = np.isin(read * findings + finding[lesson], ticks)
    signed = panels.weight[panels.group[read], finding[lesson]] * (ticked - 0.5)
    return sparse.csr_array((signed, (lesson, reads.reader[read])), (len(case), len(reads.readers)))
