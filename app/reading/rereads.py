"""Asking about new or changed findings, and only those, on cases that were read without them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import func, select
from typing_extensions import TypedDict

from app.core import audit, db, events, jobs
from app.core.errors import ConflictError, NotFoundError
from app.core.models import Job
from app.projects.models import Project
from app.projects.ontologies import versions
from app.reading.models import Reread
from app.work import tasks
from app.work.models import Kind, Task
from ontology import Ontology
from radquorum.errors import InputError

#: The workflow gives an order's cases their tasks in this job.
JOB = "rereads"


@dataclass(frozen=True)
class Stopped:
    project_id: int


def new_in(project: Project, version: int) -> list[str]:
    """The findings that a version began to ask about, and that are still asked."""
    if version == 1:
        return []
    new, old = versions.tree(project, version), versions.tree(project, version - 1)
    asked = set(versions.tree(project).leaves)
    return [id_ for id_ in new.leaves if id_ not in old.leaves and id_ in asked]


def everything(project: Project) -> Sequence[Reread]:
    query = select(Reread).filter_by(project_id=project.id).order_by(Reread.id.desc())
    return db.session().scalars(query).all()


def find(project: Project, reread_id: int) -> Reread:
    if found := next((each for each in everything(project) if each.id == reread_id), None):
        return found
    raise NotFoundError(f"{project} has no re-read {reread_id}.")


def order(
    project: Project,
    version: int | None = None,
    findings: Iterable[str] | None = None,
    *,
    only_ticked: bool = False,
) -> Reread:
    """Record an order, whose cases `JOB` then finds. Repeating one resumes or widens it."""
    with db.writing() as session:
        version = versions.find(project, version).number
        new = new_in(project, version)
        chosen = set(new if findings is None else findings)
        if stray := sorted(chosen.difference(new)):
            raise InputError(
                f"{stray[0][:100]!r} is not a current finding new in version {version}."
            )
        if not chosen:
            raise InputError(f"Choose a finding that is new, or newly meant, in version {version}.")
        earlier = [each for each in everything(project) if chosen.intersection(each.findings)]
        if earlier and chosen != set(earlier[0].findings).intersection(new):
            raise ConflictError(
                f"Re-read {earlier[0].id} asks about {', '.join(earlier[0].findings)}. "
                "Choose just those to resume or widen it, or none of them."
            )
        if earlier:
            reread = earlier[0]
            reread.only_ticked, reread.is_stopped = reread.only_ticked and only_ticked, False
        else:
            reread = Reread(project_id=project.id, version=version, only_ticked=only_ticked)
            reread.findings = tuple(id_ for id_ in new if id_ in chosen)
            session.add(reread)
        session.flush()
        audit.record("reread.ordered", f"re-read {reread.id}", project.id, findings=reread.findings)
    return reread


def kin_of(tree: Ontology, findings: Iterable[str]) -> set[str]:
    """What an old read would have ticked instead: a forerunner, or else one of the same group."""
    kin: set[str] = set()
    for finding in map(tree.__getitem__, findings):
        if not finding.replaces and finding.parent:
            kin |= {finding.parent, *tree.descendants(finding.parent, retired=True)}
        while finding.replaces and finding.replaces not in kin:
            kin.add((finding := tree[finding.replaces]).id)
    return kin


def start(reread: Reread) -> Job:
    with db.writing():
        job = jobs.submit(JOB, reread.project_id, reread=reread.id)
        reread.job_id = job.id
    return job


def stop(reread: Reread) -> None:
    """Offer no more of it. Those that are open can be finished, and count."""
    with db.writing():
        reread.is_stopped = True
        audit.record("reread.stopped", f"re-read {reread.id}", reread.project_id)
        events.announce(Stopped(reread.project_id))


class RereadRecord(TypedDict):
    id: int
    version: int
    findings: Sequence[str]
    only_ticked: bool
    stopped: bool
    cases: int
    reads_wanted: int
    reads_done: int


def as_record(reread: Reread) -> RereadRecord:
    totals = select(func.count(), func.sum(Task.wanted), func.sum(Task.done))
    totals = totals.where(tasks.is_about(Kind.REREAD, reread.id), Task.wanted > 0)
    cases, wanted, done = db.session().execute(totals).one()
    return {
        "id": reread.id,
        "version": reread.version,
        "findings": reread.findings,
        "only_ticked": reread.only_ticked,
        "stopped": reread.is_stopped,
        "cases": cases,
        "reads_wanted": wanted or 0,
        "reads_done": done or 0,
    }


def follow_version(project: Project) -> None:
    """Stop any order none of whose findings is still asked."""
    for reread in everything(project):
        if not reread.is_stopped and set(reread.findings).isdisjoint(versions.tree(project).leaves):
            stop(reread)
