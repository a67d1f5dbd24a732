"""`radquorum quality prioritise` and `batches`."""

from datetime import datetime
from pathlib import Path
from typing import Any

import click

from app.core.terminal import json_option, on_platform, print_json, print_records
from app.gate.commands import project_argument, table_file
from app.projects import projects
from app.scheduling import batch_progress, batches

_readers = click.option(
    "--reader", "readers", multiple=True, metavar="NAME", help="Only these labellers read it."
)
_due = click.option("--due", type=click.DateTime(["%Y-%m-%d"]), help="When it should be finished.")


@click.command()
@project_argument
@click.argument("batch")
@click.argument("named", nargs=-1, metavar="[CASE]...")
@click.option("--cases", "table", type=table_file, help="A table with a column `case`.")
@click.option("--site", help="All of this site's cases, after those that are named.")
@_readers
@_due
@click.option("--undo", is_flag=True, help="Return the batch's cases to their places.")
@on_platform
def prioritise(
    name: str,
    batch: str,
    named: tuple[str, ...],
    table: Path | None,
    due: datetime | None,
    undo: bool,
    **options: Any,
) -> None:
    """Send a batch of cases to the front of the queue, in the order given."""
    if undo:
        batches.dissolve(projects.find(name), batch)
        return
    names = [*named, *(batches.cases_in_table(table) if table else ())]
    day = due.date() if due else None
    made = batches.prioritise(projects.find(name), batch, names, due=day, **options)
    click.echo(f"Cases now first in the queue: {made['cases']:,}.")


@click.command("batches")
@project_argument
@click.option("--change", metavar="BATCH", help="The batch that the next four options are for.")
@_readers
@click.option("--any-reader", is_flag=True, help="Every labeller reads it.")
@_due
@click.option("--no-due", is_flag=True, help="It has no due date.")
@json_option
@on_platform
def batches_(
    name: str,
    change: str | None,
    readers: tuple[str, ...],
    any_reader: bool,
    due: datetime | None,
    no_due: bool,
    as_json: bool,
) -> None:
    """List the batches with their progress, after changing one's readers or due date."""
    terms: dict[str, Any] = {"readers": readers} if readers or any_reader else {}
    terms |= {"due": due and due.date()} if due or no_due else {}
    if bool(change) != bool(terms) or (readers and any_reader) or (due and no_due):
        raise click.UsageError("--change takes --reader or --any-reader, and --due or --no-due.")
    project = projects.find(name)
    if change:
        batches.change(project, change, **terms)
    records = batch_progress.records(project)
    if as_json:
        print_json(records)
        return
    listed = [
        {
            "batch": each["batch"],
            "finished": f"{each['finished']:,} of {each['cases']:,}",
            "reads": f"{each['reads']:,} of {each['reads_wanted']:,}",
            "readers": ", ".join(each["readers"]) or "every labeller",
            "due": f"{each['due'] or ''}{' (overdue)' * each['overdue']}",
        }
        for each in records
    ]
    print_records(listed, False, "No batches. `radquorum quality prioritise` makes one.")
