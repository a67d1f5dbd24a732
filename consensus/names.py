"""Between the names of cases, readers and findings and their positions in arrays."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from radquorum.errors import InputError


def positions(names: Iterable[Any]) -> dict[Any, int]:
    return {name: position for position, name in enumerate(names)}


def look_up(names: Iterable[Any], known: Mapping[Any, int], kind: str = "finding") -> np.ndarray:
    try:
        return np.array([known[name] for name in names], np.int32)
    except KeyError as error:
        raise InputError(f"The votes have no {kind} {error}. Check its spelling.") from error


def align(names: Sequence[Any], known: Mapping[Any, int]) -> np.ndarray:
    """Each name's position, or -1: the place that stored parameters keep for a stranger."""
    return np.array([known.get(name, -1) for name in names], np.intp)


def check_indices(values: ArrayLike, size: int, name: str, length: int | None = None) -> np.ndarray:
    values = np.asarray(values)
    if values.ndim != 1 or length not in (None, len(values)):
        raise InputError(f"`{name}` has shape {values.shape}; give one index for each row.")
    if len(values) and (values.dtype.kind not in "iu" or values.min() < 0 or values.max() >= size):
        raise InputError(f"`{name}` must hold whole numbers from 0 to {size - 1}.")
    return values.astype(np.int32, copy=False)


def distinct(values: np.ndarray) -> np.ndarray:
    """As `np.unique`, whose hashing is many times slower than sorting on millions of integers."""
    values = np.sort(values)
    return values[np.concatenate([[True], values[1:] != values[:-1]])[: len(values)]]
