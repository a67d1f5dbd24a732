"""Analyses as background jobs, and their stored results."""

import io
import secrets
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache
from typing import Any

from pydantic import Field, create_model
from sqlalchemy import Select, select
from typing_extensions import TypedDict

from app.analyses import kinds
from app.analyses.models import Analysis
from app.core import audit, db, jobs
from app.core.api import Upload
from app.core.errors import ConflictError, NotFoundError
from app.core.installation import current
from app.core.models import JobState
from app.predictions import uploads
from app.projects.models import Project
from app.reader_studies.models import Study
from app.releases.models import Release
from radquorum.reporting.canvas import Plot
from radquorum.reporting.document import Section

JOB = "analysis"
EVERYTHING = "all.zip"
_LEADING_PLOTS = 3


class AnalysisRecord(TypedDict):
    id: int
    kind: str
    subject: str
    state: JobState
    error: str | None
    job: int
    started_by: str
    started_at: datetime
    files: list[str]


@cache
def with_files(kind: type[kinds.Kind]) -> type[kinds.Kind]:
    """Its options and its files, as one multipart form."""
    fields: dict[str, Any] = {
        name: (
            list[Upload] if slot.many else Upload,
            Field(... if slot.required else None, title=slot.label, description=slot.hint),
        )
        for name, slot in kind.slots.items()
    }
    return create_model(f"{kind.__name__}Form", __base__=kind, **fields)


def start(project: Project, form: kinds.Kind) -> Analysis:
    """`form` is of a kind, or of that `with_files`."""
    files = {
        name: given if slot.many else [given]
        for name, slot in form.slots.items()
        if (given := getattr(form, name, None))
    }
    names = [*form.described(project), *(str(given[0].filename) for given in files.values())]
    names += form.unusual_options()
    held, options = uploads.hold(files), form.model_dump(exclude=set(form.slots))
    with db.writing() as session:
        job = jobs.submit(JOB, project.id, options=options, files=held)
        analysis = Analysis(
            project_id=project.id, job=job, kind=form.slug, subject=", ".join(names)[:300]
        )
        session.add(analysis)
        audit.record("analysis.started", form.slug, project.id)
    return analysis


@jobs.handler(JOB)
def _analyse(run: jobs.Run) -> dict[str, int] | None:
    mine = select(Analysis).filter_by(job_id=run.job_id)
    with uploads.fetched(run) as paths:
        analysis = db.session().scalar(mine)
        if analysis is None or analysis.key:
            return None
        form = kinds.find(analysis.kind).parse(run.arguments["options"])
        output = form.run(db.session().get_one(Project, run.project_id), paths, run.progress)
        run.progress(0, None, "Writing the report")
        output = replace(output, sections=cache(output.sections))
        plots = {f"plot-{at}.svg": one for at, one in enumerate(_leading(output.sections()), 1)}
        files = output.files() | {name: plot.svg.encode() for name, plot in plots.items()}
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        key = f"analyses/{secrets.token_hex(16)}"
        current().store.put(key, packed.getvalue())
        with db.writing() as session:
            if analysis := session.scalar(mine):
                analysis.key = key
                analysis.summary = {
                    "tables": [
                        {"caption": one.caption, "columns": list(one.columns), "rows": one.texts()}
                        for one in (output.summary, *output.more)
                    ],
                    "notes": list(output.notes),
                    "files": list(files),
                    "plots": {name: plot.caption for name, plot in plots.items()},
                }
    if analysis is None:  # An erasure removed it meanwhile.
        current().store.delete(key)
        return None
    return {"analysis": analysis.id}


def _leading(sections: Sequence[Section]) -> list[Plot]:
    blocks = (block for section in sections if not section.folded for block in section.blocks)
    return [block for block in blocks if isinstance(block, Plot)][:_LEADING_PLOTS]


def plots_of(analysis: Analysis) -> list[Plot]:
    """The first of its report's, for its page."""
    if not (captions := (analysis.summary or {}).get("plots")):
        return []
    packed = zipfile.ZipFile(io.BytesIO(content(analysis, EVERYTHING)))
    return [Plot(packed.read(name).decode(), text).darkened() for name, text in captions.items()]


def latest_of(study: Study) -> dict[str, object] | None:
    """Its newest finished analysis and that one's plots, with which its page begins."""
    query = listed(study.project).filter_by(kind=kinds.StudyRatings.slug)
    for analysis in db.session().scalars(query.where(Analysis.key.is_not(None))).all():
        if analysis.job.arguments["options"]["study"].strip().casefold() == study.name.casefold():
            return {"analysis": analysis, "plots": plots_of(analysis)}
    return None


def listed(project: Project) -> Select[Analysis]:
    return select(Analysis).filter_by(project_id=project.id).order_by(Analysis.id.desc())


def find(project: Project, number: int) -> Analysis:
    if (analysis := db.session().scalar(listed(project).filter_by(id=number))) is None:
        raise NotFoundError(f"{project} has no analysis {number}.")
    return analysis


def content(analysis: Analysis, name: str) -> bytes:
    if analysis.key is None or analysis.summary is None:
        raise ConflictError(analysis.job.error or "This analysis is not done yet. Ask again soon.")
    if name not in (names := [*analysis.summary["files"], EVERYTHING]):
        raise NotFoundError(f"This analysis has no such file. It has: {', '.join(names)}.")
    packed = current().store.get(analysis.key)
    return packed if name == EVERYTHING else zipfile.ZipFile(io.BytesIO(packed)).read(name)


def remove(analysis: Analysis) -> None:
    with db.writing() as session:
        if key := analysis.key:
            db.after_commit(lambda: current().store.delete(key))
        audit.record("analysis.removed", analysis.kind, analysis.project_id)
        session.delete(analysis)


def of_single_cases(release: Release) -> list[Analysis]:
    """Those that describe the release's test and external cases one by one: only masks do."""
    query = listed(release.project).filter_by(kind=kinds.ReleaseLesions.slug)
    return [
        analysis
        for analysis in db.session().scalars(query)
        if analysis.job.arguments["options"]["release"].strip().lower() == release.name.lower()
    ]


def as_record(analysis: Analysis) -> AnalysisRecord:
    job = analysis.job
    return {
        "id": analysis.id,
        "kind": analysis.kind,
        "subject": analysis.subject,
        "state": JobState.DONE if analysis.key else job.state,
        "error": job.error,
        "job": job.id,
        "started_by": job.actor,
        "started_at": job.created_at,
        "files": analysis.summary["files"] if analysis.summary else [],
    }
