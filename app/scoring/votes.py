"""From the database to the consensus library's arrays: reads, decisions and answer keys."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
from flask import current_app
from sqlalchemy import ColumnElement, Select, Text, select, type_coerce

from app.core import db
from app.decisions import decisions
from app.decisions.models import Standing, Verdict
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from app.reading.models import AskedSet, Read
from consensus import Hierarchy, History, Reads, Truth
from consensus.names import distinct, look_up, positions

_CHUNK = 2000
_ROWS = select(Read.case_id, Read.member_id, Read.asked_id, type_coerce(Read.findings, Text))
#: The reads that are votes. Add a condition on the project or the cases.
VOTES = _ROWS.join(Member, Member.id == Read.member_id).where(
    Read.counted, Member.excluded_because.is_(None)
)

Answers = Mapping[int, Mapping[str, bool]]


@dataclass(frozen=True)
class Keys:
    """What a later step knows. It adds a function of the project to `extensions["answer_keys"]`.

    `answers` are fixed in the fit, by case row id and finding. The reads that meet `marked` are
    marked against them to form readers' history, and must not be votes.
    """

    answers: Answers
    marked: ColumnElement[bool] | None = None


class Layout:
    """A version of the tree as columns: the live `findings`, and then the retired ones."""

    def __init__(self, project: Project) -> None:
        self.tree = tree = versions.tree(project)
        self.hierarchy = Hierarchy.from_ontology(tree)
        self.column = positions(self.hierarchy.findings)
        self.findings = tree.descendants(None)
        self.weights = np.array([tree.weight(id_) for id_ in self.findings], np.float32)
        self.below = {
            self.column[id_]: look_up(tree.descendants(id_), self.column) for id_ in tree.parents
        }
        self._asked: dict[int, np.ndarray] = {}

    @classmethod
    def of(cls, project: Project) -> "Layout":
        layouts: dict[tuple[int, int], Layout] = current_app.extensions.setdefault("layouts", {})
        key = project.id, project.ontology_version
        return layouts.get(key) or layouts.setdefault(key, cls(project))

    def asked(self, asked_id: int) -> np.ndarray:
        if (found := self._asked.get(asked_id)) is None:
            names = db.session().get_one(AskedSet, asked_id).findings
            found = np.isin(self.hierarchy.findings, names)
            # The id of a set that is rolled back can be given to another.
            if db.session().callbacks is not None:
                db.after_commit(lambda: self._asked.setdefault(asked_id, found))
        return found

    def reads(
        self, query: Select[int, int, int, str], also: Collection[int] = (), **parameters: Any
    ) -> Reads:
        """The reads that a query like `VOTES` gives. The cases include `also`, read or not."""
        numbers, ticks = [np.empty((4, 0), np.int64)], [np.empty(0, np.int32)]
        db.session().flush()
        with db.session().connection().execute(query, parameters) as result:
            while rows := result.cursor.fetchmany(_CHUNK):
                *ids, texts = zip(*rows, strict=True)
                numbers.append(np.array([*ids, [text.count(";") + bool(text) for text in texts]]))
                if ticked := ";".join(filter(None, texts)):
                    ticks.append(look_up(ticked.split(";"), self.column))
        case, reader, asked, ticked_count = np.concatenate(numbers, axis=1)
        cases = distinct(np.concatenate([case, np.fromiter(also, np.int64)]))
        readers, sets = distinct(reader), distinct(asked)
        asked_sets = np.array([self.asked(each) for each in sets.tolist()], bool)
        return Reads.from_arrays(
            cases=cases.tolist(),
            readers=readers.tolist(),
            findings=self.hierarchy.findings,
            case=np.searchsorted(cases, case),
            reader=np.searchsorted(readers, reader),
            asked=np.searchsorted(sets, asked),
            asked_sets=asked_sets.reshape(len(sets), len(self.column)),
            tick_read=np.repeat(np.arange(len(case), dtype=np.int32), ticked_count),
            tick_finding=np.concatenate(ticks),
        )

    def decided(self, standings: Iterable[Standing]) -> tuple[Answers, Answers]:
        """By case: what is decided present or absent, and what is indeterminate (all False)."""
        known: dict[int, dict[str, bool]] = {}
        open_: dict[int, dict[str, bool]] = {}
        for standing in standings:
            known[standing.case_id] = {}
            for finding, verdict in decisions.verdicts(self.tree, standing).items():
                among = open_ if verdict == Verdict.INDETERMINATE else known
                among.setdefault(standing.case_id, {})[finding] = verdict == Verdict.PRESENT
        return known, open_

    def keyed(self, answers: Mapping[str, bool]) -> dict[str, bool]:
        """An answer key, which may be older than the tree, with what follows for parents."""
        present = self.tree.present(id_ for id_ in compress(answers, answers.values()))
        return dict.fromkeys(self.tree.answered(answers), False) | dict.fromkeys(present, True)


def load(project: Project, *conditions: ColumnElement[bool]) -> Reads:
    """The project's votes, or else the current reads that meet the conditions.

    Cases and readers are named by their row ids.
    """
    query = _ROWS.where(Read.is_current, *conditions) if conditions else VOTES
    return Layout.of(project).reads(query.where(Read.project_id == project.id))


def truth_of(answers: Answers, reads: Reads) -> Truth:
    cases = set(reads.cases) if answers else set()
    return Truth.from_mapping({case: answers[case] for case in answers.keys() & cases}, reads)


def prior_knowledge(
    project: Project, reads: Reads, decided: Answers
) -> tuple[Truth, History | None]:
    """What a fit takes as known: decisions and answer keys, and readers' marked reads."""
    layout = Layout.of(project)
    given: Sequence[Keys] = [source(project) for source in current_app.extensions["answer_keys"]]
    keys = {case: layout.keyed(key) for each in given for case, key in each.answers.items()}
    history = None
    for each in given:
        if each.marked is not None:
            marked = layout.hierarchy.add_parent_votes(load(project, each.marked, ~Read.counted))
            found = History.from_reads(marked, truth_of(keys, marked))
            counts = found.counts_for(reads) + (history.counts if history else 0)
            history = replace(found, readers=reads.readers, counts=counts)
    return truth_of(keys | dict(decided), reads), history
