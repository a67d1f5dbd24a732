"""`radquorum masks`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Final

import click

from app.core import terminal
from app.projects import projects
from app.projects.models import Project
from app.questions import fusing, importing, plans
from app.questions.models import Laterality
from consensus.masks.segments import as_label
from radquorum.errors import InputError

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_SHOWN: Final = (
    "finding",
    "priority",
    "cap",
    "positive",
    "waiting",
    "in_progress",
    "in_adjudication",
    "finished",
)


@click.group()
def masks() -> None:
    """Plan, follow and import sides and masks."""


@masks.command()
@click.argument("project")
@terminal.json_option
@terminal.on_platform
def status(project: str, as_json: bool) -> None:
    """Show each finding's progress, and the projected hours."""
    overview = plans.overview(projects.find(project))
    if as_json:
        return terminal.print_json(overview)
    rows = [
        {name: row[name] for name in _SHOWN} | {"hours": f"{row['hours']:.1f}"}
        for row in overview["findings"]
        if row["positive"] or row["priority"] or row["cap"] is not None
    ]
    terminal.print_records(rows, False, "No finding that has questions is positive yet.")
    return click.echo(f"{overview['hours']:.1f} hours of readers' work are left.")


@masks.command()
@click.argument("project")
@click.argument("finding")
@click.option("--cap", type=int, help="The most cases to localise.")
@click.option("--no-cap", is_flag=True, help="Localise every positive case.")
@click.option("--priority", type=int, help="From -100 to 100. Higher goes first.")
@terminal.on_platform
def plan(project: str, finding: str, cap: int | None, no_cap: bool, priority: int | None) -> None:
    """Cap or prioritise a finding."""
    values = {"cap": cap} if no_cap or cap is not None else {}
    values |= {} if priority is None else {"priority": priority}
    if not values or (no_cap and cap is not None):
        raise InputError("Give --priority, or one of --cap and --no-cap.")
    plans.change(projects.find(project), finding, values)


@masks.command("import")
@click.argument("project")
@click.argument("file", type=_FILE, required=False)
@click.option("--case", help="Its id, study UID, accession number or file name.")
@click.option("--finding", help="The finding that the mask outlines.")
@click.option("--reader", help="A member's name, or any other for an outsider.")
@click.option(
    "--side",
    type=click.Choice(list(map(str, Laterality)), case_sensitive=False),
    help="By default, the side on which the mask plainly lies.",
)
@click.option("--label", help="The value, or the segment's number or name, if there are several.")
@click.option(
    "--table",
    type=_FILE,
    help="Many masks instead: case,finding,reader,file and optionally label and side.",
)
@terminal.json_option
@terminal.on_platform
def import_(
    project: str,
    file: Path | None,
    case: str | None,
    finding: str | None,
    reader: str | None,
    side: str | None,
    label: str | None,
    table: Path | None,
    as_json: bool,
) -> None:
    """Import a NIfTI, NRRD, MetaImage or DICOM SEG mask as a reader's work."""
    found = projects.find(project)
    if table and not any((file, case, finding, reader, side, label)):
        return _import_table(found, table, as_json)
    if table or not (file and case and finding and reader):
        raise click.UsageError("Give a FILE with --case, --finding and --reader, or --table alone.")
    record = importing.import_file(
        importing.find_case(found, case),
        finding,
        reader,
        file,
        side=Laterality(side) if side else None,
        label=as_label(label),
    )
    fusing.fuse_waiting(found)
    if as_json:
        return terminal.print_json(record)
    terminal.print_records([_shown(record)], False, "")
    if record["unused_because"]:
        click.echo(f"Not in use: {record['unused_because']}")
    return None


def _shown(record: Mapping[str, Any]) -> dict[str, Any]:
    shown = {**record, "volume_ml": f"{record['volume_ml']:.2f}"}
    shown["in_use"] = "no" if shown.pop("unused_because") else "yes"
    return shown


def _import_table(project: Project, table: Path, as_json: bool) -> None:
    from app.questions.import_table import import_table  # Polars is slow to load.

    with terminal.progress_bar() as watch:
        records = list(import_table(project, table, watch))
    fusing.fuse_waiting(project)
    refused = [record for record in records if "error" in record]
    if as_json:
        terminal.print_json(records)
    else:
        stored = [record for record in records if "error" not in record]
        terminal.print_records(list(map(_shown, stored)), False, "No mask was stored.")
        for record in stored:
            if record["unused_because"]:
                click.echo(f"Row {record['row']} is not in use: {record['unused_because']}")
    if refused:
        causes = "".join(f"\nRow {record['row']}: {record['error']}" for record in refused)
        raise InputError(
            f"{len(refused):,} of the {len(records):,} rows of {table.name} were refused. Mend "
            f"them and import it again: the others will not change.{causes}"
        )
