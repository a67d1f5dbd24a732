"""Sharing blocks of array work between a few threads. NumPy and Numba let them run at once."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
#: More would only wait for memory.
_MOST_THREADS = 4


def in_threads(work: Callable[[_Item], _Result], items: Sequence[_Item]) -> Iterator[_Result]:
    """Results come in the items' order, so sums do not depend on the number of threads."""
    if len(items) < 2:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        yield from pool.map(work, items)
