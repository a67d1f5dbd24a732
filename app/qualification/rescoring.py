"""What follows from a read that has a key, and from a change to a key."""

from collections.abc import Sequence

from sqlalchemy import select

from app.core import db
from app.projects.models import Project
from app.qualification import assessment, disputes, keys, marks, pausing, results
from app.qualification.models import Attempt, Key, Mark, Outcome
from app.reading.models import AskedSet, Read
from app.scoring import runs
from app.scoring.votes import Keys
from app.work.models import Purpose


def follow_read(read: Read) -> None:
    if read.purpose not in keys.USES:
        return
    mark = marks.record(read.assignment, read.findings, read.asked_id)
    if mark is None or read.purpose == Purpose.PRACTICE:
        return
    if read.purpose == Purpose.ASSESSMENT:
        assessment.follow_mark(mark, read.assignment)
    disputes.follow_reader(read.member)
    if mark.missed or mark.overcalled:
        disputes.review(db.session().get_one(Key, read.case_id))
    if read.purpose == Purpose.GOLD:
        pausing.review(read.member)


def follow_key(key: Key, marked: Sequence[Mark]) -> None:
    for mark in marked:
        attempt = db.session().get(Attempt, mark.attempt_id) if mark.attempt_id else None
        if attempt and attempt.outcome != Outcome.OPEN:
            results.judge(attempt)
        if mark.purpose == Purpose.GOLD:
            pausing.reconsider(mark.member)
    if marked:
        runs.refit_soon(key.case.project)


def answer_keys(project: Project) -> Keys:
    """For the consensus: readers' gold and assessment reads are their history."""
    sound = select(Key.case_id).where(
        Key.project_id == project.id, ~Key.is_retired, Key.disputed == ()
    )
    query = sound.add_columns(Key.present, AskedSet.findings).join(Key.asked)
    query = query.where(Key.case_id.in_(select(Mark.case_id)))
    answers = {
        case_id: dict.fromkeys(asked, False) | dict.fromkeys(present, True)
        for case_id, present, asked in db.session().execute(query)
    }
    hidden = select(Mark.assignment_id).where(
        Mark.purpose.in_(disputes.HIDDEN), Mark.case_id.in_(sound)
    )
    return Keys(answers, Read.assignment_id.in_(hidden) if answers else None)
