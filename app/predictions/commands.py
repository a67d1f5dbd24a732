"""`radquorum model import`, `list` and `remove`."""

from pathlib import Path

import click

from app.core.terminal import json_option, on_platform, print_json, print_records, progress_bar
from app.imaging.sources import Source
from app.predictions import importing, outputs
from app.projects import projects

_project, _name = click.argument("project"), click.argument("name")


@click.group()
def model() -> None:
    """Train or import a model, judge it on a release, and let it help."""


@model.command("import")
@_project
@_name
@click.argument(
    "paths",
    metavar="PATH...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, path_type=Path),
)
@json_option
@on_platform
def import_(project: str, name: str, paths: tuple[Path, ...], as_json: bool) -> None:
    """Import scores, sides, answers, marks and masks under a model's NAME.

    A table is case,finding,score,side, or case and a column for each finding. A folder or zip holds
    masks or probability maps as CASE/FINDING.nii.gz or CASE__FINDING.nii.gz (or .nrrd, .mha), or
    segments named after their findings as CASE.dcm or CASE.seg.nrrd. It may hold scores.csv too.
    A table of answers is case,finding,question,answer, and one of marks case,finding,x,y,z,score.
    """
    roots = [Source(path.as_posix(), str(path)) for path in paths]
    with progress_bar() as watch:
        receipt = importing.import_output(projects.find(project), name, roots, watch)
    if as_json:
        print_json(receipt)
        return
    click.echo("Imported {scores:,} scores, {sides:,} sides and {masks:,} masks.".format(**receipt))
    if receipt["answers"] or receipt["marks"]:
        click.echo("Imported {answers:,} answers and {marks:,} marks.".format(**receipt))
    for listed in ("unmatched_cases", "unmatched_findings", "refused_files"):
        if names := receipt[listed]:
            click.echo(f"{listed.replace('_', ' ').capitalize()} ({len(names):,}):")
            click.echo("\n".join(f"  {each}" for each in names))


@model.command("list")
@_project
@json_option
@on_platform
def list_models(project: str, as_json: bool) -> None:
    """List the models."""
    records = [outputs.as_record(one) for one in outputs.everything(projects.find(project))]
    print_records(records, as_json, "No models. `radquorum model train` or `import` adds one.")


@model.command()
@_project
@_name
@on_platform
def remove(project: str, name: str) -> None:
    """Remove a model that no study shows."""
    outputs.remove(outputs.find(projects.find(project), name, complete=False))
    click.echo(f"Removed {name}.")
