"""Five folds of patients, stratified over findings."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

FOLDS = 5


def assign_folds(
    positive: NDArray[np.bool_],
    patient: NDArray[np.integer],
    fold: NDArray[np.integer],
    rng: np.random.Generator,
) -> NDArray[np.int64]:
    """Each patient's fold. `positive` is (case, finding), `patient` numbers each case's patient,
    and `fold` has the patients' earlier folds, which stay, or -1.

    Iterative stratification (Sechidis and others, 2011): the patients with the rarest finding go
    first, each to the fold that has least of it, and of those the smallest.
    """
    cases = np.arange(len(patient))
    owner = sparse.csr_array((np.ones(len(cases)), (patient, cases)), (len(fold), len(cases)))
    # The last column counts cases, and so deals out the patients who have no finding.
    load = owner @ sparse.hstack([sparse.csr_array(positive), np.ones((len(cases), 1))], "csr")
    columns, sizes = load.tocsc(), owner.sum(axis=1)
    fold = fold.astype(np.int64)
    filled = np.bincount(fold + 1, sizes, FOLDS + 1)[1:].tolist()
    for finding in np.argsort(load.sum(axis=0), kind="stable"):
        part = slice(columns.indptr[finding], columns.indptr[finding + 1])
        who, amounts = columns.indices[part], columns.data[part]
        held = np.bincount(fold[who] + 1, amounts, FOLDS + 1)[1:].tolist()
        waiting = rng.permutation(np.flatnonzero(fold[who] < 0))
        waiting = waiting[np.argsort(-amounts[waiting], kind="stable")]
        chosen = []
        for amount, size in zip(
            amounts[waiting].tolist(), sizes[who[waiting]].tolist(), strict=True
        ):
            _, _, best = min(zip(held, filled, range(FOLDS), strict=True))
            held[best] += amount
            filled[best] += size
            chosen.append(best)
        fold[who[waiting]] = chosen
    return fold
