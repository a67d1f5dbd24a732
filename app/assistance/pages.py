"""Training a model, running it and taking its help, from pages."""

from typing import Any

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import exists

from app.assistance import child, label_errors, ordering, predicting, savings, training
from app.assistance.api import NewTraining, as_record
from app.cases.models import Case
from app.core import db, jobs
from app.core.access import May, allow
from app.core.api import from_form, from_query
from app.core.forms import Form
from app.core.web import back, page_blueprint
from app.predictions import outputs
from app.predictions.models import Model, ModelCase
from app.predictions.settings import ProposalSettings, picked_model
from app.projects import members
from app.projects.guard import may
from app.projects.models import Project
from app.releases import releases
from app.search.options import Search
from radquorum.errors import InputError

pages = page_blueprint("assistance", __name__)
_PAGES = "/projects/<project>/evaluation"
_MODEL = f"{_PAGES}/models/<name>"


class _TrainingForm(NewTraining, Form):
    name: str

    def controls(self) -> list[dict[str, Any]]:
        return [one for one in super().controls() if one["name"] not in ("name", "release")]


def _to_model(model: Model) -> ResponseReturnValue:
    return redirect(url_for("evaluation.model_page", name=model.name), 303)


def about(model: Model) -> dict[str, Any]:
    """For the parts of a model's page that `assistance/model.html` draws."""
    unread = ordering.unread(model.project)
    is_scored = exists().where(ModelCase.model_id == model.id, ModelCase.case_id == Case.id)
    return {
        "training": model.training and as_record(model.training),
        "has_curves": bool(model.training and model.training.curves),
        "jobs": {kind: outputs.latest_job(model, kind) for kind in outputs.JOBS},
        "can_draw": outputs.can_draw(model),
        "picked": picked_model(model.project),
        "unread": db.count(unread),
        "unread_scored": db.count(unread.where(is_scored)),
        "questioned": label_errors.tally(model),
        "choice": ordering.Choice(),
        "limit": label_errors.Limit(),
    }


@pages.app_template_global()
def trained_models(project: Project) -> list[str]:
    return [one.name for one in outputs.everything(project) if one.training and one.is_complete]


@pages.get(f"{_PAGES}/train")
@allow(May.EVALUATE_MODELS)
def train_page(project: Project) -> str:
    obstacle = None
    try:
        child.require_runner()
    except InputError as error:
        obstacle = str(error)
    return render_template(
        "assistance/train.html",
        releases=releases.everything(project),
        form=_TrainingForm.model_construct(),
        obstacle=obstacle,
    )


@pages.post(f"{_PAGES}/train")
@allow(May.EVALUATE_MODELS)
def train(project: Project) -> ResponseReturnValue:
    form = from_form(_TrainingForm)
    with db.writing():
        training.submit(model := training.prepare(project, form.name, form.release, form))
    return _to_model(model)


@pages.post(f"{_MODEL}/resume")
@allow(May.EVALUATE_MODELS)
def resume(project: Project, name: str) -> ResponseReturnValue:
    training.submit(outputs.find(project, name, complete=False))
    return back()


@pages.post(f"{_MODEL}/cancel")
@allow(May.EVALUATE_MODELS)
def cancel(project: Project, name: str) -> ResponseReturnValue:
    outputs.cancel_jobs(outputs.find(project, name, complete=False))
    return back()


@pages.post(f"{_PAGES}/predict")
@allow(May.EVALUATE_MODELS)
def predict(project: Project) -> ResponseReturnValue:
    predicting.submit(model := outputs.find(project, request.form["model"]), from_query(Search))
    return _to_model(model)


@pages.post(f"{_MODEL}/batch")
@allow(May.EVALUATE_MODELS)
def order(project: Project, name: str) -> ResponseReturnValue:
    model, asked = outputs.find(project, name), from_form(ordering.Choice)
    jobs.submit(ordering.JOB, project.id, model=model.id, cases=asked.cases)
    return back()


@pages.post(f"{_MODEL}/label-errors")
@allow(May.EVALUATE_MODELS)
def question(project: Project, name: str) -> ResponseReturnValue:
    model, asked = outputs.find(project, name), from_form(label_errors.Limit)
    jobs.submit(label_errors.JOB, project.id, model=model.id, cases=asked.cases)
    return back()


@pages.post(f"{_PAGES}/proposals")
@allow(May.MANAGE)
def pick(project: Project) -> ResponseReturnValue:
    picked = ProposalSettings.change(project, {"model": request.form["model"]}).model
    predicting.keep_ahead(project)
    return back(f"Masks now start from {picked}." if picked else "Masks now start empty.")


@pages.get("/projects/<project>/dashboard/prefilled-masks")
@allow(May.VIEW_ANSWERS)
def prefilled(project: Project) -> str:
    known = members.everyone(project) if may(May.MANAGE) else ()
    names = {member.pseudonym: member.name for member in known}
    return render_template("assistance/savings.html", savings=savings.of(project), names=names)
