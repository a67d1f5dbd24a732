"""Storing imported reads in bulk. Each holds a place on its case's panel, as a live read does."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Row, Text, select, type_coerce, update

from app.cases.cases import still_there
from app.cases.models import Case, Status, Use
from app.core import bulk, db
from app.core.chunks import in_chunks
from app.core.errors import ConflictError
from app.decisions.models import Ruling
from app.projects.models import Member, Project
from app.reading import reads
from app.reading.models import AskedSet, Read
from app.reading.panels import PanelSettings
from app.work import imported
from app.work.models import Purpose
from consensus import Reads
from consensus.names import distinct, positions
from radquorum.errors import InputError
from radquorum.tables.header import shown

_CHECKED_AT_ONCE = 2000
_COLUMNS = ("assignment_id", "case_id", "member_id", "findings", "asked_id", "revision", "counted")


class ImportedRead(NamedTuple):
    reader: str
    #: As it is stored: sorted, and joined by `;`.
    ticked: str
    asked: frozenset[str]

    @property
    def positives(self) -> set[str]:
        return set(filter(None, self.ticked.split(";")))

    def differences(self, other: "ImportedRead") -> frozenset[str]:
        """The findings that both were asked, and answered differently."""
        return self.asked & other.asked & (self.positives ^ other.positives)

    def over(self, earlier: "ImportedRead") -> "ImportedRead":
        """This read, and the earlier one wherever this was not asked."""
        ticked = ";".join(sorted(self.positives | (earlier.positives - self.asked)))
        return ImportedRead(self.reader, ticked, self.asked | earlier.asked)


class TableOfReads:
    """A table's reads, held as columns: an object for each would slow every garbage collection.

    In a project a reader has one read of a case, so repeats that disagree are refused.
    """

    def __init__(self, given: Reads, name: str) -> None:
        given = given.with_findings(sorted(given.findings))
        findings = np.array(given.findings, object)
        ticks = findings[given.tick_finding].tolist()
        ends = np.searchsorted(given.tick_read, np.arange(len(given.case) + 1)).tolist()
        self._name, self._row = name, positions(given.cases)
        self._starts = np.searchsorted(given.case, np.arange(len(given.cases) + 1)).tolist()
        self._columns = (
            np.array(given.readers, object)[given.reader],
            np.array([";".join(ticks[start:end]) for start, end in pairwise(ends)], object),
            np.array([frozenset(findings[row]) for row in given.asked_sets])[given.asked],
        )
        again = (np.diff(given.case) == 0) & (np.diff(given.reader) == 0)
        self._joined: dict[str, list[ImportedRead]] = {}
        for at in distinct(given.case[1:][again]):
            self._joined[given.cases[at]] = self._join(given.cases[at])

    def of(self, case: str) -> list[ImportedRead]:
        rows = slice(*self._starts[(row := self._row[case]) : row + 2])
        readers, ticked, asked = self._columns
        return self._joined.get(case) or list(
            map(ImportedRead, readers[rows], ticked[rows], asked[rows])
        )

    def _join(self, case: str) -> list[ImportedRead]:
        joined: dict[str, ImportedRead] = {}
        for read in self.of(case):
            earlier = joined.get(read.reader, read)
            if differing := read.differences(earlier):
                raise InputError(
                    f"In {self._name}, {shown(read.reader)} has two answers on {min(differing)} "
                    f"for case {shown(case)}. A reader reads a case once: keep one."
                )
            joined[read.reader] = read.over(earlier)
        return list(joined.values())


def _earlier(case_ids: Collection[int]) -> dict[tuple[int, str], tuple[Row[Any], ImportedRead]]:
    """By case and reader: each current imported read's row, and what it says."""
    query = select(Member.imported_name, type_coerce(Read.findings, Text), Read.asked_id)
    query = query.add_columns(
        Read.case_id, Read.id, Read.assignment_id, Read.revision, Read.counted
    )
    query = query.select_from(Read).join(Read.member)
    query = query.where(Read.case_id.in_(case_ids), Read.is_imported, Read.is_current)
    asked = cache(lambda id_: frozenset(db.session().get_one(AskedSet, id_).findings))
    rows: Sequence[Any] = db.session().connection().execute(query).all()
    return {(row[3], row[0]): (row, ImportedRead(row[0], row[1], asked(row[2]))) for row in rows}


def check_amendments(project: Project, named: Mapping[int, str], table: TableOfReads) -> None:
    """Refuse reads for cases that can have none, and changes to an adjudicated case's reads.

    `named` has the table's name for each case, by its row id.
    """
    session = db.session()
    for batch in in_chunks(named, _CHECKED_AT_ONCE):
        closed = (Case.use != Use.LIVE) | Case.status.in_([Status.RELATED, Status.ERASED])
        if name := session.scalar(select(Case.name).where(Case.id.in_(batch), closed).limit(1)):
            raise ConflictError(
                f"Case {name} is for training, related imaging or erased, so it takes no reads. "
                "Remove its rows from the table."
            )
        decided = session.scalars(select(Ruling.case_id).where(Ruling.case_id.in_(batch))).all()
        for (case_id, reader), (_, before) in _earlier(decided).items():
            given = table.of(named[case_id])
            if any(new.reader == reader and new.differences(before) for new in given):
                name = session.get_one(Case, case_id).name
                raise ConflictError(
                    f"Case {name} has been adjudicated, so {reader}'s read of it can no "
                    "longer change. Remove that row from the table."
                )


def store_reads(
    project: Project, by_case: Mapping[int, Sequence[ImportedRead]], members: Mapping[str, int]
) -> Counter[str]:
    """Add the reads that are new, and revise those that the table extends or corrects."""
    with db.writing() as session:
        earlier, asked_id = _earlier(list(by_case)), cache(reads.asked_set_id)
        left_out = select(Member.id).filter_by(project_id=project.id)
        excluded = set(session.scalars(left_out.where(Member.excluded_because.is_not(None))))
        # A patient may be erased while a long import runs.
        by_case = {case_id: by_case[case_id] for case_id in still_there(sorted(by_case))}
        new, said, rows, replaced = [], [], [], []
        for case_id, given in by_case.items():
            for read in given:
                who = case_id, members[read.reader]
                if not (found := earlier.get((case_id, read.reader))):
                    new.append(who)
                    said.append((read.ticked, asked_id(read.asked), 1, who[1] not in excluded))
                elif read != found[1] and (read := read.over(found[1])) != found[1]:
                    old = found[0]
                    replaced.append(old.id)
                    revision = read.ticked, asked_id(read.asked), old.revision + 1, old.counted
                    rows.append((old.assignment_id, *who, *revision))
        if replaced:
            change = update(Read).where(Read.id.in_(replaced))
            session.execute(change.values(is_current=False, counted=False))
        if new:
            ids = imported.assign(project, new, excluded, PanelSettings.of(project).reads)
            rows += [(id_, *who, *rest) for id_, who, rest in zip(ids, new, said, strict=True)]
        bulk.insert_rows(
            Read, _COLUMNS, rows, project_id=project.id, purpose=Purpose.LIVE, is_imported=True
        )
    unchanged = sum(map(len, by_case.values())) - len(rows)
    return Counter(added=len(new), revised=len(replaced), unchanged=unchanged)
