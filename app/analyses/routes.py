"""Models and analyses, as pages and in the JSON API."""

from flask import Response, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from pydantic import Field, JsonValue
from typing_extensions import TypedDict

from app.analyses import analyses, kinds
from app.analyses.analyses import AnalysisRecord
from app.assistance.api import REPORT_POLICY
from app.assistance.pages import about
from app.core import errors, jobs
from app.core.access import May, allow
from app.core.api import Input, Operations, Started, Upload, from_form, started
from app.core.models import Job, JobState
from app.core.paging import Listed, Paged, paginate
from app.core.web import back, page_blueprint
from app.predictions import answers, importing, outputs, uploads
from app.predictions.matcher import Receipt
from app.projects.models import Project
from app.projects.ontologies import versions
from app.releases import releases

pages = page_blueprint("evaluation", __name__)
api = Operations("evaluation", __name__)
_PAGES = "/projects/<project>/evaluation"
_MEDIA_TYPES = {
    "json": "application/json",
    "html": "text/html",
    "csv": "text/csv",
    "svg": "image/svg+xml",
    "zip": "application/zip",
}


class ModelOutput(Input):
    name: str
    files: list[Upload] = Field(description="Tables of scores, mask files, or zips of those.")


class ModelDetail(outputs.ModelRecord):
    last_import: Receipt | None


class Analyses(Listed):
    analyses: list[AnalysisRecord]


class AnalysisStarted(AnalysisRecord):
    url: str


class SlotRecord(TypedDict):
    label: str
    hint: str
    required: bool
    many: bool


class KindRecord(TypedDict):
    files: dict[str, SlotRecord]
    options: dict[str, JsonValue]


def _start_import(project: Project, form: ModelOutput) -> Job:
    with errors.about("name"):
        name = importing.check_target(project, form.name)
    held = uploads.hold({"files": form.files})
    return jobs.submit(importing.JOB, project.id, name=name, files=held)


@pages.get(_PAGES)
@allow(May.EVALUATE_MODELS)
def index(project: Project) -> str:
    latest = next(iter(jobs.latest(importing.JOB, project.id)), None)
    return render_template(
        "analyses/evaluation.html",
        models=[outputs.as_record(model) for model in outputs.everything(project)],
        job=latest if latest and latest.state != JobState.DONE else None,
        analyses=paginate(analyses.listed(project), 20),
        kinds=kinds.KINDS,
        on_files=kinds.ON_FILES,
    )


@pages.post(f"{_PAGES}/models")
@allow(May.EVALUATE_MODELS, max_bytes=uploads.MAX_BYTES)
def upload(project: Project) -> ResponseReturnValue:
    _start_import(project, from_form(ModelOutput))
    return back()


@pages.get(f"{_PAGES}/models/<name>")
@allow(May.EVALUATE_MODELS)
def model_page(project: Project, name: str) -> str:
    model = outputs.find(project, name, complete=False)
    return render_template(
        "analyses/model.html",
        model=outputs.as_record(model),
        receipt=model.receipt or {},
        releases=releases.everything(project),
        masked=sorted({*outputs.masked_findings(model), *answers.marked_findings(model)}),
        tree=versions.tree(project),
        about=about(model),
        forms=[
            kind.model_construct()
            for kind in (kinds.ReleaseScores, kinds.ReleaseLesions, kinds.ReleaseAnswers)
        ],
    )


@pages.post(f"{_PAGES}/models/<name>/remove")
@allow(May.EVALUATE_MODELS)
def remove_model_form(project: Project, name: str) -> ResponseReturnValue:
    outputs.remove(outputs.find(project, name, complete=False))
    return redirect(url_for(".index"), 303)


@pages.get(f"{_PAGES}/new/<kind>")
@allow(May.EVALUATE_MODELS)
def new(project: Project, kind: str) -> ResponseReturnValue:
    form = kinds.find(kind).model_construct()
    return (
        redirect(url_for(".index"))
        if form.names
        else render_template("analyses/new.html", form=form)
    )


@pages.post(f"{_PAGES}/new/<kind>")
@allow(May.EVALUATE_MODELS, max_bytes=uploads.MAX_BYTES)
def start_form(project: Project, kind: str) -> ResponseReturnValue:
    analysis = analyses.start(project, from_form(analyses.with_files(kinds.find(kind))))
    return redirect(url_for(".analysis_page", number=analysis.id), 303)


@pages.get(f"{_PAGES}/<int:number>")
@allow(May.EVALUATE_MODELS)
def analysis_page(project: Project, number: int) -> str:
    analysis = analyses.find(project, number)
    return render_template(
        "analyses/analysis.html",
        analysis=analysis,
        kind=kinds.find(analysis.kind),
        plots=analyses.plots_of(analysis),
    )


