"""A model's answers as tables and plots."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from radquorum.evaluation.answers.analysis import Answered, QuestionResult, analyse_answers
from radquorum.evaluation.output import Output, Row, plain, spread
from radquorum.evaluation.scores import few
from radquorum.reporting.canvas import LIGHT, Plot, draw
from radquorum.reporting.document import Block, Section, Table, format_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_METHOD = (
    "Each question is judged on the cases that have a true answer, whether or not the model would "
    "have called the finding. Kappa is Cohen's, with quadratic weights for a grade. The ICC is "
    "ICC(2,1), so a bias counts against it. Limits of agreement are Bland and Altman's, of the "
    "model's number less the true one."
)


def answers_output(answered: Sequence[Answered], unmatched: Sequence[str] = ()) -> Output:
    """`unmatched` names questions that the model answers and the truth does not."""
    results = analyse_answers(answered)
    labels = Table(
        ["Question", "Cases", "Right", "Within one grade", "Kappa"],
        [
            [r.name, r.cases, r.accuracy, r.within_one_grade, r.kappa]
            for r in results
            if r.confusion
        ],
        "Sides, choices and grades, with 95% intervals",
    )
    numbers = Table(
        [
            "Question",
            "Unit",
            "Cases",
            "Mean absolute error",
            "Bias (limits)",
            "ICC",
            "In tolerance",
        ],
        [
            [
                *(r.name, r.unit, r.cases, r.mean_absolute_error),
                format_interval(r.limits.bias, plain([r.limits.low, r.limits.high])),
                *(r.icc, r.accuracy),
            ]
            for r in results
            if r.limits
        ],
        "Numbers, with 95% limits of agreement and intervals",
    )
    first, *more = (table for table in (labels, numbers) if table.rows)
    notes = [
        f"{each.name}: left out for lack of the model's answer: {each.unanswered:,} of "
        f"{each.cases + each.unanswered:,}."
        for each in results
        if each.unanswered
    ]
    if unmatched:
        notes.append(f"The truth has no answer to these, so they are left out: {few(unmatched)}.")
    return Output(
        {"questions": results, "notes": notes},
        first,
        notes,
        lambda: {"questions": list(map(_row, results))},
        "A model's answers",
        lambda: _sections([each for each in answered if each.truth], results, more),
        more,
    )


def _row(result: QuestionResult) -> Row:
    names = ("finding", "question", "scale", "unit", "cases", "unanswered", "mean_absolute_error")
    row = {name: getattr(result, name) for name in names} | {"scale": result.scale.value}
    for name in ("accuracy", "within_one_grade", "kappa", "icc"):
        row |= spread(name, getattr(result, name))
    limits = plain(result.limits) or {}
    return row | {
        "bias": limits.get("bias"),
        **{f"limit_{e}": limits.get(e) for e in ("low", "high")},
    }


def _differences(given: Answered, result: QuestionResult) -> Plot:
    true, said = np.array(given.pairs, float).T
    limits, unit = plain(result.limits), f" ({result.unit})" if result.unit else ""

    def paint(axes: "Axes") -> None:
        axes.scatter((true + said) / 2, said - true, s=18, alpha=0.75, linewidths=0)
        for name, dashes in (("bias", "-"), ("low", "--"), ("high", "--")):
            if limits[name] is not None:
                axes.axhline(limits[name], color=LIGHT.muted, linewidth=0.8, linestyle=dashes)

    caption = f"{result.name}, with the bias and the limits of agreement."
    return draw(paint, caption, x_label=f"Mean of the two{unit}", y_label=f"Model less truth{unit}")


def _sections(
    answered: Sequence[Answered], results: Sequence[QuestionResult], more: Sequence[Table]
) -> list[Section]:
    judged = zip(answered, results, strict=True)
    numbers: list[Block] = [*more, *(_differences(*each) for each in judged if each[1].limits)]
    confusions: list[Block] = [
        Table(
            ["True answer", *each.answers],
            [[name, *row] for name, row in zip(each.answers, each.confusion, strict=True)],
            f"{each.name}: the model's answers to each true one",
        )
        for each in results
        if each.answers and each.confusion
    ]
    parts: dict[str, list[Block]] = {
        "Numbers": numbers,
        "Confusions": confusions,
        "Method": [_METHOD],
    }
    return [Section(title, blocks) for title, blocks in parts.items() if blocks]
