"""`radquorum study …`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from app.core.terminal import json_option, on_platform, print_json, print_records
from app.projects import members, projects
from app.reader_studies import studies
from app.reader_studies.models import Study
from radquorum.errors import InputError
from radquorum.evaluation.analyses import Progress
from radquorum.evaluation.commands import reported, takes
from radquorum.evaluation.options import Comparison
from radquorum.options import options_of
from radquorum.tables.atomic import replacing

if TYPE_CHECKING:
    from radquorum.evaluation.output import Output

_project, _name = click.argument("project"), click.argument("name")


def _study(project: str, name: str) -> Study:
    return studies.find(projects.find(project), name)


@click.group()
def study() -> None:
    """Set up, follow and analyse reader studies."""


@study.command()
@_project
@_name
@options_of(
    studies.Design,
    "design",
    without=["name"],
    flags={"readers": "--reader", "findings": "--finding"},
)
@json_option
@on_platform
def create(project: str, design: studies.Design, as_json: bool) -> None:
    """Set up a study on a release's test set. --reader and --finding may be repeated."""
    record = studies.as_record(studies.create(projects.find(project), design))
    if as_json:
        print_json(record)
    else:
        click.echo("Made {name}. Cases: {cases:,}. Readers: {readers}.".format(**record))


@study.command("add-reader")
@_project
@_name
@click.argument("user")
@on_platform
def add_reader(project: str, name: str, user: str) -> None:
    """Add a member who has the role of study reader."""
    found = _study(project, name)
    enrolment = studies.enrol(found, members.find(found.project, user))
    click.echo(f"{enrolment.member.name} starts with the {enrolment.first_arm} arm.")


@study.command("list")
@_project
@json_option
@on_platform
def list_studies(project: str, as_json: bool) -> None:
    """List the studies."""
    records = [studies.as_record(one) for one in studies.everything(projects.find(project))]
    print_records(records, as_json, "No studies. `radquorum study create` sets one up.")


@study.command()
@_project
@_name
@json_option
@on_platform
def show(project: str, name: str, as_json: bool) -> None:
    """Show where each reader stands."""
    records = studies.progress(_study(project, name))
    print_records(records, as_json, "No readers. `radquorum study add-reader` adds one.")


@study.command()
@_project
@_name
@click.option("--reopen", is_flag=True, help="Open it again.")
@on_platform
def close(project: str, name: str, reopen: bool) -> None:
    """Stop handing out a study's cases."""
    studies.set_closed(_study(project, name), not reopen)
    click.echo(f"{name} is {'open' if reopen else 'closed'}.")


@study.command()
@_project
@_name
@click.argument("out", metavar="FILE", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--finding", help="The one finding of an .imrmc file.")
@on_platform
def ratings(project: str, name: str, out: Path, finding: str | None) -> None:
    """Write the ratings with their truth, as FILE.csv or FILE.imrmc."""
    from app.reader_studies import results

    if out.suffix.lower() != (".imrmc" if finding else ".csv"):
        raise InputError("Name the file .csv for all the findings, or .imrmc with --finding.")
    found = _study(project, name)
    chunks = [results.imrmc(found, finding)] if finding else results.csv_chunks(found)
    with replacing(out) as path, path.open("wb") as file:
        file.writelines(chunks)
    click.echo(f"Wrote {out}.")


@study.command()
@_project
@_name
@takes(Comparison)
@on_platform
@reported
def analyse(project: str, name: str, options: Comparison, progress: Progress) -> "Output":
    """Compare the arms, and the model with the unaided readers."""
    from app.reader_studies import results

    return results.analyse(_study(project, name), options, progress)