@pages.post(f"{_PAGES}/<int:number>/remove")
@allow(May.EVALUATE_MODELS)
def remove_form(project: Project, number: int) -> ResponseReturnValue:
    analyses.remove(analyses.find(project, number))
    return redirect(url_for(".index"), 303)


@api.get("/projects/<project>/models")
@allow(May.EVALUATE_MODELS)
def models(project: Project) -> list[outputs.ModelRecord]:
    """The models that have been trained here, or whose output has been imported."""
    return [outputs.as_record(model) for model in outputs.everything(project)]


@api.post("/projects/<project>/models", status=202)
@allow(May.EVALUATE_MODELS, max_bytes=uploads.MAX_BYTES)
def import_model(project: Project, form: ModelOutput) -> Started:
    """Import a model's scores, sides and masks."""
    return started(_start_import(project, form))


@api.get("/projects/<project>/models/<name>")
@allow(May.EVALUATE_MODELS)
def model(project: Project, name: str) -> ModelDetail:
    """A model, with what its last import stored and could not match."""
    found = outputs.find(project, name, complete=False)
    receipt = Receipt(**found.receipt) if found.receipt else None
    return {**outputs.as_record(found), "last_import": receipt}


@api.delete("/projects/<project>/models/<name>")
@allow(May.EVALUATE_MODELS)
def remove_model(project: Project, name: str) -> None:
    """Remove a model that no study shows."""
    outputs.remove(outputs.find(project, name, complete=False))


@api.get("/projects/<project>/analyses")
@allow(May.EVALUATE_MODELS)
def analysis_list(project: Project, query: Paged) -> Analyses:
    """The project's analyses, newest first."""
    page = query.of(analyses.listed(project))
    return {"analyses": [analyses.as_record(one) for one in page.rows], "has_next": page.has_next}


@api.get("/projects/<project>/analysis-kinds")
@allow(May.EVALUATE_MODELS)
def kind_list(project: Project) -> dict[str, KindRecord]:
    """Each kind of analysis, with its file fields and the JSON schema of its options."""
    return {
        key: {
            "files": {
                name: {"label": label, "hint": hint, "required": required, "many": many}
                for name, (label, hint, required, many) in kind.slots.items()
            },
            "options": kind.model_json_schema()["properties"],
        }
        for key, kind in kinds.KINDS.items()
    }


def _offer(kind: type[kinds.Kind]) -> None:
    """The operation that starts it. One that needs no file takes JSON as well as a form."""

    def start(project: Project, **sent: kinds.Kind) -> AnalysisStarted:
        begun = analyses.start(project, *sent.values())
        return {**analyses.as_record(begun), "url": started(begun.job)["url"]}

    start.__name__, start.__doc__ = f"start_{kind.slug.replace('-', '_')}", kind.__doc__
    start.__annotations__["form"] = analyses.with_files(kind)
    if not any(slot.required for slot in kind.slots.values()):
        start.__annotations__["body"] = kind
    guarded = allow(May.EVALUATE_MODELS, max_bytes=uploads.MAX_BYTES)(start)
    api.post(f"/projects/<project>/analyses/{kind.slug}", status=202)(guarded)


for _kind in kinds.KINDS.values():
    _offer(_kind)


@api.get("/projects/<project>/analyses/<int:number>")
@allow(May.EVALUATE_MODELS)
def analysis(project: Project, number: int) -> AnalysisRecord:
    """An analysis's state, and once it is done, the names of its files."""
    return analyses.as_record(analyses.find(project, number))


@api.delete("/projects/<project>/analyses/<int:number>")
@allow(May.EVALUATE_MODELS)
def remove(project: Project, number: int) -> None:
    """Remove an analysis and its files."""
    analyses.remove(analyses.find(project, number))


@api.get("/projects/<project>/analyses/<int:number>/<name>", gives=list(_MEDIA_TYPES.values()))
@allow(May.EVALUATE_MODELS)
def file(project: Project, number: int, name: str) -> Response:
    """`result.json`, `report.html`, one of the CSV tables or SVG plots, or `all.zip`."""
    content = analyses.content(analyses.find(project, number), name)
    shown = "inline" if name == "report.html" else "attachment"
    headers = {
        "Content-Disposition": f"{shown}; filename=analysis-{number}-{name}",
        "Content-Security-Policy": REPORT_POLICY,
    }
    return Response(content, mimetype=_MEDIA_TYPES[name.rpartition(".")[2]], headers=headers)
