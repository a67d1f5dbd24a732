"""The page “Names in reports”, and the same in the API."""

from datetime import timedelta
from typing import Any

from flask import Flask, render_template, request
from flask.typing import ResponseReturnValue
from pydantic import Field
from typing_extensions import TypedDict

from app.cases import cases, rescrubbing, review, words
from app.core import db, jobs, navigation
from app.core.access import May, allow
from app.core.api import (
    Input,
    Operations,
)
from app.core.navigation import Card, Menu, Tab
from app.core.paging import Listed, Paged, paginate
from app.core.web import back, page_blueprint
from app.projects.models import Project

pages, api = page_blueprint("words", __name__), Operations("words", __name__)

_DONE = {
    "strike": "Struck. Nobody is shown these words again.",
    "keep": "Kept. Texts that come from now on keep these words.",
    "unkeep": "The rules apply to that word again.",
    "clear_scripts": "Those texts will be shown once they have been scrubbed.",
}
_SHOWN_CASES = 10


class PatientName(Input):
    name: str = Field(description="As the withheld text spells it.")


class Words(words.WordsState, Listed):
    rare: list[words.RareWordRecord]


class WordsChanged(words.WordCounts):
    state: words.WordsState


class WithheldCase(TypedDict):
    case: str
    script: str
    texts: int


class WithheldTexts(Listed):
    withheld: list[WithheldCase]


class NameStruck(TypedDict):
    still_needed_in: list[str]


@pages.get("/projects/<project>/words")
@allow(May.MANAGE)
def index(project: Project) -> ResponseReturnValue:
    page = paginate(words.rare(project), 100)
    return render_template(
        "cases/words.html",
        page=page,
        rare=words.with_excerpts(page.rows),
        withheld=db.session().execute(words.withheld(project).limit(_SHOWN_CASES)).all(),
        job=next(iter(jobs.latest(rescrubbing.JOB, project.id)), None),
        **words.state(project),
    )


@pages.post("/projects/<project>/words")
@allow(May.MANAGE)
def change(project: Project) -> ResponseReturnValue:
    chosen = {
        name: request.form.getlist("words") for name in _DONE if request.form.get("do") == name
    }
    words.change(project, **chosen)
    return back(_DONE[request.form["do"]])


@pages.post("/projects/<project>/cases/<case>/patient-name")
@allow(May.MANAGE)
def name_patient(project: Project, case: str) -> ResponseReturnValue:
    if scripts := review.name_patient(cases.find(project, case), request.form.get("name", "")):
        return back(
            f"The name is struck, but it is still needed in {' and '.join(scripts)} script."
        )
    return back("The name is struck, and the patient's texts are shown.")


@api.get("/projects/<project>/words")
@allow(May.MANAGE)
def show(project: Project, query: Paged) -> Words:
    """The kept words, and the rare words that remain in texts."""
    page = query.of(words.rare(project))
    rare = words.with_excerpts(page.rows)
    return {"rare": rare, "has_next": page.has_next, **words.state(project)}


@api.patch("/projects/<project>/words")
@allow(May.MANAGE)
def patch(project: Project, body: words.WordsChange) -> WordsChanged:
    """Strike or keep words in all of the project's texts, or show the texts of a script."""
    return {**words.change(project, **dict(body)), "state": words.state(project)}


@api.get("/projects/<project>/withheld-texts")
@allow(May.MANAGE)
def withheld(project: Project, query: Paged) -> WithheldTexts:
    """The cases that wait for their patient's name in a script."""
    page = query.of(words.withheld(project))
    listed = [WithheldCase(case=row.case, script=row.script, texts=row.texts) for row in page.rows]
    return {"withheld": listed, "has_next": page.has_next}


@api.post("/projects/<project>/cases/<case>/patient-name")
@allow(May.MANAGE)
def put_name(project: Project, case: str, body: PatientName) -> NameStruck:
    """Strike the patient's name, and show the texts that waited for it. The name is not stored."""
    return {"still_needed_in": review.name_patient(cases.find(project, case), body.name)}


def _card(project: Project) -> dict[str, Any] | None:
    waiting = words.withheld_by_script(project)
    return {"waiting": waiting} if waiting else None


def install(app: Flask) -> None:
    app.register_blueprint(api)
    app.register_blueprint(pages)
    navigation.add(
        app,
        Tab(86, "Names in reports", "words.index", May.MANAGE, Menu.CASES),
        Card(21, "cases/words_card.html", May.MANAGE, _card),
    )
    jobs.every(app, timedelta(minutes=10), rescrubbing.sweep)
