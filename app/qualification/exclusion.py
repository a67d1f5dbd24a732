"""Taking a reader's reads out of the consensus, so that their cases are read again."""

from blinker import Signal
from sqlalchemy import select, update

from app.core import audit, db, jobs
from app.core.errors import ConflictError
from app.core.models import Job
from app.projects.models import Member
from app.qualification import extra_reads, pausing
from app.reading.models import Read
from app.scoring import runs, summaries
from app.work import leases
from app.work.models import Assignment, Purpose, State
from radquorum.errors import InputError

KIND = "exclusion"
_READS_A_TURN = 20

#: Sent with the member, outside any transaction, once their reads have been taken out or put back.
changed = Signal()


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
            pausing.end_leases(member)


def order(member: Member, reason: str | None) -> Job:
    with db.writing():
        set_excluded(member, reason)
        return jobs.submit(KIND, member.project_id, member=member.id)


def _seat_again(assignment: Assignment) -> bool:
    """On a larger panel if others have read the case meanwhile, but never one above eight."""
    task = assignment.task
    if task.wanted is None or task.taken >= max(task.wanted, 8):
        return False
    task.wanted = max(task.wanted, task.taken + 1)
    leases.seat(assignment)
    task.done += 1
    return True


@jobs.handler(KIND)
def _carry_out(job: jobs.Run) -> dict[str, int]:
    session = db.session()
    member = session.get_one(Member, job.arguments["member"])
    theirs = select(Assignment).filter_by(
        member_id=member.id, state=State.SUBMITTED, purpose=Purpose.LIVE, note=None
    )
    ids, moved = session.scalars(theirs.with_only_columns(Assignment.id)).all(), 0
    for first in range(0, len(ids), _READS_A_TURN):
        job.progress(first, len(ids), "Updating the panels")
        with db.writing():
            counts = member.excluded_because is None
            batch = select(Assignment).where(Assignment.id.in_(ids[first : first + _READS_A_TURN]))
            done = []
            for assignment in session.scalars(batch).all():
                if not counts and assignment.place is not None:
                    extra_reads.weigh_again(assignment.task)
                    leases.vacate(assignment)
                elif not (counts and assignment.place is None and _seat_again(assignment)):
                    continue
                done.append(assignment)
            current = Read.assignment_id.in_([each.id for each in done]) & Read.is_current
            session.execute(update(Read).where(current).values(counted=counts))
            summaries.follow_panels([each.case_id for each in done])
            moved += len(done)
    changed.send(member)
    if moved:
        runs.refit(member.project, job.progress)
    return {"reads": moved}
