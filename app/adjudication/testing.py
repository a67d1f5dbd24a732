"""The test queue: cases that are decided on every finding."""

from collections.abc import Collection, Iterable, Iterator

from sqlalchemy import ColumnElement, delete, exists, func, insert, select

from app.adjudication import reviews
from app.adjudication.models import FullCase, Queue, Reason, Review
from app.cases import cases
from app.cases.models import Case
from app.core import db
from app.core.chunks import in_chunks
from app.decisions import decisions
from app.decisions.models import Ruling
from app.projects.models import Project
from app.projects.ontologies import versions

_BATCH = 100


def _batches(case_ids: Iterable[int]) -> Iterator[list[int]]:
    return in_chunks(sorted(set(map(int, case_ids))), _BATCH)


def _complete(project: Project, *conditions: ColumnElement[bool]) -> set[int]:
    tree = versions.tree(project)
    # Most cases are decided on a finding or two, and are too short to be worth loading.
    size = func.length(Ruling.present.concat(Ruling.absent).concat(Ruling.indeterminate))
    query = select(Ruling).where(Ruling.project_id == project.id, *conditions)
    query = query.where(size >= sum(map(len, tree.leaves)))
    return {s.case_id for s in db.session().scalars(query) if decisions.is_complete(tree, s)}


def decided_in_full(project: Project) -> set[int]:
    """The cases whose every leaf is decided, with no question about them still open."""
    questioned = select(Review.case_id).where(
        Review.project_id == project.id, Review.is_pending, Review.reason != Reason.ROUTINE
    )
    questioned = questioned.where(Review.findings != ())
    return _complete(project) - set(db.session().scalars(questioned))


def queue_in_full(project: Project, case_ids: Iterable[int]) -> None:
    """Have these cases decided in full, now and whenever the tree grows. Safe to repeat."""
    for batch in _batches(case_ids):
        with db.writing() as session:
            new = select(Case.id, Case.project_id).where(Case.id.in_(cases.still_there(batch)))
            new = new.filter_by(project_id=project.id).where(
                ~exists().where(FullCase.case_id == Case.id)
            )
            session.execute(insert(FullCase).from_select(["case_id", "project_id"], new))
            cases.note_changes(project.id, batch)


def withdraw(project: Project, case_ids: Iterable[int]) -> None:
    """These cases no longer need deciding in full. Decisions and open questions stay."""
    for batch in _batches(case_ids):
        with db.writing() as session:
            wanted = delete(FullCase).filter_by(project_id=project.id)
            session.execute(wanted.where(FullCase.case_id.in_(batch)))
            cases.note_changes(project.id, batch)
            for review in reviews.pending_on(batch):
                if (review.queue, review.reason) == (Queue.TEST, Reason.ROUTINE):
                    reviews.end(review)


def unqueued(project: Project, case_ids: Collection[int]) -> set[int]:
    """Of these, the test cases that have something undecided, and no review that asks it."""
    in_hand = exists().where(
        Review.case_id == FullCase.case_id, Review.is_pending, Review.queue == Queue.TEST
    )
    idle = select(FullCase.case_id).where(FullCase.case_id.in_(case_ids), ~in_hand)
    found = set(db.session().scalars(idle))
    return found and found - _complete(project, Ruling.case_id.in_(found))


def follow(project: Project, case_ids: Collection[int]) -> None:
    if wanted := sorted(unqueued(project, case_ids)):
        rows = [{"case_id": id_, "project_id": project.id, "queue": Queue.TEST} for id_ in wanted]
        db.session().execute(insert(Review), rows)
        cases.note_changes(project.id, wanted)
