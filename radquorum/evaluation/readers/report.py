"""A reader study's results as tables and plots."""

from collections.abc import Callable, Sequence
from dataclasses import asdict

import numpy as np

from radquorum.evaluation.intervals import Estimate
from radquorum.evaluation.output import Output, Row, explain, spread
from radquorum.evaluation.readers import headline_report
from radquorum.evaluation.readers.analysis import ROC_GRID
from radquorum.evaluation.readers.headline_report import change_columns
from radquorum.evaluation.readers.results import Arm, Difference, Finding, ReaderAnalysis
from radquorum.reporting import plots
from radquorum.reporting.canvas import Plot
from radquorum.reporting.curves import unit_curves
from radquorum.reporting.document import Block, Facts, Section, Table, format_interval

METHODS = {
    "ustat": "the FDA's U-statistic method",
    "mle": "the FDA's U-statistic method, with the maximum-likelihood variance",
    "orh": "Obuchowski–Rockette–Hillis",
}
_CALL_FIGURES = ("mcc", "precision", "recall", "specificity")
_KINDS = {True: "Parent findings", False: "Findings"}


def readers_output(analysis: ReaderAnalysis) -> Output:
    reasons = {one.name: one.reason for one in _all(analysis)}
    tables = [
        *headline_report.tables(analysis),
        *(_auc_table(analysis, is_parent) for is_parent in _KINDS),
        *(_mcc_table(analysis), _model_table(analysis), _time_table(analysis)),
    ]
    first, *more = [table for table in tables if table.rows] or [_auc_table(analysis, False)]
    return Output(
        analysis,
        first,
        [*analysis.notes, *explain(reasons)],
        lambda: _tables(analysis),
        "Reader study",
        lambda: _sections(analysis, first),
        more,
    )


def _all(analysis: ReaderAnalysis) -> list[Finding]:
    return sorted([*analysis.parents, *analysis.findings], key=lambda one: not one.is_parent)


def _with_results(analysis: ReaderAnalysis, is_parent: bool | None = None) -> list[Finding]:
    """Those that have an AUC, parents first."""
    return [one for one in _all(analysis) if one.arms[0].roc and is_parent in (None, one.is_parent)]


def _shown_auc(arm: Arm) -> str:
    """A t interval from few cases can pass 0 or 1. The JSON and CSV keep it, as iMRMC does."""
    return format_interval(arm.auc, arm.ci and np.clip(arm.ci, 0, 1).tolist())


def _change_cells(change: Difference | None) -> list[object]:
    if change is None:
        return [None] * 3
    return [str(change), change.q, ", ".join(change.verdicts) or None]


def _auc_table(analysis: ReaderAnalysis, is_parent: bool) -> Table:
    columns = ["Finding", "Positives", *(f"AUC, {arm}" for arm in analysis.arms)]
    paired = len(analysis.arms) == 2
    rows = [
        [
            one.name,
            one.positives,
            *map(_shown_auc, one.arms),
            *(_change_cells(one.difference) if paired else []),
        ]
        for one in _with_results(analysis, is_parent)
    ]
    change = [" minus ".join(analysis.arms), "q", "Verdict"] if paired else []
    caption = f"{_KINDS[is_parent]}: reader-averaged AUC, with 95% intervals"
    return Table(columns + change, rows, caption)


def _finding_row(one: Finding) -> Row:
    row: Row = {"finding": one.finding, "positives": one.positives, "negatives": one.negatives}
    row |= change_columns("auc_difference", one.difference)
    row |= change_columns("mcc_difference", one.mcc_difference)
    if one.model:
        row |= spread("model_auc", one.model.auc) | spread("model_mcc", one.model.mcc)
        row |= change_columns("model_auc_difference", one.model.auc_difference)
        row |= change_columns("model_mcc_difference", one.model.mcc_difference)
    return row | {"reason": one.reason, "name": one.name, "criticality": one.criticality}


