"""The Words page, and the same in the API."""

from datetime import timedelta
from typing import Any

from flask import Flask, render_template, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, ConfigDict, Field

from app.cases import cases, rescrubbing, review, words
from app.core import db, jobs, navigation
from app.core.access import May, allow
from app.core.navigation import Card, Tab
from app.core.paging import paginate
from app.core.web import api_blueprint, back, page_blueprint
from app.projects.models import Project

pages, api = page_blueprint("words", __name__), api_blueprint("words", __name__)

_DONE = {
    "strike": "Struck. Nobody is shown these words again.",
    "keep": "Kept. Texts that come from now on keep these words.",
    "unkeep": "The rules apply to that word again.",
    "clear_scripts": "Those texts will be shown once they have been scrubbed.",
}
_SHOWN_CASES = 10


class WordsChange(BaseModel):
    model_config = ConfigDict(extra="forbid")

    strike: list[str] = Field([], description="Words to take out of every text, now and later.")
    keep: list[str] = Field([], description="Words that are no names.")
    unkeep: list[str] = Field([], description="Words to take off the kept list.")
    clear_scripts: list[str] = Field([], description="Scripts whose texts hold no names.")


class PatientName(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(description="As the withheld text spells it.")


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
def show(project: Project) -> ResponseReturnValue:
    """The kept words, and the rare words that remain in texts, 1,000 a `?page=`."""
    page = paginate(words.rare(project), 1000)
    return words.state(project) | {
        "rare": words.with_excerpts(page.rows),
        "has_next": page.has_next,
    }


@api.patch("/projects/<project>/words")
@allow(May.MANAGE)
@api.input(WordsChange)
def patch(project: Project, json_data: WordsChange) -> ResponseReturnValue:
    """Strike or keep words in all of the project's texts, or show the texts of a script."""
    return words.change(project, **json_data.model_dump()) | {"state": words.state(project)}


@api.get("/projects/<project>/withheld-texts")
@allow(May.MANAGE)
def withheld(project: Project) -> ResponseReturnValue:
    """The cases that wait for their patient's name in a script, 1,000 a `?page=`."""
    page = paginate(words.withheld(project), 1000)
    return {"withheld": [row._asdict() for row in page.rows], "has_next": page.has_next}


@api.post("/projects/<project>/cases/<case>/patient-name")
@allow(May.MANAGE)
@api.input(PatientName)
def put_name(project: Project, case: str, json_data: PatientName) -> ResponseReturnValue:
    """Strike the patient's name, and show the texts that waited for it. The name is not stored."""
    return {"still_needed_in": review.name_patient(cases.find(project, case), json_data.name)}


def _card(project: Project) -> dict[str, Any] | None:
    waiting = words.withheld_by_script(project)
    return {"waiting": waiting} if waiting else None


def install(app: Flask) -> None:
    app.register_blueprint(api)
    app.register_blueprint(pages)
    navigation.add(
        app,
        Tab(86, "Words", "words.index", May.MANAGE),
        Card(21, "cases/words_card.html", May.MANAGE, _card),
    )
    jobs.every(app, timedelta(minutes=10), rescrubbing.sweep)
