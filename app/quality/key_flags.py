"""Flagging a key that strong readers fail."""

from collections import Counter, defaultdict
from math import log

from sqlalchemy import select

from app.core import audit, db
from app.gate import marks
from app.gate.models import Mark, Record
from app.gate.settings import GateSettings
from app.gate.tally import Tally
from app.projects.models import Member
from app.reading.models import AnswerKey
from app.work.models import Purpose

HIDDEN = (Purpose.GOLD, Purpose.ASSESSMENT)
_RECENT_CASES, _LEAST_HITS = 20, 3
LEAST_READERS, LEAST_SHARE = 3, 0.75
#: The odds that a key is right about a finding, before anyone has read its case.
_TRUST = log(30)
#: How often a strong reader ticks a finding that is absent but looks present.
_TEMPTED = 0.15


def follow_reader(member: Member) -> None:
    """Note whether they are strong: their latest hidden answers beat the gate."""
    recent = marks.in_force(*HIDDEN).where(Mark.member_id == member.id).limit(_RECENT_CASES)
    found = db.session().scalars(recent).all()
    total, record = Tally.of(found), marks.record_of(member)
    is_strong = total.hit >= _LEAST_HITS and total.beats(GateSettings.of(member.project).threshold)
    was_strong = record.strength is not None
    record.strength = (total.hit + 1.4) / (total.hit + total.missed + 2) if is_strong else None
    db.session().add(record)
    if is_strong and not was_strong:
        for mark in found:
            if mark.missed or mark.overcalled:
                review(db.session().get_one(AnswerKey, mark.case_id))


def _failed_findings(key: AnswerKey) -> set[str]:
    """Those on which the strong readers' answers are likelier if the key is wrong than if right."""
    query = (
        select(Mark.hit, Mark.missed, Mark.overcalled, Record.strength)
        .join(Record, Record.member_id == Mark.member_id)
        .join(Mark.member)
        .where(Mark.case_id == key.case_id, Mark.purpose.in_(HIDDEN))
        .where(Record.strength.is_not(None), Member.excluded_because.is_(None))
    )
    rows = db.session().execute(query).all()
    failures, doubt = Counter[str](), defaultdict[str, float](float)
    silence = 0.0
    for hit, missed, overcalled, strength in rows:
        sensitivity = max(strength or 0, 2 * _TEMPTED)
        tick, quiet = log(sensitivity / _TEMPTED), log((1 - sensitivity) / (1 - _TEMPTED))
        failures.update([*missed, *overcalled])
        silence += quiet
        for finding in hit:
            doubt[finding] -= tick
        for finding in missed:
            doubt[finding] -= quiet
        for finding in overcalled:
            doubt[finding] += tick - quiet
    # A key with many findings has many chances to look wrong.
    trust = _TRUST + log(max(len(key.present), 1))
    return {
        finding
        for finding, number in failures.items()
        if number >= max(LEAST_READERS, LEAST_SHARE * len(rows))
        and doubt[finding] + (0 if finding in key.present else silence) > trust
    }


def review(key: AnswerKey) -> None:
    """A flag stays until a curator has upheld, corrected or retired the key."""
    if key.is_retired or key.purpose not in HIDDEN:
        return
    if failed := _failed_findings(key).difference(key.upheld, key.disputed):
        if not key.disputed:
            audit.record("key.flagged", "a key", key.project_id)
        key.disputed = tuple(sorted(failed.union(key.disputed)))
