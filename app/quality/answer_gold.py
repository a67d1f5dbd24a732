"""Gold among the questions that are asked afterwards, and what poor answers to gold lead to."""

from collections import Counter
from datetime import datetime

from sqlalchemy import Select, func

from app.core import audit, db
from app.core.columns import now
from app.core.errors import ForbiddenError
from app.gate import marks as tick_marks
from app.gate.answers import marks, standing, work
from app.gate.models import AnswerMark
from app.gate.settings import GateSettings
from app.projects.models import Gate, Member
from app.quality import evidence, gold
from app.quality.key_flags import HIDDEN, LEAST_READERS, LEAST_SHARE
from app.quality.pause_notices import tell
from app.quality.settings import GoldSettings
from app.questions import queue
from app.reading.models import AnswerKey
from app.work.models import Purpose, Task
from ontology import When

_REFUSALS = {
    Gate.PENDING: "These questions have a test of their own. Take it on the Qualify page.",
    Gate.PAUSED: "Your answers about findings are paused. The Qualify page says how to go on.",
    Gate.FAILED: "You have used all your attempts at the test on questions. Ask a manager.",
}


def offer(member: Member, offered: Select[Task]) -> Task | None:
    """In place of live work, a gold case that they have not met."""
    record, settings = tick_marks.record_of(member), GoldSettings.of(member.project)
    if record.question_gate in _REFUSALS:
        raise ForbiddenError(_REFUSALS[record.question_gate])
    doubt = record.question_suspicion if settings.pause else 0
    is_drawn = gold.chance.random() < evidence.share_of_gold(settings.rate, doubt)
    if not (is_drawn and gold.can_be_given(member) and queue.has_live(member)):
        return None
    hidden = work.of_use(member.project, Purpose.GOLD), work.is_hidden_from(member)
    return work.any_of(offered.where(*hidden), gold.chance)


def suspicion(member: Member, when: When, since: datetime, until: datetime) -> float:
    """The evidence of their answers to gold, of which 1 is enough to pause them."""
    query = marks.in_force(Purpose.GOLD).with_only_columns(AnswerMark.hits, AnswerMark.errors)
    query = query.where(AnswerMark.member_id == member.id, AnswerMark.asked_when == when)
    query = query.where(AnswerKey.disputed == (), AnswerMark.created_at.between(since, until))
    query = query.where(AnswerMark.hits + AnswerMark.errors > 0).limit(evidence.RECENT_CASES)
    outcomes = [evidence.Outcome(*row) for row in db.session().execute(query)]
    share = GateSettings.of(member.project).answers_threshold
    # The F1 at which hits are this share of hits and errors.
    return evidence.suspicion(reversed(outcomes), 2 * share / (1 + share))


def review(member: Member) -> None:
    """Pause their questions if gold calls for it, or lift a pause that rested on a wrong key."""
    with db.writing() as session:
        steps = [step for step in standing.steps(member) if step.gate != Gate.FAILED]
        times = [member.created_at, *(step.at for step in steps)]
        if steps and steps[-1].gate == Gate.PAUSED:
            if suspicion(member, When.AFTER, *times[-2:]) < 1:
                session.delete(steps[-1])
                session.flush()
                audit.record("questions.resumed", member.name, member.project_id)
                standing.follow(member)
                tell(member, "questions", "no longer paused", "/qualify")
        elif GoldSettings.of(member.project).pause and not standing.is_barred(member):
            session.add(record := tick_marks.record_of(member))
            record.question_suspicion = suspicion(member, When.AFTER, times[-1], now())
            if record.question_suspicion >= 1:
                note = "Recent answers about findings are below the project's standard."
                standing.take_step(member, Gate.PAUSED, note)
                tell(member, "questions", "paused", "/qualify", " Pass their test to go on.")


def review_key(key: AnswerKey, finding: str) -> None:
    """Flag a key whose answer to a question is failed by readers who do well elsewhere."""
    if key.is_retired or key.purpose not in HIDDEN or finding in (*key.upheld, *key.disputed):
        return
    hidden = marks.in_force(*HIDDEN).order_by(None)
    here = hidden.where(AnswerMark.case_id == key.case_id, AnswerMark.finding == finding)
    met = db.session().scalars(here.where(~AnswerMark.is_due)).all()
    hits, errors = func.sum(AnswerMark.hits), func.sum(AnswerMark.errors)
    threshold = GateSettings.of(key.case.project).answers_threshold
    strong = set(
        db.session().scalars(
            hidden.with_only_columns(AnswerMark.member_id)
            .where(AnswerMark.member_id.in_({mark.member_id for mark in met}))
            .where(AnswerMark.case_id != key.case_id)
            .group_by(AnswerMark.member_id)
            .having(hits >= marks.LEAST_ANSWERS, hits > threshold * (hits + errors))
        )
    )
    latest = {
        (m.member_id, id_): n for m in met if m.member_id in strong for id_, n in m.counts.items()
    }
    asked = Counter(id_ for _, id_ in latest)
    failed = Counter(id_ for (_, id_), (right, wrong) in latest.items() if wrong > right)
    if not any(n >= max(LEAST_READERS, LEAST_SHARE * asked[id_]) for id_, n in failed.items()):
        return
    if not key.disputed:
        audit.record("key.flagged", "a key", key.project_id)
    key.disputed = tuple(sorted({*key.disputed, finding}))
