"""`radquorum jobs`"""

import click

from app.core import db
from app.core.terminal import json_option, on_platform, print_json, print_records
from app.operations import health, job_list
from app.projects import projects

_SHOWN = ("id", "title", "lane", "state", "stage", "done", "total", "started_by")


@click.group()
def jobs() -> None:
    """List a project's jobs, and cancel one."""


@jobs.command("list")
@click.argument("project")
@click.option("--state", type=click.Choice(job_list.STATES), help="Only jobs in this state.")
@click.option(
    "--limit",
    default=50,
    show_default=True,
    type=click.IntRange(1, 100_000),
    help="The most to list.",
)
@json_option
@on_platform
def list_(project: str, state: str | None, limit: int, as_json: bool) -> None:
    """List the newest jobs."""
    found = db.session().scalars(job_list.query(projects.find(project), state).limit(limit))
    records = [job_list.as_record(job) for job in found]
    brief = [{name: record.get(name) for name in _SHOWN} for record in records]
    print_records(records if as_json else brief, as_json, "There is no such job.")
    for lane in health.unserved():
        click.echo(f"No worker takes {lane} jobs. Run `radquorum worker`.", err=True)


@jobs.command()
@click.argument("project")
@click.argument("job", type=click.IntRange(1, 2**31 - 1))
@json_option
@on_platform
def cancel(project: str, job: int, as_json: bool) -> None:
    """Stop an import, an export or an analysis. What it has stored so far stays."""
    cancelled = job_list.cancel(projects.find(project), job)
    if as_json:
        print_json(job_list.as_record(cancelled))
    else:
        click.echo(f"Job {job} is cancelled.")
