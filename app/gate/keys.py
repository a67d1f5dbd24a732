"""Curating keys: the cases that have a known answer, and what each is used for."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Select, delete, exists, select
from typing_extensions import TypedDict

from app.cases import cases, identity, splits
from app.cases.models import Case, Patient, Split, Status, Use
from app.core import audit, db, events
from app.core.columns import now
from app.core.errors import ConflictError, NotFoundError
from app.gate import examples, marks
from app.gate.answers import keys as answer_keys
from app.gate.answers import marks as answer_marks
from app.gate.models import KeyAnswers, Mark
from app.projects.models import Project
from app.projects.ontologies import versions
from app.questions import proposals
from app.questions.context import Context
from app.questions.models import Stage, Target
from app.reading import reads
from app.reading.models import AnswerKey
from app.work import disclosures
from app.work.models import Assignment, Kind, Purpose, Task
from ontology import Ontology
from radquorum.errors import InputError

KeyUse = Literal["practice", "assessment", "gold"]
USES = (Purpose.PRACTICE, Purpose.ASSESSMENT, Purpose.GOLD)
LONGEST_NOTE = 4000


@dataclass(frozen=True)
class Changed:
    """A key has been saved or retired, and these reads have been marked again."""

    key: AnswerKey
    marked: tuple[Mark, ...]


class KeyRecord(TypedDict):
    case: str
    use: Purpose
    findings: list[str] | None
    note: str
    disputed: list[str]


def use_named(text: str) -> Purpose:
    if text not in USES:
        raise InputError(f"The use is {text[:40]!r}. Give practice, assessment or gold.")
    return Purpose(text)


def of_case(case: Case) -> AnswerKey:
    key = db.session().get(AnswerKey, case.id)
    if key is None:
        raise NotFoundError(f"{case.name} has no key. Add it under Teaching cases.")
    return key


def curatable_case(project: Project, case_id: int) -> Case:
    case = db.session().get(Case, case_id)
    if case is None or case.project_id != project.id:
        raise NotFoundError(f"{project} has no such case.")
    require_curatable(case)
    return case


def or_blank(case: Case, purpose: Purpose) -> AnswerKey:
    """The case's key, or one to fill in, which is stored only once it is saved."""
    return db.session().get(AnswerKey, case.id) or AnswerKey(
        case=case,
        case_id=case.id,
        project_id=case.project_id,
        purpose=purpose,
        present=(),
        note="",
        disputed=(),
        upheld=(),
    )


def listed(project: Project) -> Select[AnswerKey]:
    return select(AnswerKey).filter_by(project_id=project.id).order_by(AnswerKey.case_id)


def servable(project: Project, purpose: Purpose) -> Select[AnswerKey]:
    """The keys that a labeller can be given."""
    return (
        listed(project)
        .filter_by(purpose=purpose, is_retired=False)
        .join(AnswerKey.case)
        .join(Case.patient)
        .where(
            AnswerKey.asked_id.is_not(None), Case.status == Status.READY, splits.OUTSIDE_TEST_SET
        )
    )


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
    if splits.is_in_test_set(case):
        raise ConflictError(
            f"{case.name} belongs to a patient who is reserved or chosen for testing, whose "
            "answers no labeller may meet. Choose another case."
        )
    if proposals.is_prefilled(case):
        raise ConflictError(
            f"Masks on {case.name} began as a model's proposal, so its key would teach and test "
            "the model's outline. Choose another case."
        )
    if case.status != Status.READY:
        raise ConflictError(f"{case.name} is {case.status}, so nobody can read it. Choose another.")


def first_unread(project: Project) -> Case:
    query = (
        select(Case)
        .filter_by(project_id=project.id, status=Status.READY, use=Use.LIVE)
        .join(Patient)
        .where(splits.OUTSIDE_TEST_SET, Case.frozen.is_(None))
        .where(~exists().where(Task.case_id == Case.id, Task.taken > 0))
    )
    case = db.session().scalar(query.order_by(Case.id.desc()).limit(1))
    if case is None:
        raise ConflictError("Every case has been read. Name one, or import more.")
    return case


def curate(
    case: Case,
    purpose: Purpose,
    findings: Collection[str],
    note: str | None = None,
    answers: Mapping[str, Mapping[str, Any]] | None = None,
) -> AnswerKey:
    """Add or change a key. A `note` of None stays as it is, as does a finding not in `answers`.

    The case leaves live work, unless it is an adjudicated case that serves as gold.
    """
    if note and (len(note) > LONGEST_NOTE or "\0" in note):
        raise InputError(f"A teaching note is plain text of up to {LONGEST_NOTE:,} characters.")
    note = note and identity.scrub(case, note)
    context, leaves = Context(case), leaves_named(versions.tree(case.project), findings)
    checked = answer_keys.check(case, leaves, answers or {}, context)
    with context.storing(), db.writing() as session:
        require_curatable(case, purpose)
        tree = versions.tree(case.project)
        key = session.get(AnswerKey, case.id)
        context.register()
        answer_keys.take_up(case)
        answer_keys.put(case, checked, is_curated=True)
        if case.use == Use.LIVE and not (key and purpose == Purpose.GOLD):
            cases.set_use(case, Use.TRAINING)
            case.patient.split = Split.TRAINING
        key = or_blank(case, purpose)
        key.purpose, key.is_retired = purpose, False
        key.note = (key.note or "") if note is None else note.strip()
        key.upheld = tuple(sorted({*key.upheld, *key.disputed}))
        answer(key, leaves_named(tree, findings), tree.leaves)
        audit.record("key.saved", case.name, case.project_id)
        save(key)
    return key


