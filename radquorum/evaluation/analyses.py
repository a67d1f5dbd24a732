"""Each analysis from its files to its output, for the command line and the platform alike.

The imports are inside the functions, since each analysis loads slow libraries of its own.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from radquorum.errors import InputError
from radquorum.evaluation.options import (
    Answers,
    Comparison,
    Coverage,
    Judging,
    Lesions,
    Pool,
    Readers,
    Scores,
    Size,
)
from radquorum.tables.atomic import replacing

if TYPE_CHECKING:
    from radquorum.evaluation.lesions.marks import MarkedScan
    from radquorum.evaluation.lesions.matching import Scan
    from radquorum.evaluation.model.inputs import ModelInputs
    from radquorum.evaluation.output import Output
    from radquorum.evaluation.readers.ratings import Ratings
    from radquorum.evaluation.scores import ScoreTable

Progress = Callable[[int, int | None, str], None]
"""Called with the steps done, the steps in all if known, and the stage."""


def quiet(done: int, total: int | None, stage: str) -> None:
    return None


def _stage(progress: Progress, stage: str) -> Callable[[int, int], None]:
    return lambda done, total: progress(done, total, stage)


def readers(
    options: Readers,
    *,
    ratings: Path,
    model: Path | None = None,
    thresholds: Path | None = None,
    ontology: Path | None = None,
    imrmc: Path | None = None,
    progress: Progress = quiet,
) -> "Output":
    from ontology import head_ct, load
    from radquorum.evaluation.model.inputs import read_standards
    from radquorum.evaluation.scores import read_scores

    scores = read_scores(model) if model else None
    cuts = {k: v.threshold for k, v in read_standards(thresholds).items()} if thresholds else {}
    progress(0, None, "Reading the ratings")
    given = replace(_ratings(ratings, options.arms), tree=load(ontology) if ontology else head_ct())
    if imrmc:
        _write_imrmc(given, imrmc, ratings)
    return of_ratings(given, scores, cuts, options, progress)


def of_ratings(
    ratings: "Ratings",
    model: "ScoreTable | None",
    thresholds: Mapping[str, float | None],
    options: Comparison,
    progress: Progress,
) -> "Output":
    from radquorum.evaluation.readers.analysis import analyse_readers
    from radquorum.evaluation.readers.report import readers_output

    analysis = analyse_readers(
        ratings,
        options,
        model=model,
        model_thresholds=thresholds,
        progress=_stage(progress, "Analysing findings"),
    )
    return readers_output(analysis)


def model(
    options: Scores,
    *,
    scores: Path,
    ontology: Path | None = None,
    progress: Progress = quiet,
    **files: Path | None,
) -> "Output":
    from ontology import load
    from radquorum.evaluation.model.inputs import read_inputs

    progress(0, None, "Reading the scores")
    by = [name.strip() for name in (options.by or "").split(",") if name.strip()]
    inputs = read_inputs(scores, ontology=load(ontology) if ontology else None, by=by, **files)
    return of_model(inputs, options, progress)


def of_model(inputs: "ModelInputs", options: Judging, progress: Progress) -> "Output":
    from radquorum.evaluation.model.analysis import analyse_model
    from radquorum.evaluation.model.report import model_output

    watch = _stage(progress, "Analysing findings")
    analysis = analyse_model(inputs, validation_fold=options.validation_fold, progress=watch)
    return model_output(analysis)


def lesions(
    options: Lesions,
    *,
    truth: Path,
    predicted: Path,
    cases: Path | None = None,
    progress: Progress = quiet,
) -> "Output":
    from radquorum.evaluation.lesions import tables
    from radquorum.evaluation.lesions.files import pair_files, read_scan
    from radquorum.evaluation.model.cohort import tested_cases

    if tables.is_table(truth) or tables.is_table(predicted):
        marked = tables.read_scans(truth, predicted, cases, options)
        return of_scans(marked.loaders, marked.unmatched, options, progress)
    pairs = pair_files(truth, predicted)
    names = tested_cases(cases) if cases else [*pairs.files, *pairs.unmatched]
    scans = [partial(read_scan, case, *pairs.files[case]) for case in names if case in pairs.files]
    return of_scans(scans, [case for case in names if case not in pairs.files], options, progress)


def of_scans(
    scans: Sequence[Callable[[], "Scan | MarkedScan"]],
    unmatched: list[str],
    options: Lesions,
    progress: Progress,
) -> "Output":
    from radquorum.evaluation.lesions.analysis import analyse_lesions
    from radquorum.evaluation.lesions.report import lesions_output

    def loaded() -> Iterator["Scan | MarkedScan"]:
        for done, load in enumerate(scans):
            progress(done, len(scans), "Matching lesions")
            yield load()

    return lesions_output(analyse_lesions(loaded(), options, unmatched))


def answers(
    options: Answers,
    *,
    truth: Path,
    predicted: Path,
    ontology: Path | None = None,
    cases: Path | None = None,
    progress: Progress = quiet,
) -> "Output":
    from ontology import load
    from radquorum.evaluation.answers.report import answers_output
    from radquorum.evaluation.answers.tables import read_answers
    from radquorum.evaluation.model.cohort import tested_cases

    progress(0, None, "Reading the answers")
    tree, chosen = load(ontology) if ontology else None, set(tested_cases(cases)) if cases else None
    return answers_output(*read_answers(truth, predicted, tree, chosen))


def pool(options: Pool, *, studies: Path, progress: Progress = quiet) -> "Output":
    from radquorum.evaluation.pooling.analysis import pool_studies
    from radquorum.evaluation.pooling.report import pooled_output
    from radquorum.evaluation.pooling.studies import read_studies

    tables = read_studies(studies, options.by)
    progress(0, None, "Fitting the model")
    return pooled_output(pool_studies(tables))


def size(options: Size, *, pilot: Path, progress: Progress = quiet) -> "Output":
    from radquorum.evaluation.readers.sizing import size_study, sizing_output

    progress(0, None, "Reading the ratings")
    return sizing_output(size_study(_ratings(pilot, options.arms), options))


def coverage(options: Coverage, *, progress: Progress = quiet) -> "Output":
    from radquorum.evaluation.readers.simulation import check_coverage, coverage_output

    return coverage_output(check_coverage(options, progress=_stage(progress, "Simulating")))


def _ratings(path: Path, arms: str | None) -> "Ratings":
    from radquorum.evaluation.readers.imrmc import is_imrmc, read_imrmc
    from radquorum.evaluation.readers.ratings import read_ratings

    ratings = read_imrmc(path) if is_imrmc(path) else read_ratings(path)
    return ratings.of_arms([arm.strip() for arm in arms.split(",")]) if arms else ratings


def _write_imrmc(ratings: "Ratings", target: Path, source: Path) -> None:
    from radquorum.evaluation.readers.imrmc import file_names, imrmc_bytes

    paths = [target / name for name in file_names(ratings.findings)]
    if target.suffix.lower() == ".imrmc":
        if len(paths) > 1:
            raise InputError(f"{target.name} can hold one finding of {len(paths)}. Name a folder.")
        paths = [target]
    if source.resolve() in map(Path.resolve, paths):
        raise InputError(f"Writing for iMRMC would replace {source}. Choose another name.")
    for at, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as temporary:
            temporary.write_bytes(imrmc_bytes(ratings, at))
