"""`radquorum match`."""

from pathlib import Path

import click

from consensus.commands import IN, OUT, check_outputs


@click.command()
@click.argument("marks", type=IN)
@click.option("--out", required=True, type=OUT, help="The result: .csv, .parquet or .xlsx.")
def match(marks: Path, out: Path) -> None:
    """Say which readers' marks are of the same lesion.

    MARKS is a table with the columns case, reader, x, y, z and diameter, in mm. A point's diameter
    is 0 or empty. The result has the same rows in the same order, with a `lesion` column that
    counts from 1 in each case.
    """
    from consensus.marks.tables import match_table
    from radquorum.tables.writer import format_of, write_table

    format_of(out)
    check_outputs([marks], [out])
    matched = match_table(marks)
    write_table(matched, out)
    click.echo(
        f"Wrote {out}. Cases: {matched['case'].n_unique():,}. Marks: {len(matched):,}. "
        f"Lesions: {matched.n_unique(['case', 'lesion']):,}.",
        err=True,
    )
