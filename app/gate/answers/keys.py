"""A key's answers: which of them still hold, and the work that they are offered as."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Select, select

from app.cases.models import Case, Use
from app.core import db
from app.gate.models import KeyAnswers
from app.projects.ontologies import versions
from app.questions import asking, finals, keyed
from app.questions.context import Context
from app.questions.kinds import together
from app.reading.models import AnswerKey
from ontology import Finding, Ontology, Question, When
from ontology.question import applying
from radquorum.errors import InputError

#: By finding, and then by question.
Answers = dict[str, dict[str, Any]]


def still_asked(now: Ontology, then: Ontology, finding: str) -> list[Question]:
    """Today's questions about it that answers under an earlier tree are answers to."""
    if not (now.is_live(finding) and finding in then):
        return []
    before = {question.id: question for question in then[finding].asked}
    return [q for q in now[finding].asked if q.id in before and q.is_answered_by(before[q.id])]


def present(tree: Ontology, leaves: Sequence[str]) -> list[str]:
    """The findings that have questions among these and their parents, in the tree's order."""
    found = tree.present(id_ for id_ in leaves if id_ in tree)
    return [id_ for id_ in tree.descendants(None) if id_ in found and tree[id_].asked]


def require_present(tree: Ontology, leaves: Sequence[str], finding: str) -> None:
    if finding not in present(tree, leaves):
        raise InputError(f"{tree[finding].name} is not in the key, or has no questions.")


def rows_of(case_id: int) -> Select[KeyAnswers]:
    return select(KeyAnswers).filter_by(case_id=case_id)


def holding(key: AnswerKey, row: KeyAnswers) -> dict[str, Any]:
    """Its answers to today's questions, if the key has its finding."""
    project = key.case.project
    tree = versions.tree(project)
    if row.finding not in tree.present(id_ for id_ in key.present if id_ in tree):
        return {}
    asked = still_asked(tree, versions.tree(project, row.version), row.finding)
    return {q.id: row.contents[q.id] for q in asked if q.id in row.contents}


def of_key(key: AnswerKey) -> Answers:
    found = ((row.finding, holding(key, row)) for row in db.session().scalars(rows_of(key.case_id)))
    return {finding: values for finding, values in found if values}


def finished(case: Case) -> Answers:
    """What the case's own readers and adjudicators have come to."""
    found: Answers = {}
    for final in finals.of_case(case) if case.use == Use.LIVE else ():
        if final.state == "finished":
            found.setdefault(final.finding, {})[final.question.id] = final.value
    return found


def check(
    case: Case, leaves: Sequence[str], given: Mapping[str, Mapping[str, Any]], context: Context
) -> Answers:
    """A key may leave any question out, and then nobody is marked on it."""
    tree = versions.tree(case.project)
    checked = {}
    for name, answers in given.items():
        finding = tree[tree.resolve(name)]
        if answers:
            require_present(tree, leaves, finding.id)
        try:
            checked[finding.id] = together.check(finding.asked, answers, context, whole=False)
        except InputError as error:
            raise InputError(f"{finding.name}: {error}") from error
    return checked


def put(case: Case, answers: Answers, *, is_curated: bool) -> bool:
    """A curator's answers are never replaced by the case's own. Says whether any changed."""
    has_changed, version = False, case.project.ontology_version
    with db.writing() as session:
        rows = {row.finding: row for row in session.scalars(rows_of(case.id))}
        for finding in answers.keys() if is_curated else answers.keys() | rows.keys():
            row = rows.get(finding) or KeyAnswers(case_id=case.id, finding=finding)
            wanted = answers.get(finding, {}), version, is_curated
            stored = row.contents, row.version, row.is_curated
            if stored != wanted and (is_curated or not row.is_curated):
                row.contents, row.version, row.is_curated = wanted
                session.add(row)
                has_changed = True
    return has_changed


def take_up(case: Case) -> bool:
    """Have a live case's key follow its finished answers. Says whether that changed it."""
    return case.use == Use.LIVE and put(case, finished(case), is_curated=False)


def _afterwards(finding: Finding, known: Mapping[str, Any], context: Context) -> list[str]:
    applies, ids = set(applying(finding.asked, known)), list[str]()
    for question in finding.asked:
        if question.when == When.AFTER and (question in applies or question.depends_on in ids):
            ids.append(question.id)
    return [question.id for question in asking.answerable(asking.named(finding, ids), context)]


def serve(key: AnswerKey) -> None:
    """Offer its findings with all that live work would ask of them."""
    tree, wanted = versions.tree(key.case.project), {}
    rows = db.session().scalars(rows_of(key.case_id)).all()
    for row in rows:
        known = {} if key.is_retired else holding(key, row)
        asked = _afterwards(tree[row.finding], known, Context(key.case))
        row.is_served = any(known.get(id_) is not None for id_ in asked)
        if row.is_served:
            wanted[row.finding] = asked
    if rows:
        keyed.serve(key.case, wanted)
