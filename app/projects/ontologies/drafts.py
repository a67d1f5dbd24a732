"""Editing the next version of a project's tree, and publishing it."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from typing_extensions import TypedDict

from app.core import audit, db
from app.core.columns import now
from app.core.errors import ConflictError, NotFoundError
from app.projects.models import Project
from app.projects.ontologies import answered, versions
from app.projects.ontologies.models import OntologyDraft, OntologyVersion
from ontology import Ontology, Question, editing
from ontology.changes import Change, ChangeRecord, compare
from ontology.succession import MEANING, WORDING, Succession, keep_ids, succeed
from radquorum.errors import InputError


@dataclass
class Draft:
    tree: Ontology
    kinds: dict[str, str]

    def require(self, id_: str) -> None:
        if id_ not in self.tree:
            raise NotFoundError(f"No finding has the id {id_[:100]!r}.")


def _wording(tree: Ontology, name: str) -> list[str] | None:
    """The definitions that go by a name, `FINDING` or `FINDING/QUESTION`, if that is asked."""
    id_, _, question_id = name.partition("/")
    if not tree.is_live(id_):
        return None
    if not question_id:
        return [tree[id_].definition]
    asked = [question for question in tree[id_].asked if question.id == question_id]
    return [each.definition for q in asked for each in (q, *q.questions)] or None


class DraftChanges(TypedDict):
    changes: list[ChangeRecord]
    #: The findings, and as `FINDING/QUESTION` the questions, whose new definition has yet to be
    #: called a new wording or a new meaning.
    undecided: Sequence[str]
    digest: str


@dataclass(frozen=True)
class Review:
    """What publishing would do."""

    current: Ontology
    draft: Draft
    succession: Succession
    changes: list[Change]
    #: Differs whenever the outcome would, so that what is published is what was reviewed.
    digest: str

    def edited_questions(self, change: Change) -> Iterator[tuple[str, Question]]:
        """The published questions that a change rewrites, each with its `FINDING/QUESTION`."""
        if change.id and change.id == change.was:
            published = {each.id: each for each in self.current[change.id].questions}
            for question in self.draft.tree[change.id].asked:
                name = f"{change.id}/{question.id}"
                is_edited = published.get(question.id, question) != question
                if is_edited or name in (*self.succession.forced, *self.draft.kinds):
                    yield name, question

    def to_dict(self) -> DraftChanges:
        return {
            "changes": [change.to_dict() for change in self.changes],
            "undecided": self.succession.undecided,
            "digest": self.digest,
        }


def stored(project: Project) -> OntologyDraft | None:
    return db.session().get(OntologyDraft, project.id)


def of(project: Project) -> Draft:
    """Until the first edit, the draft is the current version."""
    if row := stored(project):
        return Draft(Ontology.from_dict(row.document), dict(row.kinds))
    return Draft(versions.tree(project), {})


@contextmanager
def _editing(project: Project, action: str, subject: str) -> Iterator[Draft]:
    with db.writing() as session:
        draft, current = of(project), versions.tree(project)
        before, decided = draft.tree, dict(draft.kinds)
        yield draft
        # What was never published can simply go.
        tree = draft.tree.with_findings(
            f for f in draft.tree.findings if not f.retired or _was_published(draft, current, f.id)
        )
        tree = keep_ids(current, tree)
        # Whoever called an edit "wording" had not seen any later one.
        kinds = {
            name: kind
            for name, kind in draft.kinds.items()
            if (wording := _wording(tree, name))
            and name.partition("/")[0] in current
            and (kind == MEANING or name not in decided or wording == _wording(before, name))
        }
        row = stored(project) or OntologyDraft(project_id=project.id)
        row.document, row.kinds = dict(tree.to_dict()), kinds
        row.edited_by, row.edited_at = audit.actor(), now()
        session.add(row)
        audit.record(f"ontology.{action}", subject[:200], project.id)


def _was_published(draft: Draft, current: Ontology, id_: str) -> bool:
    """Whether it, or anything that hangs from it, is in the current version."""
    successor = any(finding.replaces == id_ for finding in draft.tree.findings)
    return successor or any(
        each in current for each in (id_, *draft.tree.descendants(id_, retired=True))
    )


def replace(project: Project, tree: Ontology) -> None:
    """Make an imported tree the draft. Published findings that it omits will be retired."""
    with _editing(project, "imported", tree.name) as draft:
        draft.tree, draft.kinds = tree, {}


def describe(project: Project, name: str, description: str) -> None:
    with _editing(project, "edited", "the description") as draft:
        about = {"name": name, "description": "\n".join(description.splitlines())}
        draft.tree = Ontology.from_dict(draft.tree.to_dict() | about)


def add(project: Project, entry: Mapping[str, Any]) -> str:
    with _editing(project, "added", repr(entry.get("name"))) as draft:
        draft.tree, id_ = editing.add(draft.tree, entry)
    return id_


def update(project: Project, id_: str, values: Mapping[str, Any], kind: str | None = None) -> None:
    """Change a finding's fields. `kind` says whether that changes its wording or its meaning."""
    with db.writing():
        with _editing(project, "edited", id_) as draft:
            draft.require(id_)
            edited = editing.update(draft.tree, id_, values)
            draft.tree = _without_emptied(project, draft, edited)
        if kind:
            classify(project, {id_: kind})


