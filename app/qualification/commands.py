"""`radquorum training …` and `radquorum quality …`"""

from collections.abc import Sequence
from pathlib import Path

import click

from app.cases import cases
from app.core import jobs
from app.core.terminal import json_option, on_platform, print_json, print_records, progress_bar
from app.projects import members, projects
from app.qualification import (
    batches,
    downloads,
    exclusion,
    gold,
    key_tables,
    keys,
    results,
    statements,
    status,
)
from app.qualification.dashboard import store

_project = click.argument("name", metavar="PROJECT")
_table = click.Path(exists=True, dir_okay=False, path_type=Path)
_uses = click.Choice([use.value for use in keys.USES], case_sensitive=False)
_out = click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="Write a CSV or Excel file."
)


def _report(
    records: downloads.Records, columns: Sequence[str], out: Path | None, as_json: bool
) -> None:
    if out:
        downloads.write(out, records, columns)
        click.echo(f"Wrote {out}.", err=True)
    if as_json:
        print_json(downloads.public(records))
    elif not out:
        shown = [
            {name: _cell(value) for name, value in record.items()}
            for record in downloads.public(records)
        ]
        print_records(shown, False, "There is nothing to list yet.")


def _cell(value: object) -> object:
    if isinstance(value, list):
        return ";".join(map(str, value))
    return round(value, 3) if isinstance(value, float) else value


def _report_supply(name: str, saved: int, as_json: bool) -> None:
    supply = status.supply(projects.find(name))
    if as_json:
        print_json({"keys": saved} | supply)
        return
    counts = ", ".join(f"{supply[use]} {use}" for use in keys.USES)
    click.echo(f"Saved {saved}. Cases in use: {counts}.")
    if supply["shortfall"]:
        click.echo(f"The assessment passes nobody yet: {supply['shortfall']}.")


@click.group()
def training() -> None:
    """Curate practice, assessment and gold cases."""


@training.command("import")
@_project
@click.argument("table", type=_table)
@click.option("--use", type=_uses, help="For rows that give none.")
@json_option
@on_platform
def import_(name: str, table: Path, use: str | None, as_json: bool) -> None:
    """Add or correct answers from a table of case, findings, use and note."""
    saved = key_tables.read(projects.find(name), table, use=keys.use_named(use) if use else None)
    _report_supply(name, saved, as_json)


@training.command("set")
@_project
@click.argument("case")
@click.argument("findings", nargs=-1)
@click.option("--use", type=_uses, required=True)
@click.option("--note", help="The teaching note.")
@json_option
@on_platform
def set_(
    name: str, case: str, findings: tuple[str, ...], use: str, note: str | None, as_json: bool
) -> None:
    """Give one case its answer, or correct it. Name no findings for a normal case."""
    keys.curate(cases.find(projects.find(name), case), keys.use_named(use), findings, note)
    _report_supply(name, 1, as_json)


@training.command("list")
@_project
@_out
@json_option
@on_platform
def list_(name: str, out: Path | None, as_json: bool) -> None:
    """List the keys. One with `disputed` findings is flagged."""
    _report(key_tables.records(projects.find(name)), key_tables.COLUMNS, out, as_json)


@training.command()
@_project
@click.argument("case")
@on_platform
def uphold(name: str, case: str) -> None:
    """Clear a key's flag, because it is right."""
    keys.uphold(keys.of_case(cases.find(projects.find(name), case)))


@training.command()
@_project
@click.argument("case")
@on_platform
def retire(name: str, case: str) -> None:
    """Stop using a key."""
    if keys.retire(keys.of_case(cases.find(projects.find(name), case))):
        click.echo(f"No labeller had met {case}, so it is back in live work.")


@training.command()
@_project
@json_option
@on_platform
def replenish(name: str, as_json: bool) -> None:
    """Make gold of the fully adjudicated cases that are not gold yet."""
    _report_supply(name, gold.replenish(projects.find(name)), as_json)


@click.group()
def quality() -> None:
    """Follow progress and readers, exclude a reader, prioritise cases."""


@quality.command()
@_project
@click.argument("table", type=click.Choice(list(store.TABLES)), default="summary")
@_out
@json_option
@on_platform
def show(name: str, table: str, out: Path | None, as_json: bool) -> None:
    """One of the dashboard's tables, worked out now."""
    store.compute(project := projects.find(name))
    _report(store.rows(project, table), store.TABLES[table], out, as_json)


@quality.command()
@_project
@_out
@json_option
@on_platform
def attempts(name: str, out: Path | None, as_json: bool) -> None:
    """List everyone's attempts at the assessment."""
    _report(status.all_attempts(projects.find(name)), status.ATTEMPT_COLUMNS, out, as_json)


@quality.command("allow-attempt")
@_project
@click.argument("reader")
@on_platform
def allow_attempt(name: str, reader: str) -> None:
    """Allow a labeller one more attempt."""
    results.allow_another(members.find(projects.find(name), reader))


@quality.command()
@_project
@click.argument("reader")
@click.option("--period", type=click.Choice(list(statements.PERIODS)), default="month")
@_out
@json_option
@on_platform
def statement(name: str, reader: str, period: str, out: Path | None, as_json: bool) -> None:
    """A reader's work in each period."""
    records = statements.of_member(members.find(projects.find(name), reader), period)
    _report(records, statements.COLUMNS, out, as_json)


def _set_excluded(name: str, reader: str, reason: str | None) -> int:
    member = members.find(projects.find(name), reader)
    exclusion.set_excluded(member, reason)
    with progress_bar() as watch:
        moved: int = jobs.run_here(exclusion.KIND, member.project_id, watch, member=member.id)[
            "reads"
        ]
    return moved


@quality.command()
@_project
@click.argument("reader")
@click.option("--reason", required=True)
@on_platform
def exclude(name: str, reader: str, reason: str) -> None:
    """Stop counting a reader's reads, and have their cases read again."""
    click.echo(f"Reads that no longer count: {_set_excluded(name, reader, reason):,}.")


@quality.command()
@_project
@click.argument("reader")
@on_platform
def reinstate(name: str, reader: str) -> None:
    """Count an excluded reader's reads again."""
    click.echo(f"Reads that count again: {_set_excluded(name, reader, None):,}.")


@quality.command()
@_project
@click.argument("batch")
@click.argument("named", nargs=-1, metavar="[CASE]...")
@click.option("--cases", "table", type=_table, help="A table with a column `case`.")
@click.option("--site", help="All of this site's cases.")
@click.option("--undo", is_flag=True, help="Return the batch's cases to their places.")
@on_platform
def prioritise(
    name: str, batch: str, named: tuple[str, ...], table: Path | None, site: str | None, undo: bool
) -> None:
    """Send a batch of cases to the front of the queue."""
    if undo:
        batches.dissolve(projects.find(name), batch)
        return
    names = [*named, *(batches.cases_in_table(table) if table else ())]
    made = batches.prioritise(projects.find(name), batch, names, site)
    click.echo(f"Cases now first in the queue: {made.cases:,}.")
