"""From the database to the consensus library's arrays: reads, decisions and answer keys."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from flask import current_app
from sqlalchemy import ColumnElement, Select, Text, exists, select, type_coerce

from app.core import db
from app.core.columns import later_table
from app.decisions import decisions
from app.decisions.models import Ruling, Verdict
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from app.reading.models import AnswerKey, AskedSet, Read
from app.work.models import Purpose
from consensus import Hierarchy, History, Reads, Truth
from consensus.names import distinct, look_up, positions

_CHUNK = 2000
_ROWS = select(Read.case_id, Read.member_id, Read.asked_id, type_coerce(Read.findings, Text))
#: The reads that are votes. Add a condition on the project or the cases.
VOTES = _ROWS.join(Member, Member.id == Read.member_id).where(
    Read.counted, Member.excluded_because.is_(None)
)

Answers = Mapping[int, Mapping[str, bool]]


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
        found = Reads.from_arrays(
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
        return _one_for_each_reader(found)

    def decided(self, rulings: Iterable[Ruling]) -> tuple[Answers, Answers]:
        """By case: what is decided present or absent, and what is indeterminate (all False)."""
        known: dict[int, dict[str, bool]] = {}
        open_: dict[int, dict[str, bool]] = {}
        for ruling in rulings:
            known[ruling.case_id] = {}
            for finding, verdict in decisions.verdicts(self.tree, ruling).items():
                among = open_ if verdict == Verdict.INDETERMINATE else known
                among.setdefault(ruling.case_id, {})[finding] = verdict == Verdict.PRESENT
        return known, open_

    def keyed(self, answers: Mapping[str, bool]) -> dict[str, bool]:
        """An answer key, which may be older than the tree, with what follows for parents."""
        present = self.tree.present(id_ for id_ in compress(answers, answers.values()))
        return dict.fromkeys(self.tree.answered(answers), False) | dict.fromkeys(present, True)


def _one_for_each_reader(reads: Reads) -> Reads:
    """Join a reader's re-reads of a case to their read of it, to give one vote on a parent."""
    is_first = (np.diff(reads.case, prepend=-1) != 0) | (np.diff(reads.reader, prepend=-1) != 0)
    if is_first.all():
        return reads
    joined = np.cumsum(is_first) - 1
    turn = np.arange(len(joined)) - np.flatnonzero(is_first)[joined]
    asked, sets = reads.asked[is_first].astype(np.int64), reads.asked_sets
    for later in (np.flatnonzero(turn == number) for number in range(1, turn.max() + 1)):
        both = asked[joined[later]] * len(sets) + reads.asked[later]
        pairs, which = np.unique(both, return_inverse=True)
        asked[joined[later]] = len(sets) + which
        sets = np.vstack([sets, sets[pairs // len(sets)] | sets[pairs % len(sets)]])
    used, asked = np.unique(asked, return_inverse=True)
    return Reads.from_arrays(
        cases=reads.cases,
        readers=reads.readers,
        findings=reads.findings,
        case=reads.case[is_first],
        reader=reads.reader[is_first],
        asked=asked,
        asked_sets=sets[used],
        tick_read=joined[reads.tick_read],
        tick_finding=reads.tick_finding,
    )


def load(project: Project, *conditions: ColumnElement[bool]) -> Reads:
    """The project's votes, or else the current reads that meet the conditions.

    Cases and readers are named by their row ids.
    """
    query = _ROWS.where(Read.is_current, *conditions) if conditions else VOTES
    return Layout.of(project).reads(query.where(Read.project_id == project.id))


def truth_of(answers: Answers, reads: Reads) -> Truth:
    cases = set(reads.cases) if answers else set()
    return Truth.from_mapping({case: answers[case] for case in answers.keys() & cases}, reads)


def prompted(project: Project, decided: Answers, reads: Reads) -> Truth:
    """The decisions that the contested queue asked for, which it chose by the votes alone.

    An adjudicator adds others, and a model questions others, mostly when the consensus is wrong,
    so those would mislead it.
    """
    reviews = later_table("reviews").c
    query = select(reviews.case_id, reviews.findings).where(
        reviews.project_id == project.id, reviews.queue == "contested", reviews.reason == "routine"
    )
    query = query.where(reviews.id.not_in(select(later_table("suspicions").c.review_id)))
    answers: dict[int, dict[str, bool]] = {}
    for case, findings in db.session().execute(query):
        known = decided.get(case, {})
        answers.setdefault(case, {}).update({id_: known[id_] for id_ in findings if id_ in known})
    return truth_of(answers, reads)


def prior_knowledge(
    project: Project, reads: Reads, decided: Answers
) -> tuple[Truth, History | None]:
    """What a fit takes as known: decisions and answer keys, and readers' hidden tests on those."""
    layout, hidden = Layout.of(project), Read.purpose.in_((Purpose.GOLD, Purpose.ASSESSMENT))
    sound = select(AnswerKey.case_id).filter_by(
        project_id=project.id, is_retired=False, disputed=()
    )
    met = exists().where(Read.case_id == AnswerKey.case_id, Read.purpose != Purpose.LIVE)
    query = sound.add_columns(AnswerKey.present, AskedSet.findings).join(AnswerKey.asked).where(met)
    keys = {
        case: layout.keyed(dict.fromkeys(asked, False) | dict.fromkeys(present, True))
        for case, present, asked in db.session().execute(query)
    }
    history = None
    if keys:
        marked = layout.hierarchy.add_parent_votes(load(project, hidden, Read.case_id.in_(sound)))
        found = History.from_reads(marked, truth_of(keys, marked))
        history = replace(found, readers=reads.readers, counts=found.counts_for(reads))
    return truth_of(keys | dict(decided), reads), history
