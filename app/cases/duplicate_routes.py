"""Possible duplicates, as a page and in the JSON API."""

from collections import Counter

from flask import render_template
from flask.typing import ResponseReturnValue
from pydantic import Field
from typing_extensions import TypedDict

from app.cases import duplicates
from app.core.access import May, allow
from app.core.api import (
    Input,
    Operations,
    from_form,
)
from app.core.paging import Listed, Paged
from app.core.web import back, page_blueprint
from app.projects.models import Project

pages = page_blueprint("duplicates", __name__)
api = Operations("duplicates", __name__)

_SHOWN = 100


class DuplicateAnswer(Input):
    one: str
    other: str
    same: bool
    erase: bool = Field(False, description="Needed to join a patient to an erased one.")
    sites: bool = Field(False, description="`one` and `other` are sites: answer for all between.")


class Pairs(Listed):
    pairs: list[duplicates.PairRecord]


class PairsAnswered(TypedDict):
    answered: int
    warning: str | None


def _record(project: Project, given: DuplicateAnswer) -> PairsAnswered:
    if given.sites:
        number = duplicates.answer_for_sites(project, (given.one, given.other), same=given.same)
        return {"answered": number, "warning": None}
    warning = duplicates.answer(
        project, given.one, given.other, same=given.same, may_erase=given.erase
    )
    return {"answered": 1, "warning": warning}


@pages.get("/projects/<project>/duplicates")
@allow(May.MANAGE)
def index(project: Project) -> ResponseReturnValue:
    pairs = duplicates.records(project)
    sites = Counter(
        tuple(sorted((pair["one"]["site"], pair["other"]["site"])))
        for pair in pairs
        if not (pair["one"]["erased"] or pair["other"]["erased"])
    )
    return render_template(
        "cases/duplicates.html",
        pairs=pairs[:_SHOWN],
        total=len(pairs),
        sites=[each for each in sites.most_common(_SHOWN) if each[1] > 1],
    )


@pages.post("/projects/<project>/duplicates")
@allow(May.MANAGE)
def answer(project: Project) -> ResponseReturnValue:
    given = from_form(DuplicateAnswer)
    if warning := _record(project, given)["warning"]:
        return back(warning, "warn")
    return back("Joined." if given.same else "They count as different people.")


@api.get("/projects/<project>/duplicates")
@allow(May.MANAGE)
def listing(project: Project, query: Paged) -> Pairs:
    """The pairs of patients who have one hospital id, and may be one person."""
    page = query.among(duplicates.records(project))
    return {"pairs": list(page.rows), "has_next": page.has_next}


@api.post("/projects/<project>/duplicates")
@allow(May.MANAGE)
def record(project: Project, body: DuplicateAnswer) -> PairsAnswered:
    """Say whether two patients are one. Joining a patient to an erased one erases them too."""
    return _record(project, body)
