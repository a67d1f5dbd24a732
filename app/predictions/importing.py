"""Importing a model's output. Every table is checked before anything is stored."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import delete, insert, select

from app.cases.cases import still_there
from app.core import audit, db, jobs
from app.core.chunks import in_chunks
from app.core.errors import ConflictError
from app.imaging.notices import Notice
from app.imaging.sources import Opener, Source, find_sources
from app.predictions import answers, mask_files, outputs, uploads
from app.predictions.matcher import Matcher, Receipt
from app.predictions.models import Model, ModelCase
from app.projects.models import Project
from radquorum.errors import InputError
from radquorum.evaluation.analyses import Progress, quiet
from radquorum.evaluation.scores import SIDE_SPELLINGS, few, open_scores, other_columns, scores_of
from radquorum.tables.spelling import fold
from radquorum.tables.table import Table

JOB = "model-import"
_CASES_AT_ONCE = 500
#: In a folder or zip, where other tables may be a training run's logs.
_SCORE_TABLE_NAME = re.compile(r"(^|/)(scores|predictions)\.(csv|tsv|xlsx|parquet)$", re.I)
_ALL_BLANK = "Nothing was imported: every score is blank. Fill in the scores, from 0 to 1."


@dataclass(frozen=True)
class _Given:
    """One table's matched part. `rows` has each case's row of `scores`, (case, finding)."""

    rows: dict[int, int]
    findings: list[str]
    scores: np.ndarray
    sides: dict[int, dict[str, str]]

    @property
    def count(self) -> int:
        return int((~np.isnan(self.scores[list(self.rows.values())])).sum())

    @property
    def says_anything(self) -> bool:
        return bool(self.count or self.sides)


@dataclass(frozen=True)
class Output:
    """A model's files, checked and ready to store."""

    tables: list[_Given]
    masks: list[mask_files.MaskFile]
    matcher: Matcher
    answered: Sequence[answers.Given] = ()

    def without_scores_of(self, case_ids: Container[int]) -> "Output":
        tables = [
            replace(part, rows={id_: at for id_, at in part.rows.items() if id_ not in case_ids})
            for part in self.tables
        ]
        return replace(self, tables=tables)


def check_target(project: Project, name: str) -> str:
    if model := outputs.named(project, name):
        outputs.require_unused(model)
        if model.training:
            raise ConflictError(
                f"{model.name} was trained here, and gives its own output. Choose another name."
            )
    return outputs.checked_name(name, "model")


def import_output(
    project: Project, name: str, roots: Sequence[Source | Table], progress: Progress = quiet
) -> dict[str, Any]:
    """Add to the model of this name, made on first use. A new value replaces an earlier one."""
    name = check_target(project, name)
    progress(0, None, "Reading the files")
    output = gather(project, roots)
    receipt = output.matcher.receipt
    if not (output.masks or any(output.answered) or any(t.says_anything for t in output.tables)):
        is_blank = any(part.rows and part.findings for part in output.tables)
        raise InputError(_ALL_BLANK if is_blank else _nothing_matched(receipt))
    with db.writing() as session:
        check_target(project, name)
        model = outputs.named(project, name) or Model(project=project, name=name, findings=())
        model.is_complete = False
        session.add(model)
    store(model, output, progress)
    with db.writing():
        model.is_complete, model.receipt = True, asdict(receipt)
        audit.record("model.imported", model.name, project.id)
    return {"model": model.name} | asdict(receipt)


def gather(project: Project, roots: Sequence[Source | Table]) -> Output:
    receipt = Receipt()
    matcher = Matcher(project, receipt)
    given: list[_Given] = []
    sources: list[Source] = []
    tables: list[Source] = []
    answered: list[answers.Given] = []
    for root in roots:
        if isinstance(root, Table):
            given.append(_read(root, matcher))
        elif not mask_files.may_hold_masks(Path(root.path)):
            if (said := answers.read(Path(root.path), None, matcher)) is None:
                given.append(_read(open_scores(Path(root.path)), matcher))
            answered.append(said or {})
        else:
            for found in find_sources([root]):
                if isinstance(found, Notice):
                    receipt.refused_files.append(f"{found.name}: {found.message}")
                elif _SCORE_TABLE_NAME.search(found.name):
                    tables.append(found)
                elif answers.TABLE_NAME.search(found.name):
                    answered.append(answers.read(_content(found), found.name, matcher) or {})
                else:
                    sources.append(found)
    given += [_read(table, matcher) for table in _opened(tables)]
    return Output(given, mask_files.locate(sources, matcher), matcher, answered)


