"""The one rule of who may be offered what. Every queue, and every count of one, asks it."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Integer,
    Select,
    Text,
    bindparam,
    cast,
    exists,
    func,
    or_,
    select,
    true,
    type_coerce,
)
from sqlalchemy.orm import aliased

from app.accounts.models import User
from app.cases import splits
from app.cases.models import Case, Patient
from app.core import db
from app.core.columns import later_table, now
from app.core.errors import ForbiddenError
from app.projects.models import Gate, Member
from app.work import disclosures
from app.work.models import HAS_ROOM, IS_SHORT, KINDS, Assignment, Kind, Purpose, State, Task
from app.work.purposes import GATED, ROLE

Condition = ColumnElement[bool]
UNFINISHED = (State.OPEN, State.LAPSED)

_had, _had_task = aliased(Assignment, name="had"), aliased(Task, name="had_task")
_this, _other = aliased(Case, name="this"), aliased(Case, name="other")
_met, _its_panel = aliased(Assignment, name="met"), aliased(Task, name="panel")


class Person(NamedTuple):
    """Whom the rule is about: numbers for one member, or columns for any."""

    member_id: Any
    user_id: Any
    project_id: Any
    #: Only someone who has held several roles can have met a patient in another.
    has_several_roles: Any = True
    #: Without this, what bars them only until they have finished other work is left out.
    is_now: bool = True

    @classmethod
    def of(cls, member: Member) -> "Person":
        return cls(member.id, member.user_id, member.project_id, member.has_several_roles)

    def had(self, case_id: Any, *conditions: Condition) -> Condition:
        """They have an assignment on the case, `_had`, that meets the conditions."""
        found = exists().where(_had.member_id == self.member_id, _had.case_id == case_id)
        return found.where(*conditions).correlate_except(_had, _had_task)

    def had_task(self, case_id: Any, *conditions: Condition) -> Condition:
        return self.had(case_id, _had_task.id == _had.task_id, *conditions)

    def holds(self, task: Any, *conditions: Condition) -> Condition:
        return self.had(task.case_id, _had.task_id == task.id, *conditions)

    def is_blind_to(self, case_id: Any) -> Condition:
        return disclosures.hidden_from(self.user_id, case_id)


def keeps_one_role(person: Person, purpose: Purpose, case_id: Any) -> Condition:
    """They have not met the case's patient in a role other than this purpose's."""
    if person.has_several_roles is False:
        return true()
    # As a join, SQLite would go through all of a member's assignments for each case.
    theirs = select(_other.id).where(_this.id == case_id, _other.patient_id == _this.patient_id)
    theirs = theirs.correlate_except(_this, _other)
    found = exists().where(
        _met.case_id.in_(theirs),
        _met.member_id == person.member_id,
        _met.purpose.in_([each for each in Purpose if ROLE[each] != ROLE[purpose]]),
    )
    kept = ~found.correlate_except(_met)
    if purpose != Purpose.ADJUDICATION:
        visits = later_table("thread_visits").alias()
        visited = visits.c.case_id.in_(theirs), visits.c.member_id == person.member_id
        kept &= ~exists().where(*visited).correlate_except(visits)
    return kept if person.has_several_roles is True else ~person.has_several_roles | kept


def _outside_test_set(case_id: Any) -> Condition:
    found = exists().where(_this.id == case_id, Patient.id == _this.patient_id)
    return found.where(splits.OUTSIDE_TEST_SET).correlate_except(_this, Patient)


def _panel(case_id: Any, *conditions: Condition) -> Condition:
    """The case's panel, `_its_panel`, is open and meets the conditions."""
    found = exists().where(_its_panel.case_id == case_id, _its_panel.kind == Kind.PANEL)
    return found.where(_its_panel.is_open, *conditions).correlate_except(_its_panel)


def _stays_fit(person: Person, kind: Kind, case_id: Any) -> Condition:
    """What must hold from the offer until the answer."""
    fit = keeps_one_role(person, KINDS[kind][0], case_id)
    blind, skipped = person.is_blind_to(case_id), _had.state == State.SKIPPED
    match kind:
        case Kind.PANEL:
            return fit & blind & ~person.had(case_id, skipped | (_had.purpose != Purpose.LIVE))
        case Kind.REREAD:
            return fit & ~person.had(case_id, skipped)
        case Kind.GOLD | Kind.ASSESSMENT:
            elsewhere = person.had(case_id, _had.purpose != KINDS[kind][0])
            return fit & blind & ~elsewhere & _outside_test_set(case_id)
        case Kind.PRACTICE | Kind.KEYED:
            return fit & _outside_test_set(case_id)
        case Kind.REVIEW if person.is_now:
            auditing = (
                (_had_task.kind == Kind.AUDIT) & _had_task.is_open,
                _had.state.in_(UNFINISHED),
            )
            return fit & ~(person.had_task(case_id, *auditing) & blind)
    return fit


