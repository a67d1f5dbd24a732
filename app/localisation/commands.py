"""`radquorum masks`."""

from pathlib import Path

import click

from app.core import terminal
from app.localisation import fusing, importing, plans
from app.localisation.models import Laterality
from app.projects import projects
from radquorum.errors import InputError

_SHOWN = (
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
    terminal.print_records(rows, False, "No localisable finding is positive yet.")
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
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--case", required=True, help="Its id, study UID, accession number or file name.")
@click.option("--finding", required=True)
@click.option("--reader", required=True, help="A member's name, or any other for an outsider.")
@click.option(
    "--side",
    type=click.Choice(list(map(str, Laterality)), case_sensitive=False),
    help="By default, the side on which the mask plainly lies.",
)
@click.option("--label", type=int, help="The value or segment to take, if the file has several.")
@terminal.json_option
@terminal.on_platform
def import_(
    project: str,
    file: Path,
    case: str,
    finding: str,
    reader: str,
    side: str | None,
    label: int | None,
    as_json: bool,
) -> None:
    """Import a NIfTI or DICOM SEG mask as a reader's work."""
    if file.stat().st_size > importing.MAX_FILE_BYTES:
        raise InputError(f"{file} is over {importing.MAX_FILE_BYTES >> 20} MB. Compress it.")
    found = projects.find(project)
    record = importing.import_mask(
        importing.find_case(found, case),
        finding,
        reader,
        file.read_bytes(),
        side=Laterality(side) if side else None,
        label=label,
    )
    fusing.fuse_waiting(found)
    if as_json:
        terminal.print_json(record)
    else:
        terminal.print_records([record | {"volume_ml": f"{record['volume_ml']:.2f}"}], False, "")
