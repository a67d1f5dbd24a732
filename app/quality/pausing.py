"""Pausing a labeller whose reads show that they have fallen below the gate."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import bindparam, select

from app.core import db
from app.core.access import Role
from app.core.columns import Moment, now
from app.gate import marks, results
from app.gate.models import Attempt, Mark, Pause, Record
from app.gate.settings import GateSettings
from app.projects import members
from app.projects.models import Gate, Member, Project
from app.quality import answer_gold, evidence, gold
from app.quality.pause_notices import tell
from app.quality.settings import GoldSettings
from app.reading.models import AnswerKey, Read
from app.work import leases
from app.work.models import Purpose
from ontology import When

_SINCE, _UNTIL = bindparam("since", type_=Moment), bindparam("until", type_=Moment)
_GOLD = (
    marks.in_force(Purpose.GOLD)
    .where(Mark.member_id == bindparam("member"), AnswerKey.disputed == ())
    .where(Mark.created_at.between(_SINCE, _UNTIL))
    .with_only_columns(Mark.created_at, Mark.hit, Mark.missed, Mark.overcalled)
    .limit(evidence.RECENT_CASES)
)
_own = (
    select(Read.id, Read.case_id, Read.asked_id, Read.created_at, Read.findings)
    .where(Read.member_id == bindparam("member"), Read.purpose == Purpose.LIVE, Read.counted)
    .where(~Read.is_imported, Read.created_at <= _UNTIL)
    .order_by(Read.id.desc())
    .limit(evidence.RECENT_CASES)
    .subquery()
)
#: A row for each other vote that was asked the same findings as one of their latest live reads.
_PANELS = (
    select(_own.c.id, _own.c.created_at, _own.c.findings, Read.findings)
    .join(Read, (Read.case_id == _own.c.case_id) & (Read.asked_id == _own.c.asked_id))
    .where(Read.member_id != bindparam("member"), Read.counted, Read.created_at <= _UNTIL)
    .where(_own.c.created_at >= _SINCE)
)


def _suspicion(member: Member, since: datetime, until: datetime) -> float:
    session, period = db.session(), {"member": member.id, "since": since, "until": until}
    dated = [
        (at, evidence.Outcome(len(hit), len(missed) + len(overcalled)))
        for at, hit, missed, overcalled in session.execute(_GOLD, period)
    ]
    panels = defaultdict(list)
    for read_id, at, ticked, other in session.execute(_PANELS, period):
        panels[read_id, at, ticked].append(other)
    for (_, at, ticked), others in panels.items():
        if outcome := evidence.against_panel(ticked, others):
            dated.append((at, outcome))
    threshold = GateSettings.of(member.project).threshold
    ticks = evidence.suspicion((outcome for _, outcome in sorted(dated)), threshold)
    return max(ticks, answer_gold.suspicion(member, When.READ, since, until))


def follow_vote(member: Member) -> None:
    """Only now and then, which keeps a submit cheap and gives their panels time to fill."""
    if gold.chance.random() < evidence.REVIEWED_SHARE:
        review(member)


def in_doubt(project: Project) -> Sequence[Member]:
    """Labellers who are still reading, and whom more gold must clear or pause."""
    query = select(Member).filter_by(project_id=project.id).join(Record).order_by(Member.id)
    found = db.session().scalars(query.where(Record.suspicion >= evidence.IN_DOUBT))
    is_watching = GoldSettings.of(project).pause
    reading = (each for each in found if each.is_qualified and Role.LABELLER in each.roles)
    return list(reading) if is_watching else []


def review(member: Member) -> None:
    """Pause them if their reads since they were last let through call for it."""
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
        tell(member, "live cases", "paused", "/qualify", " Pass the assessment again to go on.")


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
        results.restate(member)
        if member.is_qualified:
            tell(member, "live cases", "no longer paused", "/read")
