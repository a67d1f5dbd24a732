"""Setting up and following reader studies, as pages and in the JSON API."""

from flask import Response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from typing_extensions import TypedDict

from app.core.access import May, Role, allow
from app.core.api import Input, Operations, from_form
from app.core.web import back, page_blueprint
from app.predictions import outputs
from app.projects import members
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from app.reader_studies import studies
from app.reader_studies.models import Arm
from app.reader_studies.studies import Design, StudyRecord
from app.releases import releases

pages = page_blueprint("studies", __name__)
api = Operations("studies", __name__)
_STUDIES = "/projects/<project>/studies"


class NewReader(Input):
    name: str


class StudyChange(Input):
    closed: bool


class OneFinding(Input):
    finding: str


class StudyDetail(StudyRecord):
    progress: list[studies.ReaderProgress]


class Enrolled(TypedDict):
    reader: str
    first_arm: Arm


def _study_readers(project: Project) -> list[Member]:
    return [one for one in members.everyone(project) if Role.STUDY_READER in one.roles]


@pages.get(_STUDIES)
@allow(May.VIEW_CASES)
def index(project: Project) -> str:
    return render_template(
        "studies/index.html",
        studies=[studies.as_record(study) for study in studies.everything(project)],
        releases=[one for one in releases.everything(project) if one.summary["splits"].get("test")],
        models=[model.name for model in outputs.everything(project)],
        readers=_study_readers(project),
        tree=versions.tree(project),
        washout_days=Design.model_fields["washout_days"].default,
    )


@pages.post(_STUDIES)
@allow(May.MANAGE)
def create_form(project: Project) -> ResponseReturnValue:
    design = from_form(Design)
    return redirect(url_for(".study_page", name=studies.create(project, design).name), 303)


@pages.get(f"{_STUDIES}/<name>")
@allow(May.VIEW_CASES)
def study_page(project: Project, name: str) -> str:
    study = studies.find(project, name)
    progress = studies.progress(study)
    enrolled = {row["reader"] for row in progress}
    return render_template(
        "studies/study.html",
        study=study,
        record=studies.as_record(study),
        progress=progress,
        others=[one.name for one in _study_readers(project) if one.name not in enrolled],
        tree=studies.tree_of(study),
    )


@pages.post(f"{_STUDIES}/<name>/readers")
@allow(May.MANAGE)
def enrol_form(project: Project, name: str) -> ResponseReturnValue:
    studies.enrol(studies.find(project, name), members.find(project, request.form["reader"]))
    return back("The reader will find the study on the project's page.")


@pages.post(f"{_STUDIES}/<name>/state")
@allow(May.MANAGE)
def close_form(project: Project, name: str) -> ResponseReturnValue:
    studies.set_closed(studies.find(project, name), request.form["state"] == "closed")
    return back()


@api.get(_STUDIES)
@allow(May.VIEW_CASES)
def study_list(project: Project) -> list[StudyRecord]:
    """The project's reader studies."""
    return [studies.as_record(study) for study in studies.everything(project)]


@api.post(_STUDIES, status=201)
@allow(May.MANAGE)
def create(project: Project, body: Design) -> StudyRecord:
    """Set up a reader study on a release's test set."""
    return studies.as_record(studies.create(project, body))


@api.get(f"{_STUDIES}/<name>")
@allow(May.VIEW_CASES)
def show(project: Project, name: str) -> StudyDetail:
    """A study, with each reader's progress."""
    study = studies.find(project, name)
    return {**studies.as_record(study), "progress": studies.progress(study)}


@api.patch(f"{_STUDIES}/<name>")
@allow(May.MANAGE)
def change(project: Project, name: str, body: StudyChange) -> StudyRecord:
    """Close a study, or open it again."""
    studies.set_closed(study := studies.find(project, name), body.closed)
    return studies.as_record(study)


@api.post(f"{_STUDIES}/<name>/readers", status=201)
@allow(May.MANAGE)
def enrol(project: Project, name: str, body: NewReader) -> Enrolled:
    """Add a member who has the role of study reader."""
    enrolment = studies.enrol(studies.find(project, name), members.find(project, body.name))
    return {"reader": enrolment.member.name, "first_arm": enrolment.first_arm}


@api.get(f"{_STUDIES}/<name>/ratings.csv", gives=["text/csv"])
@allow(May.EVALUATE_MODELS)
def ratings(project: Project, name: str) -> Response:
    """Every rating with its truth, as `radquorum evaluate readers` takes them."""
    from app.reader_studies import results

    chunks = results.csv_chunks(studies.find(project, name))
    return Response(chunks, mimetype="text/csv", headers={"Content-Disposition": "attachment"})


@api.get(f"{_STUDIES}/<name>/ratings.imrmc", gives=["text/plain"])
@allow(May.EVALUATE_MODELS)
def imrmc(project: Project, name: str, query: OneFinding) -> Response:
    """The ratings of one finding, for the FDA's iMRMC."""
    from app.reader_studies import results

    content = results.imrmc(studies.find(project, name), query.finding)
    return Response(content, mimetype="text/plain", headers={"Content-Disposition": "attachment"})
