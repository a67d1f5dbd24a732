"""A study's ratings beside the release's truth: as a table, for iMRMC, and analysed."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from sqlalchemy import select

from app.cases.models import Case, Patient
from app.core import audit, db
from app.core.errors import ConflictError
from app.projects.models import Member
from app.reader_studies import studies
from app.reader_studies.models import Arm, Enrolment, Rating, Study
from app.releases import truth
from radquorum.errors import InputError
from radquorum.evaluation import analyses
from radquorum.evaluation.analyses import Progress
from radquorum.evaluation.options import Comparison
from radquorum.evaluation.readers.ratings import Ratings
from radquorum.evaluation.scores import positions
from radquorum.tables.writer import table_bytes

if TYPE_CHECKING:
    from radquorum.evaluation.output import Output


def _gather(study: Study) -> tuple[Ratings, list[str]]:
    """The ratings, with readers by their pseudonyms, and each case's patient."""
    query = (
        select(Rating.arm, Member.pseudonym, Case.name, Patient.name, Rating.seconds, Rating.scores)
        .select_from(Rating)
        .join(Enrolment)
        .join(Member)
        .join(Case, Case.id == Rating.case_id)
        .join(Patient)
        .where(Enrolment.study_id == study.id)
    )
    if not (rows := db.session().execute(query).all()):
        raise ConflictError(f"{study.name} has no ratings yet. Wait for its readers.")
    *keys, patients, seconds, raised = zip(*rows, strict=True)
    arms, readers, cases = names = [sorted(set(map(str, column))) for column in keys]
    places = tuple(positions(*pair) for pair in zip(keys, names, strict=True))
    shape = (len(arms), len(readers), len(cases))
    times = np.full(shape, np.nan)
    times[places] = seconds
    scores = np.full((len(study.findings), *shape), np.nan, np.float32)
    scores[:, ~np.isnan(times)] = 1
    column = {finding: at for at, finding in enumerate(study.findings)}
    for given, *place in zip(raised, *places, strict=True):
        for finding, score in given.items():
            scores[column[finding], *place] = score
    patient_of = dict(zip(keys[2], patients, strict=True))
    people = [patient_of[case] for case in cases]
    tree, findings = studies.tree_of(study), list(study.findings)
    known = truth.truth_of(study.release)
    labels = known.aligned(cases, findings).T
    parents = dict(zip(tree.parents, known.aligned(cases, tree.parents).T, strict=True))
    numbers = np.unique(people, return_inverse=True)[1]
    ratings = Ratings(findings, arms, readers, cases, scores, labels, numbers, times)
    return replace(ratings, tree=tree, parent_truth=parents), people


def analyse(study: Study, options: Comparison, progress: Progress) -> "Output":
    progress(0, None, "Loading the ratings")
    ratings, _ = _gather(study)
    record = studies.as_record(study)
    if record["ratings"] < (wanted := 2 * record["readers"] * record["cases"]):
        ratings.notes.append(f"{record['ratings']:,} of the study's {wanted:,} ratings are in.")
    model = truth.scores_of(study.model) if Arm.UNAIDED in ratings.arms else None
    output = analyses.of_ratings(ratings, model, study.thresholds, options, progress)
    return truth.headed(output, f"{study.name}, aided by {study.model.name}", study.release)


def csv_chunks(study: Study) -> Iterator[bytes]:
    """The table that `radquorum evaluate readers` takes, a finding at a time."""
    ratings, patients = _gather(study)
    audit.record("study.exported", study.name, study.project_id)
    arm, reader, case = rated = np.nonzero(~np.isnan(ratings.scores[0]))
    assert ratings.seconds is not None
    shared = pl.DataFrame(
        {
            "reader": pl.Series(ratings.readers)[reader],
            "case": pl.Series(ratings.cases)[case],
            "patient": pl.Series(patients)[case],
            "arm": pl.Series(ratings.arms)[arm],
            "seconds": ratings.seconds[rated].round(1),
        }
    )

    def chunk(at: int, finding: str) -> bytes:
        rows = shared.with_columns(
            finding=pl.lit(finding),
            score=ratings.scores[at][rated].astype(np.int8),
            truth=pl.Series(ratings.truth[at, case], nan_to_null=True).cast(pl.Int8),
        )
        text = table_bytes(rows, "csv")
        return text.partition(b"\n")[2] if at else text

    return (chunk(at, finding) for at, finding in enumerate(ratings.findings))


def imrmc(study: Study, finding: str) -> bytes:
    from radquorum.evaluation.readers.imrmc import imrmc_bytes

    if (finding := studies.tree_of(study).resolve(finding)) not in study.findings:
        raise InputError(f"{study.name} does not ask about {finding}. Choose one of its findings.")
    audit.record("study.exported", study.name, study.project_id)
    return imrmc_bytes(_gather(study)[0], study.findings.index(finding))