def correct_answers(key: AnswerKey, checked: answer_keys.Answers) -> None:
    with db.writing():
        if answer_keys.put(key.case, checked, is_curated=True):
            audit.record("key.saved", key.case.name, key.project_id)
            save(key)


def follow_answers(case: Case) -> None:
    """A live case's key takes up the answers that its own readers and adjudicators come to."""
    with db.writing() as session:
        key = session.get(AnswerKey, case.id)
        if key and answer_keys.take_up(case):
            events.announce(Changed(key, ()))
            _serve_answers(key)


def follow_tree(project: Project) -> None:
    """Offer and mark the keys' answers by today's questions."""
    finished = select(Target.case_id).filter_by(project_id=project.id, stage=Stage.FINISHED)
    answered = AnswerKey.case_id.in_(select(KeyAnswers.case_id)) | AnswerKey.case_id.in_(finished)
    query = listed(project).where(answered).with_only_columns(AnswerKey.case_id)
    for case_id in db.session().scalars(query).all():
        with db.writing() as session:
            if key := session.get(AnswerKey, case_id):
                answer_keys.take_up(key.case)
                events.announce(Changed(key, ()))
                _serve_answers(key)


def _serve_answers(key: AnswerKey) -> None:
    answer_keys.serve(key)
    answer_marks.mark_again(key)


def answer(key: AnswerKey, present: Iterable[str], answered: Iterable[str]) -> None:
    key.present, key.disputed = tuple(sorted(present)), ()
    key.asked_id = reads.asked_set_id(answered)


def unanswered(key: AnswerKey) -> list[str]:
    """Leaves that came after its answer, or that an adjudicator left indeterminate."""
    leaves = versions.tree(key.case.project).leaves
    answered = set(key.asked.findings if key.asked else leaves)
    return [id_ for id_ in leaves if id_ not in answered]


def save(key: AnswerKey) -> None:
    """Offer a key as it now stands, and rescore everyone who has met it."""
    with db.writing() as session:
        key.changed_by, key.changed_at = audit.actor(), now()
        session.add(key)
        session.flush()
        session.expire(key, ["asked"])
        answer_keys.take_up(key.case)
        _serve_answers(key)
        events.announce(Changed(key, tuple(marks.remark(key))))


def uphold(key: AnswerKey) -> None:
    """The key is right after all: clear its flag, and count its marks again."""
    with db.writing():
        key.upheld, key.disputed = tuple(sorted({*key.upheld, *key.disputed})), ()
        audit.record("key.upheld", key.case.name, key.project_id)
        save(key)


def retire(key: AnswerKey) -> bool:
    """Stop using a key. Says whether its case went back to live work, as an unmet one does."""
    with db.writing() as session:
        case = key.case
        key.is_retired, key.disputed = True, ()
        audit.record("key.retired", case.name, case.project_id)
        save(key)
        events.follow_now()
        met = select(Assignment.id).join(Assignment.task)
        met = met.where(
            Task.case_id == case.id, Assignment.purpose.in_(USES) | (Task.kind == Kind.KEYED)
        )
        if case.use == Use.LIVE or examples.is_example(case) or session.scalar(met.limit(1)):
            return False
        session.delete(key)
        session.execute(delete(KeyAnswers).filter_by(case_id=case.id))
        cases.set_use(case, Use.LIVE)
        _free_patient(case.patient)
    return True


def _free_patient(patient: Patient) -> None:
    """One who was in training only to teach labellers can be tested on again."""
    teaching = select(Case.id).filter_by(patient_id=patient.id, use=Use.TRAINING).limit(1)
    is_spent = patient.fold is not None or patient.is_model_helped
    if patient.split == Split.TRAINING and not (is_spent or db.session().scalar(teaching)):
        patient.split = None


def as_record(key: AnswerKey) -> KeyRecord:
    return {
        "case": key.case.name,
        "use": key.purpose,
        "findings": None if key.asked_id is None else list(key.present),
        "note": key.note,
        "disputed": list(key.disputed),
    }


def shown_to(user_id: int, key: AnswerKey) -> KeyRecord:
    disclosures.record(user_id, [key.case_id] if key.asked_id else [])
    return as_record(key)
