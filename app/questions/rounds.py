"""The targets that one finding of one case should have, from its questions and answers alone.

Each question is in one target. Questions go together if they are asked at the same time, and the
same readers have answered them with their reads. Once a target stops waiting it keeps its
questions, so a question that is added later has a round of its own, and nothing is asked twice.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from app.questions.models import FIXED, Stage
from ontology import Question, When
from ontology.question import MASK, SIDE, applying


class Round(NamedTuple):
    """A target as it should be. The fields are `Target`'s."""

    questions: tuple[str, ...]
    stage: Stage
    is_positive: bool = True
    is_test: bool = False
    is_started: bool = False
    readers: int = 0
    read_by: tuple[str, ...] = ()


class Panels(NamedTuple):
    """How many answers a question needs, by when it is asked."""

    with_read: int
    afterwards: int

    def of(self, when: When | None) -> int:
        return self.with_read if when == When.READ else self.afterwards


class Given(Protocol):
    """A counted `Answer`, or a row with these of its columns."""

    id: Any
    target_id: Any
    member_id: Any
    questions: Any


_Given = TypeVar("_Given", bound=Given)


class Known(NamedTuple):
    """About one finding of one case."""

    asked: Sequence[Question]
    #: None if the finding is not positive.
    is_test: bool | None
    #: Rows with `Round`'s fields and an `id`, and these of the outcome: `settled_by`, `answers`,
    #: `disputed`, `reasons` and `contents`.
    targets: Sequence[Any] = ()
    answers: Sequence[Given] = ()
    #: The questions whose series the case lacks.
    lacking: Collection[str] = ()
    is_decided: bool = False
    #: The case is to be decided in full, and so are its answers.
    is_in_full: bool = False


def counting(
    target_id: int | None, questions: Collection[str], answers: Sequence[_Given]
) -> list[_Given]:
    """A target's answers, one from each reader: its own, and those that came with reads."""
    read = [a for a in answers if a.target_id is None and set(questions) <= set(a.questions)]
    own = [each for each in answers if target_id and each.target_id == target_id]
    latest = {each.member_id: each for each in (*(read if questions else ()), *own)}
    return sorted(latest.values(), key=lambda each: each.id)


def _read_by(answers: Sequence[Given]) -> tuple[str, ...]:
    return tuple(sorted(str(each.member_id) for each in answers if each.target_id is None))


def _stage(target: Any, live: Collection[str], given: Sequence[Given], known: Known) -> Stage:
    if target.settled_by:
        return Stage.FINISHED
    if target.answers != tuple(str(each.id) for each in given):
        return Stage.FUSING if len(given) >= target.readers else Stage.OPEN
    if "not-seen" in target.reasons and not known.is_decided:
        return Stage.DOUBTED
    # A side and a mask that readers agree on stand in a test case too.
    is_tested = known.is_in_full and not {SIDE.id, MASK.id}.issuperset(live)
    is_disputed = is_tested or set(target.disputed).intersection(live)
    return Stage.DISPUTED if is_disputed else Stage.FINISHED


def as_round(target: Any) -> Round:
    return Round(*(getattr(target, name) for name in Round._fields))


def _restaged(target: Any, known: Known) -> Round:
    live = {question.id for question in known.asked}.intersection(target.questions)
    given = counting(target.id, live or target.questions, known.answers)
    return as_round(target)._replace(
        stage=_stage(target, live, given, known),
        is_positive=known.is_test is not None and bool(live),
        is_test=target.is_test if known.is_test is None else known.is_test,
        read_by=_read_by(given),
    )


def _planned(known: Known, fixed: Sequence[tuple[Any, Round]], panels: Panels) -> Iterator[Round]:
    """Rounds for the questions that no fixed target has."""
    taken = {id_ for _, each in fixed for id_ in each.questions}
    finished = (target.contents for target, each in fixed if each.stage == Stage.FINISHED)
    final = {id_: value for contents in finished for id_, value in contents.items()}
    applies = {question.id for question in applying(known.asked, final)}
    groups = defaultdict[tuple[When | None, tuple[str, ...]], list[str]](list)
    unasked: list[str] = []
    for question in (each for each in known.asked if each.id not in taken):
        key = question.when, _read_by(counting(None, [question.id], known.answers))
        is_due = question.id in applies or question.depends_on in groups.get(key, ())
        (groups[key] if is_due and question.id not in known.lacking else unasked).append(
            question.id
        )
    # What is started is finished, whatever the cap.
    is_begun, is_test = any(each.is_started for _, each in fixed), bool(known.is_test)
    for (when, _), ids in groups.items():
        read_by = _read_by(counting(None, ids, known.answers))
        waiting = Round(tuple(ids), Stage.WAITING, is_test=is_test, read_by=read_by)
        if len(read_by) >= (readers := panels.of(when)):
            yield waiting._replace(stage=Stage.FUSING, readers=readers)
        elif is_begun:
            yield waiting._replace(stage=Stage.OPEN, readers=readers, is_started=True)
        else:
            yield waiting
    if unasked:
        yield Round(tuple(unasked), Stage.UNASKED, is_test=is_test)


def of(known: Known, panels: Panels) -> Iterator[tuple[Any, Round | None]]:
    """Each target and what it should be. A new one is None, and one that should go has None."""
    fixed = [(each, _restaged(each, known)) for each in known.targets if each.stage in FIXED]
    spare = [each for each in known.targets if each.stage not in FIXED]
    yield from fixed
    if known.is_test is None or not known.asked:
        yield from ((each, as_round(each)._replace(is_positive=False)) for each in spare)
        return
    for planned in _planned(known, fixed, panels):
        yield spare.pop(0) if spare else None, planned
    yield from ((each, None) for each in spare)
