"""`radquorum adjudication …`"""

from collections.abc import Sequence

import click

from app.adjudication import api, reviews
from app.cases import cases
from app.core import audit
from app.core.terminal import json_option, on_platform, print_json, print_records
from app.decisions import decisions
from app.projects import projects


@click.group()
def adjudication() -> None:
    """Follow the backlog and the audit, and send findings to an adjudicator."""


@adjudication.command()
@click.argument("project")
@json_option
@on_platform
def status(project: str, as_json: bool) -> None:
    """Show the backlog, the errors expected to remain, and what the audit has measured."""
    report = api.report(projects.find(project))
    if as_json:
        print_json(report)
        return
    backlog = report["backlog"]
    for queue, left in backlog["queues"].items():
        click.echo(f"{queue}: {left['cases']:,} waiting, {left['hours']:,.1f} h")
    click.echo(
        f"Errors expected to remain: {backlog['expected_errors']:,.1f}, or "
        f"{backlog['expected_errors_after']:,.1f} once the contested queue is empty."
    )
    for name in ("sensitivity", "precision", "specificity"):
        if rate := report["audit"][name]:
            low, high = rate["ci"]
            click.echo(f"Audited {name}: {rate['estimate']:.1%} ({low:.1%} to {high:.1%})")


@adjudication.command()
@click.argument("project")
@click.argument("case")
@click.argument("findings", metavar="FINDING...", nargs=-1, required=True)
@click.option("--note", default="", help="Why, for the adjudicator.")
@on_platform
def refer(project: str, case: str, findings: Sequence[str], note: str) -> None:
    """Send findings of a case to an adjudicator, whether or not they are contested or decided."""
    reviews.refer(cases.find(projects.find(project), case), findings, note)
    click.echo(f"Case {case} is at the head of the contested queue.")


@adjudication.command("decisions")
@click.argument("project")
@click.argument("case")
@json_option
@on_platform
def history(project: str, case: str, as_json: bool) -> None:
    """List a case's decisions, the earliest first."""
    found = cases.find(projects.find(project), case)
    audit.record("decisions.viewed", found.name, found.project_id)
    records = [decisions.as_record(each) for each in decisions.history(found)]
    print_records(records, as_json, f"Nothing has been decided of case {found.name}.")
