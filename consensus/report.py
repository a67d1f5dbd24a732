"""An aggregation as an HTML report, and as plain values."""

from math import isnan
from typing import Any

import numpy as np

from consensus.agreement import Agreement
from consensus.frames import Aggregation
from consensus.performance import Estimate
from consensus.question import QuestionFit
from radquorum.reporting import plots
from radquorum.reporting.document import Block, Facts, Report, Section, Table, format_interval

_MOST_NAMED, _MOST_PLOTTED, _MOST_LISTED = 6, 40, 1000
_COEFFICIENTS = {
    "fleiss_kappa": "Fleiss' kappa",
    "krippendorff_alpha": "Krippendorff's alpha",
    "gwet_ac1": "Gwet's AC1",
}


def summarise(result: Aggregation) -> dict[str, Any]:
    """The fit in JSON values."""
    fit, votes = result.fit, result.votes
    summary: dict[str, Any] = {
        "method": fit.model.method,
        "cases": len(votes.cases),
        "readers": len(votes.readers),
        "reads": len(votes.case),
        "sweeps": fit.sweeps,
        "converged": fit.converged,
        "learnt_from_truth": fit.model.correction is not None,
    }
    if isinstance(fit, QuestionFit):
        summary["ties"] = fit.labels.count(None)
        if fit.positive is not None:
            summary["positive_label"] = fit.model.labels[fit.positive]
        if fit.model.method == "classic":
            summary["log_likelihood"] = fit.model.log_likelihood(fit.votes)
    return summary


def describe(result: Aggregation) -> dict[str, Any]:
    """`summarise`, with prevalence, agreement and each reader's overall rates."""
    overall = result.fit.overall.columns() | result.habits
    return summarise(result) | {
        "prevalence": dict(result.prevalence.iter_rows()),
        "agreement": {
            name: {key: _plain(getattr(each, key).value) for key in _COEFFICIENTS}
            for name, each in result.agreement.items()
        },
        "performance": [
            {"reader": reader} | {name: _plain(values[row]) for name, values in overall.items()}
            for row, reader in enumerate(result.votes.readers)
        ],
    }


def _plain(value: float) -> float | None:
    return None if isnan(value) else np.asarray(value).item()


def build_report(result: Aggregation, source: str) -> Report:
    facts = {
        name.replace("_", " ").capitalize(): value for name, value in summarise(result).items()
    }
    sections = [
        Section("The fit", [Facts(facts), *_scores(result)]),
        Section("Readers", _readers(result)),
        Section("Agreement", _agreement(result)),
    ]
    if len(result.readers) <= _MOST_LISTED:
        table = Table(
            [name.replace("_", " ").capitalize() for name in result.readers.columns],
            result.readers.rows(),
        )
        sections.append(Section(f"Each reader on each {result.kind}", [table], folded=True))
    return Report("Consensus", sections, source)


