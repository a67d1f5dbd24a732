"""Searching cases, and acting on a result, in the JSON API."""

from typing import Literal

from flask import Response

from app.cases import cases, material
from app.cases.material import View
from app.cases.models import Series
from app.core import audit, db
from app.core.access import May, allow
from app.core.api import Operations
from app.core.errors import NotFoundError
from app.core.paging import Listed, Paged
from app.core.web import attachment
from app.projects.models import Project
from app.search import actions, records, results, thumbnails
from app.search.actions import SearchBatch, SearchReferral, Taken, TrainingOffer
from app.search.askers import Asker
from app.search.options import Search
from app.search.records import FoundCase
from app.search.results import Result

api = Operations("search", __name__)
_TABLES = (
    "text/csv",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "application/vnd.apache.parquet",
)


class PagedSearch(Paged, Search):
    pass


class SearchDownload(Search):
    format: Literal["csv", "xlsx", "parquet"] = "csv"


class FoundCases(Listed):
    total: int
    cases: list[FoundCase]


def found(project: Project, search: Search) -> Result:
    return results.find(project, search, Asker.of_request())


@api.get("/projects/<project>/cases")
@allow(May.VIEW_CASES)
def index(project: Project, query: PagedSearch) -> FoundCases:
    """The cases that a search finds, which with no options is all of them.

    Someone who may not see answers is refused the options that tell of them.
    """
    result, start = found(project, query), (query.page - 1) * query.per_page
    return {
        "total": len(result),
        "cases": records.records(result.part(start, query.per_page)),
        "has_next": start + query.per_page < len(result),
    }


@api.get("/projects/<project>/search/table", gives=_TABLES)
@allow(May.VIEW_CASES)
def download(project: Project, query: SearchDownload) -> Response:
    """All the cases that a search finds, as one file."""
    from radquorum.tables.writer import MEDIA_TYPES, table_bytes

    content = table_bytes(records.table(found(project, query)), query.format)
    # With no options and no count, which would tell answers to those who read the trail.
    audit.record("cases.downloaded", project.name, project.id)
    response = Response(content, mimetype=MEDIA_TYPES[query.format])
    return attachment(response, f"{project.name}-cases.{query.format}")


@api.post("/projects/<project>/search/batch")
@allow(May.VIEW_CASES)
def make_batch(project: Project, query: Search, body: SearchBatch) -> Taken:
    """Send the cases that a search finds to the front of the readers' queue, in its order."""
    return actions.make_batch(found(project, query), body)


@api.post("/projects/<project>/search/referrals")
@allow(May.MANAGE_ANSWERS)
def refer(project: Project, query: Search, body: SearchReferral) -> Taken:
    """Send the cases that a search finds to adjudication. Safe to repeat.

    Adjudicators are asked about its findings or, if it names none, each case's contested ones.
    """
    return actions.refer(found(project, query), body)


@api.post("/projects/<project>/search/training")
@allow(May.MANAGE_ANSWERS)
def offer_for_training(project: Project, query: Search, body: TrainingOffer) -> Taken:
    """Move the cases that a search finds from live work to Teaching cases. Safe to repeat."""
    return actions.offer_for_training(found(project, query), body)


@api.get("/projects/<project>/cases/<path:case>/thumbnail.png", gives=["image/png"])
@allow(May.VIEW_CASES)
def thumbnail(project: Project, case: str) -> Response:
    """The middle slice of a case's primary series, 128 pixels across. Never a held series."""
    row = cases.find(project, case)
    if row.primary_series_id not in material.series_ids(row, View.EVERYTHING):
        raise NotFoundError("This case has no images to show.")
    series = db.session().get_one(Series, row.primary_series_id)
    return Response(thumbnails.png_of(series), mimetype="image/png")