def _arm_row(one: Finding, arm: Arm) -> Row:
    row = {"finding": one.finding, "arm": arm.arm} | spread("auc", Estimate(arm.auc, arm.ci))
    row |= {"variance": arm.variance, "df": arm.df}
    for figure in _CALL_FIGURES:
        row |= spread(figure, getattr(arm, figure))
    return row


def _tables(analysis: ReaderAnalysis) -> dict[str, list[Row]]:
    arms = [(one, arm) for one in analysis.findings for arm in one.arms]
    times = {}
    if time := analysis.reading_time:
        times = dict(time.means)
        if time.difference:
            change = Estimate(time.difference.estimate, time.difference.ci)
            times[" minus ".join(analysis.arms)] = change
    return {
        **headline_report.files(analysis),
        "parents": [_finding_row(one) for one in analysis.parents],
        "parent_arms": [_arm_row(one, arm) for one in analysis.parents for arm in one.arms],
        "findings": [_finding_row(one) for one in analysis.findings],
        "arms": [_arm_row(one, arm) for one, arm in arms],
        "readers": [
            {"finding": one.finding, "arm": arm.arm, **asdict(reader)}
            for one, arm in arms
            for reader in arm.readers
        ],
        "reading_time": [{"arm": arm} | spread("seconds", mean) for arm, mean in times.items()],
    }


def _sections(analysis: ReaderAnalysis, summary: Table) -> list[Section]:
    change, findings = " minus ".join(analysis.arms), _with_results(analysis)

    def unless_shown(*tables: Table) -> list[Table]:
        return [table for table in tables if table.rows and table != summary]

    def aucs(is_parent: bool) -> list[Block]:
        theirs, margin = _with_results(analysis, is_parent), analysis.settings.auc_margin
        forest = _forest(
            theirs, lambda f: f.difference, f"AUC, {change}", margin, _KINDS[is_parent]
        )
        return [*forest, *unless_shown(_auc_table(analysis, is_parent))]

    blocks: dict[str, list[Block]] = {
        "Headline": [
            *headline_report.drawn(analysis),
            *unless_shown(*headline_report.tables(analysis)),
        ],
        **{title: aucs(is_parent) for is_parent, title in _KINDS.items()},
        "Calls": _calls(analysis, change),
        "The model against the readers": _model(analysis),
        "Reading time": [_time_table(analysis)] if analysis.reading_time else [],
        "Method": _method(analysis),
    }
    curves = [Section(one.name, [_roc(one)], len(findings) > 4) for one in findings]
    without = [[one.name, one.reason] for one in _all(analysis) if not one.arms[0].roc]
    rest = Section("Findings with no result", [Table(["Finding", "Why"], without)], folded=True)
    sections = [Section(title, found) for title, found in blocks.items() if found]
    return sections + curves + ([rest] if without else [])


def _forest(
    findings: Sequence[Finding],
    pick: Callable[[Finding], Difference | None],
    label: str,
    margin: float,
    of: str = "Findings",
) -> list[Block]:
    rows = [
        plots.Interval(one.name, change.estimate, *(change.tested.ci or ()))
        for one in findings
        if (change := pick(one)) and change.estimate is not None
    ]
    rows.sort(key=lambda row: -row.estimate)
    caption = f"{of}: {label}, with 95% intervals. The outer lines are the margin, ±{margin:g}."
    references = (-margin, 0, margin)
    return [plots.forest(rows, caption, x_label=label, references=references)] if rows else []


def _mcc_table(analysis: ReaderAnalysis) -> Table:
    rows = [
        [one.name, *(arm.mcc for arm in one.arms), *_change_cells(one.mcc_difference)]
        for one in _with_results(analysis)
        if one.arms[0].mcc
    ]
    change = [" minus ".join(analysis.arms), "q", "Verdict"]
    columns = ["Finding", *(f"MCC, {arm}" for arm in analysis.arms), *change]
    lowest = analysis.settings.positive_from or 0
    return Table(columns, rows, f"MCC, with a score of {lowest:g} or more as a positive call")


