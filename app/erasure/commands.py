"""`radquorum erase`."""

import click

from app.core import db, jobs
from app.core.terminal import json_option, on_platform, print_json, progress_bar
from app.erasure import erasing, finding, outcomes
from app.erasure.models import Erasure
from app.projects import projects


@click.command()
@click.argument("name", metavar="PROJECT")
@click.argument("given", metavar="PATIENT")
@click.option("--everywhere", is_flag=True, help="In every project that has the same images.")
@click.option("--yes", is_flag=True, help="Do it. Without this, it only says what would go.")
@json_option
@on_platform
def erase(name: str, given: str, everywhere: bool, yes: bool, as_json: bool) -> None:
    """Erase a withdrawn patient's images and labels, from releases too. It cannot be undone.

    PATIENT is their hospital id, their id here, or a case's id, study UID or accession number.
    """
    project = projects.find(name)
    patient = finding.find(project, given)
    before = outcomes.preview(patient, given, named=True)
    if before["obstacle"]:
        raise click.ClickException(before["obstacle"])
    reached = [each for each in before["other_projects"] if everywhere and each["same_pixels"]]
    others = [f"{each['patient']} in {each['project']}" for each in reached]
    if not yes:
        before["other_projects"] = [e for e in before["other_projects"] if e not in reached]
        going = [f"{patient.name}'s cases {', '.join(before['cases'])}", *others, *before["copies"]]
        said = [f"This would erase {'; '.join(going)}. Add --yes.", *outcomes.cautions(before)]
        raise click.ClickException("\n".join(said))
    with progress_bar() as watch:
        arguments = erasing.arguments(patient, given, everywhere=everywhere)
        jobs.run_here(erasing.JOB, project.id, watch, **arguments)
    erasure = db.session().get_one(Erasure, finding.find(project, patient.name).id)
    record = outcomes.as_record(erasure, named=True)
    if as_json:
        print_json({**record, "also_erased": reached})
    else:
        also = [f"Erased {other} too." for other in others]
        click.echo("\n".join([outcomes.describe(record), *also, *outcomes.cautions(record)]))
