"""`radquorum quality …`, and `training replenish`."""

from pathlib import Path

import click

from app.core import jobs, table_downloads
from app.core.terminal import json_option, on_platform, progress_bar
from app.gate import results, status
from app.gate.answers import standing
from app.gate.commands import project_argument, report_supply, training
from app.projects import members, projects
from app.quality import exclusion, gold, statements
from app.quality.dashboard import store
from app.scheduling import batch_commands


@training.command()
@project_argument
@json_option
@on_platform
def replenish(name: str, as_json: bool) -> None:
    """Make gold of the fully adjudicated cases that are not gold yet."""
    report_supply(name, gold.replenish(projects.find(name)), as_json)


@click.group()
def quality() -> None:
    """Follow progress and readers, exclude a reader, prioritise cases."""


@quality.command()
@project_argument
@click.argument("table", type=click.Choice(list(store.TABLES)), default="summary")
@table_downloads.out_option
@json_option
@on_platform
def show(name: str, table: str, out: Path | None, as_json: bool) -> None:
    """One of the dashboard's tables, worked out now."""
    store.compute(project := projects.find(name))
    table_downloads.report(store.rows(project, table), store.TABLES[table], out, as_json)


@quality.command()
@project_argument
@table_downloads.out_option
@json_option
@on_platform
def attempts(name: str, out: Path | None, as_json: bool) -> None:
    """List everyone's attempts at the assessment."""
    table_downloads.report(
        status.all_attempts(projects.find(name)), status.ATTEMPT_COLUMNS, out, as_json
    )


@quality.command("allow-attempt")
@project_argument
@click.argument("reader")
@on_platform
def allow_attempt(name: str, reader: str) -> None:
    """Allow a labeller one more attempt."""
    results.allow_another(members.find(projects.find(name), reader))


@quality.command("waive-questions")
@project_argument
@click.argument("reader")
@click.option("--reason", required=True, help="Why, for the record.")
@on_platform
def waive_questions(name: str, reader: str, reason: str) -> None:
    """Let a labeller answer questions without passing their test."""
    standing.waive(members.find(projects.find(name), reader), reason)


@quality.command()
@project_argument
@click.argument("reader")
@click.option(
    "--period",
    type=click.Choice(list(statements.PERIODS)),
    default="month",
    show_default=True,
    help="The time that each row covers.",
)
@table_downloads.out_option
@json_option
@on_platform
def statement(name: str, reader: str, period: str, out: Path | None, as_json: bool) -> None:
    """A reader's work in each period."""
    records = statements.of_member(members.find(projects.find(name), reader), period)
    table_downloads.report(records, statements.COLUMNS, out, as_json)


def _set_excluded(name: str, reader: str, reason: str | None) -> int:
    member = members.find(projects.find(name), reader)
    exclusion.set_excluded(member, reason)
    with progress_bar() as watch:
        moved: int = jobs.run_here(exclusion.KIND, member.project_id, watch, member=member.id)[
            "reads"
        ]
    return moved


@quality.command()
@project_argument
@click.argument("reader")
@click.option("--reason", required=True, help="Why, for the record.")
@on_platform
def exclude(name: str, reader: str, reason: str) -> None:
    """Stop counting a reader's reads, and have their cases read again."""
    click.echo(f"Reads that no longer count: {_set_excluded(name, reader, reason):,}.")


@quality.command()
@project_argument
@click.argument("reader")
@on_platform
def reinstate(name: str, reader: str) -> None:
    """Count an excluded reader's reads again."""
    click.echo(f"Reads that count again: {_set_excluded(name, reader, None):,}.")


quality.add_command(batch_commands.prioritise)
quality.add_command(batch_commands.batches_)
