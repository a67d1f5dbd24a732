"""`radquorum duplicates`."""

import click

from app.cases import duplicates
from app.core.terminal import json_option, on_platform, print_records
from app.projects import projects


@click.command("duplicates")
@click.argument("name", metavar="PROJECT")
@click.option("--same", nargs=2, metavar="ONE OTHER", help="Join these two patients.")
@click.option("--different", nargs=2, metavar="ONE OTHER", help="These two are different people.")
@click.option("--sites", is_flag=True, help="ONE and OTHER are sites: answer for all between them.")
@click.option("--erase", is_flag=True, help="With --same: if one was erased, erase the other.")
@json_option
@on_platform
def duplicates_(
    name: str,
    same: tuple[str, str] | None,
    different: tuple[str, str] | None,
    sites: bool,
    erase: bool,
    as_json: bool,
) -> None:
    """List the patients who may be one person, and say whether they are."""
    if same and different:
        raise click.UsageError("Give --same or --different, not both.")
    project = projects.find(name)
    if (pair := same or different) and sites:
        number = duplicates.answer_for_sites(project, pair, same=bool(same))
        click.echo(f"Pairs answered: {number:,}.", err=True)
    elif pair and (warning := duplicates.answer(project, *pair, same=bool(same), may_erase=erase)):
        click.echo(warning, err=True)
    records = duplicates.records(project)
    brief = [
        {
            f"{which} {column}": text
            for which, side in (("one", record["one"]), ("other", record["other"]))
            for column, text in (
                ("patient", side["patient"]),
                ("site", "(erased)" if side["erased"] else side["site"]),
            )
        }
        for record in records
    ]
    print_records(records if as_json else brief, as_json, "No patient is in doubt.")
