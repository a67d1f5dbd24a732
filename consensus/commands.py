"""`radquorum aggregate`."""

import json
from pathlib import Path

import click

from consensus.em import METHODS, Method
from radquorum.errors import InputError

IN = click.Path(exists=True, dir_okay=False, path_type=Path)
OUT = click.Path(dir_okay=False, path_type=Path)
_MOST_NAMED = 12


@click.command()
@click.argument("votes", type=IN)
@click.option("--out", required=True, type=OUT, help="The scores: .csv, .parquet or .xlsx.")
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default="pooled",
    show_default=True,
    help="How votes are combined.",
)
@click.option("--truth", type=IN, help="Known answers: case, label and, for findings, finding.")
@click.option("--ontology", type=IN, help="A tree of findings: checks names and adds parents.")
@click.option("--labels", help="One question's allowed labels, joined by commas.")
@click.option("--ordered", is_flag=True, help="The labels are grades, in the order of --labels.")
@click.option("--asked", metavar="all|FILE", help="What a table of positives asked about.")
@click.option("--readers", type=OUT, help="Also write each reader's rates, as a table.")
@click.option("--report", type=OUT, help="Also write an HTML report.")
@click.option("--json", "as_json", is_flag=True, help="Print the fit's figures as JSON.")
def aggregate(
    votes: Path,
    out: Path,
    method: Method,
    truth: Path | None,
    ontology: Path | None,
    labels: str | None,
    ordered: bool,
    asked: str | None,
    readers: Path | None,
    report: Path | None,
    as_json: bool,
) -> None:
    """Turn a table of votes (CSV, Excel or Parquet) into scores.

    \b
    VOTES usually has one of these shapes:
      long    case,reader,label and optionally finding
      reads   case,reader,findings (positives joined by ; and empty for none)
      wide    case and a column such as R1:ICH for each reader and finding

    A column for each reader or finding, and Label Studio's JSON or CSV export, are read too.
    """
    from consensus import frames, tables
    from consensus.report import build_report, describe, summarise
    from radquorum.tables.writer import format_of, write_table

    for table in filter(None, (out, readers)):
        format_of(table)
    check_outputs([votes, truth, ontology], [out, readers, report])
    tree = None
    if ontology:
        from ontology import load

        tree = load(ontology)
    listed = tables.read_asked_file(asked) if asked and asked != "all" else asked
    allowed = [label.strip() for label in labels.split(",")] if labels else None
    result = frames.aggregate(
        votes, method, truth=truth, ontology=tree, labels=allowed, ordered=ordered, asked=listed
    )
    write_table(result.scores, out)
    if readers:
        write_table(result.readers, readers)
    if report:
        build_report(result, votes.name).write(report)
    summary = summarise(result)
    click.echo(
        f"Wrote {out}. Cases: {summary['cases']:,}. Readers: {summary['readers']:,}. "
        f"{result.kind.capitalize()}s: {len(result.columns):,}.",
        err=True,
    )
    if len(named := result.votes.readers) <= _MOST_NAMED:
        # A column that was wrongly taken for a reader's shows here.
        click.echo(f"The readers are {', '.join(map(str, named))}.", err=True)
    if summary.get("ties"):
        click.echo(f"Cases left with no label, by a tie or no vote: {summary['ties']:,}.", err=True)
    if not result.converged:
        click.echo(f"The fit was still moving after {summary['sweeps']:,} sweeps.", err=True)
    if as_json:
        click.echo(json.dumps(describe(result), allow_nan=False))


def check_outputs(inputs: list[Path | None], outputs: list[Path | None]) -> None:
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"Writing {path} would replace another file of this run. Rename it.")
        taken.add(path.resolve())
        path.parent.mkdir(parents=True, exist_ok=True)
