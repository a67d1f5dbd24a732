"""`radquorum stuck`"""

import click

from app.core.terminal import json_option, on_platform, print_json
from app.projects import projects
from app.workflow import obstacles


@click.command()
@click.argument("project")
@json_option
@on_platform
def stuck(project: str, as_json: bool) -> None:
    """List the cases that cannot be finished, with why and what to do."""
    found = [each for _, each in obstacles.of(projects.find(project))]
    if as_json:
        print_json(found)
        return
    for each in found:
        click.echo("{count:,}: {why} {remedy}\n  ".format_map(each) + ", ".join(each["cases"]))
    if not found:
        click.echo("Nothing is stuck.")
