"""Each finding's prevalence, agreement and most-confused neighbours."""

from math import isnan
from typing import Any

import numpy as np

from app.gate.tally import share
from app.quality.dashboard.history import History
from app.scoring.scores import POSITIVE_ABOVE
from consensus.agreement import agreement_of_counts
from ontology import Ontology

_NEIGHBOURS = 3
#: In standard deviations above the swaps that unrelated findings would show by chance.
_BEYOND_CHANCE = 3


def _neighbours(history: History) -> list[list[tuple[str, int]]]:
    """A swap is a read that ticks one finding wrongly and misses another."""
    chance = np.outer(history.overcalls, history.misses) / max(len(history.labelled), 1)
    swaps, chance = history.swaps + history.swaps.T, chance + chance.T
    excess = np.where(swaps - chance > _BEYOND_CHANCE * np.sqrt(chance), swaps - chance, 0)
    # With few reads nothing is beyond chance, and the plain counts are the best guide.
    ranking = excess if chance.max(initial=0) >= 5 else swaps
    return [
        [
            (history.scores.findings[other], int(swaps[at, other]))
            for other in np.argsort(-row, kind="stable")[:_NEIGHBOURS]
            if row[other] > 0
        ]
        for at, row in enumerate(ranking)
    ]


def _agreement(votes: np.ndarray, ticks: np.ndarray) -> dict[str, float | None]:
    size = int(votes.max(initial=0)) + 1
    patterns = np.bincount(votes.astype(np.int64) * size + ticks)
    (found,) = np.nonzero(patterns)
    voted, ticked = np.divmod(found, size)
    agreement = agreement_of_counts(np.stack([voted - ticked, ticked], 1), patterns[found])
    values = {
        name: getattr(agreement, name).value
        for name in ("fleiss_kappa", "krippendorff_alpha", "gwet_ac1")
    }
    return {name: None if isnan(value) else value for name, value in values.items()}


def overall(tree: Ontology, history: History) -> list[dict[str, Any]]:
    scores, neighbours = history.scores, _neighbours(history)
    cases = np.count_nonzero(~np.isnan(scores.score), axis=0).tolist()
    positives = np.count_nonzero(scores.score > POSITIVE_ABOVE, axis=0).tolist()
    votes, ticks = np.asfortranarray(scores.votes), np.asfortranarray(scores.ticks)
    return [
        {
            "finding": id_,
            "name": tree[id_].name,
            "is_leaf": not tree.children(id_),
            "cases": cases[at],
            "positives": positives[at],
            "prevalence": share(positives[at], cases[at]),
            **_agreement(votes[:, at], ticks[:, at]),
            "confused_with": [other for other, _ in neighbours[at]],
            "confusions": [number for _, number in neighbours[at]],
        }
        for at, id_ in enumerate(scores.findings)
    ]
