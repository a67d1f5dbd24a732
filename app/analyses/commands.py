"""The parts of `radquorum model …` that need a release."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from app.analyses import kinds
from app.assistance.commands import model
from app.core.terminal import on_platform
from app.projects import projects
from radquorum.evaluation.analyses import Progress
from radquorum.evaluation.commands import reported, takes

if TYPE_CHECKING:
    from radquorum.evaluation.output import Output

_project, _model = click.argument("project"), click.argument("model", metavar="NAME")


@model.command()
@_project
@_model
@takes(kinds.ReleaseScores, without=["model"])
@on_platform
@reported
def evaluate(
    project: str, options: kinds.ReleaseScores, findings: Path | None, progress: Progress
) -> "Output":
    """Judge a model's scores on a release's test set."""
    files = {"findings": [findings]} if findings else {}
    return options.run(projects.find(project), files, progress)


@model.command()
@_project
@_model
@takes(kinds.ReleaseLesions, without=["model"])
@on_platform
@reported
def lesions(project: str, options: kinds.ReleaseLesions, progress: Progress) -> "Output":
    """Match a model's masks or marks of one finding to a release's."""
    return options.run(projects.find(project), {}, progress)


@model.command()
@_project
@_model
@takes(kinds.ReleaseAnswers, without=["model"])
@on_platform
@reported
def answers(project: str, options: kinds.ReleaseAnswers, progress: Progress) -> "Output":
    """Judge a model's sides, choices, grades and numbers on a release's test set."""
    return options.run(projects.find(project), {}, progress)
