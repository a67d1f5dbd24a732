"""The answers that stand, and each reader's own, as releases and pages take them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, select, true

from app.cases.models import Case
from app.core import db
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from app.questions import asking, kinds
from app.questions.kinds import together
from app.questions.kinds.records import AnswerRow, LesionRow
from app.questions.models import Answer, Outcome, Stage, Target
from ontology import Question
from ontology.question import applying

State = Literal["finished", "cannot-tell", "not-applicable", "no-series", "unfinished"]


class Final(NamedTuple):
    """What one question about a positive finding has come to."""

    case_id: int
    finding: str
    question: Question
    state: State
    source: Literal["consensus", "decision"] | None = None
    #: None unless it is finished.
    value: Any = None
    figures: Mapping[str, Any] = {}

    def rows(self) -> list[AnswerRow]:
        """At least one. A decision has no score and no interval."""
        id_ = self.question.id
        rows = together.rows([self.question], {id_: self.value}, {id_: self.figures})
        if self.source == "decision":
            return [row._replace(score=None, low=None, high=None) for row in rows]
        return list(rows)

    def lesions(self) -> list[LesionRow]:
        """One that is decided scores 1, as a finding does."""
        found = kinds.of(self.question).lesions(self.value or [], self.figures)
        return [row._replace(score=1.0) if self.source == "decision" else row for row in found]


class Given(NamedTuple):
    """One reader's answer to one question. Its value is None for "cannot tell"."""

    case_id: int
    finding: str
    question: Question
    reader: str
    value: Any
    started_from: str | None

    def rows(self) -> list[AnswerRow]:
        return list(together.rows([self.question], {self.question.id: self.value}, {}))

    def lesions(self) -> list[LesionRow]:
        return list(kinds.of(self.question).lesions(self.value or [], {}))


def _of_finding(questions: Sequence[Question], targets: Sequence[Any]) -> Iterator[Final]:
    holder = {id_: row for row in targets for id_ in row.questions}
    values = {
        id_: row.contents[id_]
        for id_, row in holder.items()
        if row.stage == Stage.FINISHED and id_ in row.contents
    }
    applies, states = {each.id for each in applying(questions, values)}, dict[Any, State]()
    for question in questions:
        id_, row, more = question.id, holder.get(question.id), ()
        if id_ not in applies:
            is_open = states[question.depends_on] == "unfinished"
            states[id_] = "unfinished" if is_open else "not-applicable"
        elif row and id_ in values:
            states[id_] = "cannot-tell" if values[id_] is None else "finished"
            source = "decision" if row.member_id else "consensus"
            more = source, values[id_], row.figures.get(id_, {})  # type: ignore[assignment]
        else:
            states[id_] = "no-series" if row and row.stage == Stage.UNASKED else "unfinished"
        yield Final(targets[0].case_id, targets[0].finding, question, states[id_], *more)


def _finals(project: Project, condition: ColumnElement[bool]) -> Iterator[Final]:
    tree = versions.tree(project)
    query = select(
        *(Target.case_id, Target.finding, Target.questions, Target.stage),
        *(Outcome.member_id, Outcome.contents, Outcome.figures),
    )
    query = query.outerjoin(Target.outcome).where(condition, Target.is_positive)
    rows = db.session().execute(query.order_by(Target.case_id, Target.finding))
    for (_, finding), targets in groupby(rows, lambda row: (row.case_id, row.finding)):
        yield from _of_finding(asking.asked(tree, finding), list(targets))


def _about(column: Any, findings: Collection[str] | None) -> ColumnElement[bool]:
    return true() if findings is None else column.in_(findings)


def of_project(project: Project, findings: Collection[str] | None = None) -> Iterator[Final]:
    """For every question of every positive finding, or of these, by case. Fuse what waits first."""
    return _finals(project, (Target.project_id == project.id) & _about(Target.finding, findings))


def of_case(case: Case) -> list[Final]:
    return list(_finals(case.project, Target.case_id == case.id))


def readers_answers(project: Project, findings: Collection[str] | None = None) -> Iterator[Given]:
    """Those that count, to questions that are still asked, even if the finding is negative."""
    tree = versions.tree(project)
    query = select(
        Answer.case_id, Answer.finding, Member.pseudonym, Answer.contents, Answer.started_from
    )
    query = query.join(Answer.member).where(Answer.project_id == project.id, Answer.counted)
    query = query.where(_about(Answer.finding, findings))
    rows = db.session().execute(query.order_by(Answer.case_id, Answer.finding, Answer.id))
    for (case_id, finding), own in groupby(rows, lambda row: (row.case_id, row.finding)):
        latest = {(id_, row.pseudonym): row for row in own for id_ in row.contents}
        questions = {each.id: each for each in asking.asked(tree, finding)}
        for (id_, reader), row in latest.items():
            if id_ in questions:
                value = row.contents[id_]
                yield Given(case_id, finding, questions[id_], reader, value, row.started_from)
