"""A project's cases as one frame: who is one patient, their split, and who is left out."""

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sqlalchemy import exists, func, select

from app.cases import duplicates
from app.cases.models import Case, Patient, Split, Status, Use
from app.core.frames import frame
from app.projects.models import Member, Project
from app.reading.models import Read
from app.reading.panels import PanelSettings
from app.releases.models import ChosenCase
from app.releases.settings import SplitSettings
from app.work.models import Assignment, Kind, Task
from radquorum.errors import InputError

SPLITS = TRAIN, TEST, EXTERNAL = "train", "test", "external"
AWAITING = "test case; the test set is not yet adjudicated in full"

_USABLE = [Status.READY.value, Status.NO_IMAGES.value]


def _load(project: Project) -> pl.DataFrame:
    cases = frame(
        select(
            Case.id.label("case_id"),
            Case.name.label("case"),
            Case.primary_series_id.label("series_id"),
            *(Case.patient_id, Case.status, Case.status_note, Case.status_chosen),
            *(Case.use, Case.pixel_digest),
            *(Case.site, Case.scanner, Case.age, Case.sex),
            Patient.name.label("patient"),
            Patient.identity_hash.is_not(None).label("patient_known"),
            Patient.split.label("stored_split"),
            Patient.fold.label("stored_fold"),
        )
        .join(Patient, Patient.id == Case.patient_id)
        .where(Case.project_id == project.id)
    )
    counted = frame(
        select(Task.case_id, func.count(Read.id).label("reads"))
        .select_from(Read)
        .join(Read.assignment)
        .join(Task)
        .join(Member, Member.id == Read.member_id)
        .where(Read.project_id == project.id, Read.counted, Task.kind == Kind.PANEL)
        .where(Member.excluded_because.is_(None))
        .group_by(Task.case_id)
    )
    chosen = frame(
        select(
            ChosenCase.case_id, ChosenCase.is_random, ChosenCase.reason.label("test_reason")
        ).filter_by(project_id=project.id)
    )
    gold = frame(
        select(Task.case_id)
        .filter_by(project_id=project.id)
        .where(Task.kind.in_((Kind.GOLD, Kind.KEYED)))
        .where(exists().where(Assignment.task_id == Task.id))
    )
    return (
        cases.join(counted, "case_id", how="left")
        .join(chosen, "case_id", how="left")
        .sort("case_id")
        .with_columns(
            pl.col("reads").fill_null(0),
            chosen=pl.col("is_random").is_not_null(),
            taught=pl.col("case_id").is_in(gold["case_id"].implode())
            | (pl.col("use") == Use.TRAINING.value),
        )
    )


def _groups(cases: pl.DataFrame, in_doubt: np.ndarray) -> pl.Series:
    """A number for each case, which patients share if they have the same pixels or are in doubt.

    `in_doubt` is (pair, 2), of patients' ids.
    """
    ids, patient = np.unique(cases["patient_id"].to_numpy(), return_inverse=True)
    pairs = (
        cases.select("pixel_digest", patient=patient)
        .drop_nulls()
        .select("patient", first=pl.col("patient").first().over("pixel_digest"))
        .to_numpy()
    )
    pairs = np.concatenate([pairs, np.searchsorted(ids, in_doubt)])
    size = int(patient.max(initial=0)) + 1
    links = sparse.coo_array((np.ones(len(pairs)), (pairs[:, 0], pairs[:, 1])), (size, size))
    return pl.Series(connected_components(links, directed=False)[1][patient], dtype=pl.Int64)


def _drawn(patients: pl.Series, settings: SplitSettings) -> pl.Series:
    if not settings.reserved_share:
        return pl.repeat(False, len(patients), eager=True)
    return pl.Series([settings.reserves(name) for name in patients], dtype=pl.Boolean)


def _anyone(condition: pl.Expr) -> pl.Expr:
    return condition.fill_null(False).any().over("group")


