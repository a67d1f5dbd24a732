"""Finding every study that a search means, and no other, whatever the PACS makes of the search.

A PACS may cut its answer at a limit without a word, and may ignore a term.
"""

import re
import string
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from app.imaging.notices import Kind, Notice
from app.imaging.pacs_terms import (
    PacsRefusalError,
    Record,
    Terms,
    field,
    impossible,
    meets,
    tag,
    widened,
)

#: From this many studies, an answer that cannot be checked for a limit is worth a note.
SUSPECT_FROM = 20


@dataclass
class Answer:
    records: dict[tuple[str, ...], Record]
    cut: bool = False
    """Whether the PACS showed that it had more than it gave."""


class Search:
    """`ask` gives the PACS's answer to some terms, over all its pages."""

    def __init__(self, ask: Callable[[Terms], Answer], terms: Terms) -> None:
        self.ask, self.terms = ask, terms
        self.notices: list[Notice] = []

    def run(self) -> list[Record]:
        sent, answer = self.terms, self.ask(self.terms)
        if not answer.records and (wider := widened(sent)) != sent:
            with suppress(PacsRefusalError):
                sent, answer = wider, self.ask(wider)
        records = self._past_any_limit(sent, answer)
        for keyword in self.terms:
            records = self._meeting(records, keyword, sent)
        return records

    def _say(self, kind: Kind, message: str) -> None:
        self.notices.append(Notice(kind, "The PACS", message))

    def _meeting(self, records: list[Record], keyword: str, sent: Terms) -> list[Record]:
        wanted = self.terms[keyword]
        told = [record for record in records if tag(keyword) in record]
        kept = [record for record in told if meets(record, keyword, wanted)]
        ignored = len(kept) < len(told)
        if ignored and sent[keyword] == wanted:
            self._say("left_out", f"It listed studies whose {keyword} does not match.")
        if untold := [record for record in records if tag(keyword) not in record]:
            if not ignored and sent[keyword] == wanted and self._obeys(sent, keyword):
                return records
            self._say(
                "left_out" if told else "failed",
                f"It does not search by {keyword} as asked, and gives none for {len(untold):,} "
                "of the studies, so they were not taken. Search by something else.",
            )
        return kept

    def _obeys(self, sent: Terms, keyword: str) -> bool:
        with suppress(PacsRefusalError):
            return not self.ask(sent | {keyword: impossible(keyword)}).records
        return False

    def _past_any_limit(self, terms: Terms, whole: Answer) -> list[Record]:
        """Ask again in parts. If they hold more than the whole did, its length was a limit."""
        found, limit = dict(whole.records), len(whole.records)
        # One study has a handful of records at most, and a case table asks for thousands of them.
        exact = any(
            re.fullmatch(r"[^*?,]+", terms.get(keyword, ""))
            for keyword in ("StudyInstanceUID", "AccessionNumber")
        )
        waiting = [(terms, whole)] if whole.cut or (limit > 1 and not exact) else []
        stuck: list[Answer] = []
        while waiting:
            terms, answer = waiting.pop()
            if not (parts := self._parts(terms, answer)):
                stuck.append(answer)
            for part in parts:
                found |= part[1].records
                if part[1].cut or len(part[1].records) >= limit:
                    waiting.append(part)
        limited = whole.cut or len(found) > limit
        if stuck and limited:
            self._say(
                "failed",
                f"It gives at most {limit:,} studies for a search, and this one could not be split "
                "finely enough, so studies may be missing. Narrow the search, list the studies in "
                "a case table, or raise the limit.",
            )
        elif limited:
            self._say(
                "note",
                f"It gives at most {limit:,} studies for a search, so it was asked in parts, and "
                f"listed {len(found):,}. A study with no date or accession number may be missed.",
            )
        elif stuck and limit >= SUSPECT_FROM:
            self._say(
                "note",
                f"It listed {limit:,} studies, and the search could not be split to check that it "
                "has no more. If that number is its limit, list the studies in a case table.",
            )
        return list(found.values())

    def _parts(self, terms: Terms, whole: Answer) -> list[tuple[Terms, Answer]]:
        """The answers to narrower searches, by the first keyword that the PACS searches by."""
        for keyword, split in (
            ("StudyDate", _around_the_middle_day),
            ("AccessionNumber", _by_ending),
            ("PatientID", _by_ending),
        ):
            seen = [field(record, keyword) for record in whole.records.values()]
            parts = []
            with suppress(PacsRefusalError):
                for value in split(terms.get(keyword, ""), sorted(filter(None, seen))):
                    answer = self.ask(narrower := terms | {keyword: value})
                    given = (each for each in answer.records.values() if field(each, keyword))
                    if not all(meets(record, keyword, value) for record in given):
                        break
                    parts.append((narrower, answer))
                else:
                    if any(answer.records for _, answer in parts):
                        return parts
        return []


def _around_the_middle_day(wanted: str, days: list[str]) -> Iterator[str]:
    first, dash, last = wanted.partition("-")
    days = [day for day in days if first <= day <= (last or "9")]
    if not days or (first and (first == last or not dash)):
        return
    with suppress(ValueError, OverflowError):
        middle = date.fromisoformat(days[len(days) // 2])
        before, day, after = (
            (middle + timedelta(step)).isoformat().replace("-", "") for step in (-1, 0, 1)
        )
        yield day
        if first != day:
            yield f"{first}-{before}"
        if last != day:
            yield f"{after}-{last}"


def _by_ending(wanted: str, names: list[str]) -> Iterator[str]:
    """`*7` is split into `*07`, `*17`… and `7` itself. Serial numbers differ most at their ends."""
    start, star, end = (wanted or "*").rpartition("*")
    if not star or "," in wanted or len(set(names)) < 2:
        return
    seen = {name[-len(end) - 1] for name in names if len(name) > len(end)} - set("*?,")
    letters = string.ascii_uppercase * any(map(str.isalpha, seen))
    yield from (f"{start}*{each}{end}" for each in sorted(seen.union(string.digits, letters)))
    if start or end:
        yield start + end
