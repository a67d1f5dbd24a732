"""What is known of each case: its part in the evaluation, its patient and its subgroups."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from radquorum.errors import InputError
from radquorum.evaluation.scores import CASE_FACTS, few
from radquorum.tables.reader import read_table
from radquorum.tables.table import Table

GROUPINGS = ("site", "scanner", "age", "sex")
_AGE_BANDS = {"18 to 39": 18, "40 to 59": 40, "60 to 79": 60, "80 and over": 80}
_SPLITS = {
    "train": ["training"],
    "validation": ["val", "valid", "dev", "tune", "tuning"],
    "test": ["testing", "internal", "internal test"],
    "external": ["external test"],
    "reserved": [],
}
_FEW_VALUES = 7
_SEXES = {"f": "female", "m": "male", "o": "other"}


def case_facts(table: Table) -> pl.DataFrame:
    """A row for each case of a table, which may have several for one, with its `CASE_FACTS`."""
    columns = {name: table.text(name, required=False) for name in CASE_FACTS if name in table}
    if "split" in table:
        spellings = {word: split for split, words in _SPLITS.items() for word in (split, *words)}
        columns["split"] = table.choices("split", spellings, required=False)
    if "age" in table:
        columns["age"] = table.numbers("age", required=False, low=0, high=150)
    if "sex" in table:
        columns["sex"] = columns["sex"].str.to_lowercase().replace(_SEXES)
    return pl.DataFrame({"case": table.text("case"), **columns}).unique(maintain_order=True)


def tested_cases(path: Path) -> list[str]:
    """The cases of a table; if it gives splits, only the test and external ones."""
    facts = case_facts(read_table(path, ["case"], ["split"]))
    if "split" in facts.columns:
        facts = facts.filter(pl.col("split").is_in(["test", "external"]))
    if facts.is_empty():
        raise InputError(f"{path.name} has no test case. To judge every case, remove its splits.")
    return facts["case"].unique(maintain_order=True).to_list()


def merge_facts(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """One row for each case, with every fact that any frame gives. They must agree."""
    facts = {name: pl.Float64 if name == "age" else pl.String for name in CASE_FACTS}
    rows = pl.concat([pl.DataFrame(schema={"case": pl.String, **facts}), *frames], how="diagonal")
    for name in CASE_FACTS:
        cases = rows.select("case", name).drop_nulls().unique()["case"]
        if len(torn := cases.filter(cases.is_duplicated()).unique().sort()):
            raise InputError(
                f"These cases have more than one {name}: {few(torn.to_list())}. Give each one."
            )
    return rows.group_by("case", maintain_order=True).agg(pl.all().drop_nulls().first())


def groupings(cases: pl.DataFrame) -> list[str]:
    """Any column that `merge_facts` does not give is a team's own field."""
    return [*GROUPINGS, *(name for name in cases.columns if name not in ("case", *CASE_FACTS))]


def refuse_shared_patients(cases: pl.DataFrame) -> None:
    tested = pl.col("split").is_in(["test", "external"])
    sides = cases.filter(pl.col("split").is_in(["train", "validation"]) | tested)
    patients = sides.select("patient", tested).drop_nulls().unique()["patient"]
    if len(shared := patients.filter(patients.is_duplicated()).unique().sort()):
        raise InputError(
            f"These patients have cases both for testing and for training or validation: "
            f"{few(shared.to_list())}. Keep each patient in one split."
        )


def banded(values: pl.Series) -> pl.Series:
    """Text stays as it is. Numbers become groups in their order: each value if there are few, and
    otherwise quarters, named by the values that they hold."""
    if not values.dtype.is_numeric():
        return values
    distinct = values.drop_nulls().unique().sort().to_numpy()
    if len(distinct) > _FEW_VALUES:
        quartiles = np.quantile(values.drop_nulls(), [0.25, 0.5, 0.75], method="inverted_cdf")
        bands = np.split(distinct, np.searchsorted(distinct, quartiles, side="right"))
    else:
        bands = list(distinct[:, None])
    names: dict[float, str] = {}
    for band in filter(len, bands):
        name = " to ".join(dict.fromkeys(f"{end:.15g}" for end in (band[0], band[-1])))
        names |= dict.fromkeys(band.tolist(), name)
    return values.replace_strict(
        names, default=None, return_dtype=pl.Enum(list(dict.fromkeys(names.values())))
    )


def group_names(cases: pl.DataFrame, grouping: str) -> pl.Series:
    if grouping != "age":
        return banded(cases[grouping])
    band: pl.Expr = pl.when(pl.col("age").is_not_null()).then(pl.lit("0 to 17"))
    for name, lowest in _AGE_BANDS.items():
        band = pl.when(pl.col("age") >= lowest).then(pl.lit(name)).otherwise(band)
    return cases.select(band).to_series()
