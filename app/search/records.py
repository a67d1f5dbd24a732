"""A search's result as rows, for the page, the API, a download and the command."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, NotRequired, cast

from app.cases import fields, listing
from app.cases.listing import CaseRecord
from app.cases.models import Case
from app.core import db
from app.search.columns import Column
from app.search.results import Result
from app.search.splits import Splits

if TYPE_CHECKING:
    import polars as pl

_AT_ONCE = 10_000


class FoundCase(CaseRecord):
    """A search of labels adds those of its first finding. With no finding, they sum up all."""

    split: Literal["train", "test", "external"] | None
    reserved: bool | None
    label: NotRequired[Literal["positive", "negative"] | None]
    score: NotRequired[float | None]
    source: NotRequired[Literal["consensus", "decision"] | None]
    contested: NotRequired[bool]
    #: Each of the team's own fields.
    fields: dict[str, str | float | None]


def _labels(column: Column) -> Iterator[dict[str, Any]]:
    arrays = column.labelled, column.positive, column.score, column.decided, column.contested
    for labelled, positive, score, decided, contested in zip(
        *(array.tolist() for array in arrays), strict=True
    ):
        yield {
            "label": ("positive" if positive else "negative") if labelled else None,
            "score": score if labelled else None,
            "source": "decision" if decided else "consensus" if labelled else None,
            "contested": contested,
        }


def records(result: Result) -> list[FoundCase]:
    project, is_blind = result.project, bool(result.asker.blind_because)
    query = listing.rows(blind=is_blind).add_columns(Case.id)
    names = list(query.selected_columns.keys())[:-1]
    blank = dict.fromkeys(field.name for field in fields.of(project))
    found: list[dict[str, Any]] = []
    for start in range(0, len(result), _AT_ONCE):
        case_ids = (part := result.part(start, _AT_ONCE)).shown()
        fetched = db.session().connection().execute(query.where(Case.id.in_(case_ids)))
        stored = {row[-1]: dict(zip(names, row, strict=False)) for row in fetched}
        rows = [stored[case_id] | {"split": None, "reserved": None} for case_id in case_ids]
        if not is_blind:
            splits = Splits(project, part.case_ids, result.tally)
            for row, *place in zip(rows, splits.names(), splits.reserved.tolist(), strict=True):
                row["split"], row["reserved"] = place
        if part.labels is not None:
            rows = [row | label for row, label in zip(rows, _labels(part.labels), strict=True)]
        own = fields.of_cases(case_ids) if blank else {}
        for row, case_id in zip(rows, case_ids, strict=True):
            found.append(row | {"fields": blank | own.get(case_id, {})})
    return cast(list[FoundCase], found)


def flat(result: Result) -> list[dict[str, Any]]:
    """With a column for each field."""
    return [row | row.pop("fields") for row in cast(list[dict[str, Any]], records(result))]


def table(result: Result) -> "pl.DataFrame":
    """Its first column is `case`, as in the tables that other commands read."""
    import polars as pl

    parts = [
        pl.DataFrame(flat(result.part(start, _AT_ONCE)), infer_schema_length=None)
        for start in range(0, len(result), _AT_ONCE)
    ]
    empty = pl.DataFrame(schema=dict.fromkeys(CaseRecord.__annotations__, pl.String))
    return pl.concat(parts or [empty], how="vertical_relaxed").rename({"id": "case"})
