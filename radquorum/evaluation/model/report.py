"""A model's results as tables and plots."""

from radquorum.evaluation.intervals import Estimate
from radquorum.evaluation.model import analysis as rules
from radquorum.evaluation.model.analysis import Finding, ModelAnalysis
from radquorum.evaluation.model.performance import Performance
from radquorum.evaluation.output import Output, Row, explain, spread
from radquorum.evaluation.scores import few
from radquorum.reporting import plots
from radquorum.reporting.curves import unit_curves
from radquorum.reporting.document import Block, Facts, Section, Table, format_interval

_RATES = ("sensitivity", "specificity", "precision")
_COLUMNS = ["Positives", "AUC", "Sensitivity", "Specificity", "Precision", "MCC"]


def model_output(analysis: ModelAnalysis) -> Output:
    findings = analysis.findings
    fit = sum(one.fit_to_ship for one in findings)
    summary = Table(
        ["Finding", *_COLUMNS, "Fit to ship"],
        [
            [
                one.name,
                *_cells(one.test),
                f"no: {', '.join(one.shortfalls)}" if one.shortfalls else "yes",
            ]
            for one in sorted(findings, key=lambda one: one.test.auc.estimate is None)
        ],
        f"{fit} of {len(findings)} findings are fit to ship, on {analysis.cases['test']:,} test "
        "cases, with 95% intervals",
    )
    listed = {
        "Scored cases with no truth": analysis.unmatched_cases,
        "Scored findings with no truth": analysis.unmatched_findings,
        "Findings with no score": analysis.unscored_findings,
        "Findings with test cases that are left out for having no score": [
            f"{one.name} ({one.test.unscored:,})" for one in findings if one.test.unscored
        ],
        "Findings with no threshold (give one, or scored validation cases of both classes)": [
            one.name for one in findings if one.threshold is None
        ],
    }
    notes = [
        *analysis.notes,
        *(f"{what}: {few(names)}." for what, names in listed.items() if names),
    ]
    notes += explain({one.name: one.test.reason for one in findings})
    return Output(
        analysis,
        summary,
        notes,
        lambda: _tables(analysis),
        "Model evaluation",
        lambda: _sections(analysis),
        [*_external(findings), *_rivals(findings)],
    )


def _cells(one: Performance) -> list[object]:
    return [one.positives, one.auc, *(getattr(one, rate) for rate in _RATES), one.mcc]


def _figures(one: Performance) -> Row:
    row: Row = {"positives": one.positives, "negatives": one.negatives, "unscored": one.unscored}
    for name in ("auc", *_RATES):
        row |= spread(name, getattr(one, name))
    row |= {"mcc": one.mcc, "average_precision": one.average_precision}
    return row | (one.counts or {}) | {"reason": one.reason}


def _sets(one: Finding) -> dict[str, Performance]:
    return {"test": one.test} | ({"external": one.external} if one.external else {})


def _finding_row(one: Finding) -> Row:
    names = ("finding", "fit_to_ship", "threshold", "beta", "training_cases", "published_auc")
    row = {name: getattr(one, name) for name in names} | _figures(one.test)
    if one.rival:
        row |= spread("auc_minus_rival", Estimate(one.rival.estimate, one.rival.ci))
        row["auc_minus_rival_p"] = one.rival.p
    return row | {"shortfalls": ";".join(one.shortfalls) or None}


def _tables(analysis: ModelAnalysis) -> dict[str, list[Row]]:
    findings = analysis.findings
    return {
        "findings": [_finding_row(one) for one in findings],
        "subgroups": [
            {"finding": one.finding, "by": part.by, "group": part.group}
            | _figures(part.performance)
            for one in findings
            for part in one.subgroups
        ],
        "external": [
            {"finding": one.finding, "figure": figure}
            | spread("external_minus_internal", Estimate(change.estimate, change.ci))
            | {"grade": change.grade}
            for one in findings
            for figure, change in one.external_minus_internal.items()
        ],
        "curves": [
            {"finding": one.finding, "set": name, "curve": curve, "x": x, "y": y}
            for one in findings
            for name, result in _sets(one).items()
            for curve in ("roc", "precision_recall")
            for x, y in getattr(result, curve)
        ],
        "unmatched": [{"kind": "case", "name": name} for name in analysis.unmatched_cases]
        + [{"kind": "finding", "name": name} for name in analysis.unmatched_findings],
    }


