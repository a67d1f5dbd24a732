"""Taking a reader's reads and masks out of the consensus, so that their cases are read again."""

from sqlalchemy import select

from app.core import audit, db, jobs
from app.core.errors import ConflictError
from app.core.models import Job
from app.projects.models import Member
from app.questions import answers
from app.reading import reads
from app.scheduling import extra_reads
from app.scoring import runs
from app.work import leases
from app.work.models import Assignment, Kind, Purpose, State
from radquorum.errors import InputError

KIND = "exclusion"
_ANSWERS_A_TURN = 20
_LARGEST_PANEL = 8


def set_excluded(member: Member, reason: str | None) -> None:
    """With a reason, their reads stop counting at once; with None, they are to count again.

    A job of this module's `KIND` must follow, to free or refill their places.
    """
    if reason is not None and not (0 < len(reason.strip()) <= 500 and "\0" not in reason):
        raise InputError("Give a reason of up to 500 characters, which releases will report.")
    with db.writing():
        if reason is None and member.excluded_because is None:
            raise ConflictError(f"{member.name} is not excluded.")
        member.excluded_because = reason and reason.strip()
        if reason is None:
            audit.record("reader.reinstated", member.name, member.project_id)
        else:
            audit.record("reader.excluded", member.name, member.project_id, reason=reason)
            leases.lapse_unfit(member)


def order(member: Member, reason: str | None) -> Job:
    with db.writing():
        set_excluded(member, reason)
        return jobs.submit(KIND, member.project_id, member=member.id)


def _move(assignment: Assignment, counts: bool) -> bool:
    """Take its place away, or give one back. Says whether that changed anything."""
    task = assignment.task
    if counts == (assignment.place is not None):
        return False
    if not counts:
        if task.kind == Kind.PANEL:
            extra_reads.consider_again(task)
        leases.vacate(assignment)
    elif task.has_free_place or task.taken < _LARGEST_PANEL:
        leases.count_again(assignment)
    return counts == (assignment.place is not None)


@jobs.handler(KIND)
def _carry_out(job: jobs.Run) -> dict[str, int]:
    session = db.session()
    member = session.get_one(Member, job.arguments["member"])
    theirs = select(Assignment).filter_by(member_id=member.id, state=State.SUBMITTED, note=None)
    theirs = theirs.where(Assignment.purpose.in_((Purpose.LIVE, Purpose.LOCALISATION)))
    ids, moved_reads = session.scalars(theirs.with_only_columns(Assignment.id)).all(), 0
    for first in range(0, len(ids), _ANSWERS_A_TURN):
        job.progress(first, len(ids), "Updating the panels")
        with db.writing():
            some = ids[first : first + _ANSWERS_A_TURN]
            for assignment in session.scalars(theirs.where(Assignment.id.in_(some))).all():
                has_moved = _move(assignment, member.excluded_because is None)
                moved_reads += has_moved and assignment.purpose == Purpose.LIVE
            reads.recount(some)
            answers.recount(some)
    if ids:
        runs.refit(member.project, job.progress)
    return {"reads": moved_reads}
