"""`radquorum training …`"""

from pathlib import Path

import click

from app.cases import cases
from app.core import table_downloads
from app.core.terminal import json_option, on_platform, print_json
from app.gate import coverage, key_tables, keys, status, suggestions
from app.gate.answers import coverage as answer_coverage
from app.gate.answers import tables as answer_tables
from app.projects import projects
from radquorum.options import options_of

project_argument = click.argument("name", metavar="PROJECT")
table_file = click.Path(exists=True, dir_okay=False, path_type=Path)
_uses = click.Choice([use.value for use in keys.USES], case_sensitive=False)


def _covered(totals: dict[str, int]) -> str:
    counts = ", ".join(f"{totals[use]} for {use}" for use in keys.USES)
    return f"Findings that the keys cover, of {totals['findings']}: {counts}."


def report_supply(name: str, saved: int, as_json: bool) -> None:
    supply = status.supply(projects.find(name))
    if as_json:
        print_json({"keys": saved, **supply})
        return
    counts = ", ".join(f"{supply.get(use)} {use}" for use in keys.USES)
    click.echo(f"Saved {saved}. Cases in use: {counts}.")
    click.echo(_covered(supply["coverage"]))
    if supply["shortfall"]:
        click.echo(f"The assessment passes nobody yet: {supply['shortfall']}.")


@click.group()
def training() -> None:
    """Curate practice, assessment and gold cases."""


@training.command("import")
@project_argument
@click.argument("table", type=table_file)
@click.option("--use", type=_uses, help="For rows that give none.")
@json_option
@on_platform
def import_(name: str, table: Path, use: str | None, as_json: bool) -> None:
    """Add or correct answers from a table of case, findings, use and note."""
    saved = key_tables.read(projects.find(name), table, use=keys.use_named(use) if use else None)
    report_supply(name, saved, as_json)


@training.command("import-answers")
@project_argument
@click.argument("table", type=table_file)
@json_option
@on_platform
def import_answers(name: str, table: Path, as_json: bool) -> None:
    """Add to keys from a table of case, finding, question and answer."""
    report_supply(name, answer_tables.read(projects.find(name), table), as_json)


@training.command()
@project_argument
@table_downloads.out_option
@json_option
@on_platform
def questions(name: str, out: Path | None, as_json: bool) -> None:
    """List each question, with the number of keys that answer it."""
    table_downloads.report(answer_coverage.records(projects.find(name)), ["finding"], out, as_json)


@training.command("set")
@project_argument
@click.argument("case")
@click.argument("findings", nargs=-1)
@click.option("--use", type=_uses, required=True, help="What the case is kept for.")
@click.option("--note", help="The teaching note.")
@json_option
@on_platform
def set_(
    name: str, case: str, findings: tuple[str, ...], use: str, note: str | None, as_json: bool
) -> None:
    """Give one case its answer, or correct it. Name no findings for a normal case."""
    keys.curate(cases.find(projects.find(name), case), keys.use_named(use), findings, note)
    report_supply(name, 1, as_json)


@training.command("list")
@project_argument
@table_downloads.out_option
@json_option
@on_platform
def list_(name: str, out: Path | None, as_json: bool) -> None:
    """List the keys. One with `disputed` findings is flagged."""
    table_downloads.report(
        key_tables.records(projects.find(name)), key_tables.COLUMNS, out, as_json
    )


@training.command("coverage")
@project_argument
@table_downloads.out_option
@json_option
@on_platform
def coverage_(name: str, out: Path | None, as_json: bool) -> None:
    """List each finding, with the number of keys in which it is present."""
    project = projects.find(name)
    table_downloads.report(coverage.records(project), coverage.COLUMNS, out, as_json)
    click.echo(_covered(coverage.totals(project)), err=True)


@training.command()
@project_argument
@options_of(suggestions.Sought, "sought")
@table_downloads.out_option
@json_option
@on_platform
def suggest(name: str, sought: suggestions.Sought, out: Path | None, as_json: bool) -> None:
    """List live cases that, given keys, would cover more findings."""
    project = projects.find(name)
    found = suggestions.suggest(project, sought)
    table_downloads.report(found, suggestions.COLUMNS, out, as_json)
    click.echo(_covered(coverage.totals(project)), err=True)


@training.command()
@project_argument
@click.argument("case")
@on_platform
def uphold(name: str, case: str) -> None:
    """Clear a key's flag, because it is right."""
    keys.uphold(keys.of_case(cases.find(projects.find(name), case)))


@training.command()
@project_argument
@click.argument("case")
@on_platform
def retire(name: str, case: str) -> None:
    """Stop using a key."""
    if keys.retire(keys.of_case(cases.find(projects.find(name), case))):
        click.echo(f"No labeller had met {case}, so it is back in live work.")
