"""`radquorum cases`."""

from pathlib import Path
from typing import Any

import click

from app.cases import listing
from app.core import audit
from app.core.table_downloads import out_option
from app.core.terminal import json_option, on_platform, print_json, print_records
from app.projects import projects
from app.search import actions, records, results
from app.search.actions import Taken
from app.search.askers import Asker
from app.search.options import Search
from app.search.results import Result
from radquorum.options import options_of


def _act(result: Result, chosen: dict[str, Any]) -> Taken:
    if "batch" in chosen:
        return actions.make_batch(result, actions.SearchBatch(name=chosen["batch"]))
    if "adjudicate" in chosen:
        return actions.refer(result, actions.SearchReferral())
    if "training" in chosen:
        return actions.offer_for_training(result, actions.TrainingOffer(purpose=chosen["training"]))
    from radquorum.tables.writer import write_table

    write_table(records.table(result), chosen["out"])
    audit.record("cases.downloaded", result.project.name, result.project.id)
    return {"cases": len(result), "passed_over": 0}


@click.command()
@click.argument("name", metavar="PROJECT")
@options_of(Search, "search")
@click.option("--count", is_flag=True, help="Only say how many there are.")
@out_option
@click.option("--batch", metavar="NAME", help="Make them a batch, which is read first.")
@click.option("--adjudicate", is_flag=True, help="Send them to adjudication.")
@click.option(
    "--training",
    type=click.Choice(["practice", "assessment"]),
    help="Move them from live work to Teaching cases.",
)
@click.option("--sources", is_flag=True, help="List each case's study UID and file instead.")
@json_option
@on_platform
def cases(name: str, search: Search, as_json: bool, **instead: str | bool | Path | None) -> None:
    """List or search a project's cases. A case must meet every option that is given."""
    chosen = {option: value for option, value in instead.items() if value not in (None, False)}
    if len(chosen) > 1:
        raise click.UsageError(f"Give only one of --{' and --'.join(chosen)}.")
    project = projects.find(name)
    result = results.find(project, search, Asker())
    is_narrowed = bool(search.model_fields_set)
    none = "No cases. " + ("Widen the search." if is_narrowed else "`radquorum import` adds them.")
    if not chosen:
        rows: list[Any] = records.records(result) if as_json else records.flat(result)
        print_records(rows, as_json, none)
    elif "count" in chosen:
        print_json(len(result))
    elif "sources" in chosen:
        audit.record("sources.exported", project.name, project.id)
        among = set(result.shown()) if is_narrowed else None
        print_records(list(listing.sources(project, among)), as_json, none)
    elif as_json:
        print_json(_act(result, chosen))
    else:
        click.echo("Cases: {cases:,}. Passed over: {passed_over:,}.".format(**_act(result, chosen)))
