"""Editing a finding's questions in the draft."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from app.core import db
from app.core.errors import NotFoundError
from app.projects.models import Project
from app.projects.ontologies import drafts
from ontology import OntologyError, Question, QuestionKind
from ontology.fields import id_from

#: The fields that only some kinds of question have, and those kinds.
KINDS_WITH = {
    "options": ("choice", "choices", "grade"),
    "unit": ("number",),
    "min": ("number",),
    "max": ("number",),
    "tolerance": ("number", "slice"),
    "mark": ("lesions",),
    "questions": ("lesions",),
}


def spare_fields(kind: str) -> dict[str, None]:
    """Empties the fields that a kind does not have."""
    return {field: None for field, kinds in KINDS_WITH.items() if kind not in kinds}


@dataclass(frozen=True)
class Place:
    """A list of questions: a finding's own, or those about each lesion of its question `of`."""

    project: Project
    finding: str
    of: str | None = None

    def questions(self) -> tuple[Question, ...]:
        (draft := drafts.of(self.project)).require(self.finding)
        own = draft.tree[self.finding].questions
        if self.of is None:
            return own
        lesions = own[_position(own, self.of)]
        if lesions.kind != QuestionKind.LESIONS:
            raise OntologyError(f"“{lesions.name}” marks no lesions, so it has no questions.")
        return lesions.questions

    def find(self, id_: str) -> Question:
        questions = self.questions()
        return questions[_position(questions, id_)]

    def versioned_as(self, id_: str) -> str:
        """A lesion's questions keep or change their meaning together with their lesions."""
        return f"{self.finding}/{self.of or id_}"


def _position(questions: tuple[Question, ...], id_: str) -> int:
    ids = [question.id for question in questions]
    if id_ not in ids:
        known = f"There are: {', '.join(ids)}." if ids else "There are none yet."
        raise NotFoundError(f"No question has the id {id_[:100]!r}. {known}")
    return ids.index(id_)


@contextmanager
def _editing(place: Place) -> Iterator[list[dict[str, Any]]]:
    """The place's questions as entries. What they have become is checked and saved."""
    with db.writing():
        entries = [dict(question.to_dict()) for question in place.questions()]
        yield entries
        if place.of:
            update(Place(place.project, place.finding), place.of, {"questions": entries})
        else:
            drafts.update(place.project, place.finding, {"questions": entries})


def add(place: Place, entry: Mapping[str, Any]) -> str:
    """Ask a new question last. With no `id`, it takes one from its name."""
    id_ = str(entry.get("id") or id_from(str(entry.get("name") or "")))
    with _editing(place) as entries:
        tree = drafts.of(place.project).tree
        if place.finding not in tree.leaves:
            raise OntologyError(
                f"Readers do not tick “{tree[place.finding].name}” itself. Ask the question of "
                "a finding that they do tick."
            )
        # Publishing finds out whether the answers to a retired namesake still hold.
        entries[:] = [each for each in entries if not (each["retired"] and each["id"] == id_)]
        entries.append({**entry, "id": id_})
    return id_.strip()


def update(place: Place, id_: str, values: Mapping[str, Any], edit: str | None = None) -> None:
    """Change some fields. `edit` says whether that changes its wording or its meaning."""
    if values.get("id", id_) != id_:
        raise OntologyError("An id never changes. Change the name instead.")
    if not str(values.get("name", id_) or "").strip():
        raise OntologyError("Give the question a name.")
    with db.writing():
        with _editing(place) as entries:
            entry = entries[_position(place.questions(), id_)]
            entry |= spare_fields(values.get("kind", entry["kind"])) | dict(values)
        if edit:
            drafts.classify(place.project, {place.versioned_as(id_): edit})


def remove(place: Place, id_: str) -> None:
    """Stop asking it. Publishing keeps it, retired, if it has ever been asked."""
    with _editing(place) as entries:
        del entries[_position(place.questions(), id_)]


def move_up(place: Place, id_: str) -> None:
    """Ask it before the question that now comes before it."""
    with _editing(place) as entries:
        at = _position(place.questions(), id_)
        before = [number for number in range(at) if not entries[number]["retired"]]
        entries.insert(max(before, default=0), entries.pop(at))
