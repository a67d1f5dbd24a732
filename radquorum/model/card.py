"""The model card: what a model learnt from, how, and how well. It names no case."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from radquorum.model.folder import Description
from radquorum.model.losses import HEADS
from radquorum.model.release import Release
from radquorum.reporting.canvas import Plot, draw
from radquorum.reporting.document import Facts, Report, Section, Table, format_interval

Curves = Sequence[Mapping[str, float | None]]
HELD_OUT = "held_out_"
CURVE_COLUMNS = ("fold", "step", "seconds", *HEADS, *(HELD_OUT + head for head in HEADS))


def curves_plot(curves: Curves) -> Plot:
    def paint(axes: Any) -> None:
        named = {}
        for at, name in enumerate(CURVE_COLUMNS[3:]):
            held_out, head = divmod(at, len(HEADS))
            style = {"color": f"C{head}", "linestyle": ":" if held_out else "-", "linewidth": 1}
            for _, rows in groupby(curves, lambda row: row["fold"]):
                if points := [(row["step"], row[name]) for row in rows if row[name] is not None]:
                    [line] = axes.plot(*zip(*points, strict=True), marker=".", ms=3, **style)
                    named[name.replace(HELD_OUT, "held-out ")] = line
        axes.set_ylim(bottom=0)
        axes.legend(named.values(), named, loc="upper left", bbox_to_anchor=(1, 1))

    caption = "Each head's loss, with a line for each fold. Held-out losses are of a few batches."
    return draw(paint, caption, x_label="Step", y_label="Loss", size=(6.5, 4))


def figures_table(model: Description) -> Table:
    rows = [
        (
            each.name,
            one.positives,
            one.negatives,
            format_interval(one.auc, one.auc_interval),
            one.threshold,
            one.sides_right,
            one.dice,
        )
        for each in model.findings
        if (one := model.figures[each.id]).positives
    ]
    return Table(
        ("Finding", "Positives", "Negatives", "AUC", "Threshold", "Sides right", "Dice"), rows
    )


def cautions(model: Description) -> list[str]:
    said = []
    if model.release.synthetic:
        said.append("The release is synthetic, so the model says nothing about patients.")
    if model.release.altered:
        said.append(
            f"These tables were changed after the export: {', '.join(model.release.altered)}. "
            "Training reads the Parquet files, as they now are."
        )
    if missed := sum(each.held_out - each.cases for each in model.folds):
        said.append(
            f"Held-out cases with no score: {missed:,}. Either they are not in Hounsfield units as "
            "the others are, or the time ran out."
        )
    if unseen := sum(not one.positives for one in model.figures.values()):
        said.append(
            f"Findings with no positive case out of fold, which are not listed: {unseen:,}. A low "
            "score for one of them is no evidence that it is absent."
        )
    return said


def _by(values: Sequence[float]) -> str:
    return " × ".join(f"{value:.3g}" for value in values)


def model_card(model: Description, release: Release, curves: Curves) -> Report:
    plan, options = model.plan, model.options
    units = "HU" if plan.hounsfield else "standard deviations from each image's mean"
    use = (
        "This model is for research and for helping labellers. It is not a medical device. Judge "
        "it on a test set from the place where it is to be used."
    )
    data = {
        "Project": model.release.project,
        "Release": model.release.name,
        "Checksum of release.json": model.release.checksum,
        "Training cases with images": len(release.cases),
        "Test and external cases": "Never opened",
        "Findings": len(model.findings),
        "With sides": sum(each.side for each in model.findings),
        "With masks": sum(each.mask for each in model.findings),
    }
    how = (
        "Each case was scored by the one network that never saw it, against the release's labels. "
        "A threshold maximises F-beta on these same scores. Dice is the mean over the first few "
        "masks of each finding and fold, on the plan's grid."
    )
    method = {
        "Spacing, slices first": f"{_by(plan.spacing)} mm",
        "Median case": f"{_by(plan.size)} voxels",
        "Windows": "; ".join(f"{low:g} to {high:g}" for low, high in plan.windows) + f" {units}",
        "Encoder": f"{plan.dimensions}D ResNet of {', '.join(map(str, plan.widths))} channels",
        "Pretrained weights": options.encoder or "None",
        "Mirrored": options.mirror,
        "Seed": options.seed,
        "Machine": model.machine,
        "Software": model.software,
    }
    folds = [(each.fold, each.steps, each.seconds / 60, each.cases) for each in model.folds]
    by_fold = Table(("Fold", "Steps", "Minutes", "Cases scored"), folds, digits=1)
    return Report(
        "Model card",
        [
            Section("Use", [use, *cautions(model)]),
            Section("Out-of-fold figures", [how, figures_table(model)]),
            Section("Data", [Facts(data)]),
            Section("Training", [Facts(method), by_fold, curves_plot(curves)]),
        ],
        f"Trained on the release {model.release.name} of {model.release.project}",
    )
