"""The order in which unread cases are worth reading.

What is not known about a finding falls as 1 / n with its n positive cases, so one more is worth
1 / n², times the finding's weight. A case offers that for each finding that it is likely to have,
and more where the model is in doubt. Each case that is taken raises n by what it is expected to
bring, so the order moves on from one finding to the next.
"""

import numpy as np

#: A case at even odds counts as much as a certain one.
_DOUBT = 2.0
#: A site and scanner that had supplied the whole list so far would lose this share of its worth.
_SAME_SOURCE = 0.5
#: What is left of a case's worth once another of its patient's is in the list.
_SAME_PATIENT = 0.25
_MOST_ROUNDS = 300


def rank(
    presence: np.ndarray,
    positives: np.ndarray,
    weights: np.ndarray,
    sources: np.ndarray,
    patients: np.ndarray,
    number: int,
) -> list[int]:
    """The rows to read, best first.

    `presence` is (case, finding), `positives` and `weights` are (finding), and `sources` and
    `patients` number each case's from 0.
    """
    presence = np.nan_to_num(presence).astype(np.float32)
    offered = presence * (1 + _DOUBT * (1 - presence))
    expected, number = positives + 1.0, min(number, len(presence))
    from_source, of_patient = np.zeros(len(presence)), np.ones(len(presence))
    chosen: list[int] = []
    while len(chosen) < number:
        worth = offered @ (weights / expected**2).astype(np.float32) * of_patient[patients]
        worth *= 1 - _SAME_SOURCE * from_source[sources] / max(len(chosen), 1)
        worth[chosen] = -1
        size = min(-(-number // _MOST_ROUNDS), number - len(chosen))
        best = np.argpartition(-worth, size - 1)[:size]
        best = best[np.argsort(-worth[best], kind="stable")]
        best = best[np.sort(np.unique(patients[best], return_index=True)[1])]
        chosen += best.tolist()
        expected += presence[best].sum(0)
        np.add.at(from_source, sources[best], 1)
        of_patient[patients[best]] = _SAME_PATIENT
    return chosen
