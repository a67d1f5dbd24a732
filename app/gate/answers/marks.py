"""Marking answers against their keys.

Comparing masks reads the store, which no transaction may do. A mark is therefore stored as due, and
worked out once that has committed.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

from sqlalchemy import ColumnElement, Select, select, update

from app.core import db, events, jobs
from app.gate.answers import keys
from app.gate.models import AnswerMark, KeyAnswers
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from app.questions import with_reads
from app.questions.context import Context
from app.questions.kinds import together
from app.reading.models import AnswerKey, Read
from app.work.models import Assignment, Purpose
from ontology import Question, When

JOB = "mark-answers"
#: With fewer answers, a share of them says too little.
LEAST_ANSWERS = 5


@dataclass(frozen=True)
class Marked:
    mark: AnswerMark


class Score(NamedTuple):
    hits: int = 0
    errors: int = 0

    @classmethod
    def of(cls, marks: Iterable[AnswerMark]) -> Self:
        return cls(*map(sum, zip(*((mark.hits, mark.errors) for mark in marks), strict=True)))

    @property
    def total(self) -> int:
        return self.hits + self.errors

    @property
    def share(self) -> float | None:
        return self.hits / self.total if self.total else None

    def beats(self, threshold: float) -> bool:
        return (self.share or 0) > threshold


def in_force(*purposes: Purpose) -> Select[AnswerMark]:
    """Marks whose keys have not been retired, the newest first."""
    query = select(AnswerMark).join(AnswerKey, AnswerKey.case_id == AnswerMark.case_id)
    query = query.where(AnswerMark.purpose.in_(purposes), ~AnswerKey.is_retired)
    return query.order_by(AnswerMark.id.desc())


def record(
    assignment: Assignment, purpose: Purpose, when: When, answers: Mapping[str, Mapping[str, Any]]
) -> None:
    """An amendment replaces what was said, unless a test has been judged on that."""
    with db.writing() as session:
        theirs = select(AnswerMark).filter_by(assignment_id=assignment.id)
        earlier = {mark.finding: mark for mark in session.scalars(theirs)}
        for finding in earlier.keys() - answers.keys():
            session.delete(earlier[finding])
        for finding, contents in answers.items():
            mark = earlier.get(finding) or AnswerMark(finding=finding, purpose=purpose, revision=0)
            if mark.step_id is None:
                mark.assignment_id, mark.member_id = assignment.id, assignment.member_id
                mark.case_id, mark.version = assignment.case_id, assignment.ontology_version
                mark.asked_when, mark.contents = when, dict(contents)
                mark.revision, mark.is_due = mark.revision + 1, True
                session.add(mark)
        if answers and purpose == Purpose.GOLD:
            # A slower reply would give gold away.
            jobs.submit_once(JOB, assignment.member.project_id)
        elif answers:
            db.after_commit(partial(catch_up, AnswerMark.member_id == assignment.member_id))


def follow_read(read: Read) -> None:
    """A finding that they ticked and said nothing about has every answer wrong."""
    tree = versions.tree(read.member.project, read.assignment.ontology_version)
    ticked = keys.present(tree, read.findings)
    asked = [id_ for id_ in ticked if any(q.when == When.READ for q in tree[id_].asked)]
    if asked or read.revision > 1:
        given = with_reads.of(read)
        record(read.assignment, read.purpose, When.READ, {id_: given.get(id_, {}) for id_ in asked})


def mark_again(key: AnswerKey) -> None:
    again = update(AnswerMark).filter_by(case_id=key.case_id)
    again = again.values(is_due=True, revision=AnswerMark.revision + 1).returning(AnswerMark.id)
    with db.writing() as session:
        if session.scalars(again).all():
            jobs.submit_once(JOB, key.project_id)


def against_key(mark: AnswerMark) -> tuple[list[Question], dict[str, Any]]:
    """The questions that its reader was asked and that still stand, and the key's answers."""
    session, project = db.session(), mark.case.project
    key, row = (
        session.get(AnswerKey, mark.case_id),
        session.get(KeyAnswers, (mark.case_id, mark.finding)),
    )
    asked = keys.still_asked(
        versions.tree(project), versions.tree(project, mark.version), mark.finding
    )
    right = keys.holding(key, row) if key and row else {}
    return [question for question in asked if question.when == mark.asked_when], right


def catch_up(chosen: ColumnElement[bool]) -> None:
    """Work out the marks that are due. Call it outside any transaction."""
    due = select(AnswerMark.id).where(AnswerMark.is_due, chosen).order_by(AnswerMark.id)
    for id_ in db.session().scalars(due).all():
        if (mark := db.session().get(AnswerMark, id_)) is None:
            continue
        revision, (questions, right) = mark.revision, against_key(mark)
        found = together.compare(questions, mark.contents, right, Context(mark.case))
        with db.writing() as session:
            if mark := session.scalar(select(AnswerMark).filter_by(id=id_, revision=revision)):
                mark.counts = {question: [e.right, e.wrong] for question, e in found.items()}
                mark.hits = sum(each.right for each in found.values())
                mark.errors, mark.is_due = sum(each.wrong for each in found.values()), False
                events.announce(Marked(mark))


@jobs.handler(JOB)
def _mark(job: jobs.Run) -> None:
    project = db.session().get_one(Project, job.project_id)
    catch_up(AnswerMark.member_id.in_(select(Member.id).filter_by(project_id=project.id)))
