"""Curating keys: the cases that have a known answer, and what each is used for."""

import secrets
from collections.abc import Collection, Iterable
from typing import Any

from blinker import Signal
from sqlalchemy import Select, exists, func, select

from app.cases import cases
from app.cases.models import Case, Patient, Split, Status, Use
from app.core import audit, db
from app.core.columns import now
from app.core.errors import ConflictError, NotFoundError
from app.projects.models import Project
from app.projects.ontologies import versions
from app.qualification import marks, sightings
from app.qualification.models import Key
from app.reading import examples, reads
from app.work import tasks
from app.work.models import Assignment, Purpose, Task
from ontology import Ontology
from radquorum.errors import InputError

USES = (Purpose.PRACTICE, Purpose.ASSESSMENT, Purpose.GOLD)
LONGEST_NOTE = 4000

#: Sent with a key and its `marked` reads, inside the transaction that changes or retires it.
changed = Signal()


def use_named(text: str) -> Purpose:
    if text not in USES:
        raise InputError(f"The use is {text[:40]!r}. Give practice, assessment or gold.")
    return Purpose(text)


def of_case(case: Case) -> Key:
    key = db.session().get(Key, case.id)
    if key is None:
        raise NotFoundError(f"{case.name} has no key. Add it on the Training page.")
    return key


def by_id(project: Project, case_id: int) -> Key:
    key = db.session().get(Key, case_id)
    if key is None or key.project_id != project.id:
        raise NotFoundError(f"{project} has no such key.")
    return key


def listed(project: Project) -> Select[Key]:
    return select(Key).filter_by(project_id=project.id).order_by(Key.case_id)


def servable(project: Project, purpose: Purpose) -> Select[Key]:
    """The keys that a labeller can be given."""
    return (
        listed(project)
        .filter_by(purpose=purpose, is_retired=False)
        .join(Key.case)
        .join(Case.patient)
        .where(Key.asked_id.is_not(None), Case.status == Status.READY, sightings.OUTSIDE_TEST_SET)
    )


def count(query: Select[Any]) -> int:
    counting = query.with_only_columns(func.count(), maintain_column_froms=True)
    return db.session().scalar(counting.order_by(None)) or 0


def leaves_named(tree: Ontology, names: Iterable[str]) -> tuple[str, ...]:
    """From ids, names or synonyms."""
    found = sorted({tree.resolve(name) for name in names})
    for id_ in found:
        if id_ not in tree.leaves:
            kinds = ", ".join(tree.leaves_under(id_)[:3])
            remedy = f"Name the kind, such as {kinds}." if kinds else "It is retired."
            raise InputError(f"Labellers are not asked about '{id_}' itself. {remedy}")
    return tuple(found)


def require_curatable(case: Case, purpose: Purpose = Purpose.PRACTICE) -> None:
    if purpose != Purpose.PRACTICE and examples.is_example(case):
        raise ConflictError(
            f"{case.name} has been an example of a finding, so its answer is known. "
            "Use it for practice, or choose another case."
        )
    if sightings.is_in_test_set(case):
        raise ConflictError(
            f"{case.name} belongs to a test patient, whose answers no labeller may meet. "
            "Choose another case."
        )
    if case.status != Status.READY:
        raise ConflictError(f"{case.name} is {case.status}, so nobody can read it. Choose another.")


def refuse_example(case: Case) -> None:
    """An example is shown to everyone, which would give a hidden answer away."""
    key = db.session().get(Key, case.id)
    if key and key.purpose != Purpose.PRACTICE and not key.is_retired:
        raise ConflictError(
            f"{case.name} is in use for {key.purpose}, so its answer must stay hidden. "
            "Retire its key on the Training page first, or choose another case."
        )


def first_unread(project: Project) -> Case:
    query = (
        select(Case)
        .filter_by(project_id=project.id, status=Status.READY, use=Use.LIVE)
        .join(Patient)
        .where(sightings.OUTSIDE_TEST_SET, Case.frozen.is_(None))
        .where(~exists().where(Task.case_id == Case.id, Task.taken > 0))
    )
    case = db.session().scalar(query.order_by(Case.id.desc()).limit(1))
    if case is None:
        raise ConflictError("Every case has been read. Name one, or import more.")
    return case


