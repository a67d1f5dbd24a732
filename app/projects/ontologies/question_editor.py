"""The page on which a manager writes one question."""

import json
from typing import Any

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.core import db
from app.core.access import May, allow
from app.core.errors import ConflictError
from app.core.web import page_blueprint
from app.projects.models import Project
from app.projects.ontologies import drafts, question_drafts, versions
from app.projects.ontologies.question_drafts import KINDS_WITH, Place
from ontology import Question, QuestionKind, When, question_words

QUESTIONS = "/projects/<project>/ontology/draft/findings/<finding>/questions"
_TYPED = ("kind", "name", "definition", "when", "series", "depends_on", *KINDS_WITH)
_DRAWN = (QuestionKind.SLICE, QuestionKind.MASK, QuestionKind.LESIONS)

pages = page_blueprint("question_editor", __name__)
pages.add_app_template_global(question_words.summary, "question_summary")


def _place(project: Project, finding: str) -> Place:
    return Place(project, finding, request.args.get("of") or None)


def _posted() -> dict[str, Any]:
    form = request.form
    values: dict[str, Any] = {field: form.get(field, "").strip() for field in _TYPED}
    rows = zip(form.getlist("options"), form.getlist("option_value"), strict=False)
    values["options"] = [{"name": name, "value": v.strip()} for name, v in rows if name.strip()]
    values["if_answer"] = form.getlist(f"if_answer:{values['depends_on']}")
    del values["questions"]
    return values | question_drafts.spare_fields(values["kind"])


def _gist(question: Question) -> str:
    """All that the form shows. A lesion's questions have forms of their own."""
    return json.dumps({**question.to_dict(), "questions": None})


def _form(place: Place, id_: str | None) -> ResponseReturnValue:
    listed = place.questions()
    question = place.find(id_) if id_ else Question("", QuestionKind.CHOICE, "", when=When.READ)
    earlier = listed[: listed.index(question)] if id_ else listed
    published = versions.tree(place.project).get(place.finding)
    asked, draft = published.questions if published else (), drafts.of(place.project)
    values = {**question.to_dict(), "edit": draft.kinds.get(place.versioned_as(question.id))}
    return render_template(
        "ontology/question.html",
        finding=draft.tree[place.finding],
        lesions=place.of and Place(place.project, place.finding).find(place.of),
        question=question,
        is_published=any(each.id == (place.of or id_) for each in asked),
        conditions=[each for each in earlier if each.values and not each.retired],
        kinds={k: v for k, v in question_words.KINDS.items() if not (place.of and k in _DRAWN)},
        shown_for=KINDS_WITH,
        values=values,
        was=_gist(question),
    )


def _done(place: Place, message: str, lesions: str | None = None) -> ResponseReturnValue:
    """Go on to the list that holds the question, or to the questions of these `lesions`."""
    flash(message, "good")
    if question := lesions or place.of:
        return redirect(url_for(".edit", finding=place.finding, question=question), 303)
    return redirect(url_for("ontology_editor.edit", finding=place.finding), 303)


@pages.route(QUESTIONS, methods=["GET", "POST"])
@allow(May.MANAGE)
def add(project: Project, finding: str) -> ResponseReturnValue:
    place = _place(project, finding)
    if request.method != "POST":
        return _form(place, None)
    values = _posted() | {"id": request.form.get("id", "").strip()}
    id_ = question_drafts.add(place, values)
    if values["kind"] == QuestionKind.LESIONS:
        return _done(place, "Added to the draft. Now add what is asked about each lesion.", id_)
    return _done(place, "Added to the draft.")


@pages.route(f"{QUESTIONS}/<question>", methods=["GET", "POST"])
@allow(May.MANAGE)
def edit(project: Project, finding: str, question: str) -> ResponseReturnValue:
    place = _place(project, finding)
    if request.method != "POST":
        return _form(place, question)
    with db.writing():
        if request.form.get("was") != _gist(place.find(question)):
            raise ConflictError(
                "Someone has changed this question since you opened it. Nothing was saved. The "
                "form now has their changes and yours: look it over, and save again."
            )
        question_drafts.update(place, question, _posted(), request.form.get("edit"))
    return _done(place, "Saved to the draft.")


@pages.post(f"{QUESTIONS}/<question>/remove")
@allow(May.MANAGE)
def remove(project: Project, finding: str, question: str) -> ResponseReturnValue:
    question_drafts.remove(place := _place(project, finding), question)
    return _done(place, "The draft no longer asks it. Earlier answers are kept.")


@pages.post(f"{QUESTIONS}/<question>/restore")
@allow(May.MANAGE)
def restore(project: Project, finding: str, question: str) -> ResponseReturnValue:
    question_drafts.update(place := _place(project, finding), question, {"retired": False})
    return _done(place, "The draft asks it again.")


@pages.post(f"{QUESTIONS}/<question>/up")
@allow(May.MANAGE)
def move_up(project: Project, finding: str, question: str) -> ResponseReturnValue:
    question_drafts.move_up(place := _place(project, finding), question)
    return _done(place, "Moved up in the draft.")
