"""`radquorum train` and `radquorum predict`. PyTorch is imported only when one of them runs."""

import json
import os
import time
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

import click

from radquorum.errors import InputError
from radquorum.model import folder, progress
from radquorum.model.options import Training
from radquorum.options import options_of
from radquorum.reporting.terminal import json_option, print_table, progress_bar

_EXISTING = click.Path(exists=True, file_okay=False, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)
_FILE = click.Path(dir_okay=False, path_type=Path)


def require_pytorch() -> None:
    if not all(map(find_spec, ("torch", "monai", "safetensors", "huggingface_hub"))):
        raise InputError(
            "Training and predicting need PyTorch and MONAI. Install them by running "
            '`pip install ".[model]"` in radquorum\'s source folder.'
        )


def _prepare_pytorch() -> None:
    require_pytorch()
    # Its threads would spin for milliseconds at each wait, which makes a step several times slower
    # whenever another program wants a core. This is read when PyTorch is imported.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")


@click.command()
@click.argument("export", type=_EXISTING)
@click.option("--out", metavar="MODEL", required=True, type=_FOLDER, help="The model's folder.")
@options_of(Training)
@click.option("--cache", type=_FOLDER, help="Where prepared images wait. By default, in MODEL.")
@json_option
def train(export: Path, out: Path, options: Training, cache: Path | None, as_json: bool) -> None:
    """Train a model on a release that was exported with --format nifti.

    If it is stopped, the same command resumes it.
    """
    began = time.monotonic()
    _prepare_pytorch()
    from radquorum.model import card, training

    with progress_bar() as watch:
        model = training.train(export, out, options, cache=cache, watch=watch, began=began)
    if model and as_json:
        click.echo(model.model_dump_json())
    elif model:
        table = card.figures_table(model)
        print_table(table.columns, table.texts())
        click.echo("\n".join([*card.cautions(model), f"The model's card is {out / folder.CARD}."]))


@click.command()
@click.argument("model", type=_EXISTING)
@click.argument(
    "paths",
    metavar="IMAGE...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, path_type=Path),
)
@click.option("--out", metavar="DIR", required=True, type=_FOLDER, help="A new or empty folder.")
@click.option("--no-masks", is_flag=True, help="Write only scores and sides.")
@click.option("--features", type=_FILE, help="Also write each case's features, as Parquet.")
@click.option("--progress", "progress_file", type=_FILE, help="Keep the progress here, as JSON.")
@json_option
def predict(
    model: Path,
    paths: tuple[Path, ...],
    out: Path,
    no_masks: bool,
    features: Path | None,
    progress_file: Path | None,
    as_json: bool,
) -> None:
    """Write a model's scores, sides and masks, in the form that `model import` reads.

    An IMAGE is a NIfTI, NRRD or MetaImage file, or a folder of them.
    """
    _prepare_pytorch()
    from radquorum.model import predicting

    with progress_bar() as bar:
        watch = progress.with_file(bar, progress_file) if progress_file else bar
        receipt = predicting.predict(
            model, paths, out, masks=not no_masks, features=features, watch=watch
        )
    if as_json:
        click.echo(json.dumps(asdict(receipt)))
    else:
        click.echo(f"Wrote {out}. Cases: {receipt.cases:,}. Masks: {receipt.masks:,}.")
    if receipt.refused:
        causes = "".join(f"\n{each['case']}: {each['reason']}" for each in receipt.refused)
        raise InputError(f"These images could not be used:{causes}")
