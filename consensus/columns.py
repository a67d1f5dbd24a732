"""From a table's columns of text to names and their indices, whatever the order of its rows."""

import re
from collections.abc import Callable, Iterable, Sequence
from unicodedata import normalize

import numpy as np
import polars as pl

from radquorum.errors import InputError
from radquorum.tables.spelling import FALSE, TRUE, plain_number
from radquorum.tables.table import Table

#: Gives the id of a finding as a table spells it, or None to leave it out, or raises `InputError`.
Resolver = Callable[[str], str | None]

_NO_VOTE = frozenset({"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"})


def encode(values: pl.Series, names: Sequence[str] | pl.Series, codes: Iterable[int]) -> np.ndarray:
    """The code of each value, or -1 for one that is not among the `names`."""
    old, new = pl.Series(names, dtype=pl.String), pl.Series(codes, dtype=pl.Int32)
    if old.is_empty():
        return np.full(len(values), -1, np.int32)
    return values.replace_strict(old, new, default=-1, return_dtype=pl.Int32).to_numpy()


def identify_readers(table: Table) -> tuple[list[str], np.ndarray]:
    """`Ann` and `ann` are one reader, unless two such spellings meet on a case."""
    values = table.text("reader")
    folded = values.unique().str.to_lowercase()
    if folded.is_duplicated().any():
        reads = pl.DataFrame({"case": table.text("case"), "reader": values})
        reads = reads.with_columns(key=values.str.to_lowercase())
        if not reads.unique().select("case", "key").is_duplicated().any():
            values = reads.select(pl.col("reader").mode().min().over("key")).to_series()
    return identify(values)


def identify(values: pl.Series) -> tuple[list[str], np.ndarray]:
    """Ids are text, so `007` is not `7`; but ids that are all digits sort as numbers."""
    names = values.unique().sort()
    if names.str.contains(r"^\d+$").all():
        names = names.gather(np.argsort(names.str.len_bytes().to_numpy(), kind="stable"))
    return names.to_list(), encode(values, names, range(len(names)))


def spelling_key(text: str) -> str:
    """Labels and findings are the same in any letter case or width, and `1.0` is `1`."""
    words = " ".join(normalize("NFKC", text).split()).casefold()
    return plain_number(re.sub(r"(?<=\w)\.$", "", words))


def is_yes_or_no(values: pl.Series) -> bool:
    """Whether most values are. The rest are then slips, to be refused and not overlooked."""
    counted = values.drop_nulls().alias("text").value_counts().rows()
    balance = (
        count if spelling_key(text) in TRUE or spelling_key(text) in FALSE else -count
        for text, count in counted
        if text not in _NO_VOTE
    )
    return sum(balance) > 0


def commonest_spellings(values: pl.Series) -> Callable[[str], str]:
    """Gives, for any spelling among `values`, the one that is used most."""
    chosen: dict[str, str] = {}
    counted = values.drop_nulls().alias("text").value_counts()
    for text, _ in counted.sort("count", "text", descending=[True, False]).iter_rows():
        key = spelling_key(text)
        chosen.setdefault(key, key if re.fullmatch(r"-?\d+", key) else text.strip())
    return lambda text: chosen.get(spelling_key(text), text)


def resolve_findings(
    table: Table,
    column: str,
    values: pl.Series,
    resolve: Resolver | None,
    row: np.ndarray | None = None,
) -> tuple[list[str], np.ndarray]:
    """The findings that `values` name, and each value's index or -1. `row` places each value."""
    resolve = resolve or commonest_spellings(values)
    ids: dict[str, str] = {}
    for text in values.unique(maintain_order=True).drop_nulls():
        try:
            if text.strip() and (found := resolve(text.strip())):
                ids[text] = found
        except InputError as error:
            first = (values == text).arg_true()[0]
            place = table.rows[first if row is None else int(row[first])]
            raise InputError(f"{table.name}, row {place}, column '{column}': {error}") from error
    findings = sorted(set(ids.values()))
    index = {finding: at for at, finding in enumerate(findings)}
    return findings, encode(values, list(ids), [index[id_] for id_ in ids.values()])


def read_labels(table: Table, allowed: Sequence[str] | None) -> tuple[list[str], np.ndarray]:
    """The labels, and each row's index among them, or -1 where it has no vote."""
    values = table.text("label", required=False)
    used = values.unique().drop_nulls().to_list()
    if allowed is None:
        values = _one_yes_and_no(values, [text for text in used if text not in _NO_VOTE])
        used, spell = values.unique().drop_nulls().to_list(), commonest_spellings(values)
        allowed = sorted({spell(text) for text in used if text not in _NO_VOTE}, key=_label_order)
    index = {spelling_key(label): at for at, label in enumerate(allowed)}
    codes = {text: index[key] for text in used if (key := spelling_key(text)) in index}
    unknown = [text for text in used if text not in codes and text not in _NO_VOTE]
    if unknown:
        why = f"is not a label. Use one of: {', '.join(allowed[:12])}."
        table.refuse(values.is_in(unknown), "label", why)
    return list(allowed), encode(values, list(codes), list(codes.values()))


def _one_yes_and_no(values: pl.Series, used: list[str]) -> pl.Series:
    """Where every label means yes or no, such as `Yes`, `y` and `1`, spell each in one way."""
    keys = {text: spelling_key(text) for text in used}
    words = set(keys.values())
    # On their own, letters can as well be the names of classes.
    letters = words & {"t", "f", "x"} if words & {"y", "yes", "no"} else words & set("tfxn")
    if len(words) <= 2 or letters or not words <= TRUE | FALSE:
        return values
    for meaning in (TRUE, FALSE):
        if alike := [text for text in used if keys[text] in meaning]:
            values = values.replace(alike, values.filter(values.is_in(alike)).mode().min())
    return values


def _label_order(label: str) -> tuple[float, str]:
    return (float(label) if re.fullmatch(r"-?\d+(\.\d+)?", label) else np.inf), label.casefold()
