"""The assessment: who may sit it, and drawing and serving an attempt's cases."""

import random
from collections.abc import Sequence

from sqlalchemy import Select, exists, select

from app.core import audit, db
from app.core.columns import now
from app.core.errors import ForbiddenError
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from app.qualification import keys, marks, practice, results, sightings
from app.qualification.models import Attempt, Key, Mark
from app.qualification.settings import GateSettings
from app.reading import flags, reads
from app.reading.models import Flag
from app.work import leases, tasks
from app.work.models import Assignment, Purpose, State, Task

_random = random.SystemRandom()


def _answers(project: Project, pool: Sequence[Key]) -> list[set[str]]:
    leaves = set(versions.tree(project).leaves)
    return [leaves.intersection(key.present) for key in pool]


def _pool(project: Project, member: Member | None) -> list[Key]:
    query = keys.servable(project, Purpose.ASSESSMENT)
    query = query.where(sightings.hidden_from(member.user_id if member else None, Key.case_id))
    if member:
        query = query.where(
            ~tasks.met_in_another_role(member, Purpose.ASSESSMENT, Key.case_id),
            ~exists().where(
                Assignment.member_id == member.id,
                Assignment.case_id == Key.case_id,
                Assignment.purpose != Purpose.ASSESSMENT,
            ),
        )
    return list(db.session().scalars(query))


def shortfall(project: Project, member: Member | None = None) -> str | None:
    """Why the assessment can pass nobody, or not this labeller, who may know some answers."""
    return results.too_small(
        project, GateSettings.of(project), _answers(project, _pool(project, member))
    )


def _has_a_flag_waiting(member: Member) -> bool:
    """A flagged case is held, so flagging the hard ones would leave an easy next attempt."""
    waiting = flags.holding(member.project).where(Flag.returned.is_(None)).join(Flag.assignment)
    return keys.count(waiting.filter_by(member_id=member.id, purpose=Purpose.ASSESSMENT)) > 0


def obstacle(member: Member) -> str | None:
    """Why they cannot begin an attempt now."""
    if member.excluded_because is not None:
        return "A manager has taken you off live cases. Ask them why."
    if member.is_qualified:
        return "You are past the gate already. Go on to live cases."
    if not results.attempts_left(member):
        return "You have used all your attempts. A manager can allow you another."
    if _has_a_flag_waiting(member):
        return "You flagged an assessment case. Ask a manager to answer that first."
    if short := shortfall(member.project, member):
        return f"The assessment is not ready for you: {short}. Ask a manager to add cases."
    if marks.record_of(member).definitions_read_at is None:
        return "Go through the definitions first, and confirm that you have."
    if owed := practice.progress(member).owed:
        return f"Finish your practice first: {owed} to go."
    return None


def _draw(member: Member, rules: GateSettings) -> list[Key]:
    """At random, those not met before first, and always with enough to find."""
    pool = _pool(member.project, member)
    sat = select(Mark.case_id).filter_by(member_id=member.id, purpose=Purpose.ASSESSMENT)
    met = set(db.session().scalars(sat))
    pool.sort(key=lambda key: (key.case_id in met, _random.random()))
    present = dict(zip(pool, _answers(member.project, pool), strict=True))
    critical = (
        results.critical_findings(member.project, rules) if rules.critical_sensitivity else set()
    )
    needed = [key for key in pool if present[key] & critical][:3]
    needed += [key for key in pool if present[key] and key not in needed]
    needed = needed[: results.LEAST_POSITIVES]
    drawn = (needed + [key for key in pool if key not in needed])[: rules.assessment_cases]
    _random.shuffle(drawn)
    return drawn


def _begin(member: Member) -> Attempt:
    if reason := obstacle(member):
        raise ForbiddenError(reason)
    rules = GateSettings.of(member.project)
    drawn = _draw(member, rules)
    attempt = Attempt(
        member=member, number=len(results.attempts(member)) + 1, round=results.round_of(member)
    )
    attempt.rules, attempt.threshold, attempt.cases = (
        rules.model_dump(),
        rules.threshold,
        len(drawn),
    )
    db.session().add(attempt)
    db.session().flush()
    for key in drawn:
        tasks.ensure(key.case, Purpose.ASSESSMENT, attempt.topic, wanted=1)
    audit.record("assessment.begun", member.name, member.project_id, attempt=attempt.number)
    return attempt


def begin(member: Member) -> Attempt:
    """The open attempt, or a new one."""
    with db.writing():
        return results.in_progress(member) or _begin(member)


def _unanswered(attempt: Attempt) -> Select[Task]:
    project = attempt.member.project
    return select(Task).where(
        Task.project_id == project.id,
        Task.purpose == Purpose.ASSESSMENT,
        Task.topic == attempt.topic,
        Task.is_open,
        Task.case_id.in_(keys.servable(project, Purpose.ASSESSMENT).with_only_columns(Key.case_id)),
        ~exists().where(
            Assignment.task_id == Task.id, Assignment.state.in_((State.SUBMITTED, State.SKIPPED))
        ),
    )


def position(attempt: Attempt) -> int:
    """How many of its cases are behind them."""
    return attempt.cases - keys.count(_unanswered(attempt))


def next_for(member: Member, number: int = 1) -> list[Assignment]:
    """The open attempt's next cases, and none once it has ended: another never begins unasked."""
    with db.writing() as session:
        attempt = results.in_progress(member) or (
            None if results.attempts(member) else _begin(member)
        )
        if attempt is None or _finish_if_answered(attempt):
            return []
        untaken = ~exists().where(Assignment.task_id == Task.id)
        query = _unanswered(attempt).where(untaken).order_by(Task.id).limit(1)
        return leases.hand_out(
            member,
            [Purpose.ASSESSMENT],
            lambda: session.scalar(query),
            number,
            accepts=lambda assignment: assignment.task.topic == attempt.topic,
        )


def follow_mark(mark: Mark, assignment: Assignment) -> None:
    attempt = results.in_progress(mark.member)
    if attempt is None or assignment.task.topic != attempt.topic:
        return
    if not sightings.has_seen(mark.member.user_id, mark.case_id):
        mark.attempt_id = attempt.id
    _finish_if_answered(attempt)


def follow_skip(assignment: Assignment) -> None:
    """A flagged case is marked as if nothing were ticked, or flags would drop the hard ones."""
    if assignment.purpose == Purpose.ASSESSMENT:
        asked_id = reads.asked_set_id(reads.asked_of(assignment))
        if mark := marks.record(assignment, (), asked_id):
            follow_mark(mark, assignment)


def _finish_if_answered(attempt: Attempt) -> bool:
    if position(attempt) < attempt.cases:
        return False
    attempt.finished_at = now()
    results.judge(attempt)
    return True
