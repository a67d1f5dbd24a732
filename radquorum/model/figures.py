"""Each finding's threshold and figures, from the out-of-fold scores."""

import numpy as np
import polars as pl

from radquorum.evaluation import roc
from radquorum.evaluation.model.inputs import Standard
from radquorum.evaluation.model.performance import known_pairs
from radquorum.model.folder import SIDES, Figures
from radquorum.model.release import NO_SIDE, Release

_FINDINGS_AT_ONCE = 32


def out_of_fold_figures(release: Release, scored: pl.LazyFrame) -> dict[str, Figures]:
    rows = release.cases.to_frame().lazy().with_row_index("row")
    ids, figures = [each.id for each in release.findings], {}
    for start in range(0, len(ids), _FINDINGS_AT_ONCE):
        some = ids[start : start + _FINDINGS_AT_ONCE]
        found = scored.filter(pl.col("finding").is_in(some)).join(rows, "case").drop("case")
        table = found.collect(engine="streaming")
        for at, id_ in enumerate(some, start):
            figures[id_] = _figures(release, at, table.filter(finding=id_))
    return figures


def _figures(release: Release, at: int, scored: pl.DataFrame) -> Figures:
    rows, beta = scored["row"].to_numpy(), Standard(release.findings[at].criticality).beta
    scores, truth = known_pairs(scored["score"].to_numpy(), release.labels[rows, at])
    both = truth.any() and not truth.all()
    auc, sides = roc.delong(scores, truth) if both else None, release.sides[rows, at]
    right = (scored["side"].to_numpy() == np.take(SIDES, sides))[sides != NO_SIDE]
    return Figures(
        threshold=roc.curve(scores, truth).best_threshold(beta) if both else None,
        beta=beta,
        positives=truth.sum(),
        negatives=(~truth).sum(),
        auc=auc.estimate if auc else None,
        auc_interval=np.clip(auc.ci, 0, 1).tolist() if auc and auc.ci else None,
        sides_right=right.mean() if len(right) else None,
        dice=scored.select(pl.col("dice").mean()).item(),
    )
