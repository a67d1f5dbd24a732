"""A study's headline as tables and plots."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from radquorum.evaluation.intervals import Estimate
from radquorum.evaluation.output import Row, spread
from radquorum.evaluation.readers.results import Difference, Mean, ReaderAnalysis
from radquorum.reporting import plots
from radquorum.reporting.canvas import LIGHT, Plot, draw
from radquorum.reporting.document import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CRITICALITY = {5: "5 (emergency)", 1: "1 (incidental)"}


def change_columns(name: str, change: Difference | None) -> Row:
    change = change or Difference()
    return spread(name, Estimate(change.estimate, change.tested.ci)) | {
        f"{name}_p": change.tested.p,
        f"{name}_q": change.q,
        f"{name}_verdicts": ";".join(change.verdicts) or None,
    }


def _worth_showing(analysis: ReaderAnalysis) -> bool:
    """The mean over a study's only finding is that finding's own row."""
    return len(analysis.findings) > 1


def _findings(over: str, number: int) -> str:
    one, many = ("parent", "parents") if over == "parents" else ("finding", "findings")
    return f"{number:,} {one if number == 1 else many}"


def _model_cell(mean: Mean) -> str | None:
    fewer = f", on {mean.model_findings:,} of them" * (mean.model_findings != mean.findings)
    return f"{mean.model}{fewer}" if mean.model else None


def tables(analysis: ReaderAnalysis) -> list[Table]:
    if not _worth_showing(analysis):
        return []
    arms, means = analysis.arms, analysis.means
    columns: dict[str, list[object]] = {
        "Mean": [f"{one.figure.upper()} over {_findings(one.over, one.findings)}" for one in means],
        **{f"Readers, {arm}": [one.arms[arm] for one in means] for arm in arms},
        " minus ".join(arms): [one.difference for one in means],
        "Verdict": [", ".join((one.difference or Difference()).verdicts) or None for one in means],
        "Model alone": [_model_cell(one) for one in means],
        f"Model minus {arms[-1]}": [one.model_difference for one in means],
    }
    filled = {name: cells for name, cells in columns.items() if any(cells)}
    rates = [
        [_CRITICALITY.get(one.criticality, str(one.criticality)), one.findings, one.positives]
        + [rate[arm] for rate in (one.recall, one.precision) for arm in arms]
        for one in analysis.by_criticality
    ]
    named = [f"{rate}, {arm}" for rate in ("Recall", "Precision") for arm in arms]
    return [
        Table(
            list(filled),
            list(zip(*filled.values(), strict=True)),
            "Means over findings, with 95% intervals",
        ),
        Table(
            ["Criticality", "Findings", "Positives", *named],
            rates,
            "Recall and precision by criticality, with 95% intervals",
        ),
    ]


def files(analysis: ReaderAnalysis) -> dict[str, list[Row]]:
    means: list[Row] = []
    for one in analysis.means:
        about = {"over": one.over, "figure": one.figure}
        rows = [(arm, value, one.findings) for arm, value in one.arms.items()]
        for name, change, findings in (
            (" minus ".join(analysis.arms), one.difference, one.findings),
            (f"model minus {analysis.arms[-1]}", one.model_difference, one.model_findings),
        ):
            rows += [(name, Estimate(change.estimate, change.ci), findings)] if change else []
        rows += [("model", one.model, one.model_findings)] if one.model else []
        means += [
            about | {"of": name, "findings": findings} | spread("mean", value)
            for name, value, findings in rows
        ]
    calls = [
        {"criticality": one.criticality, "arm": arm, "positives": one.positives}
        | spread("recall", one.recall[arm])
        | spread("precision", one.precision[arm])
        for one in analysis.by_criticality
        for arm in analysis.arms
    ]
    return {"means": means, "criticality": calls}


def drawn(analysis: ReaderAnalysis) -> list[Plot]:
    if not _worth_showing(analysis):
        return []
    found = []
    for figure in ("auc", "mcc"):
        rows = [
            plots.Interval(
                f"{_findings(mean.over, findings)}: {name}",
                value.estimate,
                low,
                high,
                summary=value is mean.model,
            )
            for mean in analysis.means
            if mean.figure == figure
            for name, value, findings in (
                *((arm, value, mean.findings) for arm, value in reversed(mean.arms.items())),
                ("model alone", mean.model, mean.model_findings),
            )
            if value and value.estimate is not None
            for low, high in [value.ci or (None, None)]
        ]
        label = f"Mean {figure.upper()}"
        if rows:
            found.append(plots.forest(rows, f"{label}, with 95% intervals.", x_label=label))
    if levels := analysis.by_criticality:
        rates = [[(one.recall[arm], one.precision[arm]) for arm in analysis.arms] for one in levels]
        caption = "Recall against precision, from criticality 1 (incidental) to 5 (emergency)."
        found.append(shift(rates, analysis.arms, caption, [str(one.criticality) for one in levels]))
    return found


def shift(
    rates: Sequence[Sequence[tuple[Estimate | None, Estimate | None]]],
    arms: list[str],
    caption: str,
    labels: Sequence[str] = (),
) -> Plot:
    """Each row of `rates` has every arm's recall and precision, which a line joins."""
    figures = [[[rate and rate.estimate for rate in pair] for pair in row] for row in rates]
    recall, precision = np.array(figures, float).T

    def paint(axes: "Axes") -> None:
        axes.plot(recall, precision, color=LIGHT.muted, linewidth=0.6)
        marks = [
            axes.plot(x, y, marker, markersize=6 if labels else 4)[0]
            for x, y, marker in zip(recall, precision, "os", strict=False)
        ]
        for label, *point in zip(labels, recall[0], precision[0], strict=False):
            axes.annotate(label, tuple(point), (5, 4), textcoords="offset points")
        axes.legend(marks, arms)
        axes.set(xlim=(0, 1.05), ylim=(0, 1.05))

    return draw(paint, caption, x_label="Recall", y_label="Precision", size=(4.0, 3.6))
