"""The parts of `radquorum ontology …` that need cases."""

from collections.abc import Sequence

import click

from app.core import jobs
from app.core.terminal import json_option, on_platform, print_records
from app.gate import examples
from app.projects import projects
from app.projects.ontologies.commands import ontology
from app.reading import rereads


@ontology.command()
@click.argument("name", metavar="PROJECT")
@click.argument("findings", metavar="[FINDING]...", nargs=-1)
@click.option("--version", type=int, help="The one that brought them in. Default: the current one.")
@click.option("--only-ticked", is_flag=True, help="Only cases with a related finding.")
@json_option
@on_platform
def reread(
    name: str, findings: Sequence[str], version: int | None, only_ticked: bool, as_json: bool
) -> None:
    """Order re-reads of a version's new and changed findings."""
    project = projects.find(name)
    order = rereads.order(project, version, findings or None, only_ticked=only_ticked)
    print_records([jobs.run_here(rereads.JOB, project.id, reread=order.id)], as_json, "")


@ontology.command()
@click.argument("name", metavar="PROJECT")
@click.argument("finding")
@click.argument("case")
@click.option("--note", default="", help="What to look at.")
@on_platform
def example(name: str, finding: str, case: str, note: str) -> None:
    """Attach an example to a finding. The case leaves live work and releases."""
    attached = examples.attach(projects.find(name), finding, case, note)
    click.echo(f"{attached.case.name} is an example of {attached.finding}.")
