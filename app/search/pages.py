"""The Cases page: a search, its result, and the way from one of its cases to the next."""

from contextlib import suppress
from functools import partial
from urllib.parse import urlencode

import numpy as np
from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import Field
from sqlalchemy import select

from app.cases import fields, listing
from app.cases.models import Case, Status
from app.core import db
from app.core.access import May, allow
from app.core.api import checked, from_form, from_query
from app.core.errors import ForbiddenError
from app.core.web import back, page_blueprint
from app.projects import members
from app.projects.models import Project
from app.projects.ontologies import versions
from app.search import actions, records, results, stages
from app.search.actions import Taken
from app.search.api import found
from app.search.askers import Asker
from app.search.conditions import Tally
from app.search.options import Search
from ontology import Ontology
from radquorum.errors import InputError

pages = page_blueprint("search", __name__)
pages.add_app_template_test(str.startswith, "starting_with")

_PER_PAGE, _MOST_NAMED = 50, 1000


class _Listing(Search):
    page: int = Field(1, ge=1, le=1_000_000)


class _Step(Search):
    #: The case in view, and the place in the result that it had, from 1.
    case: str
    at: int = Field(ge=1)
    back: bool = False


def _query(**changes: object) -> str:
    """The options of this request's search, for an address."""
    sent = {name: all_ for name, all_ in request.args.lists() if name in Search.model_fields}
    sent |= {name: [str(value or "")] for name, value in changes.items()}
    return urlencode([(name, value) for name, all_ in sent.items() for value in all_ if value])


@pages.app_template_global()
def spelling(tree: Ontology, finding: str) -> str:
    """Its name, unless that could also mean another."""
    with suppress(InputError):
        if tree.resolve(tree[finding].name) == finding:
            return tree[finding].name
    return finding


@pages.route("/projects/<project>/cases", methods=["GET", "POST"])
@allow(May.VIEW_CASES)
def index(project: Project) -> ResponseReturnValue:
    # An id is posted, since it may be an accession number and addresses end up in logs.
    named, tally = request.form.get("search", "").strip(), Tally.of(project)
    page = partial(
        render_template,
        "search/index.html",
        query=_query,
        named=bool(named),
        tally=tally,
        statuses=Status,
        stages=stages.TITLES,
        held_count=listing.count_with_held_series(project),
        tree=versions.tree(project),
        members=members.everyone(project),
        fields={field: fields.counts(field) for field in fields.of(project)},
    )
    try:
        search = checked(_Listing, {"find": named}, "form") if named else from_query(_Listing)
        result = results.find(project, search, Asker.of_request(), tally)
    except ForbiddenError:
        raise
    except InputError as error:  # What was typed stays in the form, to be put right.
        return page(refusal=str(error)), 422
    size = _MOST_NAMED if named else _PER_PAGE
    rows = records.records(result.part(start := (search.page - 1) * size, size))
    if named and len(rows) == 1:
        return redirect(url_for("cases.show", case=rows[0]["id"]), 303)
    return page(search=search, result=result, rows=rows, start=start)


@pages.get("/projects/<project>/search/step")
@allow(May.VIEW_CASES)
def step(project: Project) -> ResponseReturnValue:
    asked = from_query(_Step)
    result, session = found(project, asked), db.session()
    left = session.scalar(select(Case.id).filter_by(project_id=project.id, name=asked.case))
    # If it has left the result, such as by being held, the next case has taken its place.
    if (places := np.flatnonzero(result.case_ids == left)).size:
        place = int(places[0]) + (-1 if asked.back else 1)
    else:
        place = min(asked.at - 1, len(result)) - asked.back
    if not 0 <= place < len(result):
        flash(f"That was the {'first' if asked.back else 'last'} case of the search.", "good")
        return redirect(f"{url_for('.index')}?{_query()}")
    case = session.get_one(Case, *result.part(place, 1).shown())
    address = url_for("cases.show", case=case.name)
    return redirect(f"{address}?{_query(at=place + 1, of=len(result))}")


def _tell(done: Taken, outcome: str, why_not: str) -> ResponseReturnValue:
    message = f"{outcome}: {done['cases']:,}."
    if done["passed_over"]:
        message += f" Passed over, {why_not}: {done['passed_over']:,}."
    return back(message, "good" if done["cases"] else "bad")


@pages.post("/projects/<project>/search/batch")
@allow(May.VIEW_CASES)
def make_batch(project: Project) -> ResponseReturnValue:
    done = actions.make_batch(found(project, from_query(Search)), from_form(actions.SearchBatch))
    return _tell(done, "Cases in the new batch", "as they are not live work")


@pages.post("/projects/<project>/search/referrals")
@allow(May.MANAGE_ANSWERS)
def refer(project: Project) -> ResponseReturnValue:
    done = actions.refer(found(project, from_query(Search)), from_form(actions.SearchReferral))
    return _tell(done, "Cases sent to adjudication", "as not ready, or with nothing contested")


@pages.post("/projects/<project>/search/training")
@allow(May.MANAGE_ANSWERS)
def offer_for_training(project: Project) -> ResponseReturnValue:
    done = actions.offer_for_training(
        found(project, from_query(Search)), from_form(actions.TrainingOffer)
    )
    why_not = "as not ready, kept for testing or there already"
    return _tell(done, "Cases moved to Teaching cases", why_not)