def names_readers(batch_id: Any, member_id: Any = None) -> Condition:
    """There is a batch, and it names any readers, or this one."""
    named = later_table("batch_readers").alias()
    batches = select(named.c.batch_id).correlate_except(named)
    if member_id is not None:
        batches = batches.where(named.c.member_id == member_id)
    found: Condition = batch_id.is_not(None) & batch_id.in_(batches)
    return found


def _is_for(person: Person, task: Any) -> Condition:
    """It is asked only of the first offer: to take back live cases would give away the gold."""
    return ~names_readers(task.batch_id) | names_readers(task.batch_id, person.member_id)


def _may_be_told(person: Person, case_id: Any) -> Condition:
    """To be asked about a finding tells them that it was found, so a read in hand goes first."""
    reading = _had.purpose.in_((Purpose.LIVE, Purpose.GOLD)), _had.state == State.OPEN
    return ~person.had(case_id, *reading) if person.is_now else true()


def _has_answered(person: Person, target_id: Any) -> Condition:
    """They answered the target's questions with their read."""
    target = later_table("localisation_targets").alias()
    readers = ";" + type_coerce(target.c.read_by, Text) + ";"
    among = readers.contains(";" + cast(type_coerce(person.member_id, Integer), Text) + ";")
    return exists().where(target.c.id == target_id, among).correlate_except(target)


def _is_barred(person: Person) -> Condition:
    """They have yet to pass the test on questions, or are paused from them."""
    record = later_table("labeller_records").alias()
    barred = record.c.question_gate.in_((Gate.PENDING, Gate.PAUSED, Gate.FAILED))
    return exists().where(record.c.member_id == person.member_id, barred).correlate_except(record)


def _unanswered(case_id: Any) -> Condition:
    target = later_table("localisation_targets").alias()
    found = exists().where(target.c.case_id == case_id, target.c.is_positive)
    return found.where(target.c.stage.in_(("waiting", "open"))).correlate_except(target)


def _may_begin(person: Person, kind: Kind, task: Any) -> Condition:
    """What must also hold when the task is first offered."""
    case_id = task.case_id
    match kind:
        case Kind.PANEL:
            return _is_for(person, task)
        case Kind.REREAD:
            asked = _had_task.kind == Kind.PANEL, _had.ontology_version >= task.since_version
            # Someone who can still read the whole case does that instead.
            may_read = _stays_fit(person, Kind.PANEL, case_id) & _panel(
                case_id, _its_panel.taken < _its_panel.wanted, ~person.holds(_its_panel)
            )
            return _is_for(person, task) & ~person.had_task(case_id, *asked) & ~may_read
        case Kind.GOLD:
            # Whoever has it as gold cannot read it live, so its panel must not be waiting.
            return ~_panel(case_id, _its_panel.done < _its_panel.wanted)
        case Kind.LOCALISATION:
            keyed = person.had_task(case_id, _had_task.kind == Kind.KEYED)
            is_new = ~keyed & ~_has_answered(person, task.target_id)
            return _may_be_told(person, case_id) & is_new & ~_is_barred(person)
        case Kind.KEYED:
            # Whoever has it cannot do the case's live work, so none of that may be waiting.
            live = person.had_task(case_id, _had_task.kind == Kind.LOCALISATION)
            is_waiting = _panel(case_id, _its_panel.done < _its_panel.wanted) | _unanswered(case_id)
            return _may_be_told(person, case_id) & ~live & ~is_waiting
        case Kind.REVIEW:
            first = task.follows_review_id
            same = (_had_task.review_id == first) | (_had_task.follows_review_id == first)
            spoke = _had.state == State.SUBMITTED, _had.place.is_not(None)
            return ~person.had_task(case_id, same, *spoke)
        case Kind.AUDIT:
            # It waits for a colleague who is blind to it. Left out, it would flatter the labels.
            return person.is_blind_to(case_id) | ~_anyone(
                person.project_id,
                kind,
                lambda other: other.is_blind_to(case_id) & _stays_fit(other, kind, case_id),
            )
    return true()


def _anyone(project_id: Any, kind: Kind, condition: Callable[[Person], Condition]) -> Condition:
    return _those(project_id, kind, condition).exists()


def _those(project_id: Any, kind: Kind, condition: Callable[[Person], Condition]) -> Select[int]:
    """The members who can do this kind of work today, and meet a condition on a `Person`."""
    each, member, user = aliased(Member), aliased(Member), aliased(User)
    purpose = KINDS[kind][0]
    # A query of its own, so that they are found once and not for every case.
    able = select(each.id).where(
        each.project_id == project_id,
        type_coerce(each.roles, Text).contains(ROLE[purpose].value),
        user.id == each.user_id,
        ~user.is_disabled,
    )
    if purpose in GATED:
        able = able.where(
            each.gate.in_((Gate.PASSED, Gate.WAIVED)), each.excluded_because.is_(None)
        )
    several = type_coerce(member.roles_held, Text).contains(";")
    person = Person(member.id, member.user_id, project_id, several, is_now=False)
    found = select(member.id).where(member.id.in_(able.correlate(None)), condition(person))
    return found.correlate_except(member)


