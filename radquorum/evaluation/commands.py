"""`radquorum evaluate`. Each command imports its analysis only when it runs."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from radquorum.evaluation import analyses
from radquorum.reporting.terminal import json_option, print_table, progress_bar

if TYPE_CHECKING:
    from radquorum.evaluation.output import Output

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _options(*options: Decorator) -> Decorator:
    def add(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def _choice(name: str, choices: list[str], help_: str) -> Decorator:
    kind = click.Choice(choices, case_sensitive=False)
    return click.option(name, type=kind, default=choices[0], show_default=True, help=help_)


arms_option = click.option(
    "--arms",
    metavar="A,B",
    help="The arms to compare, as A minus B. Default: alphabetical, so aided minus unaided.",
)
reader_options = _options(
    _choice(
        "--method",
        ["ustat", "orh", "mle"],
        "The FDA's U-statistic, Obuchowski–Rockette–Hillis, or the FDA's maximum likelihood.",
    ),
    _choice("--covariance", ["jackknife", "delong", "unbiased"], "For orh."),
    click.option(
        "--bootstrap",
        type=int,
        metavar="N",
        help="Samples of readers and patients. Default: 1,000 with a model, otherwise none.",
    ),
    click.option("--seed", type=click.IntRange(0), default=0, show_default=True),
    click.option(
        "--positive-from",
        type=float,
        help="The lowest score that is a positive call. Default: 4, for ratings from 1 to 7.",
    ),
    click.option("--auc-margin", type=SHARE, default=0.05, show_default=True),
    click.option("--mcc-margin", type=SHARE, default=0.1, show_default=True),
)
model_options = _options(
    click.option(
        "--findings",
        type=FILE,
        help="finding, with any of criticality, published_auc, training_cases and threshold.",
    ),
    click.option(
        "--validation-fold",
        metavar="N",
        help="The fold of the training cases that the model held out.",
    ),
)
lesion_options = _options(
    _choice(
        "--match", ["overlap", "iou"], "Any shared voxel, or one to one by intersection over union."
    ),
    click.option(
        "--iou", type=float, default=0.1, show_default=True, help="The least, for --match iou."
    ),
)


def reported(analyse: Callable[..., "Output"]) -> Callable[..., None]:
    """Give a command --json and --out, and its function `progress`."""

    @json_option
    @click.option(
        "--out",
        type=click.Path(file_okay=False, path_type=Path),
        help="A folder for report.html, result.json and CSV tables.",
    )
    @wraps(analyse)
    def run(as_json: bool, out: Path | None, **options: Any) -> None:
        with progress_bar() as watch:
            output = analyse(progress=watch, **options)
            if out:
                watch(0, None, "Writing the report")
                output.write(out)
        if as_json:
            click.echo(output.json())
        else:
            for table in (output.summary, *output.more):
                click.echo(table.caption)
                print_table(table.columns, table.texts())
                click.echo()
            click.echo("\n".join(output.notes))
        if out:
            click.echo(f"Wrote {out / 'report.html'}, with JSON and CSV beside it.", err=True)

    return run


@click.group()
def evaluate() -> None:
    """Analyse readers, models, lesions and studies, from plain files."""


@evaluate.command()
@click.argument("ratings", type=FILE)
@arms_option
@reader_options
@click.option("--model", type=FILE, help="A model's scores, to compare with the second arm.")
@click.option("--thresholds", type=FILE, help="finding,threshold: the model's, for its MCC.")
@click.option(
    "--imrmc",
    type=click.Path(path_type=Path),
    help="Also write the ratings for iMRMC: to FILE.imrmc, or to a folder for many findings.",
)
@reported
def readers(**options: Any) -> "Output":
    """Compare the arms of a reader study.

    RATINGS is an .imrmc file, or a table of reader,case,arm,score,truth, which may also have
    finding, patient and seconds.
    """
    return analyses.readers(**options)


@evaluate.command()
@click.argument("scores", type=FILE)
@click.option("--truth", type=FILE, help="The truth, such as a release's labels, unless in SCORES.")
@click.option(
    "--cases", type=FILE, help="case, with any of split, fold, patient, site, scanner, age and sex."
)
@click.option("--validation", type=FILE, help="Validation scores, unless a split marks them.")
@click.option("--ontology", type=FILE, help="Gives criticality. Default: the bundled head CT tree.")
@click.option("--rival", type=FILE, help="Another model's scores, for DeLong's paired test.")
@model_options
@reported
def model(**options: Any) -> "Output":
    """Judge a model's scores against the truth.

    SCORES is case,finding,score, or case and a column for each finding. A split is train,
    validation, test or external; with none, every case is a test case.
    """
    return analyses.model(**options)


@evaluate.command()
@click.argument("truth", type=click.Path(exists=True, path_type=Path))
@click.argument("predicted", type=click.Path(exists=True, path_type=Path))
@lesion_options
@click.option(
    "--threshold",
    type=float,
    default=0.5,
    show_default=True,
    help="A voxel of a probability map is predicted above this.",
)
@reported
def lesions(**options: Any) -> "Output":
    """Match predicted lesions to true ones.

    TRUTH and PREDICTED are mask files (NIfTI, NRRD or MetaImage), or folders in which a case's
    two files have one name.
    A prediction is a mask or a probability map.
    """
    return analyses.lesions(**options)


@evaluate.command()
@click.argument("studies", type=FILE)
@click.option("--by", metavar="COLUMN", help="Also pool the subgroups in this column.")
@reported
def pool(**options: Any) -> "Output":
    """Pool the 2×2 tables of sites or studies: study,tp,fp,fn,tn."""
    return analyses.pool(**options)


@evaluate.command()
@click.argument("pilot", type=FILE)
@arms_option
@click.option("--effect", type=SHARE, default=0.05, show_default=True, help="The AUC difference.")
@click.option("--power", type=SHARE, default=0.8, show_default=True)
@click.option("--alpha", type=SHARE, default=0.05, show_default=True)
@click.option("--readers", type=click.IntRange(2, 1000), multiple=True, help="May be repeated.")
@click.option("--cases", type=click.IntRange(4, 10**6), help="Give the power of this many cases.")
@reported
def size(**options: Any) -> "Output":
    """Size a reader study from a pilot's ratings."""
    return analyses.size(**options)


@evaluate.command()
@click.option("--readers", type=click.IntRange(2, 100), default=10, show_default=True)
@click.option("--negatives", type=click.IntRange(2, 5000), default=50, show_default=True)
@click.option("--positives", type=click.IntRange(2, 5000), default=50, show_default=True)
@click.option("--trials", type=click.IntRange(10, 10_000), default=500, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@reported
def coverage(**options: Any) -> "Output":
    """Check the 95% intervals' coverage by Roe–Metz simulation."""
    return analyses.coverage(**options)
