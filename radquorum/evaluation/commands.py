"""`radquorum evaluate`. Each command imports its analysis only when it runs."""

from collections.abc import Callable, Collection
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from radquorum.evaluation import analyses, options
from radquorum.options import options_of
from radquorum.reporting.terminal import json_option, print_table, progress_bar

if TYPE_CHECKING:
    from radquorum.evaluation.output import Output

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def takes(model: type[options.Options], without: Collection[str] = ()) -> Decorator:
    """Give a command the model as `options`, and its files: one that is required is an argument."""

    def declare(command: Callable[..., Any]) -> Callable[..., Any]:
        command = options_of(model, without=without)(command)
        for name, slot in reversed(model.slots.items()):
            if slot.required:
                kind = click.Path(exists=True, dir_okay=slot.many, path_type=Path)
                click.argument(name, type=kind)(command)
            else:
                click.option(f"--{name}", type=FILE, help=f"{slot.label}: {slot.hint}.")(command)
        return command

    return declare


def reported(analyse: Callable[..., "Output"]) -> Callable[..., None]:
    """Give a command --json and --out, and its function `progress`."""

    @json_option
    @click.option(
        "--out",
        type=click.Path(file_okay=False, path_type=Path),
        help="A folder for report.html, result.json and CSV tables.",
    )
    @wraps(analyse)
    def run(as_json: bool, out: Path | None, **given: Any) -> None:
        with progress_bar() as watch:
            output = analyse(progress=watch, **given)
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
@takes(options.Readers)
@click.option(
    "--imrmc",
    type=click.Path(path_type=Path),
    help="Also write the ratings for iMRMC: to FILE.imrmc, or to a folder for many findings.",
)
@reported
def readers(**given: Any) -> "Output":
    """Compare the arms of a reader study.

    RATINGS is an .imrmc file, or a table of reader,case,arm,score,truth, which may also have
    finding, patient and seconds.
    """
    return analyses.readers(**given)


@evaluate.command()
@takes(options.Scores)
@click.option("--ontology", type=FILE, help="Gives criticality. Default: the bundled head CT tree.")
@reported
def model(**given: Any) -> "Output":
    """Judge a model's scores against the truth.

    SCORES is case,finding,score, or case and a column for each finding. A split is train,
    validation, test or external; with none, every case is a test case.
    """
    return analyses.model(**given)


@evaluate.command()
@takes(options.Lesions)
@reported
def lesions(**given: Any) -> "Output":
    """Match predicted lesions to true ones.

    TRUTH and PREDICTED are mask files (NIfTI, NRRD or MetaImage), or folders in which a case's
    two files have one name. A prediction is a mask or a probability map. Either may instead be a
    table of marks: case,x,y,z in patient mm (LPS), and perhaps diameter and score.
    """
    return analyses.lesions(**given)


@evaluate.command()
@takes(options.Answers)
@reported
def answers(**given: Any) -> "Output":
    """Judge a model's sides, choices, grades and numbers.

    TRUTH and PREDICTED are tables of case,finding,question,answer, such as a release's
    answers.csv, or of case,finding,side.
    """
    return analyses.answers(**given)


@evaluate.command()
@takes(options.Pool)
@reported
def pool(**given: Any) -> "Output":
    """Pool the 2×2 tables of sites or studies: study,tp,fp,fn,tn."""
    return analyses.pool(**given)


@evaluate.command()
@takes(options.Size)
@reported
def size(**given: Any) -> "Output":
    """Size a reader study from a pilot's ratings."""
    return analyses.size(**given)


@evaluate.command()
@takes(options.Coverage)
@reported
def coverage(**given: Any) -> "Output":
    """Check the 95% intervals' coverage by Roe–Metz simulation."""
    return analyses.coverage(**given)
