"""Finding a project's runs, and their stored parameters."""

from flask import current_app
from pydantic import Field
from sqlalchemy import bindparam, func, select

from app.core import db
from app.core.errors import ConflictError
from app.projects.models import Project
from app.projects.settings import Section
from app.scoring.models import ConsensusRun
from consensus import FindingsModel
from consensus.em import Method

_LATEST = select(func.max(ConsensusRun.id)).filter_by(project_id=bindparam("project"))


class ConsensusSettings(Section):
    slug = "consensus"
    heading = "Consensus"

    method: Method = Field(
        "pooled",
        title="Method",
        description="Pooled is the most accurate. Classic is Dawid–Skene as published, and "
        "majority is the share of votes.",
    )


def latest_id(project: Project) -> int:
    """0 before the first run."""
    return db.session().scalar(_LATEST, {"project": project.id}) or 0


def model_of(project: Project, run_id: int) -> FindingsModel:
    """A run's parameters. Before the first run, every reader is taken to be a usual one."""
    if not run_id:
        return FindingsModel.unfitted(ConsensusSettings.of(project).method)
    loaded: dict[int, tuple[int, FindingsModel]] = current_app.extensions.setdefault("models", {})
    found = loaded.get(project.id)
    if found is None or found[0] != run_id:
        stored = db.session().scalar(select(ConsensusRun.parameters).filter_by(id=run_id))
        if stored is None:
            raise ConflictError(f"Newer runs have replaced run {run_id}. Use the latest.")
        found = loaded[project.id] = run_id, FindingsModel.from_bytes(stored)
    return found[1]
