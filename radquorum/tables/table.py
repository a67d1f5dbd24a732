"""A table of text whose rows remember their place in the file."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from radquorum.tables.errors import TableError
from radquorum.tables.header import missing_columns, shown
from radquorum.tables.spelling import FALSE, TRUE, plain_number

# Text that stands for "no value" where a number, date or yes/no is expected.
_MISSING = r"(?i)^(na|n/a|#n/a|nan|null|none|-|–)$"
_TIME = r"[T ]\d{1,2}:\d\d(:\d\d(\.\d+)?)?$"
_DATE_FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%d.%m.%Y"),
    *("%d %B %Y", "%d-%B-%Y", "%B %d, %Y", "%B %d %Y"),
)


@dataclass(frozen=True, eq=False)
class Table:
    """`frame` holds trimmed text, or null for an empty cell; `rows` numbers it as the file does.

    Each conversion gives a series as long as the table, or raises a `TableError` that names the
    first wrong value and its row. With `required=False`, an empty cell or absent column is null.
    """

    name: str
    frame: pl.DataFrame
    rows: pl.Series

    @property
    def columns(self) -> list[str]:
        return self.frame.columns

    def __len__(self) -> int:
        return self.frame.height

    def __contains__(self, column: object) -> bool:
        return column in self.frame.columns

    def require(self, *columns: str) -> None:
        if missing := [column for column in columns if column not in self]:
            raise missing_columns(self.name, missing, self.columns)

    def filter(self, keep: pl.Series) -> "Table":
        return Table(self.name, self.frame.filter(keep), self.rows.filter(keep))

    def records(self) -> Iterator[tuple[int, dict[str, str | None]]]:
        return zip(self.rows, self.frame.iter_rows(named=True), strict=True)

    def error(self, index: int, column: str, why: str) -> TableError:
        """`why` follows the cell's value: "is not a finding. Use an id."."""
        value = self.frame[column][index]
        subject = "the cell" if value is None else f"'{shown(value)}'"
        place = f"{self.name}, row {self.rows[index]}, column '{shown(column)}'"
        return TableError(f"{place}: {subject} {why}")

    def refuse(self, wrong: pl.Series, column: str, why: str) -> None:
        if wrong.any():
            indices = wrong.arg_true()
            more = f" The same is true of {len(indices) - 1:,} more." if len(indices) > 1 else ""
            raise self.error(indices[0], column, why + more)

    def unique(self, *columns: str) -> None:
        keys = self.frame.select(pl.struct(pl.col(column) for column in columns)).to_series()
        if len(repeats := (~keys.is_first_distinct()).arg_true()):
            later = repeats[0]
            earlier = keys.eq_missing(keys.slice(later, 1)).arg_true()[0]
            key = ", ".join(f"{c} '{shown(self.frame[c][later] or '')}'" for c in columns)
            raise TableError(
                f"{self.name}, rows {self.rows[earlier]} and {self.rows[later]} both have {key}. "
                "Keep one."
            )

    def text(self, column: str, *, required: bool = True) -> pl.Series:
        if column not in self and not required:
            return pl.Series(column, dtype=pl.String).extend_constant(None, len(self))
        self.require(column)
        values = self.frame[column]
        if required and values.has_nulls():
            self.refuse(values.is_null(), column, "is empty. Fill it in, or remove the row.")
        return values

    def present(self, column: str, required: bool) -> pl.Series:
        """As `text`, but where a value is not required, NA and its like are empty cells."""
        text = self.text(column, required=required).str.normalize("NFKC")
        return text if required else text.set(text.str.contains(_MISSING).fill_null(False), None)

    def _refuse_failed(self, values: pl.Series, column: str, required: bool, why: str) -> None:
        if values.has_nulls():
            self.refuse(
                values.is_null() & self.present(column, required).is_not_null(), column, why
            )

    def numbers(
        self,
        column: str,
        *,
        low: float | None = None,
        high: float | None = None,
        required: bool = True,
    ) -> pl.Series:
        """Finite numbers from `low` to `high`, with a decimal point or a decimal comma."""
        text = self.text(column, required=required)
        values = text.cast(pl.Float64, strict=False).fill_nan(None)
        if values.null_count() > text.null_count():
            values = self._respelt(column, required).cast(pl.Float64, strict=False).fill_nan(None)
            self._refuse_failed(values, column, required, "is not a number. Write it as 12.5.")
        self.refuse(values.is_infinite(), column, "is not a finite number.")
        if low is not None:
            self.refuse(values < low, column, f"is below the lowest allowed, {low:g}.")
        if high is not None:
            self.refuse(values > high, column, f"is above the highest allowed, {high:g}.")
        return values

    def _respelt(self, column: str, required: bool) -> pl.Series:
        text = self.present(column, required).str.replace("−", "-")
        text = text.str.replace_all(r"[ '’](\d{3})\b", "${1}")
        grouped = r"^[+-]?[1-9]\d{0,2}(G\d{3})+(D\d+)?$"
        by_commas = text.str.contains(grouped.replace("G", ",").replace("D", r"\."))
        by_points = text.str.contains(grouped.replace("G", r"\.").replace("D", ","))
        either = text.str.contains(r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$")
        # Other values in the column say whether 1,234 is about one or about a thousand.
        comma = (text.str.contains(r"^[+-]?[\d.]*,\d+([eE].*)?$") & ~by_commas).any()
        point = (text.str.contains(r"\.") & ~by_points).any() or (by_commas & ~either).any()
        if comma == point:
            self.refuse(
                either & (by_commas | comma),
                column,
                "could have decimals or thousands. Write it as 1.234 or as 1234.",
            )
        if comma:
            return text.str.replace_all(r"\.", "").zip_with(by_points, text).str.replace(",", ".")
        return text.str.replace_all(",", "").zip_with(by_commas, text)

    def integers(
        self, column: str, *, low: int | None = None, high: int | None = None, required: bool = True
    ) -> pl.Series:
        values = self.numbers(column, low=low, high=high, required=required)
        self.refuse(values != values.floor(), column, "is not a whole number.")
        self.refuse(values.abs() >= 2**53, column, "is too large.")
        return values.cast(pl.Int64)

    def booleans(self, column: str, *, required: bool = True) -> pl.Series:
        spellings = dict.fromkeys(TRUE, "yes") | dict.fromkeys(FALSE, "no")
        return self._mapped(column, spellings, required, "1 or 0, or yes or no") == "yes"

    def choices(
        self, column: str, allowed: Iterable[str] | Mapping[str, str], *, required: bool = True
    ) -> pl.Series:
        """One of `allowed`, in any letter case; a mapping gives each spelling's value."""
        spellings = dict(allowed) if isinstance(allowed, Mapping) else {a: a for a in allowed}
        values = list(dict.fromkeys(spellings.values()))
        listed = ", ".join(values[:12]) + ", …" * (len(values) > 12)
        return self._mapped(column, spellings, required, f"one of: {listed}")

    def _mapped(
        self, column: str, spellings: Mapping[str, str], required: bool, remedy: str
    ) -> pl.Series:
        def key(text: str) -> str:
            return " ".join(
                plain_number(text).replace("_", " ").replace("-", " - ").split()
            ).casefold()

        text = self.text(column, required=required)
        loose = {key(spelling): value for spelling, value in spellings.items()}
        found = {each: spellings.get(each, loose.get(key(each))) for each in text.unique() if each}
        values = text.replace_strict(found, default=None, return_dtype=pl.String)
        self._refuse_failed(values, column, required, f"is not known. Use {remedy}.")
        return values

    def lists(self, column: str, *, required: bool = True) -> pl.Series:
        """Values joined by `;`. An empty cell is an empty list: only the column is required."""
        if required:
            self.require(column)
        parts = self.text(column, required=False).fill_null("").str.split(";")
        part = pl.element()
        return parts.list.eval(part.str.strip_chars()).list.eval(part.filter(part != ""))

    def dates(self, column: str, *, required: bool = True) -> pl.Series:
        """Dates with a four-digit year. The column must show whether day or month comes first."""
        text = self.present(column, required).str.replace(_TIME, "")

        def parsed(*formats: str) -> pl.Series:
            dates = (pl.lit(text).str.to_date(each, strict=False) for each in formats)
            sound = (pl.when(date.dt.year() >= 1800).then(date) for date in dates)
            return pl.select(pl.coalesce(sound).alias(column)).to_series()

        day_first = parsed(*_DATE_FORMATS, "%d/%m/%Y", "%d-%m-%Y")
        month_first = parsed(*_DATE_FORMATS, "%m/%d/%Y", "%m-%d-%Y")
        values = min(day_first, month_first, key=pl.Series.null_count)
        self._refuse_failed(values, column, required, "is not a date. Write it as 2024-01-31.")
        if day_first.null_count() == month_first.null_count():
            why = "could have the day or the month first. Write it as 2024-01-31."
            self.refuse(day_first != month_first, column, why)
        return values
