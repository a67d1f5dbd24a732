"""The parts of `radquorum model …` that need a release."""

from typing import TYPE_CHECKING, Any

import click

from app.core.terminal import on_platform
from app.predictions import outputs
from app.projects import projects
from app.releases import releases
from radquorum.evaluation.commands import lesion_options, model_options, reported

if TYPE_CHECKING:
    from radquorum.evaluation.output import Output

from app.predictions.commands import model
from app.reader_studies.commands import release_option

_project, _name = click.argument("project"), click.argument("name")


def _pair(project: str, name: str, release: str) -> tuple[Any, Any]:
    found = projects.find(project)
    return outputs.find(found, name), releases.find(found, release)


@model.command()
@_project
@_name
@release_option
@model_options
@on_platform
@reported
def evaluate(project: str, name: str, release: str, **options: Any) -> "Output":
    """Judge a model's scores on a release's test set."""
    from app.analyses.judging import judge_scores

    return judge_scores(*_pair(project, name, release), **options)


@model.command()
@_project
@_name
@release_option
@click.option("--finding", required=True)
@click.option("--no-mask-is-empty", is_flag=True, help="A scored case with no mask has no lesion.")
@lesion_options
@on_platform
@reported
def lesions(project: str, name: str, release: str, **options: Any) -> "Output":
    """Match a model's masks of one finding to a release's."""
    from app.analyses.judging import judge_masks

    return judge_masks(*_pair(project, name, release), **options)
