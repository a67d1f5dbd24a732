"""`radquorum export`, `images`, `release` and `test-set`."""

from pathlib import Path
from typing import Any

import click

from app.cases import listing
from app.cases.models import Status
from app.core import jobs
from app.core.frames import frame
from app.core.terminal import json_option, on_platform, print_json, print_records, progress_bar
from app.projects import projects
from app.projects.models import Project
from app.releases import cohort, compare, downloads, releases, testset
from app.releases import export as exporting
from app.releases.models import Release
from radquorum.options import options_of
from radquorum.tables.writer import format_of, write_table

_project = click.argument("name", metavar="PROJECT")
_table_out = click.Path(dir_okay=False, path_type=Path)


def _run(kind: str, project: Project, **arguments: Any) -> Any:
    with progress_bar() as watch:
        return jobs.run_here(kind, project.id, watch, **arguments)


def _freeze(project: Project, name: str | None) -> Release:
    return releases.find(project, _run("freeze", project, name=name)["name"])


def _describe(release: Release, as_json: bool, headline: str, **more: Any) -> None:
    if as_json:
        print_json({**releases.as_record(release), **more})
        return
    summary = release.summary
    click.echo(headline)
    for split, number in summary["splits"].items():
        click.echo(f"  {number:>9,}  {split}")
    for reason, number in summary["left_out"].items():
        click.echo(f"  {number:>9,}  left out: {reason}")
    if number := summary["cases_with_no_known_patient"]:
        click.echo(f"Cases with no known patient, each split as a patient of its own: {number:,}.")
    if number := summary["cases_with_another_s_pixels"]:
        click.echo(f"Cases with another's pixels, kept in its split and fold: {number:,}.")
    if number := summary["labels_contested"]:
        click.echo(f"Contested labels that nobody has decided, in contested.csv: {number:,}.")
    if cohort.AWAITING in summary["left_out"]:
        click.echo("There is no test split until every test case is adjudicated in full.")
    if release.erasures:
        click.echo("Patients have been erased from this release since it was frozen.")
    if withheld := more.get("withheld"):
        click.echo(f"Of these, withheld because now held or excluded: {', '.join(withheld)}.")
    if number := more.get("faces_masked"):
        click.echo(f"Images whose face was masked, in each format's faces.csv: {number:,}.")


@click.command()
@_project
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--release",
    "release_name",
    metavar="NAME",
    help="The one to export. Default: freeze a new one.",
)
@options_of(downloads.Contents, "contents", flags={"formats": "--format"})
@json_option
@on_platform
def export(
    name: str, folder: Path, release_name: str | None, contents: downloads.Contents, as_json: bool
) -> None:
    """Write a release's labels to a new or empty folder. --format may be repeated.

    Without --release, a new release is frozen first.
    """
    project = projects.find(name)
    exporting.replaceable(folder)
    chosen = releases.find(project, release_name) if release_name else _freeze(project, None)
    with progress_bar() as watch:
        done = exporting.write(chosen, folder, **dict(contents), progress=watch)
    _describe(chosen, as_json, f"Wrote the release {chosen.name} to {folder}.", **done._asdict())


@click.command()
@_project
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--status",
    "statuses",
    type=click.Choice([status.value for status in Status], case_sensitive=False),
    multiple=True,
    default=["ready"],
    help="Which cases. Default: ready ones.",
)
@click.option(
    "--keep-faces", metavar="REASON", help="Do not mask faces. The audit trail keeps the reason."
)
@json_option
@on_platform
def images(
    name: str, folder: Path, statuses: tuple[str, ...], keep_faces: str | None, as_json: bool
) -> None:
    """Write each case's primary series as DIR/CASE.nii.gz, in HU, with an orthogonal affine.

    Faces are masked, and the header of each file that was altered says so.
    """
    from app.releases.imaging.images import Face
    from app.releases.imaging.primaries import primaries, write_images

    project = projects.find(name)
    downloads.check_reason(keep_faces)
    wanted, masked = primaries(project, list(map(Status, statuses))), []
    faults: dict[str, str] = {}
    with progress_bar() as watch:
        for done, each in enumerate(write_images(project, wanted, folder, keep_faces), 1):
            faults |= {each.case: each.fault} if each.fault else {}
            masked += [each.case] if each.face == Face.MASKED else []
            watch(done, len(wanted), "Writing images")
    written = len(wanted) - len(faults)
    others = {s: n for s, n in listing.counts(project).items() if s not in statuses}
    if as_json:
        print_json({"written": written, "failed": faults, "left_out": others, "masked": masked})
    else:
        left_out = "".join(f" {count:,} {status} left out." for status, count in others.items())
        click.echo(f"Wrote {written:,} to {folder}.{left_out}")
        if masked:
            click.echo(f"Masked the face in {len(masked):,}: {', '.join(masked)}.")
    if faults:
        raise click.ClickException("\n".join(f"{case}: {fault}" for case, fault in faults.items()))


