"""The second gate: who may answer the questions that are asked afterwards, such as masks.

A labeller who passed the assessment must also pass a test on these, once the project's keys can
make one. Until they can, everyone answers untested.
"""

from collections.abc import Sequence

from sqlalchemy import Select, select

from app.core import audit, db
from app.core.access import Role
from app.core.errors import ConflictError
from app.gate import keys, marks
from app.gate.answers.marks import LEAST_ANSWERS, Score
from app.gate.models import AnswerMark, KeyAnswers, QuestionStep, Record
from app.gate.settings import GateSettings
from app.projects.models import Gate, Member, Project
from app.reading.models import AnswerKey
from app.work.models import Purpose
from ontology import When
from radquorum.errors import InputError
from radquorum.wording import percent

#: `work.offers` gives no live question to anyone whose record has one of these.
BARRED = (Gate.PENDING, Gate.PAUSED, Gate.FAILED)


def served(project: Project, use: Purpose) -> Select[KeyAnswers]:
    """The keyed findings of this use that are offered as work afterwards."""
    cases = keys.servable(project, use).with_only_columns(AnswerKey.case_id).order_by(None)
    return select(KeyAnswers).where(KeyAnswers.is_served, KeyAnswers.case_id.in_(cases))


def has_test(project: Project) -> bool:
    return db.count(served(project, Purpose.ASSESSMENT)) >= LEAST_ANSWERS


def of(member: Member) -> Gate | None:
    """None for someone who answers untested."""
    return marks.record_of(member).question_gate


def is_barred(member: Member) -> bool:
    return of(member) in BARRED


def stopped(project: Project) -> list[Member]:
    """Labellers who may read, and whose questions are paused or who have failed their test."""
    query = select(Member).filter_by(project_id=project.id).join(Record).order_by(Member.id)
    found = db.session().scalars(query.where(Record.question_gate.in_((Gate.PAUSED, Gate.FAILED))))
    return [member for member in found if member.is_qualified and Role.LABELLER in member.roles]


def steps(member: Member) -> Sequence[QuestionStep]:
    query = select(QuestionStep).filter_by(member_id=member.id).order_by(QuestionStep.id)
    return db.session().scalars(query).all()


def _since_last_change(member: Member) -> tuple[QuestionStep | None, int]:
    """Their latest step that is no failure, and how many failures have followed it."""
    taken = steps(member)
    at = max((at for at, step in enumerate(taken) if step.gate != Gate.FAILED), default=-1)
    return taken[at] if at >= 0 else None, len(taken) - at - 1


def attempts_left(member: Member) -> int:
    return max(GateSettings.of(member.project).attempts - _since_last_change(member)[1], 0)


def follow(member: Member, is_tested: bool | None = None) -> None:
    """Bring their record into line with their steps."""
    step, failures = _since_last_change(member)
    gate = step.gate if step else None
    if gate is None and member.gate != Gate.WAIVED:
        is_tested = has_test(member.project) if is_tested is None else is_tested
        gate = Gate.PENDING if is_tested or failures else None
    if gate in BARRED and not attempts_left(member):
        gate = Gate.FAILED
    with db.writing() as session:
        if (record := marks.record_of(member)).question_gate != gate:
            record.question_gate, record.question_suspicion = gate, 0.0
            session.add(record)


def follow_keys(project: Project) -> None:
    """The test may have come to be, or have ceased to."""
    is_tested = has_test(project)
    query = select(Member).filter_by(project_id=project.id).join(Record)
    if is_tested:
        query = query.where(Record.question_gate.is_(None), Member.gate != Gate.WAIVED)
    else:
        query = query.where(Record.question_gate == Gate.PENDING)
    for member in db.session().scalars(query).all():
        follow(member, is_tested)


def take_step(member: Member, gate: Gate, note: str) -> QuestionStep:
    with db.writing() as session:
        session.add(step := QuestionStep(member=member, gate=gate, note=note))
        session.flush()
        audit.record(f"questions.{gate}", member.name, member.project_id, reason=note)
        follow(member)
    return step


def waive(member: Member, reason: str) -> None:
    if not (0 < len(reason.strip()) <= 500 and reason.isprintable()):
        raise InputError("Give a reason of up to 500 characters, on one line.")
    with db.writing():
        if of(member) in (Gate.PASSED, Gate.WAIVED):
            raise ConflictError(f"{member.name} is past the test on questions already.")
        take_step(member, Gate.WAIVED, reason.strip())


def allow_again(member: Member) -> None:
    with db.writing():
        if of(member) != Gate.FAILED:
            raise ConflictError(f"{member.name} has not used up their attempts at the test.")
        take_step(member, Gate.PENDING, "A manager allowed more attempts.")


def sitting(member: Member) -> Sequence[AnswerMark]:
    """The marks of their attempt so far."""
    query = select(AnswerMark).filter_by(member_id=member.id, purpose=Purpose.ASSESSMENT)
    query = query.filter_by(asked_when=When.AFTER, step_id=None)
    if taken := steps(member):
        query = query.where(AnswerMark.created_at > taken[-1].at)
    return [m for m in db.session().scalars(query) if m.is_due or m.hits or m.errors]


def _result(score: Score, threshold: float) -> tuple[Gate, str]:
    note = (
        f"{score.hits} of {score.total} answers agreed with the keys ({percent(score.share)}), "
        f"and a pass needs more than {percent(threshold)}."
    )
    return Gate.PASSED if score.beats(threshold) else Gate.FAILED, note


def conclude(member: Member, marked: Sequence[AnswerMark]) -> None:
    threshold = GateSettings.of(member.project).answers_threshold
    step = take_step(member, *_result(Score.of(marked), threshold))
    step.threshold = threshold
    for mark in marked:
        mark.step_id = step.id


def judge_again(step: QuestionStep) -> None:
    """A key that has been retired since is left out only if that gives a pass."""
    query = select(AnswerMark, AnswerKey.is_retired).filter_by(step_id=step.id)
    found = (
        db.session().execute(query.join(AnswerKey, AnswerKey.case_id == AnswerMark.case_id)).all()
    )
    kept, threshold = (
        Score.of(mark for mark, is_retired in found if not is_retired),
        step.threshold or 0,
    )
    score = kept if kept.beats(threshold) else Score.of(mark for mark, _ in found)
    if score.total and not any(mark.is_due for mark, _ in found):
        before, (step.gate, step.note) = step.gate, _result(score, threshold)
        if step.gate != before:
            audit.record(
                f"questions.{step.gate}", step.member.name, step.member.project_id, reason=step.note
            )
            follow(step.member)
