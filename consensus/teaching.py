"""Learning a `Correction` from known answers, by logistic regression on top of Dawid–Skene.

Votes cannot show an error that readers share, or which findings go together; known answers can.
There are four regressions, each with all that the one before has:

1. how sure to be, which changes no label;
2. a threshold, each reader's weight, and how far to follow the case's other findings;
3. the same for each finding;
4. what each finding says of each other.

They are tried on cases that they did not learn from, and one is used only if it clearly helps
there. So where Dawid–Skene is already right, the labels stay as they are.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from consensus.correction import Correction, is_disputed
from consensus.effects import LARGE, SMALL
from consensus.lessons import Lessons, Odds, gather_lessons
from consensus.odds import expit
from consensus.panels import Panels
from consensus.reads import Truth

_FOLDS = 5
#: The gain in log likelihood that counts as clear: odds of about 50 to 1.
_LEAST_GAIN = 4.0
#: Only the commonest findings speak for others, which bounds the time and the parameters.
_MOST_SOURCES = 500
#: Added to each finding's variance, which it equals where one case in a hundred is ticked.
_RIDGE = 0.01


# Its steps are many and small, so more threads only slow it. SciPy has a BLAS of its own.
@threadpool_limits.wrap(limits=1, user_api="blas")
def teach(
    panels: Panels, odds_of: Odds, known: Truth, prompted: Truth | None, leaves: np.ndarray
) -> Correction | None:
    """None if nothing was learnt. `leaves` marks the findings that may speak for others, and the
    other arguments are those of `gather_lessons`."""
    if (lessons := gather_lessons(panels, odds_of, known, prompted)) is None:
        return None
    fold = np.unique(lessons.case, return_inverse=True)[1] % _FOLDS
    if fold.max(initial=0) + 1 < _FOLDS:
        return None
    context = _Context.of(panels, leaves)
    design, variance, stage = _design(lessons, context)
    variances = [variance * (stage <= last) for last in range(stage.max() + 1)]
    odds = np.array([_held_out_odds(design, lessons, each, fold) for each in variances])
    gains = lessons.worth * (
        _losses(lessons.odds, lessons.present) - _losses(odds, lessons.present)
    )
    gain, right = gains.sum(1), 1 * ((odds > 0) == lessons.present)
    mended = (right - right[0]) * lessons.worth
    # A regression must also mend more labels than it spoils, by more than a little luck would.
    helps = mended.sum(1) > np.linalg.norm(mended, axis=1) / 2
    helps &= gain > max(gain[0], 0) + _LEAST_GAIN
    best = int(np.where(helps, gain, 0).argmax())
    if gain[best] <= _LEAST_GAIN:
        return None
    # Decisions on contested findings alone say nothing of those on which readers agree.
    unanimous = ~is_disputed(lessons.shares[np.arange(len(fold)), lessons.finding])
    if_unanimous = gains[best, unanimous].sum() > _LEAST_GAIN
    effects = _regress(design, lessons, lessons.worth, variances[best])
    return _as_correction(effects, lessons.votes.shape[1], context, if_unanimous)


@dataclass(frozen=True)
class _Context:
    """What the votes on a case's other findings lead one to expect of each finding's votes.

    It is learnt from all cases, known or not: `shares[:, sources] @ slopes - centre`.
    """

    sources: np.ndarray
    slopes: np.ndarray
    centre: np.ndarray

    @classmethod
    def of(cls, panels: Panels, leaves: np.ndarray) -> "_Context":
        ticks = panels.ticks.sum(0) * leaves
        sources = np.argsort(-ticks, kind="stable")[: min(_MOST_SOURCES, np.count_nonzero(ticks))]
        shares = np.nan_to_num(np.vstack([panels.shares(block) for block in panels.sample()]))
        mean = shares.mean(0)
        covariance = (shares - mean)[:, sources].T @ (shares - mean) / len(shares)
        precision = np.linalg.inv(covariance[:, sources] + _RIDGE * np.eye(len(sources)))
        slopes = precision @ covariance
        slopes[:, sources] = np.eye(len(sources)) - precision / precision.diagonal()
        return cls(sources, slopes, mean[sources] @ slopes)


def _design(lessons: Lessons, context: _Context) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
    """A row for each lesson, and for each column its effect's prior variance and its stage."""
    finding, findings = lessons.finding, lessons.shares.shape[1]
    others = lessons.shares[:, context.sources].tocoo()
    others.data *= context.sources[others.col] != finding[others.row]
    said = others.data * context.slopes[others.col, finding[others.row]]
    expected = np.bincount(others.row, said, len(finding)) - context.centre[finding]
    ones = np.ones(len(finding))

    def for_each_finding(columns: np.ndarray | sparse.sparray) -> sparse.coo_array:
        cells = sparse.coo_array(columns)
        place = cells.row, cells.col.astype(np.int64) * findings + finding[cells.row]
        return sparse.coo_array((cells.data, place), (len(finding), cells.shape[1] * findings))

    general = np.stack([ones, expected], 1)
    blocks = [
        (sparse.coo_array(lessons.odds[:, None]), LARGE, 0),
        (sparse.coo_array(lessons.votes.sum(1)[:, None]), SMALL, 1),
        (sparse.coo_array(general), LARGE, 1),
        (lessons.votes, SMALL, 1),
        (for_each_finding(general), LARGE, 2),
        (for_each_finding(lessons.votes), SMALL, 2),
        (for_each_finding(others), SMALL, 3),
    ]
    columns, *settings = zip(*blocks, strict=True)
    variance, stage = (np.repeat(each, [block.shape[1] for block in columns]) for each in settings)
    return sparse.hstack(columns, "csr"), variance, stage


