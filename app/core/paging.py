"""One page of a long list, without counting the list."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from flask import request
from pydantic import Field
from sqlalchemy import Select
from typing_extensions import TypedDict

from app.core import db
from app.core.api import Input

_LAST_PAGE = 1_000_000


@dataclass(frozen=True)
class Page:
    rows: Sequence[Any]
    number: int
    has_next: bool

    def url(self, number: int) -> str:
        return "?" + urlencode({**request.args, "page": number})


class Paged(Input):
    """How the API pages every list that grows with a project's work."""

    page: int = Field(1, ge=1, le=_LAST_PAGE)
    per_page: int = Field(1000, ge=1, le=10_000)

    def of(self, query: Select[*tuple[Any, ...]]) -> Page:
        return _page(query, self.page, self.per_page)

    def among(self, rows: Sequence[Any]) -> Page:
        end = self.page * self.per_page
        return Page(rows[end - self.per_page : end], self.page, len(rows) > end)


class Listed(TypedDict):
    """One page. Its rows are in its first list."""

    has_next: bool


def paginate(query: Select[*tuple[Any, ...]], size: int = 50) -> Page:
    """For a page of the site: the part that `?page=` names."""
    return _page(query, min(max(request.args.get("page", 1, type=int), 1), _LAST_PAGE), size)


def _page(query: Select[*tuple[Any, ...]], number: int, size: int) -> Page:
    """Rows are bare values when the query selects one thing."""
    result = db.session().execute(query.offset((number - 1) * size).limit(size + 1))
    rows = result.scalars().all() if len(result.keys()) == 1 else result.all()
    return Page(rows[:size], number, len(rows) > size)
