"""The test queue: cases that are decided on every finding."""

from collections.abc import Iterable, Iterator

from sqlalchemy import ColumnElement, delete, func, insert, select

from app.adjudication import reviews
from app.adjudication.models import FullCase, Queue, Reason, Review
from app.cases.models import Case, Status
from app.core import db, jobs
from app.core.chunks import in_chunks
from app.decisions import decisions
from app.decisions.models import Standing
from app.projects.models import Project
from app.projects.ontologies import versions
from app.work.models import Purpose, Task

_BATCH = 400


def _batches(case_ids: Iterable[int]) -> Iterator[list[int]]:
    return in_chunks(sorted(set(map(int, case_ids))), _BATCH)


def _complete(project: Project, *conditions: ColumnElement[bool]) -> set[int]:
    tree = versions.tree(project)
    # Most cases are decided on a finding or two, and are too short to be worth loading.
    size = func.length(Standing.present.concat(Standing.absent).concat(Standing.indeterminate))
    query = select(Standing).where(Standing.project_id == project.id, *conditions)
    query = query.where(size >= sum(map(len, tree.leaves)))
    return {s.case_id for s in db.session().scalars(query) if decisions.is_complete(tree, s)}


def queue_in_full(project: Project, case_ids: Iterable[int]) -> int:
    """Have these cases decided in full. Gives the number newly queued, and is safe to repeat."""
    return sum(_queue(project, batch) for batch in _batches(case_ids))


def _queue(project: Project, case_ids: list[int]) -> int:
    with db.writing() as session:
        query = select(Case.id, Case.status).where(Case.id.in_(case_ids))
        status = dict(session.execute(query.where(Case.project_id == project.id)).all())
        known = session.scalars(select(FullCase.case_id).where(FullCase.case_id.in_(case_ids)))
        if new := status.keys() - set(known):
            session.execute(
                insert(FullCase), [{"case_id": id_, "project_id": project.id} for id_ in new]
            )
        in_hand = select(Review.case_id).where(
            Review.case_id.in_(case_ids), Review.is_pending, Review.queue == Queue.TEST
        )
        done = _complete(project, Standing.case_id.in_(case_ids))
        wanted = sorted(status.keys() - done - set(session.scalars(in_hand)))
        if not wanted:
            return 0
        shared = {"project_id": project.id, "purpose": Purpose.ADJUDICATION, "wanted": 1}
        shared["topic"] = reviews.new_topic(Queue.TEST)
        made = session.execute(
            insert(Task).returning(Task.id, Task.case_id),
            [shared | {"case_id": id_, "is_open": status[id_] == Status.READY} for id_ in wanted],
        )
        rows = [
            {"task_id": task, "case_id": case, "project_id": project.id, "queue": Queue.TEST}
            for task, case in made
        ]
        session.execute(insert(Review), rows)
    return len(wanted)


def withdraw(project: Project, case_ids: Iterable[int]) -> None:
    """These cases no longer need deciding in full. Decisions and open questions stay."""
    for batch in _batches(case_ids):
        with db.writing() as session:
            wanted = delete(FullCase).filter_by(project_id=project.id)
            session.execute(wanted.where(FullCase.case_id.in_(batch)))
            pending = select(Review).where(Review.case_id.in_(batch), Review.is_pending)
            routine = pending.filter_by(
                project_id=project.id, queue=Queue.TEST, reason=Reason.ROUTINE
            )
            for review in session.scalars(routine).all():
                reviews.cancel(review)


def decided_in_full(project: Project) -> set[int]:
    """The cases whose every leaf is decided, with no question about them still open."""
    questioned = select(Review.case_id).where(
        Review.project_id == project.id, Review.is_pending, Review.reason != Reason.ROUTINE
    )
    return _complete(project) - set(db.session().scalars(questioned))


def follow_review(case: Case) -> None:
    """Queue a test case again if its review has left something undecided."""
    if db.session().get(FullCase, case.id):
        _queue(case.project, [case.id])


def follow_ontology(project: Project) -> None:
    if db.session().scalar(select(FullCase.case_id).filter_by(project_id=project.id).limit(1)):
        jobs.submit("queue-test-cases", project.id)


@jobs.handler("queue-test-cases")
def _queue_again(run: jobs.Run) -> int:
    project = db.session().get_one(Project, run.project_id)
    wanted = select(FullCase.case_id).filter_by(project_id=project.id)
    return queue_in_full(project, db.session().scalars(wanted).all())
