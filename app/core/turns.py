"""Writing a large change in many short transactions, at a pace that lets other writers through."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeVar

from sqlalchemy.orm import Session

from app.core import db
from app.core.columns import Base

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
#: After this many turns in a row for which nobody else was waiting, batches are this much larger.
_CALM_TURNS, _LARGER = 12, 15
#: Seconds. Another writer's turn takes longer than the first, and we stand back no longer than the
#: second.
_NOTICED, _LONGEST_REST = 0.001, 0.2


class Turns:
    """`for batch in turns.batches(rows, 100): with turns.writing(): …`"""

    def __init__(self) -> None:
        self._calm = 0
        self._quickest = float("inf")

    def batches(self, items: Sequence[_Item], size: int) -> Iterator[Sequence[_Item]]:
        """`size` of them should take a few milliseconds to write."""
        start = 0
        while start < len(items):
            end = start + size * (_LARGER if self._calm >= _CALM_TURNS else 1)
            yield items[start:end]
            start = end

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """The longer it had to wait for its turn, the longer it stands back afterwards."""
        asked = time.monotonic()
        with db.writing() as session:
            took = time.monotonic() - asked
            yield session
        self._quickest = min(self._quickest, took)
        waited = took - self._quickest
        self._calm = 0 if waited > _NOTICED else self._calm + 1
        time.sleep(min(_NOTICED + 8 * waited, _LONGEST_REST))

    def side_by_side(
        self, change: Callable[[], _Result], holding: Mapping[type[Base], Collection[int]]
    ) -> _Result:
        """As `db.side_by_side`. On PostgreSQL that keeps nobody waiting, so it needs no rests."""
        if db.is_sqlite():
            with self.writing():
                return change()
        self._calm = _CALM_TURNS
        return db.side_by_side(change, holding)