def split(project: Project, id_: str, names: Iterable[str]) -> None:
    with _editing(project, "split", id_) as draft:
        draft.require(id_)
        draft.tree = editing.split(draft.tree, id_, names)


def retire(project: Project, id_: str) -> None:
    with _editing(project, "retired", id_) as draft:
        draft.require(id_)
        draft.tree = _without_emptied(project, draft, editing.retire(draft.tree, id_))


def restore(project: Project, id_: str) -> None:
    with _editing(project, "restored", id_) as draft:
        draft.require(id_)
        draft.tree = editing.restore(draft.tree, id_)


def _without_emptied(project: Project, draft: Draft, edited: Ontology) -> Ontology:
    groups = set(versions.tree(project).parents).intersection(draft.tree.parents)
    return editing.retire_emptied(edited, groups)


def classify(project: Project, kinds: Mapping[str, str]) -> None:
    """Say of each finding's or question's edit whether it changes the wording or the meaning."""
    with _editing(project, "classified", ", ".join(map(repr, kinds))) as draft:
        for name, kind in kinds.items():
            draft.require(name.partition("/")[0])
            if "/" in name and not _wording(draft.tree, name):
                raise NotFoundError(f"The draft asks no question {name[:200]!r}.")
            if kind not in (WORDING, MEANING):
                raise InputError(f"An edit is of {WORDING!r} or of {MEANING!r}.")
        draft.kinds |= kinds


def discard(project: Project) -> None:
    with db.writing() as session:
        if row := stored(project):
            session.delete(row)
            audit.record("ontology.discarded", "the draft", project.id)


def review(project: Project) -> Review:
    draft, current = of(project), versions.tree(project)
    succession = succeed(current, draft.tree, draft.kinds, partial(answered.among, project))
    outcome = json.dumps([project.ontology_version, succession.tree.to_dict()])
    digest = hashlib.sha256(outcome.encode()).hexdigest()[:16]
    return Review(current, draft, succession, compare(current, succession.tree), digest)


def pending(project: Project) -> OntologyDraft | None:
    """The draft, if publishing it would change anything."""
    draft = stored(project)
    return draft if draft and review(project).changes else None


def publish(
    project: Project,
    signed_off_by: str,
    note: str = "",
    *,
    kinds: Mapping[str, str] | None = None,
    digest: str | None = None,
) -> OntologyVersion:
    """Publish the draft: with a review's `digest`, only if it has not changed since."""
    with db.writing():
        if digest is not None and digest != review(project).digest:
            raise ConflictError("The draft has changed since you saw it. Review it again.")
        if kinds:
            classify(project, kinds)
        reviewed = review(project)
        if not reviewed.changes:
            raise ConflictError("The draft is the same as the current version. Edit it first.")
        if undecided := reviewed.succession.undecided:
            listed = ", ".join(undecided[:10]) + ", …" * (len(undecided) > 10)
            raise ConflictError(
                f"Say whether each new definition changes the wording or the meaning: {listed}."
            )
        version = versions.publish(project, reviewed.succession.tree, note)
        versions.sign_off(version, signed_off_by)
        db.session().delete(stored(project))
    return version