@click.group()
def release() -> None:
    """Freeze, list and compare releases."""


@release.command()
@_project
@click.argument("release_name", metavar="[NAME]", required=False)
@json_option
@on_platform
def freeze(name: str, release_name: str | None, as_json: bool) -> None:
    """Freeze today's labels. The names r1, r2 and so on are the default."""
    frozen = _freeze(projects.find(name), release_name)
    _describe(frozen, as_json, f"Froze the release {frozen.name}.")


@release.command("list")
@_project
@json_option
@on_platform
def list_(name: str, as_json: bool) -> None:
    """List a project's releases."""
    records = [releases.as_record(each) for each in releases.everything(projects.find(name))]
    brief = [
        {"name": each["name"], "frozen": each["frozen_at"]}
        | {split: each["splits"].get(split, 0) for split in cohort.SPLITS}
        | {"erasures": len(each["erasures"])}
        for each in records
    ]
    print_records(records if as_json else brief, as_json, "No releases. Freeze one.")


@release.command("compare")
@_project
@click.argument("old")
@click.argument("new")
@click.option("--out", type=_table_out, help="Write each changed label to this table.")
@json_option
@on_platform
def compare_(name: str, old: str, new: str, out: Path | None, as_json: bool) -> None:
    """Show what changed from one release to another."""
    pair = [releases.find(projects.find(name), each) for each in (old, new)]
    if out:
        write_table(compare.changed_labels(*pair), out)
    changes = compare.summary(*pair)
    if as_json:
        print_json(changes)
        return
    for what, value in changes.items():
        if what in ("findings", "questions"):
            continue
        shown = ", ".join(map(str, value)) or "none" if isinstance(value, list) else value
        click.echo(f"{what.replace('_', ' ').capitalize()}: {shown}")
    print_records(
        changes["findings"], False, "No label or score differs on the cases that both have."
    )
    print_records(changes["questions"], False, "No side, answer or lesion differs on them.")


@click.group("test-set")
def test_set() -> None:
    """Choose a project's test cases, and follow their adjudication."""


def _describe_test_set(status: testset.TestSetStatus, as_json: bool) -> None:
    if as_json:
        print_json(status)
        return
    click.echo(f"Test cases: {status['cases']:,}. Adjudicated in full: {status['adjudicated']:,}.")
    if status["too_rare"] and status["wanted"]:
        click.echo(f"Too rare for {status['wanted']['positives']} positives:")
        rows = [{"finding": id_, "positives": have} for id_, have in status["too_rare"].items()]
        print_records(rows, False, "")


@test_set.command()
@_project
@options_of(testset.Wanted, "wanted", flags={"random_cases": "--random"})
@json_option
@on_platform
def choose(name: str, wanted: testset.Wanted, as_json: bool) -> None:
    """Choose the smallest test set that has these, or top it up, and queue it for adjudication."""
    _describe_test_set(_run("choose-test-set", projects.find(name), **dict(wanted)), as_json)


@test_set.command()
@_project
@click.option("--out", type=_table_out, help="Write the cases, and why each was chosen.")
@json_option
@on_platform
def show(name: str, out: Path | None, as_json: bool) -> None:
    """Show how far the test set's adjudication has come."""
    project = projects.find(name)
    if out and format_of(out):
        write_table(frame(testset.chosen_cases(project)), out)
    _describe_test_set(testset.status(project), as_json)
