"""Sets of cases as arrays of row ids.

SQLite takes several times as long to test 200,000 rows against a subquery as NumPy takes to
intersect the two. So each part of a search is a query of its own.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Select, Text, cast, func

from app.core import db

Ids = NDArray[np.int64]
Flags = NDArray[np.bool_]

#: Up to this many cases are named in a query, which saves it from going through the rest.
_NAMED = 2000


def fetch(query: Select[int]) -> Ids:
    """In any order. They come as one text, in a third of the time of a row for each."""
    joined: Any = func.aggregate_strings(cast(query.selected_columns[0], Text), " ")
    text = db.session().scalar(query.with_only_columns(joined, maintain_column_froms=True))
    return np.fromstring(text or "", np.int64, sep=" ")


def are_in(case_ids: Ids, query: Select[int]) -> Flags:
    if len(case_ids) <= _NAMED:
        query = query.where(query.selected_columns[0].in_(case_ids.tolist()))
    return np.isin(case_ids, fetch(query))
