"""A whole run: claiming the folder, planning, the folds, and the model's files."""

import fcntl
import hashlib
import math
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path

import numpy as np
import polars as pl
from torch import Tensor

from radquorum.errors import InputError
from radquorum.model import card, folder, pretrained, progress, scores
from radquorum.model.cache import Cache, naming
from radquorum.model.figures import out_of_fold_figures
from radquorum.model.fold import FoldRun
from radquorum.model.folder import DESCRIPTION, UNFINISHED, Description
from radquorum.model.images import Image, read_image
from radquorum.model.machine import Machine, joined
from radquorum.model.options import Training
from radquorum.model.planning import make_plan
from radquorum.model.release import Release, read_release
from radquorum.model.run import THOUSANDTHS, Run
from radquorum.tables.writer import write_table

_SURVEYED = 32
#: The most of the time that may go on planning, and on preparing images before they are needed.
_PLANNING, _PREPARING = 0.05, 0.1


def train(
    export: Path,
    out: Path,
    options: Training,
    *,
    cache: Path | None = None,
    watch: progress.Watch = progress.quiet,
    began: float | None = None,
) -> Description | None:
    """`began` is when the time started, on the monotonic clock. Under `torchrun`, only the leader
    gets the description."""
    began, release = began or time.monotonic(), read_release(export)
    if len(only := np.unique(release.folds)) == 1 and only[0] < options.folds:
        raise InputError("Every training case is in one fold, so its network would have none.")
    with joined() as machine, ExitStack() as stack:
        if machine.leads:
            stack.enter_context(_claimed(out, release, options))
        watch = (
            progress.with_file(watch, out / folder.PROGRESS) if machine.leads else progress.quiet
        )
        if not machine.agreed((out / DESCRIPTION).exists()):
            _train(release, out, options, machine, cache, watch, began)
        if not machine.leads:
            return None
        shutil.rmtree(out / UNFINISHED, ignore_errors=True)
        watch(THOUSANDTHS, THOUSANDTHS, progress.FINISHED)
        return folder.describe(out)


@contextmanager
def _claimed(out: Path, release: Release, options: Training) -> Iterator[None]:
    """Holds a folder that is empty, or has a run of this same release and these same options."""
    out.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(out, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another run is training {out}. Wait for it, or stop it.") from None
        for path in filter(Path.exists, (out / DESCRIPTION, out / UNFINISHED / DESCRIPTION)):
            _require_same(folder.read(Description, path), release, options, out)
        if not (out / DESCRIPTION).exists():
            if not (scored := out / UNFINISHED / "scores").exists() and any(out.iterdir()):
                raise InputError(f"{out} holds other files. Give a new or empty folder.")
            scored.mkdir(parents=True, exist_ok=True)
        yield
    finally:
        os.close(descriptor)


def _require_same(earlier: Description, release: Release, options: Training, out: Path) -> None:
    if earlier.release != release.source:
        raise InputError(
            f"{out} learnt from other data: the release {earlier.release.name} of "
            f"{earlier.release.project}, as it was then exported. Give a new folder."
        )
    then = dict(earlier.options)
    if changed := [f"{name} {then[name]}" for name, now in options if now != then[name]]:
        raise InputError(
            f"{out} was begun with other options ({', '.join(changed)}). Give the same ones to "
            "resume it, or a new folder."
        )


def _train(
    release: Release,
    out: Path,
    options: Training,
    machine: Machine,
    cache: Path | None,
    watch: progress.Watch,
    began: float,
) -> None:
    watch(0, THOUSANDTHS, "Planning")
    encoder = pretrained.fetch(options.encoder) if options.encoder else None
    if machine.leads and not (out / UNFINISHED / DESCRIPTION).exists():
        folder.write(_describe(release, options, machine, encoder), out / UNFINISHED / DESCRIPTION)
    machine.wait()
    model = folder.read(Description, out / UNFINISHED / DESCRIPTION)
    # A cache elsewhere is named after the run, so that no other run takes it for its own.
    name = hashlib.sha256(os.fsencode(out.resolve()) + model.model_dump_json().encode()).hexdigest()
    images = cache / f"radquorum-{name[:16]}" if cache else out / UNFINISHED / "images"
    run = Run(model, out, Cache(release, model.plan, images), machine, watch, began)
    run.resume()
    machine.wait()
    if not run.state.seconds:
        _prepare(run)
    while len(run.state.folds) < options.folds:
        FoldRun(run, encoder).finish()
    shutil.rmtree(images, ignore_errors=True)
    if machine.leads:
        run.show("Writing the model")
        _write(run)


def _describe(
    release: Release, options: Training, machine: Machine, encoder: dict[str, Tensor] | None
) -> Description:
    deadline = time.monotonic() + _PLANNING * 60 * (options.minutes or math.inf)

    def survey() -> Iterator[Image]:
        rows = np.random.default_rng(options.seed).permutation(len(release.cases))
        for done, row in enumerate(rows[:_SURVEYED]):
            if done < 5 or time.monotonic() < deadline:
                with naming(path := release.image_path(row)):
                    yield read_image(path)

    plan = make_plan(survey(), machine.gpu_bytes, pretrained.shape_of(encoder) if encoder else None)
    if encoder:
        pretrained.require_fit(encoder, plan)
    return Description(
        software=f"radquorum {version('radquorum')}",
        release=release.source,
        options=options,
        plan=plan,
        machine=str(machine),
        findings=release.findings,
    )


def _prepare(run: Run) -> None:
    """Fill the cache for a while, so that the first fold does not pay for all the others."""
    deadline = run.seconds + min(_PREPARING * run.allowed, 120)
    for row in range(run.machine.rank, len(run.cache.release.cases), run.machine.processes):
        if run.seconds > deadline:
            break
        run.show("Preparing images")
        run.cache.get(row)


def _write(run: Run) -> None:
    release, scored = run.cache.release, scores.by_finding(run.scores)
    figures = out_of_fold_figures(release, scored)
    model = run.model.model_copy(update={"folds": run.state.folds, "figures": figures})
    folds = pl.LazyFrame({"case": release.cases, "fold": release.folds})
    with_folds = scored.drop("dice").join(folds, "case", maintain_order="left")
    write_table(with_folds, run.out / folder.OUT_OF_FOLD)
    schema = {"finding": pl.String, "threshold": pl.Float64, "beta": pl.Float64}
    rows = [(id_, one.threshold, one.beta) for id_, one in figures.items()]
    write_table(pl.DataFrame(rows, schema, orient="row"), run.out / folder.THRESHOLDS)
    run.write_curves()
    card.model_card(model, release, run.state.curves).write(run.out / folder.CARD)
    folder.write(model, run.out / DESCRIPTION)
