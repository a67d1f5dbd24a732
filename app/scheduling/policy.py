"""Which cases get an extra read. Nothing here touches the database, so a simulation can call it.

Most of the budget is spent at once. A case is weighed each time its panel fills. To spend b extra
reads a case, a share b / (1 + b) of those weighed can have one, so the bar is that upper quantile
of the latest expected errors. Overspending raises it.

The rest waits for the next refit, and goes to the finished cases that are then most doubtful. Early
cases were weighed when little was known of the readers, and this gives them a second look.
"""

from math import ceil

from app.scheduling.models import Ledger
from app.scheduling.settings import ExtraReadSettings

_SPENT_AT_ONCE = 0.7
_REMEMBERED, _ENOUGH_TO_RANK = 200, 10
#: A debt is worked off over about this many cases.
_HORIZON = 200


def _in_hand(ledger: Ledger, settings: ExtraReadSettings) -> float:
    return settings.budget * ledger.reached - ledger.spent


def _bar(ledger: Ledger, settings: ExtraReadSettings) -> float:
    if len(ledger.recent) < _ENOUGH_TO_RANK:
        return 0.0
    horizon = min(_HORIZON, max(ledger.cases - ledger.reached, _ENOUGH_TO_RANK))
    debt = max(-_in_hand(ledger, settings), 0)
    rate = max(_SPENT_AT_ONCE * settings.budget - debt / horizon, 0)
    ranked = [*sorted(ledger.recent), float("inf")]
    return float(ranked[int(len(ledger.recent) / (1 + rate))])


def weigh(ledger: Ledger, settings: ExtraReadSettings, error: float) -> bool:
    """Whether this expected error deserves a read. The ledger keeps it, to rank later ones by."""
    deserves = error > settings.least_error and error >= _bar(ledger, settings)
    ledger.recent = [*ledger.recent[1 - _REMEMBERED :], round(error, 4)]
    return deserves


def can_afford(ledger: Ledger, settings: ExtraReadSettings) -> bool:
    return ledger.spent + 1 <= settings.budget * ledger.cases


def second_looks(ledger: Ledger, settings: ExtraReadSettings) -> int:
    """How many finished cases can have another read. Some is kept for those that stay doubtful."""
    return ceil(max(_in_hand(ledger, settings), 0) / (1 + settings.budget))
