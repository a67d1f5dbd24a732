"""What a labeller may know of their own live reads, once the cases are closed.

Gold reads are among them and look the same, or their absence would give them away. A gold case was
closed long ago, so its read borrows the state of the live read before it.
"""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
from sqlalchemy import exists, select
from typing_extensions import TypedDict

from app.cases import splits
from app.cases.models import Case, Status, Use
from app.core import db
from app.gate import tally
from app.gate.tally import Comparison, Tally, compare
from app.projects.models import Member
from app.projects.ontologies import versions
from app.reading.models import AnswerKey, AskedSet, Read
from app.scoring import scores
from app.work import disclosures
from app.work.models import IS_SHORT, Kind, Purpose, Task

RECENT_READS = 100


@dataclass(frozen=True)
class Feedback:
    case_id: int
    case: str
    assignment: int
    read_at: datetime
    comparison: Comparison


class CaseFeedback(tally.Marking):
    case: str
    assignment: int
    read_at: datetime


class OwnFigures(TypedDict):
    cases: int
    f1: float | None
    precision: float | None
    sensitivity: float | None
    specificity: float | None
    weakest: list[tally.Weakness]
    feedback: list[CaseFeedback]


def _closed_reads(member: Member) -> list[int]:
    unfinished = exists().where(
        Task.case_id == Read.case_id,
        Task.kind.in_((Kind.PANEL, Kind.REREAD)),
        Task.is_open,
        IS_SHORT,
    )
    allowed = splits.OUTSIDE_TEST_SET & (Case.status == Status.READY)
    closed = ~unfinished & (Case.use == Use.LIVE)
    query = (
        select(Read.id, Read.purpose, allowed.label("allowed"), closed.label("closed"))
        .join(Read.case)
        .join(Case.patient)
        .where(Read.member_id == member.id, Read.is_current)
        .order_by(Read.id.desc())
        .limit(RECENT_READS + 1)
    )
    rows = sorted(
        row
        for purpose in (Purpose.LIVE, Purpose.GOLD)
        for row in db.session().execute(query.where(Read.purpose == purpose))
    )
    shown, last_live = {}, False
    for read_id, purpose, is_allowed, is_closed in rows:
        if purpose == Purpose.LIVE:
            last_live = is_allowed and is_closed
        shown[read_id] = is_allowed and last_live
    return [read_id for read_id in list(shown)[-RECENT_READS:] if shown[read_id]]


def recent(member: Member) -> list[Feedback]:
    """The closed cases among their latest reads, the newest first, against today's labels."""
    session = db.session()
    query = select(Read, Case.name).join(Read.case).where(Read.id.in_(_closed_reads(member)))
    found = session.execute(query.order_by(Read.id.desc())).all()
    if not found:
        return []
    case_ids = {read.case_id for read, _ in found}
    scored = scores.of_cases(member.project, case_ids)
    findings = np.array(scored.findings)
    answers = {
        case_id: (findings[row > scores.POSITIVE_ABOVE].tolist(), findings[~np.isnan(row)].tolist())
        for case_id, row in zip(scored.case_ids, scored.score, strict=True)
    }
    keyed = select(AnswerKey.case_id, AnswerKey.present, AskedSet.findings).join(AnswerKey.asked)
    keyed = keyed.where(AnswerKey.case_id.in_(case_ids), ~AnswerKey.is_retired)
    for case_id, present, asked in session.execute(keyed):
        answers[case_id] = present, asked
    shown = [
        Feedback(
            read.case_id,
            name,
            read.assignment_id,
            read.created_at,
            compare(read.findings, read.asked.findings, *answers[read.case_id]),
        )
        for read, name in found
    ]
    if member.user_id is not None:
        disclosures.record(member.user_id, case_ids)
    return shown


def own_figures(member: Member) -> OwnFigures:
    """From closed cases alone, live and gold alike, so that no figure moves only with gold."""
    closed = recent(member)
    compared = [each.comparison for each in closed]
    total = Tally.of(compared)
    return {
        "cases": len(closed),
        "f1": total.f1,
        "precision": total.precision,
        "sensitivity": total.recall,
        "specificity": total.specificity,
        "weakest": tally.weakest(versions.tree(member.project), compared),
        "feedback": [
            {
                "case": each.case,
                "assignment": each.assignment,
                "read_at": each.read_at,
                **tally.named(each.comparison),
            }
            for each in closed
        ],
    }
