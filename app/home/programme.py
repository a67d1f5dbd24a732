"""Where a project stands: its cases at each stage, and the next thing to do."""

from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import select

from app.core import db
from app.core.errors import ConflictError
from app.decisions.models import Decision
from app.projects.models import Project
from app.reading.models import Read
from app.releases import releases, testset
from app.search import results, stages
from app.search.askers import Asker
from app.search.case_ids import are_in
from app.search.options import Search
from app.work.models import Purpose
from radquorum.wording import counted


class Advice(NamedTuple):
    text: str
    label: str
    endpoint: str


def counts(project: Project, asker: Asker) -> dict[str, int]:
    """How many cases a search finds: as `imported` with no option, and by each stage."""
    case_ids = results.find(project, Search(), asker).case_ids
    found = {"imported": len(case_ids)}
    if asker.member_id:
        case_ids = case_ids[~are_in(case_ids, asker.auditing())]
    flags = stages.Stages(project, case_ids)
    for stage in stages.TITLES:
        with suppress(ConflictError):  # A release that is damaged in the store has no count.
            found[stage] = int(flags.of(stage).sum())
    return found


def _has_unreleased_work(project: Project) -> bool:
    newest = next(iter(releases.everything(project)), None)
    reads = select(Read.created_at).filter_by(purpose=Purpose.LIVE).order_by(Read.id.desc())
    decisions = select(Decision.created_at).order_by(Decision.id.desc())
    times = (
        db.session().scalar(each.filter_by(project_id=project.id).limit(1))
        for each in (reads, decisions)
    )
    return any(at and (newest is None or at > newest.created_at) for at in times)


def advice(project: Project, at: dict[str, int]) -> Advice:
    """For a project that is under way, with these `counts`, and in which nothing is stuck."""
    tests = testset.status(project)
    if left := tests["cases"] - tests["adjudicated"]:
        text = (
            f"Have {counted(left, 'test case')} adjudicated. A release has no test set till then."
        )
        return Advice(text, "See the queues", "adjudication.overview")
    if left := at["unread"] + at["reading"]:
        text = f"Let the labellers finish {counted(left, 'case')}, and watch how well they read."
        return Advice(text, "See each reader's figures", "dashboard.readers")
    if left := at["disputed"]:
        text = f"Have the disputes in {counted(left, 'case')} adjudicated, the costliest first."
        return Advice(text, "See the queues", "adjudication.overview")
    if left := at["localising"]:
        text = f"Let the labellers localise the findings of {counted(left, 'case')}."
        return Advice(text, "See how far they are", "localisation.overview")
    if _has_unreleased_work(project):
        text = "The labelling is finished, and some of it is in no release yet."
        return Advice(text, "Freeze a release", "releases.index")
    text = "All the work is released. Train a model on it, or import more studies."
    return Advice(text, "Open the releases", "releases.index")