def curate(
    case: Case, purpose: Purpose, findings: Collection[str] | None, note: str | None = None
) -> Key:
    """Add or change a key. `findings` or `note` of None leaves that part as it is.

    The case leaves live work, unless it is an adjudicated case that serves as gold.
    """
    if note and (len(note) > LONGEST_NOTE or "\0" in note):
        raise InputError(f"A teaching note is plain text of up to {LONGEST_NOTE:,} characters.")
    with db.writing() as session:
        require_curatable(case, purpose)
        tree = versions.tree(case.project)
        key = session.get(Key, case.id)
        if case.use == Use.LIVE and not (key and purpose == Purpose.GOLD):
            cases.set_use(case, Use.TRAINING)
            case.patient.split = Split.TRAINING
        key = key or Key(case=case, project_id=case.project_id, present=(), disputed=(), upheld=())
        key.purpose, key.is_retired = purpose, False
        key.note = (key.note or "") if note is None else note.strip()
        if findings is not None:
            key.upheld = tuple(sorted({*key.upheld, *key.disputed}))
            answer(key, leaves_named(tree, findings), tree.leaves)
        audit.record("key.saved", case.name, case.project_id)
        save(key)
    return key


def answer(key: Key, present: Iterable[str], answered: Iterable[str]) -> None:
    key.present, key.disputed = tuple(sorted(present)), ()
    key.asked_id = reads.asked_set_id(answered)


def unanswered(key: Key) -> list[str]:
    """Leaves that came after its answer, or that an adjudicator left indeterminate."""
    leaves = versions.tree(key.case.project).leaves
    answered = set(key.asked.findings if key.asked else leaves)
    return [id_ for id_ in leaves if id_ not in answered]


def save(key: Key) -> None:
    """Offer a key as it now stands, and rescore everyone who has met it."""
    with db.writing() as session:
        key.changed_by, key.changed_at = audit.actor(), now()
        session.add(key)
        session.flush()
        session.expire(key, ["asked"])
        offer(key)
        changed.send(key, marked=marks.remark(key))


def offer(key: Key) -> None:
    """Keep a case's tasks in step with its key."""
    offered = key.asked_id is not None and not key.is_retired
    theirs = select(Task).filter_by(case_id=key.case_id, is_withdrawn=False)
    for task in db.session().scalars(theirs.where(Task.purpose.in_(USES))).all():
        # A gold case in hand is left to be finished, as a live one would be.
        if task.purpose == Purpose.GOLD and not (offered and key.purpose == Purpose.GOLD):
            task.is_withdrawn, task.is_open = True, False
        elif task.purpose != key.purpose or not offered:
            tasks.withdraw(task)
    if offered and key.purpose != Purpose.ASSESSMENT:
        # Gold is drawn at random, by a random point in the order of priority.
        priority = secrets.SystemRandom().random() if key.purpose == Purpose.GOLD else 0
        tasks.ensure(key.case, key.purpose, wanted=None, priority=priority)


def uphold(key: Key) -> None:
    """The key is right after all: clear its flag, and count its marks again."""
    with db.writing():
        key.upheld, key.disputed = tuple(sorted({*key.upheld, *key.disputed})), ()
        audit.record("key.upheld", key.case.name, key.project_id)
        save(key)


def retire(key: Key) -> bool:
    """Stop using a key. Says whether its case went back to live work, as an unmet one does."""
    with db.writing() as session:
        case = key.case
        key.is_retired, key.disputed = True, ()
        audit.record("key.retired", case.name, case.project_id)
        save(key)
        met = (
            select(Assignment.id)
            .join(Assignment.task)
            .where(Task.case_id == case.id, Task.purpose.in_(USES))
        )
        if case.use == Use.LIVE or examples.is_example(case) or session.scalar(met.limit(1)):
            return False
        session.delete(key)
        cases.set_use(case, Use.LIVE)
    return True


def as_record(key: Key) -> dict[str, Any]:
    return {
        "case": key.case.name,
        "use": key.purpose.value,
        "findings": None if key.asked_id is None else list(key.present),
        "note": key.note,
        "disputed": list(key.disputed),
    }


def shown_to(user_id: int, key: Key) -> dict[str, Any]:
    sightings.record(user_id, [key.case_id])
    return as_record(key)