def _scores(result: Aggregation) -> list[Block]:
    prevalence, scores = np.nan_to_num(result.fit.prevalence), result.fit.scores
    scores = scores[:: len(scores) // 5000 + 1]
    likeliest = scores.max(1) if result.kind == "label" else np.maximum(scores, 1 - scores)
    common = np.argsort(-prevalence, kind="stable")[:_MOST_PLOTTED]
    which = (
        f"the {len(common)} commonest" if len(common) < len(prevalence) else f"each {result.kind}"
    )
    return [
        plots.bars(
            [result.columns[at] for at in common],
            prevalence[common].tolist(),
            f"Prevalence of {which}",
            x_label="Share of cases",
        ),
        plots.histogram(
            likeliest[~np.isnan(likeliest)],
            "How sure the labels are",
            x_label="Score of the likeliest answer",
        ),
    ]


def _readers(result: Aggregation) -> list[Block]:
    readers, overall = result.votes.readers, result.fit.overall
    scope = f"over every {result.kind}"
    if isinstance(result.fit, QuestionFit) and result.fit.positive is not None:
        scope = f"for the label '{result.columns[result.fit.positive]}'"
    reads = np.bincount(result.votes.reader, minlength=len(readers))
    busiest = np.argsort(-reads, kind="stable")[:_MOST_LISTED].tolist()
    rates = {"Sensitivity": overall.sensitivity, "Specificity": overall.specificity}
    which = (
        f"the {_MOST_PLOTTED} busiest readers" if len(readers) > _MOST_PLOTTED else "each reader"
    )
    forests = [
        plots.forest(
            [plots.Interval(readers[at], *_ends(rate, at)) for at in busiest[:_MOST_PLOTTED]],
            f"{name} of {which}",
            x_label=name,
        )
        for name, rate in rates.items()
    ]
    habits = {name.capitalize(): each for name, each in result.habits.items()}
    rows = [
        [readers[at], reads[at], *(_interval(rate, at) for rate in rates.values())]
        + [each[at] for each in habits.values()]
        for at in busiest
    ]
    alarms, hits = 1 - overall.specificity.value, overall.sensitivity.value
    points = {readers[at]: (alarms[[at]], hits[[at]]) for at in busiest}
    return [
        f"Rates are {scope}, against the consensus, with 95% intervals. "
        "An error that all readers share cannot be seen here."
        + bool(habits)
        * " Lean is how many grades too high a reader is on average, and spread how far they vary.",
        plots.scatter(
            points if len(points) <= _MOST_NAMED else {"Readers": (alarms, hits)},
            "A point for each reader: the upper left is best",
            x_label="False-positive rate",
            y_label="Sensitivity",
            x_limits=(0, None),
            y_limits=(0, 1),
        ),
        *forests,
        Table(
            ["Reader", "Reads", *rates, *habits],
            rows,
            f"The {len(rows):,} busiest readers" * (len(rows) < len(readers)),
        ),
    ]


def _ends(rate: Estimate, at: int) -> tuple[float, float, float]:
    return rate.value[at], rate.low[at], rate.high[at]


def _interval(rate: Estimate, at: int) -> str:
    value, *ends = _ends(rate, at)
    return format_interval(value, None if isnan(value) else ends)


def _coefficient(agreement: Agreement, key: str) -> tuple[float, float | None, float | None]:
    found = getattr(agreement, key)
    if isnan(found.value + found.standard_error):
        return found.value, None, None
    half = 1.96 * found.standard_error
    return found.value, max(found.value - half, -1), min(found.value + half, 1)


def _agreement(result: Aggregation) -> list[Block]:
    rows = []
    for name, each in result.agreement.items():
        figures = (_coefficient(each, key) for key in _COEFFICIENTS)
        shown = (format_interval(value, ends) for value, *ends in figures)
        rows.append([name, each.cases, each.fleiss_kappa.observed, *shown])
    if result.kind == "label":
        each, caption = result.agreement["label"], "Agreement beyond chance"
        plotted = [
            plots.Interval(name, *_coefficient(each, key)) for key, name in _COEFFICIENTS.items()
        ]
    else:
        caption = "Fleiss' kappa, the lowest first"
        plotted = [
            plots.Interval(name, *_coefficient(each, "fleiss_kappa"))
            for name, each in result.agreement.items()
        ]
    plotted = sorted(
        (row for row in plotted if not isnan(row.estimate)), key=lambda row: row.estimate
    )
    return [
        "Agreement is 1 when readers always agree and 0 when they agree only by chance. Kappa and "
        "alpha are low for a rare finding even when readers seldom differ; AC1 is not."
        + bool(result.habits)
        * " The labels are grades, so a near miss counts as part agreement.",
        plots.forest(plotted[:_MOST_PLOTTED], caption, references=[0]),
        Table(["", "Cases", "Pairs that agree", *_COEFFICIENTS.values()], rows),
    ]