def _as_correction(
    effects: np.ndarray, readers: int, context: _Context, if_unanimous: bool
) -> Correction:
    """`effects` has an item for each column of `_design`."""
    (slope, weight, shift, follow), by_reader, rest = np.split(effects, [4, 4 + readers])
    (own_shift, own_follow), own_weight, together = np.split(
        rest.reshape(-1, len(context.centre)), [2, 2 + readers]
    )
    follow = follow + own_follow
    arrays = {
        "slope": np.full(len(follow), slope),
        "shift": shift + own_shift - follow * context.centre,
        "weight": weight + np.pad(by_reader[:, None] + own_weight, ((0, 1), (0, 0))),
        "together": together + follow * context.slopes,
        "if_unanimous": if_unanimous,
    }
    single = {name: np.asarray(each, np.float32) for name, each in arrays.items()}
    return Correction(sources=context.sources, **single)


def _held_out_odds(
    design: sparse.csr_array, lessons: Lessons, variance: np.ndarray, fold: np.ndarray
) -> np.ndarray:
    """Each lesson's log odds, corrected by what the other folds teach."""
    odds = lessons.odds.copy()
    for out in fold == np.arange(_FOLDS)[:, None]:
        odds[out] += (design @ _regress(design, lessons, lessons.worth * ~out, variance))[out]
    return odds


def _regress(
    design: sparse.csr_array, lessons: Lessons, worth: np.ndarray, variance: np.ndarray
) -> np.ndarray:
    """The likeliest effects, under normal priors of mean zero."""
    used = np.flatnonzero(np.bincount(design.indices, minlength=len(variance)) * variance)
    columns, chance = design[:, used], expit(lessons.odds)
    # In units of their own uncertainty, the effects are found in a few dozen steps.
    unit = (columns.power(2).T @ (worth * chance * (1 - chance)) + 1 / variance[used]) ** -0.5
    transposed, prior = columns.T, unit**2 / variance[used]

    def loss(effects: np.ndarray) -> tuple[float, np.ndarray]:
        odds = lessons.odds + columns @ (effects * unit)
        value = worth @ _losses(odds, lessons.present) + effects @ (prior * effects) / 2
        slope = transposed @ (worth * (expit(odds) - lessons.present))
        return value, slope * unit + prior * effects

    found = minimize(loss, np.zeros(len(used)), jac=True, method="L-BFGS-B", tol=1e-5)
    effects = np.zeros(len(variance))
    effects[used] = found.x * unit
    return effects


def _losses(odds: np.ndarray, present: np.ndarray) -> np.ndarray:
    return np.logaddexp(0, odds) - present * odds
