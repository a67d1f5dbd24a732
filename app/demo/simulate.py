"""`radquorum simulate`"""

from pathlib import Path

import click

from app.core.terminal import on_platform
from app.demo import simulated_programme
from app.demo.simulated_programme import Team
from app.projects import projects

_project = click.argument("project")
_folder = click.argument("folder", type=click.Path(file_okay=False, path_type=Path))


@click.group()
def simulate() -> None:
    """Rehearse a whole programme on phantoms, with simulated people."""


@simulate.command()
@_project
@_folder
@click.option(
    "--cases",
    default=150,
    show_default=True,
    type=click.IntRange(1, 100_000),
    help="How many to make.",
)
@click.option("--size", default=48, show_default=True, type=click.IntRange(24, 512), help="Pixels.")
@on_platform
def phantoms(project: str, folder: Path, cases: int, size: int) -> None:
    """Make a synthetic project with its people, and write phantoms to import."""
    simulated_programme.begin(project, folder, cases, size)
    click.echo(f"Wrote {folder / 'images'} and {folder / 'cases.csv'}.")


@simulate.command()
@_project
@_folder
@on_platform
def reads(project: str, folder: Path) -> None:
    """The labellers read every case that waits."""
    click.echo(f"Reads: {Team(projects.find(project), folder).read():,}.")


@simulate.command()
@_project
@_folder
@click.option("--cases", type=click.IntRange(1), help="Stop after so many.  [default: all]")
@on_platform
def masks(project: str, folder: Path, cases: int | None) -> None:
    """The labellers give sides and masks."""
    click.echo(f"Answers: {Team(projects.find(project), folder).draw(cases):,}.")


@simulate.command()
@_project
@_folder
@on_platform
def decisions(project: str, folder: Path) -> None:
    """The adjudicator decides the test set, and whatever is contested."""
    click.echo(f"Decisions: {Team(projects.find(project), folder).decide():,}.")


@simulate.command()
@_project
@_folder
@on_platform
def ratings(project: str, folder: Path) -> None:
    """The study readers rate both arms of their studies, which must have no wash-out."""
    click.echo(f"Ratings: {Team(projects.find(project), folder).rate():,}.")
