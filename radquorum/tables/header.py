"""Finding the row of column names, and matching it to the columns that a caller wants."""

import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from radquorum.tables.errors import TableError
from radquorum.tables.names import spellings_of
from radquorum.tables.spelling import fold

ROWS_SEARCHED = 50
MOST_COLUMNS = 16_384

Cells = Sequence[str | None]
#: Whether to keep the other columns, or a test of the wanted ones that were found.
Others = bool | Callable[[Collection[str]], bool]
#: Given the header of a column that is not wanted, a name to keep it under, or None.
Also = Callable[[str], str | None]


class Header(NamedTuple):
    matches: int
    width: int
    position: int


@dataclass(frozen=True)
class Wanted:
    """What a caller asks of the file called `name`."""

    name: str
    required: Sequence[str]
    optional: Sequence[str]
    aliases: Mapping[str, Iterable[str]]
    others: Others
    most_cells: int | None
    also: Also | None = None

    def require_room(self, cells: int) -> None:
        if self.most_cells and cells > self.most_cells:
            raise TableError(f"{self.name} has over {self.most_cells:,} cells. Split it in parts.")

    @cached_property
    def turns(self) -> list[tuple[str, str]]:
        """Each column with each of its folded headers, in the order in which they are tried.

        Own names come first, then the caller's aliases, then the names that all tables share.
        """
        columns = (*self.required, *self.optional)
        return [
            *((column, fold(column)) for column in columns),
            *((column, fold(text)) for column in columns for text in self.aliases.get(column, ())),
            *((column, text) for column in columns for text in spellings_of(column)[1:]),
        ]

    def match(self, texts: Cells) -> dict[str, list[int]]:
        """Where each wanted column stands in a row: at several places, if its name is repeated."""
        places: dict[str, list[int]] = {}
        for position, text in enumerate(texts):
            places.setdefault(fold(text or ""), []).append(position)
        found: dict[str, list[int]] = {}
        for column, spelling in self.turns:
            if column not in found and spelling in places:
                found[column] = places.pop(spelling)
        return found

    def find_header(self, rows: Sequence[Cells]) -> Header:
        """The first row that names most wanted columns; among equals, one as wide as the table."""
        widths = [sum(bool(cell and cell.strip()) for cell in row) for row in rows]
        usual = sorted(filter(None, widths)) or [0]
        width = usual[len(usual) // 2]

        def merit(index: int) -> tuple[int, bool, int]:
            matches = len(self.match(rows[index]))
            remark = widths[index] == 1 and (rows[index][0] or "").startswith("#")
            return matches, 2 * widths[index] > width and not remark, -index

        if not width:
            return Header(0, 0, 0)
        best = max(range(len(rows)), key=merit)
        return Header(merit(best)[0], min(width, widths[best]), best)

    def choose(self, header: Cells, below: Sequence[Cells] = ()) -> dict[int, str]:
        """The name to give each column that is kept, by its position."""
        if len(header) > MOST_COLUMNS:
            raise TableError(
                f"{self.name} has {len(header):,} columns; the most is {MOST_COLUMNS:,}."
            )
        texts = [unicodedata.normalize("NFC", cell or "").strip() for cell in header]
        if not any(texts):
            raise TableError(f"{self.name} is empty. It needs a row of column names, then data.")
        chosen: dict[int, str] = {}
        for column, places in self.match(texts).items():
            self._refuse_repeats([texts[at] for at in places])
            chosen[places[0]] = column
        if missing := [column for column in self.required if column not in chosen.values()]:
            raise missing_columns(self.name, missing, [text for text in texts if text])
        for at, text in enumerate(texts):
            if self.also and text and at not in chosen and (kept := self.also(text)):
                if kept in chosen.values():
                    self._refuse_repeats([text, text])
                chosen[at] = kept
        if self.others(chosen.values()) if callable(self.others) else self.others:
            taken = set(chosen.values())
            for at, text in enumerate(texts):
                if at not in chosen and (text or _has_values(below, at)):
                    chosen[at] = text or f"column {at + 1}"
                    if chosen[at] in taken:
                        self._refuse_repeats([text, text])
                    taken.add(chosen[at])
        if not chosen:
            raise missing_columns(self.name, self.optional, [text for text in texts if text])
        return dict(sorted(chosen.items()))

    def _refuse_repeats(self, texts: Sequence[str]) -> None:
        if len(texts) > 1:
            raise TableError(
                f"{self.name} has {len(texts)} columns called '{shown(texts[0])}'. "
                "Rename or remove all but one."
            )


def _has_values(rows: Sequence[Cells], position: int) -> bool:
    return any(position < len(row) and (row[position] or "").strip() for row in rows)


def shown(text: str, limit: int = 60) -> str:
    """Text from a file, short and printable enough for a message."""
    printable = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:limit])
    return printable + ("…" if len(text) > limit else "")


def missing_columns(name: str, missing: Sequence[str], present: Sequence[str]) -> TableError:
    wanted = " or ".join(f"'{column}'" for column in missing)
    found = ", ".join(shown(text, 30) for text in present[:12]) + ", …" * (len(present) > 12)
    return TableError(
        f"{name} has no column called {wanted}. Its columns are: {found}. "
        f"Add or rename {'them' if len(missing) > 1 else 'one'} in the row of column names."
    )
