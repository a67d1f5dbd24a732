"""`radquorum consensus` and `radquorum import-reads`."""

from pathlib import Path

import click

from app.core import audit, jobs
from app.core.terminal import json_option, on_platform, print_json, progress_bar
from app.projects import projects
from app.scoring import importing, runs


@click.command()
@click.argument("project")
@json_option
@on_platform
def consensus(project: str, as_json: bool) -> None:
    """Refit a project's consensus now, and update its queues.

    A running worker also does this by itself, as reads arrive.
    """
    found = projects.find(project)
    audit.record("consensus.requested", found.name, found.id)
    with progress_bar() as watch:
        run = jobs.run_here(runs.KIND, found.id, watch)
    if as_json:
        print_json(run)
    elif not run["reads"]:
        click.echo(f"{found} has no reads yet. Label some cases, or use `radquorum import-reads`.")
    else:
        click.echo(
            f"Fitted {run['reads']:,} reads of {run['cases']:,} cases "
            f"by {run['readers']:,} readers in {run['seconds']:.1f} s. "
            f"The {run['method']} fit "
            f"{'converged' if run['converged'] else 'had not converged'} in {run['sweeps']} sweeps."
        )


@click.command("import-reads")
@click.argument("project")
@click.argument("table", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--asked",
    metavar="all|FILE",
    help="For a table of positives: every leaf was asked, or those in FILE, one to a line.",
)
@click.option("--skip-unknown", is_flag=True, help="Leave out findings that the tree lacks.")
@json_option
@on_platform
def import_reads(
    project: str, table: Path, asked: str | None, skip_unknown: bool, as_json: bool
) -> None:
    """Import earlier reads from CSV, Excel or Parquet, in any shape that `aggregate` reads.

    A case is matched by its id, study UID, accession number or file name. One that matches none is
    made without images. A finding that the table did not ask about is never taken as absent.
    """
    from consensus.tables import Asked, read_asked_file

    found = projects.find(project)
    listed: Asked | str | None = asked
    if asked and asked != "all":
        listed = read_asked_file(asked)
    with progress_bar() as watch:
        result = importing.import_reads(
            found, table, asked=listed, skip_unknown=skip_unknown, progress=watch
        )
    if as_json:
        print_json(result)
    else:
        click.echo(importing.describe(result))
