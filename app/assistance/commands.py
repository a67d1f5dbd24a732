"""The parts of `radquorum model …` that train a model, run it, and take its help."""

from pathlib import Path
from typing import Any

import click

from app.assistance import label_errors, ordering, predicting, savings, training, weights
from app.core import jobs
from app.core.terminal import json_option, on_platform, print_json, progress_bar
from app.predictions import outputs
from app.predictions.commands import model
from app.predictions.models import Model
from app.predictions.settings import ProposalSettings
from app.projects import projects
from app.search.options import Search
from radquorum.model.commands import require_pytorch
from radquorum.model.options import Training
from radquorum.options import options_of
from radquorum.tables.atomic import replacing
from radquorum.wording import counted, decimal, duration, percent

_project, _name = click.argument("project"), click.argument("name")
_queue = click.option("--queue", is_flag=True, help="Leave it to a worker, and return at once.")


def _find(project: str, name: str) -> Model:
    return outputs.find(projects.find(project), name)


def _run(kind: str, found: Model, **arguments: Any) -> Any:
    with progress_bar() as watch:
        return jobs.run_here(kind, found.project_id, watch, **{"model": found.id} | arguments)


def _tell(result: object, as_json: bool, words: str) -> None:
    if as_json:
        print_json(result)
    else:
        click.echo(words)


@model.command()
@_project
@_name
@click.option("--release", required=True, help="Its training cases are learnt from.")
@options_of(Training)
@_queue
@json_option
@on_platform
def train(
    project: str, name: str, release: str, options: Training, queue: bool, as_json: bool
) -> None:
    """Train a model on a release, and predict the release's test set.

    If it is stopped, the same command resumes it.
    """
    if not queue:
        require_pytorch()
    if options.encoder and Path(options.encoder).is_dir():
        options = options.model_copy(update={"encoder": str(Path(options.encoder).resolve())})
    begun = training.prepare(projects.find(project), name, release, options)
    if queue:
        job = training.submit(begun)
        _tell({"job": job.id}, as_json, f"Job {job.id} waits for a worker.")
    else:
        record = _run(training.JOB, begun)
        scored = counted(record["cases"], "case")
        _tell(record, as_json, f"Trained {record['name']}, which has scored {scored}.")


@model.command()
@_project
@_name
@options_of(Search, "search")
@_queue
@json_option
@on_platform
def predict(project: str, name: str, search: Search, queue: bool, as_json: bool) -> None:
    """Run a trained model on all cases, or on those that the options of `radquorum cases` find."""
    arguments = predicting.arguments(found := _find(project, name), search)
    if queue:
        job = jobs.submit(predicting.JOB, found.project_id, **arguments)
        _tell({"job": job.id}, as_json, f"Job {job.id} waits for a worker.")
    else:
        done = _run(predicting.JOB, found, **arguments)
        words = "Cases: {cases:,}. Masks: {masks:,}. Passed over: {passed_over:,}.".format(**done)
        refused = (f"\n{case}: {cause}" for case, cause in done["refused"].items())
        left_out = (f"\nLeft out {each}" for each in done["masks_left_out"])
        _tell(done, as_json, "".join([words, *refused, *left_out]))


@model.command()
@_project
@_name
@options_of(ordering.Choice)
@json_option
@on_platform
def prioritise(project: str, name: str, options: ordering.Choice, as_json: bool) -> None:
    """Have readers take first the unread cases that the model expects to teach the most."""
    done = _run(ordering.JOB, _find(project, name), cases=options.cases)
    words = "Cases now first in the queue: {cases:,}. Unread cases with no score: {unscored:,}."
    _tell(done, as_json, words.format(**done))


@model.command()
@_project
@_name
@options_of(label_errors.Limit)
@json_option
@on_platform
def errors(project: str, name: str, options: label_errors.Limit, as_json: bool) -> None:
    """Put the labels that the model contradicts in the contested queue."""
    done = _run(label_errors.JOB, _find(project, name), cases=options.cases)
    words = "Labels sent to adjudicators: {labels:,}. Cases: {cases:,}. Cases left: {left:,}."
    _tell(done, as_json, words.format(**done))


@model.command()
@_project
@click.argument("name", required=False)
@click.option("--off", is_flag=True, help="Masks start empty again.")
@json_option
@on_platform
def prefill(project: str, name: str | None, off: bool, as_json: bool) -> None:
    """Have labellers' masks start from a model's. With no NAME, say what that has saved."""
    if name and off:
        raise click.UsageError("Give a model's name or --off, not both.")
    found = projects.find(project)
    if name or off:
        ProposalSettings.change(found, {"model": name and outputs.find(found, name).name})
    saved = savings.of(found)
    all_, lines = saved["overall"], [f"Masks start from {saved['model'] or 'nothing'}."]
    if all_["masks"]:
        usual = (duration(all_["seconds"]), duration(all_["unaided_seconds"]))
        lines += [
            f"Pre-filled: {all_['masks']:,}. Submitted unchanged: {percent(all_['unchanged'])}.",
            "A mask usually takes {} with a proposal, and {} without.".format(*usual),
            f"Dice with the proposal: {decimal(all_['dice'])} aided, "
            f"{decimal(all_['unaided_dice'])} unaided.",
        ]
    lines += [
        f"{one['reader']} merely accepts." for one in saved["readers"] if one["merely_accepts"]
    ]
    _tell(saved, as_json, "\n".join(lines))


@model.command("weights")
@_project
@_name
@click.argument("out", metavar="FILE.zip", type=click.Path(dir_okay=False, path_type=Path))
@on_platform
def write_weights(project: str, name: str, out: Path) -> None:
    """Write a trained model's folder, which `radquorum predict` takes, as a zip."""
    chunks = weights.download(_find(project, name))
    with replacing(out) as path, path.open("wb") as file:
        file.writelines(chunks)
    click.echo(f"Wrote {out}.")
