"""`radquorum import`, `import-pacs` and `case`."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from app.cases import fields, holding, listing, report
from app.cases.cases import find as find_case
from app.core import audit, db, jobs
from app.core.terminal import json_option, on_platform, print_json, print_records, progress_bar
from app.projects import projects

_project = click.argument("name", metavar="PROJECT")
_table = click.option(
    "--cases",
    "table",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True),
    help="A case table (CSV or Excel) with report, question, age, sex, site and patient.",
)
_keep = click.option(
    "--keep-column",
    "keep",
    multiple=True,
    metavar="COLUMN",
    help="Keep this column of case tables as a field, from now on.",
)
_workers = click.option(
    "--workers", type=click.IntRange(1, 64), help="Processes that read. Default: up to 8 cores."
)
LEFT_OUT_SHOWN = 20


def _import(name: str, as_json: bool, keep: tuple[str, ...], **arguments: Any) -> None:
    if keep and arguments["table"]:
        from app.cases.case_table import keep_columns

        keep_columns(projects.find(name), keep, arguments["table"])
    elif keep:
        fields.keep(projects.find(name), keep)
    with progress_bar() as watch:
        summary = jobs.run_here(report.JOB, projects.find(name).id, watch, **arguments)
    rows = db.session().scalars(report.notices_of(summary["import"]))
    notices = [report.as_record(row) for row in rows]
    if summary["unmatched"] and arguments["table"]:
        _quote_rows(notices, arguments["table"])
    if as_json:
        print_json(summary | {"notices": notices})
    else:
        _print_import(summary, notices)
    if not any(summary.get(count) for count in ("new", "updated", "unchanged", "rows")):
        gravest = min(notices, key=lambda n: list(report.HEADINGS).index(n["kind"]), default=None)
        cause = f"{gravest['name']}: {gravest['message']}" if gravest else "No study was found."
        raise click.ClickException(f"Nothing was imported. {cause}")


def _quote_rows(notices: list[report.NoticeRecord], path: str) -> None:
    """An unmatched row's identifiers are never stored, but its owner's terminal may show them."""
    from app.cases.case_table import CaseTable, row_name

    table = CaseTable.read(path)
    keys = {row_name(table, row): row["keys"] for row in table.rows}
    for notice in notices:
        if notice["kind"] == "unmatched":
            notice["name"] += f" ({', '.join(map(repr, keys.get(notice['name'], ())))})"


def _print_import(summary: dict[str, Any], notices: list[report.NoticeRecord]) -> None:
    for kind, heading in reversed(report.HEADINGS.items()):
        lines = [f"{n['name']}: {n['message']}" for n in notices if n["kind"] == kind]
        if kind == "left_out" and len(lines) > LEFT_OUT_SHOWN:
            counts = Counter(n["message"] for n in notices if n["kind"] == kind)
            lines = [f"{count:,} × {message}" for message, count in counts.most_common()]
        if lines:
            click.echo("\n  ".join([f"{heading}:", *lines]))
    click.echo(report.in_words(summary))
    if summary.get("columns_left_out"):
        click.echo("To keep a column as a field, import the table again with --keep-column NAME.")


@click.command("import")
@_project
@click.argument("paths", nargs=-1, metavar="PATH...", type=click.Path(exists=True, path_type=Path))
@_table
@_keep
@_workers
@json_option
@on_platform
def import_(name: str, paths: tuple[Path, ...], as_json: bool, **options: Any) -> None:
    """Import DICOM folders, zips, NIfTI, NRRD and MetaImage files, or only a case table.

    The files are only read. Running it again adds no duplicates, and resumes one that was stopped.
    """
    if not (paths or options["table"]):
        raise click.UsageError("Give a PATH to import, or a case table with --cases.")
    _import(name, as_json, paths=[str(path.absolute()) for path in paths], **options)


@click.command("import-pacs")
@_project
@click.option(
    "--match",
    multiple=True,
    metavar="KEYWORD=VALUE",
    help="A DICOM search term, such as StudyDate=20240101-20240131.",
)
@_table
@_keep
@click.option("--all", "everything", is_flag=True, help="Take every study in the PACS.")
@_workers
@json_option
@on_platform
def import_pacs(
    name: str, match: tuple[str, ...], everything: bool, as_json: bool, **options: Any
) -> None:
    """Import from a PACS by DICOMweb: the studies that match, or those in a case table.

    RADQUORUM_PACS_URL gives its address, and RADQUORUM_PACS_TOKEN any bearer token.
    """
    filters = {keyword: value for keyword, _, value in (term.partition("=") for term in match)}
    if not all(filters.values()) or not (filters or everything or options["table"]):
        raise click.UsageError("Choose studies with --match KEYWORD=VALUE, --cases or --all.")
    _import(name, as_json, pacs=filters, **options)


@click.command()
@_project
@click.argument("case_name", metavar="CASE")
@click.option("--primary", type=int, metavar="SERIES", help="Make this series the primary one.")
@click.option("--strike", metavar="WORDS", help="Take names or numbers out of its texts.")
@click.option("--hold", metavar="REASON", help="Keep it from readers for now.")
@click.option("--exclude", metavar="REASON", help="Keep it from readers and releases.")
@click.option("--release", is_flag=True, help="Undo a hold or exclusion, or overrule the rules.")
@click.option("--release-series", type=int, metavar="SERIES", help="Release a held series.")
@click.option("--leave-out-series", type=int, metavar="SERIES", help="Leave a held series out.")
@json_option
@on_platform
def case(name: str, case_name: str, as_json: bool, **change: Any) -> None:
    """Show a case with its series and related studies, after making any changes."""
    found = find_case(projects.find(name), case_name)
    holding.change(found, **change)
    audit.record("case.viewed", found.name, found.project_id)
    details = listing.details(found)
    if as_json:
        print_json(details)
        return
    for field, value in details.items():
        if isinstance(value, list) and value:
            click.echo(f"\n{field}:")
            print_records(value, False, "")
        elif isinstance(value, dict):
            for pair in value.items():
                click.echo("{}: {}".format(*pair))
        elif value not in (None, "", []):
            click.echo(f"{field}: {value}")