def _sections(analysis: ModelAnalysis) -> list[Section]:
    findings = analysis.findings
    rows = [
        plots.Interval(one.name, one.test.auc.estimate, *(one.test.auc.ci or ()))
        for one in findings
        if one.test.auc.estimate is not None
    ]
    rows.sort(key=lambda row: -row.estimate)
    caption = "AUC on the test set, with DeLong's 95% interval. The line is the least to ship."
    blocks: dict[str, list[Block]] = {
        "AUC": [plots.forest(rows, caption, x_label="AUC", references=[rules.LEAST_AUC])]
        if rows
        else [],
        "External minus internal": [*_external(findings)],
        "Against the other model": [*_rivals(findings)],
        "Method": [
            Facts({f"{name.capitalize()} cases": count for name, count in analysis.cases.items()}),
            "A score at or above the threshold is a positive call. The threshold maximises F-beta "
            "on validation cases, and the test set has no part in it. Rates have Wilson's "
            "intervals. Subgroups take in the test and external cases.",
            f"A finding is fit to ship with an AUC of at least {rules.LEAST_AUC:.2f} and no lower "
            f"than a published one, a precision of at least {rules.LEAST_PRECISION:.2f}, and at "
            f"least {rules.FEWEST_TRAINING_CASES} positive training cases.",
        ],
    }
    details = [Section(one.name, _details(one), len(findings) > 4) for one in findings]
    return [Section(title, found) for title, found in blocks.items() if found] + details


def _rivals(findings: list[Finding]) -> list[Table]:
    rows = [
        [one.name, format_interval(one.rival.estimate, one.rival.ci), one.rival.p]
        for one in findings
        if one.rival
    ]
    caption = "This model's AUC minus the other's, by DeLong's paired test"
    return [Table(["Finding", "Difference", "p"], rows, caption)] if rows else []


def _external(findings: list[Finding]) -> list[Table]:
    def cell(one: Finding, figure: str) -> str | None:
        change = one.external_minus_internal.get(figure)
        return f"{change.estimate:+z.3f}, {change.grade}" if change else None

    rows = [
        [one.name, *(cell(one, figure) for figure in ("auc", *_RATES, "mcc"))]
        for one in findings
        if one.external_minus_internal
    ]
    caption = "External minus internal: little under 0.05, modest under 0.10, or substantial"
    return [Table(["Finding", *_COLUMNS[1:]], rows, caption)] if rows else []


def _details(one: Finding) -> list[Block]:
    facts: dict[str, object] = {
        "Threshold": None if one.threshold is None else f"{one.threshold:g}",
        "Source of the threshold": one.threshold_source,
        "Beta": one.beta,
        "Positive training cases": one.training_cases,
    }
    blocks: list[Block] = [Facts(facts)]
    for curve, title, x_label, y_label in (
        ("roc", "ROC", "1 − specificity", "Sensitivity"),
        ("precision_recall", "Precision and recall", "Recall", "Precision"),
    ):
        series = {name: getattr(part, curve) for name, part in _sets(one).items() if part.roc}
        if series:
            caption = f"{title} of {one.name}."
            blocks.append(
                unit_curves(
                    series, caption, x_label=x_label, y_label=y_label, diagonal=curve == "roc"
                )
            )
    rows = [[name, *_cells(result)] for name, result in _sets(one).items()]
    rows += [[f"{part.by}: {part.group}", *_cells(part.performance)] for part in one.subgroups]
    return [*blocks, Table(["Cases", *_COLUMNS], rows)]