class _Unmade(NamedTuple):
    """Stands for a task that a queue makes only when someone takes it."""

    case_id: Any
    target_id: Any
    follows_review_id: int = 0


@lru_cache(4096)
def may_start(person: Person, kind: Kind, case_id: Any, target_id: Any = 0) -> Condition:
    """They could take a new task of this kind on the case."""
    return _stays_fit(person, kind, case_id) & _may_begin(person, kind, _Unmade(case_id, target_id))


def _may_take(person: Person, kind: Kind) -> Condition:
    allowed = _stays_fit(person, kind, Task.case_id) & _may_begin(person, kind, Task)
    return (Task.kind == kind) & ~person.holds(Task) & allowed


def new_to(member: Member, *kinds: Kind) -> Select[Task]:
    """The tasks that a member has not had and may take, first choice first."""
    return _new_to(Person.of(member), kinds)


@lru_cache(4096)  # Building it takes longer than running it.
def _new_to(person: Person, kinds: tuple[Kind, ...]) -> Select[Task]:
    query = select(Task).where(Task.project_id == person.project_id, HAS_ROOM)
    allowed = or_(*(_may_take(person, kind) for kind in kinds))
    return query.where(allowed).order_by(Task.priority.desc(), Task.id)


def _is_within_reach(person: Person, kind: Kind, *conditions: Condition) -> Condition:
    """They have it in hand, or it has room and they can take it, or take it up again."""
    has_room = Task.wanted.is_(None) | (Task.taken < Task.wanted)
    resumable = (_had.state == State.LAPSED) & has_room
    held = person.holds(Task, (_had.state == State.OPEN) | resumable, *conditions)
    kept = (Task.kind == kind) & held & _stays_fit(person, kind, Task.case_id)
    return Task.is_open & (kept | (has_room & _may_take(person, kind)))


def waiting_for(member: Member, *kinds: Kind) -> Select[Task]:
    """All that `leases.hand_out` would give a member now. A queue's count is of these."""
    return _waiting_for(Person.of(member), kinds)


@lru_cache(4096)
def _waiting_for(person: Person, kinds: tuple[Kind, ...]) -> Select[Task]:
    is_due = _had.deferred_until.is_(None) | (
        _had.deferred_until <= bindparam("now", callable_=now)
    )
    within_reach = or_(*(_is_within_reach(person, kind, is_due) for kind in kinds))
    query = select(Task).where(Task.project_id == person.project_id, Task.kind.in_(kinds))
    return query.where(Task.wanted.is_(None) | IS_SHORT, within_reach)


@lru_cache(1024)
def beyond_everyone(project_id: int, kind: Kind) -> Select[Task]:
    """The tasks with a free place that nobody in the project can fill."""
    query = select(Task).where(Task.project_id == project_id, Task.kind == kind, HAS_ROOM)
    lapsed = _had.state == State.LAPSED
    return query.where(
        ~_anyone(project_id, kind, lambda person: _is_within_reach(person, kind, lapsed))
    )


@lru_cache(1024)
def beyond_named_readers(project_id: int) -> Select[Task]:
    """The panels with more free places than their batch's named readers can fill."""
    named, lapsed = later_table("batch_readers").alias(), _had.state == State.LAPSED
    theirs = select(named.c.member_id).where(named.c.batch_id == Task.batch_id)

    def can_read(person: Person) -> Condition:
        is_named: Condition = person.member_id.in_(theirs.correlate_except(named))
        return is_named & _is_within_reach(person, Kind.PANEL, lapsed)

    able = _those(project_id, Kind.PANEL, can_read)
    readers = able.with_only_columns(func.count(*able.selected_columns)).scalar_subquery()
    query = select(Task).where(Task.project_id == project_id, Task.kind == Kind.PANEL, HAS_ROOM)
    return query.where(names_readers(Task.batch_id), readers < Task.wanted - Task.taken)


@lru_cache(1024)
def anyone_may_start(project_id: int, kind: Kind, case_id: Any, target_id: Any = 0) -> Condition:
    return _anyone(project_id, kind, lambda person: may_start(person, kind, case_id, target_id))


@lru_cache(1024)
def anyone_may_join(project_id: int, kind: Kind) -> Condition:
    """Someone could take a further place on the `Task`."""
    return _anyone(project_id, kind, lambda person: _may_take(person, kind))


@lru_cache(4096)
def _is_fit(person: Person, kind: Kind) -> Select[bool]:
    return select(_stays_fit(person, kind, bindparam("case")))


def is_still_fit(assignment: Assignment) -> bool:
    """What its holder has seen or done since it was offered may rule it out."""
    query = _is_fit(Person.of(assignment.member), assignment.task.kind)
    return bool(db.session().scalar(query, {"case": assignment.case_id}))


def require_fit(assignment: Assignment) -> None:
    if not is_still_fit(assignment):
        raise ForbiddenError(
            "You have met this case or its patient in other work, so it is no longer open to you. "
            "Take the next one."
        )
