"""The discount that keeps scores honest when readers' errors are correlated.

Multiplying likelihoods assumes that readers err independently. Real readers are misled by the same
cases, so the tenth agreeing vote is worth far less than the second. Evidence therefore counts in
full up to about `trust` nats and only logarithmically beyond, and `trust` is lower the more the
readers of one case depart from their usual rates together.
"""

import numpy as np

from consensus.odds import TINY

# Real panels show a correlation near this, and it is assumed until the votes show another.
_USUAL_CORRELATION, _USUAL_WEIGHT = 0.02, 50
USUAL_TRUST = 1.4


def discount(lead: np.ndarray, prior_lead: np.ndarray, trust: float) -> np.ndarray:
    """Shrink the log odds `lead` by which the winner is ahead. The winner never changes.

    The part of the lead that prevalence alone gives (`prior_lead`) is kept.
    """
    kept = np.minimum(lead, np.maximum(prior_lead, 0))
    return kept + trust * np.arcsinh((lead - kept) / trust)


def tally_pairs(
    posterior: np.ndarray, votes: np.ndarray, residuals: np.ndarray, squares: np.ndarray
) -> np.ndarray:
    """What `learn_trust` needs, from arrays with an item for each case and possible truth.

    A residual is whether a vote was right less the chance that it would be. `residuals` and
    `squares` are sums over the case's `votes`. Any three votes can be explained by the readers'
    rates alone, so only those beyond three are evidence of correlation.
    """
    together = (posterior * (residuals**2 - squares)).sum()
    possible = (posterior * squares * (votes - 1)).sum()
    evidence = (posterior * squares * np.maximum(votes - 3, 0) / np.maximum(votes, 1)).sum()
    return np.array([together, possible, evidence])


def learn_trust(pairs: np.ndarray) -> float:
    together, possible, evidence = pairs
    seen = max(together / max(possible, TINY), 0) / _USUAL_CORRELATION
    correlation = (evidence * seen + _USUAL_WEIGHT) / (evidence + _USUAL_WEIGHT)
    return float(USUAL_TRUST / np.sqrt(correlation))
