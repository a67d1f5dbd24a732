"""The E-step of `consensus.expectation` as one compiled loop, for large inputs only.

It multiplies odds where NumPy adds their logarithms, which spares an exponential for every cell.
"""

import numpy as np

from consensus.compiling import compiled


@compiled
def accumulate(
    prior: np.ndarray,
    silence: np.ndarray,
    tick: np.ndarray,
    group: np.ndarray,
    read_starts: np.ndarray,
    tick_cell: np.ndarray,
    tick_finding: np.ndarray,
    tick_starts: np.ndarray,
    known_finding: np.ndarray,
    known_present: np.ndarray,
    known_starts: np.ndarray,
    limits: np.ndarray,
    score: np.ndarray,
    present: np.ndarray,
    each: np.ndarray,
    ticked: np.ndarray,
) -> None:
    """Add the cases' posteriors into `present`, `each` and `ticked`.

    `score` is scratch. `limits` is 1 and the largest odds, in the precision of the other arrays.
    """
    findings, one, largest = len(prior), limits[0], limits[1]
    for case in range(len(read_starts) - 1):
        for finding in range(findings):
            score[finding] = prior[finding]
        for read in range(read_starts[case], read_starts[case + 1]):
            row = group[read]
            for finding in range(findings):
                score[finding] *= silence[row, finding]
        for item in range(tick_starts[case], tick_starts[case + 1]):
            score[tick_finding[item]] *= tick[tick_cell[item]]
        for finding in range(findings):
            odds = score[finding] if score[finding] < largest else largest
            score[finding] = odds / (one + odds)
        for item in range(known_starts[case], known_starts[case + 1]):
            score[known_finding[item]] = known_present[item]
        for finding in range(findings):
            present[finding] += score[finding]
        for read in range(read_starts[case], read_starts[case + 1]):
            row = group[read]
            for finding in range(findings):
                each[row, finding] += score[finding]
        for item in range(tick_starts[case], tick_starts[case + 1]):
            ticked[tick_cell[item]] += score[tick_finding[item]]
