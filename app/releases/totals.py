"""What a release says of its own tables. An erasure counts it all again."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from app.releases import cohort

_ANSWERED = ("reader_answers", "reader_sides", "private_reader_masks")
WORK = ("reads", "decisions", *_ANSWERED)


def counts(column: pl.Series) -> dict[str, int]:
    return dict(column.drop_nulls().value_counts().sort(column.name).iter_rows())


def summary(tables: Mapping[str, pl.DataFrame]) -> dict[str, Any]:
    """From the tables `cases`, `left_out` and `findings`."""
    cases = tables["cases"]
    return {
        "splits": counts(cases["split"]),
        "left_out": counts(tables["left_out"]["reason"]),
        "patients": cases["patient"].n_unique(),
        "cases_with_no_known_patient": int((cases["patient_known"] == 0).sum()),
        "cases_with_another_s_pixels": cases["same_pixels_as"].count(),
        "labels": int(tables["findings"]["labelled"].sum()),
        "labels_decided": int(cases["decided"].sum()),
        "labels_contested": int(cases["contested"].sum()),
    }


def of_findings(findings: pl.DataFrame, cases: pl.DataFrame, hard: pl.DataFrame) -> pl.DataFrame:
    """The table of findings, counted from these cases' hard labels."""
    columns = [hard[id_] for id_ in findings["finding"]]
    split = hard.select("case").join(cases, "case", "left", maintain_order="left")["split"]
    counted = {"labelled": [column.count() for column in columns]}
    for name in cohort.SPLITS:
        among = split == name
        counted[f"{name}_positives"] = [int(((column == 1) & among).sum()) for column in columns]
    return findings.with_columns(
        pl.Series(name, values, findings.schema[name]) for name, values in counted.items()
    )


def of_readers(readers: pl.DataFrame, tables: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """The table of readers, counted from the tables of `WORK` that the release has."""
    work = {
        "reads": tables["reads"]["reader"],
        "cases_adjudicated": tables["decisions"].unique(["adjudicator", "case"])["adjudicator"],
    }
    if "answers" in readers.columns:
        answered = pl.concat(tables[name]["case", "finding", "reader"] for name in _ANSWERED)
        work["answers"] = answered.unique()["reader"]
    for name, column in work.items():
        number = counts(column)
        values = [number.get(reader, 0) for reader in readers["reader"]]
        readers = readers.with_columns(pl.Series(name, values, pl.Int64))
    return readers.filter(pl.sum_horizontal(*work) > 0)
