"""Pooled results as tables and plots."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import numpy as np

from radquorum.evaluation.output import Output, Row, spread
from radquorum.evaluation.pooling.analysis import Pooled
from radquorum.reporting import plots
from radquorum.reporting.canvas import LIGHT, Plot, draw
from radquorum.reporting.document import Section, Table, format_value

if TYPE_CHECKING:
    from matplotlib.axes import Axes

RATES = ("sensitivity", "specificity")
FIGURES = (
    *RATES,
    "positive_likelihood_ratio",
    "negative_likelihood_ratio",
    "diagnostic_odds_ratio",
)


def pooled_output(pooled: Pooled) -> Output:
    rows: list[list[object]] = [
        [name.replace("_", " ").capitalize(), getattr(pooled, name)] for name in FIGURES
    ]
    rows += [[f"I² of {name}", f"{one.i2:.0f}%"] for name, one in pooled.heterogeneity.items()]
    rows.append(["Area under the summary ROC", format_value(pooled.sroc_auc)])
    rows.append(["Deeks' test, p", format_value(pooled.deeks_p)])
    notes = []
    for one in pooled.subgroups:
        shown = one.reason or f"sensitivity {one.sensitivity}, specificity {one.specificity}."
        notes.append(f"Subgroup {one.group} ({one.studies} tables): {shown}")
    if pooled.subgroups_p is not None:
        notes.append(f"That the pooled subgroups share their means: p = {pooled.subgroups_p:.3f}.")
    if pooled.sroc_auc is None:
        notes.append("There is no summary curve, as a rate does not vary between the studies.")
    if pooled.deeks_p is None:
        notes.append("There is no Deeks' test, as the studies do not vary in size or odds ratio.")
    summary = Table(["Figure", "Estimate"], rows, f"{len(pooled.studies)} tables, 95% intervals")
    return Output(
        pooled,
        summary,
        notes,
        lambda: _tables(pooled),
        "Pooled accuracy",
        lambda: _sections(pooled),
    )


def _figures(source: object, names: tuple[str, ...]) -> Row:
    return {k: v for name in names for k, v in spread(name, getattr(source, name)).items()}


def _tables(pooled: Pooled) -> dict[str, list[Row]]:
    others = {f"i2_{name}": one.i2 for name, one in pooled.heterogeneity.items()}
    others |= {name: getattr(pooled, name) for name in ("sroc_auc", "deeks_p", "subgroups_p")}
    return {
        "pooled": [_figures(pooled, FIGURES) | others],
        "studies": [asdict(one.study) | _figures(one, RATES) for one in pooled.studies],
        "subgroups": [
            {
                "group": one.group,
                "studies": one.studies,
                **_figures(one, RATES),
                "reason": one.reason,
            }
            for one in pooled.subgroups
        ],
    }


def _sections(pooled: Pooled) -> list[Section]:
    method = (
        "The bivariate binomial random-effects model, fitted by maximum likelihood with 7-point "
        "adaptive quadrature and no continuity correction. I² is from Cochran's Q on logits. For "
        "I² and Deeks' test alone, a table with a zero has 0.5 added to every cell. A single "
        "table's intervals are Wilson's."
    )
    return [
        Section("Summary ROC and funnel", [_summary_roc(pooled), _funnel(pooled)]),
        Section("Forest plots", [_forest(pooled, rate) for rate in RATES]),
        Section("Method", [method]),
    ]


def _forest(pooled: Pooled, rate: str) -> Plot:
    named: list[tuple[str, object]] = [(one.study.name, one) for one in pooled.studies]
    named += [(f"Pooled: {one.group}", one) for one in pooled.subgroups if one.reason is None]
    rows = [
        plots.Interval(name, value.estimate, value.ci[0], value.ci[1], at >= len(pooled.studies))
        for at, (name, one) in enumerate([*named, ("Pooled", pooled)])
        if (value := getattr(one, rate))
    ]
    return plots.forest(
        rows, f"{rate.capitalize()}, with 95% intervals.", x_label=rate.capitalize()
    )


def _summary_roc(pooled: Pooled) -> Plot:
    def paint(axes: "Axes") -> None:
        rates = np.array(
            [[one.specificity.estimate, one.sensitivity.estimate] for one in pooled.studies]
        )
        sizes = np.sqrt([one.effective_size for one in pooled.studies])
        areas = 10 + 90 * sizes / sizes.max()
        axes.scatter(
            1 - rates[:, 0], rates[:, 1], areas, "none", edgecolors=LIGHT.muted, label="Study"
        )
        for points, dashes, name in (
            (pooled.sroc, "-", "Summary curve"),
            (pooled.confidence_region, "--", "95% confidence region"),
            (pooled.prediction_region, ":", "95% prediction region"),
        ):
            if points:
                axes.plot(*zip(*points, strict=True), dashes, label=name)
        point = np.array([pooled.specificity.estimate, pooled.sensitivity.estimate])
        axes.plot(1 - point[0], point[1], "D", label="Summary point")
        axes.set(xlim=(-0.02, 1), ylim=(0, 1.02))
        axes.legend(loc="lower right")

    caption = "The summary ROC. A larger circle is a larger study."
    return draw(paint, caption, x_label="1 − specificity", y_label="Sensitivity", size=(4.6, 4.4))


def _funnel(pooled: Pooled) -> Plot:
    def paint(axes: "Axes") -> None:
        smallness = np.array([one.effective_size for one in pooled.studies]) ** -0.5
        axes.plot([one.log_odds_ratio for one in pooled.studies], smallness, "o", markersize=4)
        if pooled.deeks_slope is not None and pooled.deeks_intercept is not None:
            ends = np.array([smallness.min(), smallness.max()])
            axes.plot(pooled.deeks_intercept + pooled.deeks_slope * ends, ends, "--")
        axes.invert_yaxis()

    return draw(
        paint,
        f"Deeks' funnel plot, with its regression line (p = {format_value(pooled.deeks_p)}).",
        x_label="Log diagnostic odds ratio",
        y_label="1 / √(effective sample size)",
        size=(4.6, 4.4),
    )
