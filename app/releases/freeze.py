"""Freezing a release: one view of the database, written to the store as finished files."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
import polars as pl
from flask import current_app
from sqlalchemy import select

from app.adjudication import testing
from app.cases import fields
from app.cases.models import Case, Split, Status
from app.core import audit, db, jobs
from app.core.columns import now
from app.core.errors import ConflictError
from app.projects import settings
from app.projects.models import Project
from app.projects.ontologies import versions
from app.questions import fusing
from app.reading import shown
from app.releases import (
    answer_tables,
    cohort,
    datasheet,
    files,
    labels,
    leftovers,
    model_help,
    releases,
    splits,
    tables,
    totals,
)
from app.releases.folds import assign_folds
from app.releases.imaging.frozen import freeze_masks
from app.releases.labels import Labels
from app.releases.models import Release
from app.releases.settings import SplitSettings
from app.scoring import runs

_WIDE = {
    "labels": labels.soft,
    "hard_labels": labels.hard,
    "sources": labels.sources,
    "read_counts": labels.read_counts,
    "contested": labels.contested,
}


def _with_folds(project: Project, released: pl.DataFrame, found: Labels) -> pl.DataFrame:
    is_training = (released["split"] == cohort.TRAIN).to_numpy()
    training = released.filter(is_training)
    _, first, patient = np.unique(training["group"], return_index=True, return_inverse=True)
    earlier = training["stored_fold"].fill_null(-1).to_numpy()[first]
    rng = np.random.default_rng(SplitSettings.of(project).seed)
    fold = np.full(len(released), -1)
    if len(training):
        fold[is_training] = assign_folds(found.positive[is_training], patient, earlier, rng)[
            patient
        ]
    return released.with_columns(fold=pl.Series(fold).replace(-1, None))


def _tables(
    project: Project, cases: pl.DataFrame, released: pl.DataFrame, found: Labels
) -> dict[str, pl.DataFrame]:
    votes, asked = tables.reads(project, released)
    decided = tables.decisions(project, released)
    links, tree = released.select("case", "case_id", "series_id"), versions.tree(project)
    positives = {
        finding: set(found.case_ids[found.positive[:, at]].tolist())
        for at, finding in enumerate(found.findings)
        if tree[finding].asked
    }
    masks = freeze_masks(project, links, positives)
    names = dict(links["case_id", "case"].iter_rows())
    answers = answer_tables.freeze(project, names, positives, found)
    # Only a rule's own words: what a person typed about a case might identify its patient.
    by_rule = (pl.col("status") == Status.EXCLUDED.value) & ~pl.col("status_chosen")
    detail = pl.when(by_rule).then("status_note")
    left_out = cases.filter(pl.col("left_out").is_not_null()).sort("case")
    return {
        "cases": tables.cases(released, found),
        "findings": tables.findings(tree, released, found),
        "reads": votes,
        "asked_sets": asked,
        "decisions": decided,
        "readers": totals.of_readers(
            tables.readers(project), {"reads": votes, "decisions": decided, **masks, **answers}
        ),
        "left_out": left_out.select("case", reason="left_out", detail=detail),
        "private_links": links,
        **masks,
        **answers,
    }


def _store_soon(
    pool: ThreadPoolExecutor, job: jobs.Run, name: str, make: Callable[[], pl.DataFrame]
) -> Future[dict[str, files.Entry]]:
    context = current_app.app_context()

    def store() -> dict[str, files.Entry]:
        with context:
            return files.store_table(job, name, make())

    return pool.submit(store)


def _record_sides(project: Project, cases: pl.DataFrame, released: pl.DataFrame) -> None:
    """Every patient of a released group goes in its split, for good."""
    splits.follow_reserve(project, cases)
    groups = released.select("group", "split", "fold").unique("group")
    placed = cases.select("group", "patient_id", "stored_split").join(groups, "group")
    placed = placed.filter(pl.col("stored_split").is_null() | (pl.col("stored_split") == "test"))
    for (split, fold), patients in placed.group_by("split", "fold"):
        chosen = Split.TRAINING if split == cohort.TRAIN else Split(str(split))
        splits.place(patients["patient_id"], chosen, fold)


def _no_cases(cases: pl.DataFrame) -> ConflictError:
    reasons = "; ".join(
        f"{number:,} {why}" for why, number in totals.counts(cases["left_out"]).items()
    )
    remedy = f"Left out: {reasons}." if reasons else "Import cases, and have them read."
    return ConflictError(f"No case is ready to be released. {remedy}")


def _freeze(project: Project, name: str, job: jobs.Run) -> Release:
    entries: dict[str, files.Entry] = {}
    job.progress(0, None, "Bringing consensus up to date")
    run = runs.latest(project)
    if runs.is_behind(project, run):
        run = runs.refit(project, job.progress)
    fusing.fuse_waiting(project, job.progress)
    # The large tables are written while the rest is gathered. Two at a time keeps memory small.
    with ThreadPoolExecutor(2) as pool, db.snapshot():
        job.progress(0, None, "Gathering labels")
        cases = cohort.with_splits(cohort.load(project), testing.decided_in_full(project))
        released = cases.filter(pl.col("split").is_not_null()).sort("case")
        if run is None or released.is_empty():
            raise _no_cases(cases)
        found = labels.of_project(project, run).of(released["case_id"])
        storing = [
            _store_soon(pool, job, table, partial(make, released["case"], found))
            for table, make in _WIDE.items()
        ]
        released = _with_folds(project, released, found)
        small = _tables(project, cases, released, found)
        own = fields.columns(project, released["case_id"])
        small["cases"] = small["cases"].hstack(own)
        summary = totals.summary(small)
        small["reader_rates"] = tables.reader_rates(project, runs.figures(run))
        storing += [_store_soon(pool, job, table, frame.clone) for table, frame in small.items()]
        facts: dict[str, Any] = {
            "format": releases.FORMAT_VERSION,
            "project": project.name,
            "release": name,
            "frozen_at": now().isoformat("T", "seconds"),
            "software": f"radquorum {version('radquorum')}",
            "synthetic": project.synthetic,
            "ontology_version": project.ontology_version,
            "consensus": runs.as_record(run) | {"threshold": labels.THRESHOLD},
            "settings": settings.everything(project),
            "material": shown.account(project),
            "model_help": model_help.facts_of(project),
            "fields": [column.name for column in own],
            "summary": summary,
        }
        texts = {
            "ontology.yaml": versions.tree(project).to_yaml(),
            "datasheet.html": datasheet.build(project, run, facts, small).html(),
        }
        for done, stored in enumerate(storing, 1):
            entries |= stored.result()
            job.progress(done, len(storing), "Storing files")
    entries |= {file: files.store_text(job, text) for file, text in texts.items()}
    entries |= releases.seal(job, entries, facts)
    _record_sides(project, cases, released)
    described = cases.filter(pl.col("split").is_not_null() | (pl.col("status") == "excluded"))
    with db.writing() as session:
        erased = select(Case.id).filter_by(project_id=project.id, status=Status.ERASED)
        if described["case_id"].is_in(session.scalars(erased).all()).any():
            raise files.ErasedMeanwhileError
        release = Release(name=releases.free_name(project, name), project=project, files=entries)
        release.job_id, release.created_by = job.job_id, audit.actor()
        release.ontology_version, release.summary = facts["ontology_version"], summary
        session.add(release)
        runs.keep(run)
        audit.record("release.frozen", name, project.id)
    return release


def run_job(job: jobs.Run) -> releases.ReleaseRecord:
    project = db.session().get_one(Project, job.project_id)
    release = db.session().scalar(select(Release).filter_by(job_id=job.job_id))
    while release is None:
        with suppress(files.ErasedMeanwhileError), leftovers.cleared(job):
            release = _freeze(project, releases.free_name(project, job.arguments["name"]), job)
    return releases.as_record(release)
