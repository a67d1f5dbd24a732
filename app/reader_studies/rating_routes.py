"""What a study reader uses, as pages and in the JSON API."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NotRequired

from flask import g, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from pydantic import Field, StrictInt
from typing_extensions import TypedDict

from app.core.access import May, allow
from app.core.api import Operations
from app.core.web import page_blueprint
from app.projects.models import Project
from app.reader_studies import rating, schedule, studies
from app.reader_studies.models import Arm
from app.work import routes as work
from app.work.models import Assignment

pages = page_blueprint("rating", __name__)
api = Operations("rating", __name__)
_RATE = "/projects/<project>/rate"


class RatingsBody(work.Submission):
    ratings: dict[str, StrictInt] = Field(
        max_length=5000, description="From 1 to 7 for each finding's id. Any other is at 1."
    )
    active_seconds: float | None = Field(None, ge=0, le=1e6)


class OwnStudy(TypedDict):
    name: str
    ontology_version: int
    findings: Sequence[str]
    stage: schedule.Stage
    arm: Arm | None
    opens_at: datetime | None


class RatingWork(work.Work):
    arm: Arm | None
    progress: str
    model: rating.Aid | None


class NextRating(RatingWork):
    upcoming: NotRequired[RatingWork | None]


class ModelOverlay(TypedDict):
    series: int
    runs: list[int]


def my_studies(project: Project) -> dict[str, Any]:
    mine = studies.enrolments_of(g.member)
    return {"studies": [(one.study, schedule.position(one)) for one in mine]}


@pages.get(_RATE)
@allow(May.RATE)
def index(project: Project) -> str:
    return render_template("studies/mine.html", **my_studies(project))


@pages.get(f"{_RATE}/<name>/training")
@allow(May.RATE)
def training(project: Project, name: str) -> str:
    enrolment = rating.enrolment_in(g.member, name)
    tree = studies.tree_of(enrolment.study)
    groups: dict[str, list[Any]] = {}
    for finding in map(tree.__getitem__, enrolment.study.findings):
        heading = tree[finding.parent].name if finding.parent else "Other findings"
        groups.setdefault(heading, []).append(finding)
    return render_template(
        "studies/training.html", enrolment=enrolment, groups=groups, scale=rating.SCALE
    )


@pages.post(f"{_RATE}/<name>/training")
@allow(May.RATE)
def finish_training_form(project: Project, name: str) -> ResponseReturnValue:
    rating.finish_training(rating.enrolment_in(g.member, name))
    return redirect(url_for(".rate", name=name), 303)


@pages.get(f"{_RATE}/<name>")
@allow(May.RATE)
def rate(project: Project, name: str) -> ResponseReturnValue:
    enrolment = rating.enrolment_in(g.member, name)
    if enrolment.trained_at is None:
        return redirect(url_for(".training", name=name))
    return render_template("studies/rate.html", study=enrolment.study, scale=rating.SCALE)


@api.get(_RATE)
@allow(May.RATE)
def mine(project: Project) -> list[OwnStudy]:
    """The caller's studies, and where they stand in each."""
    return [
        {
            "name": study.name,
            "ontology_version": study.release.ontology_version,
            "findings": study.findings,
            "stage": position.stage,
            "arm": position.arm,
            "opens_at": position.opens_at,
        }
        for study, position in my_studies(project)["studies"]
    ]


@api.post(f"{_RATE}/<name>/training")
@allow(May.RATE)
def finish_training(project: Project, name: str) -> None:
    """Confirm that the caller has read the definitions of the study's findings."""
    rating.finish_training(rating.enrolment_in(g.member, name))


@api.post(f"{_RATE}/<name>/next")
@allow(May.RATE)
def next_case(project: Project, name: str, query: work.Prefetch) -> NextRating | None:
    """The caller's next case: 403 before training and in the wash-out, and 204 at the end."""
    enrolment = rating.enrolment_in(g.member, name)
    given, position = rating.next_for(enrolment, query.number)
    study = enrolment.study

    def describe(assignment: Assignment) -> RatingWork:
        number = position.done + given.index(assignment) + 1
        return {
            **work.describe(assignment),
            "ontology_version": study.release.ontology_version,
            "findings": study.findings,
            "arm": position.arm,
            "progress": f"{number:,} of {position.total:,}",
            "model": rating.aid(study, assignment.case_id) if position.arm == Arm.AIDED else None,
        }

    return {**describe(given[0]), **query.upcoming(given, describe)} if given else None


@api.put("/assignments/<int:assignment>/rating")
@work.own_assignment()
def submit(assignment: Assignment, body: RatingsBody) -> work.Finished:
    """Store a study case's ratings, for good. Answers once durable, and is safe to repeat."""
    body.require_current(assignment)
    rating.submit(assignment, body.ratings, body.active_seconds)
    return {"state": assignment.state}


@api.get("/assignments/<int:assignment>/overlays/<finding>")
@work.own_assignment()
def overlay(assignment: Assignment, finding: str) -> ModelOverlay:
    """In the aided arm, the model's mask of one of its findings, as runs of voxels."""
    from app.predictions.mask_files import load

    work.require_viewable(assignment)
    mask = rating.aid_mask(assignment, finding)
    return {"series": mask.series_id, "runs": load(mask.key).runs.tolist()}
