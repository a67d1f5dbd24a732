"""Several questions at once: a finding's, or a lesion's. Answers are by question id, and None is
"cannot tell", which is no vote."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from app.questions.context import Context
from app.questions.kinds.base import Combined, Panel, Stored, Value, of
from app.questions.kinds.records import AnswerRow, Comparison, Measure, Overlap
from ontology import Question
from ontology.question import MASK, SIDE, applying
from radquorum.errors import InputError

Answers = Mapping[str, Value]


class Agreed(NamedTuple):
    #: A question with no likeliest answer is left out.
    values: dict[str, Value]
    figures: dict[str, dict[str, Any]]
    overlaps: list[Overlap]

    @property
    def reasons(self) -> list[str]:
        return list(dict.fromkeys(why for each in self.figures.values() for why in each["reasons"]))


def check(
    questions: Sequence[Question],
    given: Mapping[str, object],
    context: Context,
    *,
    whole: bool = True,
    defaults: Answers | None = None,
) -> dict[str, Value]:
    """Refuse an answer to what is not asked and, if it is to be `whole`, one that is missing."""
    values: dict[str, Value] = {}
    known = {question.id: question for question in questions}
    if unknown := [id_ for id_ in given if id_ not in known]:
        raise InputError(f"This takes no {unknown[0][:100]}. Leave it out.")
    for question in applying(questions, values):
        if question.id in given:
            answer = given[question.id]
            values[question.id] = None if answer is None else of(question).check(answer, context)
        elif defaults and question.id in defaults:
            values[question.id] = defaults[question.id]
        elif whole and question.id in (SIDE.id, MASK.id):
            raise InputError(f"This needs a {question.id}. Give one, or say that it is not there.")
        elif whole:
            raise of(question).refusal("give an answer, or say that you cannot tell.")
    if spare := [known[id_] for id_ in given if id_ not in values]:
        other = known[spare[0].depends_on or ""]
        raise InputError(
            f"{spare[0].name} is asked only if {other.name} is "
            f"{' or '.join(spare[0].if_answer)}. Leave it out."
        )
    return values


def _answered(questions: Sequence[Question], values: Answers) -> Iterator[tuple[Question, Value]]:
    return ((question, values[question.id]) for question in questions if question.id in values)


def shown(questions: Sequence[Question], values: Answers, context: Context) -> dict[str, Any]:
    return {
        question.id: None if value is None else of(question).shown(value, context)
        for question, value in _answered(questions, values)
    }


def shown_figures(
    questions: Sequence[Question], figures: Mapping[str, Stored], context: Context
) -> dict[str, Any]:
    return {q.id: of(q).shown_figures(each, context) for q, each in _answered(questions, figures)}


def texts(questions: Sequence[Question], values: Answers) -> list[tuple[str, str]]:
    """Each answered question's name, and its answer in a few words."""
    return [
        (question.name, "cannot tell" if value is None else of(question).text(value))
        for question, value in _answered(questions, values)
    ]


def narrowed(panels: Sequence[Panel], id_: str) -> list[Panel]:
    """From panels whose votes are whole sets of answers, those with any vote on one question."""
    found = (
        Panel(
            {by: each[id_] for by, each in panel.votes.items() if each.get(id_) is not None},
            (panel.decided or {}).get(id_),
        )
        for panel in panels
    )
    return [panel for panel in found if panel.votes]


def learn(question: Question, panels: Sequence[Panel]) -> Any:
    own = narrowed(panels, question.id)
    return of(question).learn(own) if own else None


def combine(
    questions: Sequence[Question],
    answers: Mapping[str, Answers],
    habits: Callable[[Question], Any],
    context: Context,
) -> Agreed:
    """`answers` is by pseudonym. A question is combined if it applies by the agreed answers."""
    agreed = Agreed({}, {}, [])
    for question in applying(questions, agreed.values):
        said = {by: each[question.id] for by, each in answers.items() if question.id in each}
        votes, kind = {by: value for by, value in said.items() if value is not None}, of(question)
        if votes:
            learnt = kind.has_habits and (habits(question) or kind.learn([Panel(votes)]))
            found = kind.combine(votes, learnt, context)
            found.reasons += ["unsure"] * (2 * len(votes) < len(said))
        else:
            found = Combined(None, [] if said else ["unanswered"])
        if found.value is not None or not found.reasons:
            agreed.values[question.id] = found.value
        agreed.figures[question.id] = {"reasons": found.reasons, "votes": len(votes)}
        agreed.figures[question.id] |= found.figures
        agreed.overlaps.extend(found.overlaps)
    return agreed


def compare(
    questions: Sequence[Question], values: Answers, key: Answers, context: Context
) -> dict[str, Comparison]:
    """On each question that the key answers. No answer there, or "cannot tell", is wrong."""
    return {
        question.id: Comparison.of(False)
        if values.get(question.id) is None
        else of(question).compare(values[question.id], right, context)
        for question, right in _answered(questions, key)
        if right is not None
    }


def agree(questions: Sequence[Question], one: Answers, other: Answers, context: Context) -> bool:
    """Whether two people's answers say the same, within each question's tolerance."""
    voted = [{id_ for id_, value in each.items() if value is not None} for each in (one, other)]
    return voted[0] == voted[1] and all(
        each.agrees for each in compare(questions, one, other, context).values()
    )


def rows(
    questions: Sequence[Question], values: Answers, figures: Mapping[str, Stored]
) -> Iterator[AnswerRow]:
    for question, value in _answered(questions, values):
        own = figures.get(question.id, {})
        yield from [of(question).row(own)] if value is None else of(question).rows(value, own)


def of_readers(
    questions: Sequence[Question], panels: Sequence[Panel]
) -> Iterator[tuple[str, Measure]]:
    for question in questions:
        own = narrowed(panels, question.id)
        if judged := [each for each in own if len(each.votes) > 1 or each.decided is not None]:
            yield from of(question).of_readers(judged)


def agreement(questions: Sequence[Question], panels: Sequence[Panel]) -> Iterator[Measure]:
    for question in questions:
        if shared := [each for each in narrowed(panels, question.id) if len(each.votes) > 1]:
            yield from of(question).agreement(shared)
