"""Pausing a labeller whose gold cases show that they have fallen below the gate."""

from datetime import datetime

from sqlalchemy import select

from app.core import db
from app.core.columns import now
from app.gate import marks
from app.gate.models import Attempt, Mark, Pause
from app.gate.settings import GateSettings
from app.projects import members
from app.projects.models import Gate, Member
from app.quality import evidence
from app.quality.settings import GoldSettings
from app.reading.models import AnswerKey
from app.work import leases
from app.work.models import Purpose

RECENT_CASES = 100


def _suspicion(member: Member, since: datetime, until: datetime) -> float:
    query = marks.in_force(Purpose.GOLD).where(
        Mark.member_id == member.id, AnswerKey.disputed == ()
    )
    query = query.where(Mark.created_at.between(since, until))
    counts = query.with_only_columns(Mark.hit, Mark.missed, Mark.overcalled).limit(RECENT_CASES)
    newest_first = [
        (len(hit), len(missed) + len(overcalled))
        for hit, missed, overcalled in db.session().execute(counts)
    ]
    threshold = GateSettings.of(member.project).threshold
    return [0.0, *evidence.trail(reversed(newest_first), threshold)][-1]


def review(member: Member) -> None:
    """Pause them if their gold cases since they were last let through call for it."""
    if not (member.is_qualified and GoldSettings.of(member.project).pause):
        return
    with db.writing() as session:
        since = member.gate_changed_at or member.created_at
        session.add(record := marks.record_of(member))
        record.suspicion = _suspicion(member, since, now())
        if record.suspicion < 1:
            return
        pause = Pause(member_id=member.id, gate=member.gate, gate_note=member.gate_note)
        pause.gate_changed_at = since
        session.add(pause)
        record.extra_attempts, record.suspicion = 0, 0.0
        members.set_gate(member, Gate.PAUSED, "Recent reads are below the project's standard.")
        leases.lapse_unfit(member)


def reconsider(member: Member) -> None:
    """After a key has changed: lift a pause that rested on it, or begin one that now follows."""
    if member.gate not in (Gate.PAUSED, Gate.FAILED):
        review(member)
        return
    with db.writing() as session:
        theirs = select(Pause).filter_by(member_id=member.id).order_by(Pause.id)
        pauses = session.scalars(theirs).all()
        pause = pauses[-1] if pauses else None
        if pause is None or _suspicion(member, pause.gate_changed_at, pause.at) >= 1:
            return
        since = select(Attempt).filter_by(member_id=member.id, round=len(pauses))
        for attempt in session.scalars(since):
            attempt.round -= 1
        members.set_gate(member, pause.gate, pause.gate_note)
        # Their other gold cases still count.
        member.gate_changed_at = pause.gate_changed_at
        session.delete(pause)
