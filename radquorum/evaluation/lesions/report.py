"""Lesion detection as tables and plots."""

from dataclasses import asdict

from radquorum.evaluation.intervals import Estimate
from radquorum.evaluation.lesions.analysis import LesionAnalysis, Share
from radquorum.evaluation.output import Output, Row, spread
from radquorum.reporting import plots
from radquorum.reporting.document import Block, Section, Table, format_interval, format_value


def lesions_output(analysis: LesionAnalysis) -> Output:
    rows: list[list[object]] = [
        [name, format_interval(share.estimate, share.ci), f"{share.count:,} of {share.total:,}"]
        for name, share in _shares(analysis).items()
    ]
    rows += [[name, format_value(value), None] for name, value in _means(analysis).items()]
    caption = f"{len(analysis.scans):,} scans, with 95% intervals"
    return Output(
        analysis,
        Table(["Figure", "Estimate", "Count"], rows, caption),
        [analysis.rule, *analysis.notes],
        lambda: _tables(analysis),
        "Lesion detection",
        lambda: _sections(analysis),
    )


def _shares(analysis: LesionAnalysis) -> dict[str, Share]:
    return {
        "Lesion sensitivity": analysis.lesion_sensitivity,
        **{f"Lesion sensitivity, {size}": one for size, one in analysis.by_diameter.items()},
        "Patient sensitivity (every lesion found)": analysis.patient_sensitivity,
        "Patient specificity (nothing false in a clear scan)": analysis.patient_specificity,
    }


def _means(analysis: LesionAnalysis) -> dict[str, float | None]:
    false = analysis.false_positives_per_scan
    return {
        "False positives for each scan": false["all"],
        "False positives for each scan with lesions": false["with_lesions"],
        "False positives for each scan without": false["without_lesions"],
        "Mean Dice of scans with lesions": analysis.dice["scans_with_lesions"],
        "Mean Dice of found lesions": analysis.dice["found_lesions"],
        "FROC score": analysis.froc_score,
    }


def _tables(analysis: LesionAnalysis) -> dict[str, list[Row]]:
    figures = [
        {"figure": name}
        | spread("estimate", Estimate(share.estimate, share.ci))
        | {"count": share.count, "total": share.total}
        for name, share in _shares(analysis).items()
    ]
    figures += [{"figure": name, "estimate": value} for name, value in _means(analysis).items()]
    return {
        "figures": figures,
        "scans": [
            {
                "case": scan.case,
                "lesions": len(scan.lesions),
                "found": sum(bool(lesion.found_by) for lesion in scan.lesions),
                "false_positives": len(scan.false_positives),
                "dice": scan.dice,
            }
            for scan in analysis.scans
        ],
        "lesions": [
            {
                "case": scan.case,
                "diameter_mm": lesion.diameter_mm,
                "volume_mm3": lesion.volume_mm3,
                "found": bool(lesion.found_by),
                "dice": lesion.dice,
            }
            for scan in analysis.scans
            for lesion in scan.lesions
        ],
        "froc": [asdict(point) for point in analysis.froc],
    }


def _sections(analysis: LesionAnalysis) -> list[Section]:
    rates = [0, *(point.false_positives_per_scan for point in analysis.froc)]
    found = [0, *(point.sensitivity for point in analysis.froc)]
    sizes = [
        plots.Interval(name, share.estimate, *(share.ci or ()))
        for name, share in (*analysis.by_diameter.items(), ("all", analysis.lesion_sensitivity))
        if share.estimate is not None
    ]
    drawn: list[Block] = [
        plots.lines(
            {"FROC": (rates, found)},
            f"The FROC curve, with predictions ranked by {analysis.froc_ranked_by}.",
            x_label="False positives for each scan",
            y_label="Lesion sensitivity",
            y_limits=(0, 1.02),
        ),
        plots.forest(sizes, "Lesion sensitivity by diameter.", x_label="Sensitivity"),
    ]
    method = (
        "In a mask, a diameter is the longest distance between two voxels' centres, plus a "
        "voxel's shortest edge. Intervals are Wilson's, widened for lesions that share a scan. The "
        "FROC score is the mean sensitivity at ⅛, ¼, ½, 1, 2, 4 and 8 false positives a scan."
    )
    return [Section("Detection", drawn), Section("Method", [method])]
