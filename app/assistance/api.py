"""Training a model, running it and taking its help, in the JSON API."""

from typing import Any

from flask import Response
from pydantic import Field, JsonValue
from typing_extensions import TypedDict

from app.assistance import label_errors, ordering, predicting, savings, training, weights
from app.core import db, jobs
from app.core.access import May, allow
from app.core.api import Operations, Started, started
from app.core.errors import NotFoundError
from app.core.web import attachment
from app.predictions import outputs
from app.predictions.models import Training
from app.projects.models import Project
from app.releases.models import Release
from app.search.options import Search
from radquorum.model import options

api = Operations("assistance", __name__)
_MODEL = "/projects/<project>/models/<name>"
#: A report carries its own styles and pictures, and may do nothing else.
REPORT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; sandbox"


class NewTraining(options.Training):
    release: str = Field(description="Its training cases are learnt from.")
    # A folder of the server's is for the command alone.
    encoder: str | None = Field(
        None,
        max_length=200,
        pattern=r"^\w[\w.-]*/\w[\w.-]*$",
        title="Pretrained encoder",
        description="A ResNet on the Hugging Face hub, such as timm/resnet18.a1_in1k.",
    )


class TrainingRecord(TypedDict):
    release: str
    options: dict[str, JsonValue]
    finished: bool
    job: int | None
    #: The model folder's `model.json`, with the out-of-fold figures, once it has learnt.
    description: dict[str, Any] | None
    #: Of the cases that it learnt from, how many have been erased since.
    erased_cases: int


def _training(project: Project, name: str) -> Training:
    model = outputs.find(project, name, complete=False)
    if model.training is None:
        raise NotFoundError(f"{model.name} was imported, not trained here.")
    return model.training


def as_record(one: Training) -> TrainingRecord:
    job = outputs.latest_job(one.model, training.JOB)
    return {
        "release": db.session().get_one(Release, one.release_id).name,
        "options": one.options,
        "finished": one.model.is_complete,
        "job": job.id if job else None,
        "description": one.description,
        "erased_cases": weights.erased_since(one),
    }


@api.post(f"{_MODEL}/training", status=202)
@allow(May.EVALUATE_MODELS)
def train(project: Project, name: str, body: NewTraining) -> Started:
    """Train a new model on a release. The same call resumes one that was stopped."""
    with db.writing():
        return started(training.submit(training.prepare(project, name, body.release, body)))


@api.get(f"{_MODEL}/training")
@allow(May.EVALUATE_MODELS)
def show_training(project: Project, name: str) -> TrainingRecord:
    """How a model is or was trained, and how it did out of fold."""
    return as_record(_training(project, name))


@api.get(f"{_MODEL}/curves.svg", gives=["image/svg+xml"])
@allow(May.EVALUATE_MODELS)
def curves(project: Project, name: str) -> Response:
    """The losses so far, as a plot for a dark page."""
    if (plot := training.curves_of(_training(project, name))) is None:
        raise NotFoundError("There are no curves yet. Ask again once training is under way.")
    headers = {"Content-Security-Policy": REPORT_POLICY}
    return Response(plot.svg, mimetype="image/svg+xml", headers=headers)


@api.get(f"{_MODEL}/card.html", gives=["text/html"])
@allow(May.EVALUATE_MODELS)
def card(project: Project, name: str) -> Response:
    """The model card: what it learnt from, how, and how well."""
    if (page := _training(project, name).card) is None:
        raise NotFoundError("There is no card until training has ended.")
    return Response(page, mimetype="text/html", headers={"Content-Security-Policy": REPORT_POLICY})


@api.get(f"{_MODEL}/weights.zip", gives=["application/zip"])
@allow(May.EVALUATE_MODELS)
def download(project: Project, name: str) -> Response:
    """The folder that `radquorum predict` takes."""
    model = outputs.find(project, name)
    response = Response(weights.download(model), mimetype="application/zip")
    return attachment(response, f"{model.name}.zip")


@api.post(f"{_MODEL}/predictions", status=202)
@allow(May.EVALUATE_MODELS)
def predict(project: Project, name: str, query: Search) -> Started:
    """Run a trained model on the cases that a search finds, which with no options is all."""
    return started(predicting.submit(outputs.find(project, name), query))


@api.delete(f"{_MODEL}/jobs")
@allow(May.EVALUATE_MODELS)
def cancel(project: Project, name: str) -> None:
    """Cancel whatever is at work on a model. Training and predicting can be resumed."""
    outputs.cancel_jobs(outputs.find(project, name, complete=False))


@api.post(f"{_MODEL}/batch", status=202)
@allow(May.EVALUATE_MODELS)
def order(project: Project, name: str, body: ordering.Choice) -> Started:
    """Have readers take first the unread cases that the model expects to teach the most."""
    model = outputs.find(project, name)
    return started(jobs.submit(ordering.JOB, project.id, model=model.id, cases=body.cases))


@api.post(f"{_MODEL}/label-errors", status=202)
@allow(May.EVALUATE_MODELS)
def question(project: Project, name: str, body: label_errors.Limit) -> Started:
    """Put the labels that the model contradicts in the contested queue."""
    model = outputs.find(project, name)
    return started(jobs.submit(label_errors.JOB, project.id, model=model.id, cases=body.cases))


@api.get(f"{_MODEL}/label-errors")
@allow(May.EVALUATE_MODELS)
def tally(project: Project, name: str) -> label_errors.Tally:
    """How many labels the model has questioned, and what adjudicators made of them."""
    return label_errors.tally(outputs.find(project, name, complete=False))


@api.get("/projects/<project>/prefilled-masks")
@allow(May.VIEW_ANSWERS)
def prefilled(project: Project) -> savings.Savings:
    """The time that pre-filled masks have saved, and how often each reader leaves them as they are.

    The settings `proposals` pick the model.
    """
    return savings.of(project)
