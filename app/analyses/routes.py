"""Models and analyses, as pages and in the JSON API."""

import mimetypes
from typing import Any

from flask import Response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import FileStorage

from app.analyses import analyses, kinds
from app.analyses.models import Analysis
from app.core import jobs
from app.core.access import May, allow
from app.core.api import Started, started
from app.core.models import Job, JobState
from app.core.paging import paginate
from app.core.web import api_blueprint, back, page_blueprint
from app.predictions import importing, outputs, uploads
from app.projects.models import Project
from app.releases import releases
from radquorum.errors import InputError

pages = page_blueprint("evaluation", __name__)
api = api_blueprint("evaluation", __name__)
_PAGES = "/projects/<project>/evaluation"
# A report carries its own styles and pictures, and may do nothing else.
_REPORT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; sandbox"


def _files() -> dict[str, list[FileStorage]]:
    chosen = {name: [f for f in files if f.filename] for name, files in request.files.lists()}
    return {name: files for name, files in chosen.items() if files}


def _start_analysis(project: Project, kind: str) -> Analysis:
    # A checkbox follows a hidden field of its name, so the last value holds.
    values = {name: all_[-1] for name, all_ in request.form.lists() if name != "csrf_token"}
    if request.is_json and not isinstance(values := request.get_json(), dict):
        raise InputError("Send the options as a JSON object.")
    return analyses.start(project, kind, values, _files())


def _start_import(project: Project) -> Job:
    name = importing.check_target(project, request.form.get("name", ""))
    if not (files := [file for files in _files().values() for file in files]):
        raise InputError("Choose the model's scores or masks, and send them as 'files'.")
    return jobs.submit(importing.JOB, project.id, name=name, files=uploads.hold({"files": files}))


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
    _start_import(project)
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
        masked=outputs.masked_findings(model),
        forms=[kinds.ReleaseScores.parse({}), kinds.ReleaseLesions.parse({})],
    )


@pages.post(f"{_PAGES}/models/<name>/remove")
@allow(May.EVALUATE_MODELS)
def remove_model_form(project: Project, name: str) -> ResponseReturnValue:
    outputs.remove(outputs.find(project, name, complete=False))
    return redirect(url_for(".index"), 303)


@pages.get(f"{_PAGES}/new/<kind>")
@allow(May.EVALUATE_MODELS)
def new(project: Project, kind: str) -> ResponseReturnValue:
    form = kinds.find(kind)()
    return (
        redirect(url_for(".index"))
        if form.names
        else render_template("analyses/new.html", form=form)
    )


@pages.post(f"{_PAGES}/new/<kind>")
@allow(May.EVALUATE_MODELS, max_bytes=uploads.MAX_BYTES)
def start_form(project: Project, kind: str) -> ResponseReturnValue:
    return redirect(url_for(".analysis_page", number=_start_analysis(project, kind).id), 303)


@pages.get(f"{_PAGES}/<int:number>")
@allow(May.EVALUATE_MODELS)
def analysis_page(project: Project, number: int) -> str:
    analysis = analyses.find(project, number)
    return render_template(
        "analyses/analysis.html", analysis=analysis, kind=kinds.find(analysis.kind)
    )


@pages.post(f"{_PAGES}/<int:number>/remove")
@allow(May.EVALUATE_MODELS)
def remove_form(project: Project, number: int) -> ResponseReturnValue:
    analyses.remove(analyses.find(project, number))
    return redirect(url_for(".index"), 303)


@api.get("/projects/<project>/models")
@allow(May.EVALUATE_MODELS)
def models(project: Project) -> ResponseReturnValue:
    """The models whose output has been imported."""
    return [outputs.as_record(model) for model in outputs.everything(project)]


@api.post("/projects/<project>/models", status=202)
@allow(May.EVALUATE_MODELS, max_bytes=uploads.MAX_BYTES)
def import_model(project: Project) -> Started:
    """Import scores, sides and masks: a multipart form of `name` and `files`. Gives a `job`."""
    return started(_start_import(project))


@api.get("/projects/<project>/models/<name>")
@allow(May.EVALUATE_MODELS)
def model(project: Project, name: str) -> ResponseReturnValue:
    """A model, with what its last import stored and could not match."""
    found = outputs.find(project, name, complete=False)
    return outputs.as_record(found) | {"last_import": found.receipt}


@api.delete("/projects/<project>/models/<name>")
@allow(May.EVALUATE_MODELS)
def remove_model(project: Project, name: str) -> ResponseReturnValue:
    """Remove a model that no study shows."""
    outputs.remove(outputs.find(project, name, complete=False))
    return "", 204


@api.get("/projects/<project>/analyses")
@allow(May.EVALUATE_MODELS)
def analysis_list(project: Project) -> ResponseReturnValue:
    """The project's analyses, newest first, 200 a `?page=`."""
    return [analyses.as_record(one) for one in paginate(analyses.listed(project), 200).rows]


@api.get("/projects/<project>/analysis-kinds")
@allow(May.EVALUATE_MODELS)
def kind_list(project: Project) -> ResponseReturnValue:
    """Each kind of analysis, with its file fields and the JSON schema of its options."""
    described: dict[str, Any] = {
        key: {
            "files": {name: slot._asdict() for name, slot in kind.slots.items()},
            "options": kind.model_json_schema()["properties"],
        }
        for key, kind in kinds.KINDS.items()
    }
    return described


@api.post("/projects/<project>/analyses/<kind>")
@allow(May.EVALUATE_MODELS, max_bytes=uploads.MAX_BYTES)
def start(project: Project, kind: str) -> ResponseReturnValue:
    """Start an analysis, with a multipart form of its files and options, or options as JSON."""
    begun = _start_analysis(project, kind)
    return analyses.as_record(begun) | started(begun.job), 202


@api.get("/projects/<project>/analyses/<int:number>")
@allow(May.EVALUATE_MODELS)
def analysis(project: Project, number: int) -> ResponseReturnValue:
    """An analysis's state, and once it is done, the names of its files."""
    return analyses.as_record(analyses.find(project, number))


@api.delete("/projects/<project>/analyses/<int:number>")
@allow(May.EVALUATE_MODELS)
def remove(project: Project, number: int) -> ResponseReturnValue:
    """Remove an analysis and its files."""
    analyses.remove(analyses.find(project, number))
    return "", 204


@api.get("/projects/<project>/analyses/<int:number>/<name>")
@allow(May.EVALUATE_MODELS)
def file(project: Project, number: int, name: str) -> ResponseReturnValue:
    """`result.json`, `report.html`, one of the CSV tables, or `all.zip`."""
    content = analyses.content(analyses.find(project, number), name)
    shown = "inline" if name == "report.html" else "attachment"
    headers = {
        "Content-Disposition": f"{shown}; filename=analysis-{number}-{name}",
        "Content-Security-Policy": _REPORT_POLICY,
    }
    return Response(content, mimetype=mimetypes.guess_type(name)[0], headers=headers)
