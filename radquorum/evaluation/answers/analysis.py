"""How close a model's answers are to the true ones, by the figures that suit each scale."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from consensus.closeness import Limits, icc, kappa_of_table, limits_of_agreement
from consensus.numbers import Measurements
from ontology import Question, QuestionKind
from radquorum.errors import InputError
from radquorum.evaluation.intervals import Z_95, Estimate, proportion

MOST_ANSWERS = 200


class Scale(StrEnum):
    NOMINAL = "nominal"
    ORDINAL = "ordinal"
    CONTINUOUS = "continuous"


#: The kinds that a cell of a table can answer. Masks and lesions have an analysis of their own.
SCALES = {
    QuestionKind.SIDE: Scale.NOMINAL,
    QuestionKind.CHOICE: Scale.NOMINAL,
    QuestionKind.CHOICES: Scale.NOMINAL,
    QuestionKind.GRADE: Scale.ORDINAL,
    QuestionKind.NUMBER: Scale.CONTINUOUS,
}


@dataclass(frozen=True)
class Answered:
    """One question, with each case's true answer and the model's."""

    finding: str
    finding_name: str
    question: Question
    truth: Mapping[str, str | float]
    predicted: Mapping[str, str | float]

    @property
    def pairs(self) -> list[tuple[str | float, str | float]]:
        return [(v, self.predicted[c]) for c, v in self.truth.items() if c in self.predicted]


@dataclass(frozen=True)
class QuestionResult:
    """A figure that does not suit its scale is None."""

    finding: str
    question: str
    name: str
    scale: Scale
    unit: str
    cases: int
    #: Cases with a true answer and none from the model. They are in no figure.
    unanswered: int
    #: The same answer; for a number, one within the question's tolerance.
    accuracy: Estimate | None = None
    within_one_grade: Estimate | None = None
    #: Cohen's, with quadratic weights for a grade.
    kappa: Estimate | None = None
    answers: list[str] | None = None
    #: (true, predicted), in the order of `answers`.
    confusion: list[list[int]] | None = None
    mean_absolute_error: float | None = None
    #: Of the model's number less the true one.
    limits: Limits | None = None
    icc: Estimate | None = None


def _kappa(table: np.ndarray, is_ordered: bool) -> Estimate:
    kappa, error = kappa_of_table(table, "quadratic" if is_ordered else None)
    if np.isnan(kappa):
        return Estimate(None)
    reach = Z_95 * error
    return Estimate(
        kappa, (max(kappa - reach, -1), min(kappa + reach, 1)) if reach > 1e-6 else None
    )


def _of_labels(given: Answered, result: QuestionResult) -> QuestionResult:
    is_ordered, pairs = result.scale == Scale.ORDINAL, given.pairs
    used = {str(value) for pair in pairs for value in pair}
    answers = [value for value in given.question.values if is_ordered or value in used]
    answers += sorted(used.difference(answers))
    if len(answers) > MOST_ANSWERS:
        raise InputError(
            f"{result.name} has over {MOST_ANSWERS} different answers. Check its kind."
        )
    place = {value: at for at, value in enumerate(answers)}
    true, said = np.array([[place[str(value)] for value in pair] for pair in pairs]).T
    table = np.zeros((len(answers), len(answers)), int)
    np.add.at(table, (true, said), 1)
    near = proportion(int((abs(true - said) <= 1).sum()), len(pairs))
    return replace(
        result,
        accuracy=proportion(int(table.trace()), len(pairs)),
        within_one_grade=near if is_ordered else None,
        kappa=_kappa(table, is_ordered),
        answers=answers,
        confusion=table.tolist(),
    )


def _of_numbers(given: Answered, result: QuestionResult) -> QuestionResult:
    pairs, tolerance = np.array(given.pairs, float), given.question.tolerance
    errors = np.abs(pairs[:, 1] - pairs[:, 0])
    records = ((case, who, value) for (case, who), value in np.ndenumerate(pairs))
    found = icc(Measurements.from_records(records))
    within = proportion(int((errors <= (tolerance or 0) + 1e-9).sum()), len(pairs))
    interval = (found.low, found.high) if np.isfinite([found.low, found.high]).all() else None
    return replace(
        result,
        accuracy=None if tolerance is None else within,
        mean_absolute_error=float(errors.mean()),
        limits=limits_of_agreement(pairs[:, 1], pairs[:, 0]),
        icc=Estimate(found.value, interval),
    )


def _judge(given: Answered) -> QuestionResult:
    question, cases = given.question, len(given.pairs)
    name, scale = f"{given.finding_name}: {question.name}", SCALES[question.kind]
    result = QuestionResult(
        given.finding, question.id, name, scale, question.unit, cases, len(given.truth) - cases
    )
    if not cases:
        return result
    return (_of_numbers if scale == Scale.CONTINUOUS else _of_labels)(given, result)


def analyse_answers(answered: Sequence[Answered]) -> list[QuestionResult]:
    results = [_judge(each) for each in answered if each.truth]
    if not any(each.cases for each in results):
        raise InputError(
            "No case has both a true answer and the model's answer to one question. Check that "
            "cases, findings and questions have the same names on both sides."
        )
    return results
