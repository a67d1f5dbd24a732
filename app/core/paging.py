"""One page of a long list, without counting the list."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from flask import request
from sqlalchemy import Select

from app.core import db

_LAST_PAGE = 1_000_000


@dataclass(frozen=True)
class Page:
    rows: Sequence[Any]
    number: int
    has_next: bool

    def url(self, number: int) -> str:
        return "?" + urlencode({**request.args, "page": number})


def paginate(query: Select[*tuple[Any, ...]], size: int = 50) -> Page:
    """The page that `?page=` names. Rows are bare values when the query selects one thing."""
    number = min(max(request.args.get("page", 1, type=int), 1), _LAST_PAGE)
    result = db.session().execute(query.offset((number - 1) * size).limit(size + 1))
    rows = result.scalars().all() if len(result.keys()) == 1 else result.all()
    return Page(rows[:size], number, len(rows) > size)