def _calls(analysis: ReaderAnalysis, change: str) -> list[Block]:
    findings = [one for one in _with_results(analysis) if one.arms[0].mcc]
    if not findings:
        return []
    margin = analysis.settings.mcc_margin
    rates = [[(arm.recall, arm.precision) for arm in one.arms] for one in findings]
    caption = "The shift in the readers' mean precision and recall. A line joins a finding's arms."
    return [
        *_forest(findings, lambda one: one.mcc_difference, f"MCC, {change}", margin),
        headline_report.shift(rates, analysis.arms, caption),
        _mcc_table(analysis),
    ]


def _model_table(analysis: ReaderAnalysis) -> Table:
    rows = [
        [
            one.name,
            *(model.auc, *_change_cells(model.auc_difference)),
            *(model.mcc, *_change_cells(model.mcc_difference)),
        ]
        for one in _with_results(analysis)
        if (model := one.model)
    ]
    change = ["Minus readers", "q", "Verdict"]
    columns = ["Finding", "Model AUC", *change, "Model MCC", *change]
    return Table(columns, rows, f"The model against the readers of the arm {analysis.arms[-1]}")


def _model(analysis: ReaderAnalysis) -> list[Block]:
    label, margin = f"AUC, model minus {analysis.arms[-1]}", analysis.settings.auc_margin
    forest = _forest(
        _all(analysis), lambda f: f.model.auc_difference if f.model else None, label, margin
    )
    return [*forest, _model_table(analysis)] if forest else []


def _time_table(analysis: ReaderAnalysis) -> Table:
    rows: list[list[object]] = []
    if time := analysis.reading_time:
        for arm, mean in time.means.items():
            rows.append([arm, format_interval(mean.estimate, mean.ci, 1), time.medians[arm]])
        if time.difference:
            shown = format_interval(time.difference.estimate, time.difference.ci, 1)
            rows.append([" minus ".join(analysis.arms), shown, None])
    return Table(["Arm", "Mean", "Median"], rows, "Seconds for a case", digits=1)


def _method(analysis: ReaderAnalysis) -> list[Block]:
    settings = analysis.settings
    covariance = f", {settings.covariance} covariance" if settings.method == "orh" else ""
    facts: dict[str, object] = {
        "Readers": analysis.readers,
        "Cases": analysis.cases,
        "Patients": analysis.patients,
        "AUC": f"Empirical, by {METHODS[settings.method]}{covariance}",
        "Bootstrap": f"{settings.bootstrap:,} resamples (readers, patients), seed {settings.seed}",
    }
    return [
        Facts(facts),
        "A verdict follows from the 95% interval of a difference: statistically superior or "
        "inferior when it lies wholly above or below 0, clinically so when wholly beyond the "
        f"margin ({settings.auc_margin:g} for AUC, {settings.mcc_margin:g} for MCC), and "
        "non-inferior when its lower end is above minus the margin. Intervals and verdicts are "
        "for one finding each; q is the p-value after Benjamini–Hochberg across findings, with "
        "parents and leaves apart.",
        "A parent's rating is the reader's highest rating below it. A mean is over the findings "
        "that have both positive and negative cases, and its interval is the bootstrap's.",
    ]


def _roc(finding: Finding) -> Plot:
    curves = {f"{arm.arm} (AUC {arm.auc:.3f})": arm.roc for arm in finding.arms}
    if finding.model:
        curves[f"model (AUC {finding.model.auc.estimate:.3f})"] = finding.model.roc
    return unit_curves(
        {name: [(0, 0), *zip(ROC_GRID, curve, strict=True)] for name, curve in curves.items()},
        f"ROC curves of {finding.name}, averaged over readers.",
        x_label="1 − specificity",
        y_label="Sensitivity",
        diagonal=True,
    )