def store(model: Model, output: Output, progress: Progress) -> None:
    with db.writing():
        more = (finding for part in output.tables for finding in part.findings)
        model.findings = tuple(dict.fromkeys([*model.findings, *more]))
    for part in output.tables:
        _store(model, part, progress)
        output.matcher.receipt.scores += part.count
        output.matcher.receipt.sides += sum(map(len, part.sides.values()))
    for said in output.answered:
        answers.store(model, said, output.matcher)
    mask_files.store(model, output.masks, output.matcher, progress)


@jobs.handler(JOB)
def _import_uploads(run: jobs.Run) -> dict[str, Any]:
    project = db.session().get_one(Project, run.project_id)
    with uploads.fetched(run) as paths:
        roots = uploads.as_sources(paths["files"])
        return import_output(project, run.arguments["name"], roots, run.progress)


def _opened(tables: Sequence[Source]) -> Iterator[Table]:
    if len(tables) > 1:
        names = few([table.name for table in tables])
        raise InputError(f"There are several tables of scores: {names}. Keep one.")
    return (open_scores(_content(table), table.name) for table in tables)


def _content(table: Source) -> bytes:
    with Opener() as opener, opener.open(table) as stream:
        return stream.read()


def _nothing_matched(receipt: Receipt) -> str:
    listed = {
        "These name no case of the project": receipt.unmatched_cases,
        "These name no finding": receipt.unmatched_findings,
        "These files were refused": receipt.refused_files,
    }
    causes = "".join(f" {what}: {few(names)}." for what, names in listed.items() if names)
    return f"Nothing was imported.{causes} Use the case and finding ids of a release."


def _read(table: Table, matcher: Matcher) -> _Given:
    if "finding" not in table and ("score" in table or "side" in table):
        raise InputError(f"{table.name} does not say which finding it is of. Add a finding column.")
    if "side" in table and "score" not in table:
        blank = table.frame.with_columns(score=table.text("score", required=False))
        table = replace(table, frame=blank)
    if "finding" not in table and (known := matcher.findings(others := other_columns(table))):
        table = replace(table, frame=table.frame.drop(set(others) - known.keys()))
    scored = scores_of(table, low=0, high=1)
    case_ids, findings = matcher.cases(scored.cases), matcher.findings(scored.findings)
    for found, kind in ((case_ids, "case"), (findings, "finding")):
        first: dict[object, str] = {}
        for name, meant in found.items():
            if first.setdefault(meant, name) != name:
                raise InputError(
                    f"In {table.name}, '{first[meant]}' and '{name}' are one {kind}. Use one name."
                )
    sides: dict[int, dict[str, str]] = {}
    if "side" in table:
        folded = {fold(name): id_ for name, id_ in findings.items()}
        frame = table.frame.with_columns(side=table.choices("side", SIDE_SPELLINGS, required=False))
        for case, finding, side in frame.select("case", "finding", "side").drop_nulls().iter_rows():
            if case in case_ids and (meant_id := folded.get(fold(finding))):
                sides.setdefault(case_ids[case], {})[meant_id] = side
    rows = {case_ids[name]: at for at, name in enumerate(scored.cases) if name in case_ids}
    columns = [name in findings for name in scored.findings]
    return _Given(rows, list(findings.values()), scored.values[:, columns], sides)


def _store(model: Model, given: _Given, progress: Callable[[int, int, str], None]) -> None:
    done = 0
    for batch in in_chunks(given.rows if given.findings else (), _CASES_AT_ONCE):
        # Without the sum, PostgreSQL takes a new model to have no rows, and walks them all.
        chosen = (ModelCase.model_id + 0 == model.id) & ModelCase.case_id.in_(batch)
        with db.writing() as session:
            columns = [model.findings.index(finding) for finding in given.findings]
            query = select(ModelCase.case_id, ModelCase.scores, ModelCase.sides).where(chosen)
            before = {row.case_id: row for row in session.execute(query)}
            scores = np.stack(
                [outputs.unpack(model, before[c].scores if c in before else b"") for c in batch]
            )
            new = given.scores[[given.rows[case_id] for case_id in batch]]
            scores[:, columns] = np.where(np.isnan(new), scores[:, columns], new)
            kept = set(still_there(batch))
            rows = [
                {
                    "model_id": model.id,
                    "case_id": case_id,
                    "scores": row.astype(outputs.SCORE).tobytes(),
                    "sides": (before[case_id].sides if case_id in before else {})
                    | given.sides.get(case_id, {}),
                }
                for case_id, row in zip(batch, scores, strict=True)
                if case_id in kept
            ]
            if before:
                session.connection().execute(delete(ModelCase).where(chosen))
            if rows:
                session.connection().execute(insert(ModelCase), rows)
        progress(done := done + len(batch), len(given.rows), "Storing scores")
