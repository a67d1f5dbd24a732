"""Readers' habits on each question, learnt from all of a project's answers to it."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from sqlalchemy import ColumnElement, Engine, func, select

from app.core import db
from app.core.installation import current
from app.projects.models import Member, Project
from app.questions.kinds import together
from app.questions.kinds.base import Panel
from app.questions.models import Answer, Outcome, Target
from ontology import Question
from ontology.question import SIDE

#: Habits are learnt afresh for each fusion while they rest on fewer answers than this, and then
#: each time that the work has grown by this share. All fits together thus take linear time.
_FEW_ANSWERS, _GROWTH = 100, 0.05


class _Learnt(NamedTuple):
    habits: Any
    answers: int
    last_answer: int
    last_outcome: int


#: Each process keeps them: by database, and then by project, finding and question.
_learnt: WeakKeyDictionary[Engine, dict[tuple[int, str | None, Question], _Learnt]]
_learnt = WeakKeyDictionary()


def _within(model: Any, project: Project, finding: str | None) -> ColumnElement[bool]:
    own: ColumnElement[bool] = model.project_id == project.id
    return own & (model.finding == finding) if finding else own


def panels(project: Project, finding: str | None, question: str) -> dict[tuple[int, str], Panel]:
    """By case and finding. Each vote, and each decision, is `{question: value}`."""
    session, votes = db.session(), defaultdict[tuple[int, str], dict[str, Any]](dict)
    value = Answer.contents[question]
    given = select(Answer.case_id, Answer.finding, Member.pseudonym, value).join(Answer.member)
    given = given.where(_within(Answer, project, finding), Answer.counted)
    for case_id, id_, reader, each in session.execute(
        given.where(value.as_string().is_not(None)).order_by(Answer.id)
    ):
        votes[case_id, id_][reader] = {question: each}
    settled = select(Target.case_id, Target.finding, Outcome.contents[question]).join(
        Target.outcome
    )
    settled = settled.where(_within(Target, project, finding), Outcome.member_id.is_not(None))
    rows = session.execute(settled)
    decided = {(case, id_): {question: each} for case, id_, each in rows if each is not None}
    return {pair: Panel(own, decided.get(pair)) for pair, own in votes.items()}


class Habits:
    """For one run of fusions. Decisions on the findings in hand are not learnt from."""

    def __init__(self, project: Project, in_hand: Collection[tuple[int, str]]) -> None:
        self._project, self._in_hand = project, in_hand
        self._kept = _learnt.setdefault(current().engine, {})
        self._fresh: set[object] = set()

    def of(self, finding: str, question: Question) -> Any:
        # A reader who mixes up left and right does so whatever the finding.
        pool, asked = (None, SIDE) if question.id == SIDE.id else (finding, question)
        key = self._project.id, pool, asked
        if key not in self._fresh and (key not in self._kept or self._is_stale(pool, asked)):
            self._kept[key] = self._learn(pool, asked)
        self._fresh.add(key)
        return self._kept[key].habits

    def _learn(self, finding: str | None, question: Question) -> _Learnt:
        newest = [db.session().scalar(select(func.max(t.id))) or 0 for t in (Answer, Outcome)]
        found = [
            Panel(panel.votes) if pair in self._in_hand else panel
            for pair, panel in panels(self._project, finding, question.id).items()
        ]
        return _Learnt(together.learn(question, found), sum(len(p.votes) for p in found), *newest)

    def _is_stale(self, finding: str | None, question: Question) -> bool:
        learnt = self._kept[self._project.id, finding, question]
        if learnt.answers < _FEW_ANSWERS:
            return True
        answers = select(Answer).where(
            Answer.id > learnt.last_answer,
            _within(Answer, self._project, finding),
            Answer.contents[question.id].as_string().is_not(None),
        )
        decided = select(Outcome).join(Target, Target.id == Outcome.target_id)
        decided = decided.where(Outcome.id > learnt.last_outcome, Outcome.member_id.is_not(None))
        since = db.count(answers) + db.count(decided.where(_within(Target, self._project, finding)))
        return since >= _GROWTH * learnt.answers