def load(project: Project) -> pl.DataFrame:
    """A row for each case, by `case_id`.

    `group` numbers patients, counting as one those with the same pixels, and possible duplicates.
    `due` is where the group is or is due to be, or null if it is free. `fault` says why a case is
    of no use to any split.
    """
    settings, cases = SplitSettings.of(project), _load(project)
    site = pl.col("site").str.to_lowercase()
    known_sites = set(cases.select(site).to_series())
    if unknown := [name for name in settings.held_out if name not in known_sites]:
        raise InputError(
            f"No case comes from the held-out site {unknown[0]!r}. Correct it under Test set."
        )
    in_doubt = np.array(duplicates.open_pairs(project.id), np.int64).reshape(-1, 2)
    in_doubt = in_doubt[np.isin(in_doubt, cases["patient_id"]).all(axis=1)]
    erased = cases.filter(status=Status.ERASED.value)["patient_id"]
    may_be_erased = in_doubt[np.isin(in_doubt, erased).any(axis=1)].ravel().tolist()
    cases = cases.with_columns(group=_groups(cases, in_doubt)).with_columns(
        patient=pl.col("patient").sort_by("patient_id").first().over("group"),
        stored_fold=pl.col("stored_fold").sort_by("patient_id").drop_nulls().first().over("group"),
        same_pixels_as=pl.when(
            pl.col("pixel_digest").is_not_null() & ~pl.col("pixel_digest").is_first_distinct()
        ).then(pl.col("case").first().over("pixel_digest")),
        held_out=site.is_in(settings.held_out).fill_null(False),
        trained=_anyone(pl.col("stored_split") == Split.TRAINING.value),
        external=_anyone(pl.col("stored_split") == Split.EXTERNAL.value),
        tested=_anyone(pl.col("chosen")),
        taught=_anyone(pl.col("taught")),
    )
    due = (
        pl.when("tested")
        .then(pl.lit(Split.TEST.value))
        .when("trained")
        .then(pl.lit(Split.TRAINING.value))
        .when(pl.col("external") | _anyone(pl.col("held_out")))
        .then(pl.lit(Split.EXTERNAL.value))
        .when(pl.lit(_drawn(cases["patient"], settings)) & ~pl.col("taught"))
        .then(pl.lit(Split.TEST.value))
    )
    fault = pl.coalesce(
        pl.when(~pl.col("status").is_in(_USABLE)).then("status"),
        _because(pl.col("patient_id").is_in(may_be_erased), "may be a patient who was erased"),
        _because(pl.col("use") == Use.TRAINING.value, "a training case for labellers"),
        _because(
            pl.col("trained") & (pl.col("tested") | pl.col("external")),
            "its patient, a possible duplicate or the same pixels is in both training and test",
        ),
        _because(pl.col("reads") == 0, "unread"),
        _because(pl.col("reads") < PanelSettings.of(project).reads, "under-read"),
    )
    return cases.with_columns(due=due, fault=fault).filter(pl.col("status") != Status.RELATED.value)


def _because(condition: pl.Expr, reason: str) -> pl.Expr:
    return pl.when(condition).then(pl.lit(reason))


def with_splits(cases: pl.DataFrame, decided_in_full: set[int]) -> pl.DataFrame:
    """Adds `split`, or for a case that a release leaves out, `left_out`."""
    decided = pl.col("case_id").is_in(list(decided_in_full))
    chosen, due = pl.col("chosen"), pl.col("due").fill_null(Split.TRAINING.value)
    # A case that an adjudicator has decided in full does not depend on its reads.
    needs_no_reads = chosen & decided & pl.col("fault").is_in(["unread", "under-read"])
    cases = cases.with_columns(fault=pl.when(~needs_no_reads.fill_null(False)).then("fault"))
    unfinished = (chosen & pl.col("fault").is_null() & ~decided).any()
    left_out = pl.coalesce(
        "fault",
        _because(chosen & unfinished, AWAITING),
        _because(pl.col("tested") & ~chosen, "another study of a test patient"),
        _because((due == Split.TEST.value) & ~chosen, "reserved for testing"),
        _because(
            (due == Split.TRAINING.value) & pl.col("held_out"),
            "from a held-out site, but the patient is in training",
        ),
        _because(
            (due == Split.EXTERNAL.value) & ~pl.col("held_out"),
            "an external patient's study from a site that is not held out",
        ),
    )
    split = due.replace(Split.TRAINING.value, TRAIN)
    return cases.with_columns(left_out=left_out, split=pl.when(left_out.is_null()).then(split))
