"""Asking about new or changed findings, and only those, on cases that were read without them."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Text, func, insert, select, type_coerce, update

from app.cases.models import Case, Status, Use
from app.core import audit, db, jobs
from app.core.errors import ConflictError, NotFoundError
from app.decisions.models import Standing
from app.projects.models import Project
from app.projects.ontologies import versions
from app.reading.models import AskedSet, Read, Reread
from app.reading.panels import PanelSettings
from app.work import tasks
from app.work.models import Assignment, Purpose, Task
from ontology import Ontology
from radquorum.errors import InputError

JOB = "rereads"
#: Ahead of unread cases, which would otherwise keep re-reads waiting until the project's end.
PRIORITY = 0.5
BATCH = 500


def new_in(project: Project, version: int) -> list[str]:
    """The findings that a version began to ask about, and that are still asked."""
    if version == 1:
        return []
    new, old = versions.tree(project, version), versions.tree(project, version - 1)
    asked = set(versions.tree(project).leaves)
    return [id_ for id_ in new.leaves if id_ not in old and id_ in asked]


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
        audit.record("reread.ordered", reread.topic, project.id, findings=reread.findings)
    return reread


def _of(reread: Reread) -> ColumnElement[bool]:
    mine = (Task.project_id == reread.project_id) & (Task.purpose == Purpose.LIVE)
    return mine & (Task.topic == reread.topic)


def _kin(tree: Ontology, findings: Iterable[str]) -> set[str]:
    """What an old read would have ticked instead: a forerunner, or else one of the same group."""
    kin: set[str] = set()
    for finding in map(tree.__getitem__, findings):
        if not finding.replaces and finding.parent:
            kin |= {finding.parent, *tree.descendants(finding.parent, retired=True)}
        while finding.replaces and finding.replaces not in kin:
            kin.add((finding := tree[finding.replaces]).id)
    return kin


def _ticked(case_ids: Collection[int], kin: set[str]) -> set[int]:
    read = select(Read.case_id, Read.findings).where(Read.case_id.in_(case_ids), Read.counted)
    decided = select(Standing.case_id, Standing.present).where(Standing.case_id.in_(case_ids))
    rows = [*db.session().execute(read), *db.session().execute(decided)]
    return {case_id for case_id, findings in rows if not kin.isdisjoint(findings)}


def _open_batch(project: Project, reread: Reread, case_ids: Sequence[int]) -> None:
    """Each case gets as many re-reads as its own panel can no longer supply."""
    session, least = db.session(), PanelSettings.of(project).reads
    live = (Case.status == Status.READY) & (Case.use == Use.LIVE)
    rows = session.execute(
        select(Task.case_id, least - func.max(Task.wanted) + func.count())
        .join(Assignment, Assignment.task_id == Task.id)
        .join(Task.case)
        .where(Task.case_id.in_(case_ids), Task.purpose == Purpose.LIVE, Task.topic == "", live)
        .where(Assignment.place.is_not(None), Assignment.ontology_version < reread.version)
        .group_by(Task.case_id)
    )
    wanted = {case_id: places for case_id, places in rows if places and places > 0}
    if reread.only_ticked:
        ticked = _ticked(wanted, _kin(versions.tree(project), reread.findings))
        wanted = {case_id: wanted[case_id] for case_id in wanted if case_id in ticked}
    known = (Task.case_id.in_(wanted), Task.purpose == Purpose.LIVE, Task.topic == reread.topic)
    reopen = update(Task).where(*known).values(is_withdrawn=False, is_open=True)
    resumed = set(session.scalars(reopen.returning(Task.case_id)))
    shared = {"project_id": project.id, "purpose": Purpose.LIVE, "topic": reread.topic}
    shared |= {"findings": reread.findings, "since_version": reread.version, "priority": PRIORITY}
    if new := sorted(wanted.keys() - resumed):
        values = [shared | {"case_id": id_, "wanted": wanted[id_], "is_open": True} for id_ in new]
        session.execute(insert(Task), values)


@jobs.handler(JOB)
def _open_tasks(run: jobs.Run) -> dict[str, Any]:
    project = db.session().get_one(Project, run.project_id)
    reread = find(project, run.arguments["reread"])
    query = select(Case.id).filter_by(project_id=project.id, status=Status.READY).order_by(Case.id)
    case_ids = db.session().scalars(query).all()
    for start in range(0, len(case_ids), BATCH):
        run.progress(start, len(case_ids), "Finding cases")
        with db.writing():
            if reread.is_stopped:
                break
            _open_batch(project, reread, case_ids[start : start + BATCH])
    return as_record(reread)


def start(reread: Reread) -> None:
    with db.writing():
        reread.job_id = jobs.submit(JOB, reread.project_id, reread=reread.id).id


def stop(reread: Reread) -> None:
    """Offer no more of it. Those that are open can be finished, and count."""
    with db.writing() as session:
        reread.is_stopped = True
        closed = update(Task).where(_of(reread)).values(is_withdrawn=True, is_open=False)
        session.execute(closed, execution_options={"synchronize_session": False})
        audit.record("reread.stopped", reread.topic, reread.project_id)


def as_record(reread: Reread) -> dict[str, Any]:
    totals = select(func.count(), func.sum(Task.wanted), func.sum(Task.done)).where(_of(reread))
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


def follow_case(case: Case) -> None:
    if case.use != Use.LIVE:
        mine = select(Task).filter_by(case_id=case.id).where(Task.since_version.is_not(None))
        for task in db.session().scalars(mine).all():
            tasks.withdraw(task)


def answered_groups(project: Project, groups: Collection[str]) -> set[str]:
    """The groups that an imported table asked about, or an adjudicator named without a kind."""
    session, tree = db.session(), versions.tree(project)
    found: set[str] = set()
    for asked in session.scalars(select(AskedSet)).all():
        if named := set(groups).intersection(asked.findings) - found:
            used = select(Read.id).filter_by(project_id=project.id, asked_id=asked.id)
            found |= named if session.scalar(used.limit(1)) else set()
    for group in set(groups) - found:
        mentions = type_coerce(Standing.present, Text).contains(group, autoescape=True)
        decided = select(Standing.present).filter_by(project_id=project.id).where(mentions)
        below = set(tree.descendants(group, retired=True))
        if any(group in ids and below.isdisjoint(ids) for ids in session.scalars(decided).all()):
            found.add(group)
    return found
