"""The difference between two versions of a tree."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

from typing_extensions import TypedDict

from ontology import question_words
from ontology.finding import Finding
from ontology.question import MASK, SIDE
from ontology.tree import Ontology

#: A change has the first of these kinds that fits it.
KINDS = (
    "meaning",
    "split",
    "added",
    "restored",
    "questions",
    "retired",
    "moved",
    "wording",
    "settings",
    "order",
)
_FLAGS = {SIDE.id, MASK.id}
_WORDS = ("name", "definition", "synonyms")
_COMPARED = (*_WORDS, "parent", "criticality", "side", "mask", "questions", "codes")


class Edit(NamedTuple):
    field: str
    before: str
    after: str

    def pieces(self) -> list[tuple[str, str]]:
        """The text in runs of words, each marked `same`, `removed` or `added`."""
        old, new = (re.findall(r"\S+\s*", f"{text} ") for text in (self.before, self.after))
        pieces = []
        for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
            pieces.append(("same" if tag == "equal" else "removed", "".join(old[start:end])))
            pieces.append(("added", "" if tag == "equal" else "".join(new[new_start:new_end])))
        return [piece for piece in pieces if piece[1]]


class EditRecord(TypedDict):
    before: str
    after: str


class ChangeRecord(TypedDict):
    kind: str
    id: str | None
    was: str | None
    name: str
    #: By field.
    edits: dict[str, EditRecord]


@dataclass(frozen=True)
class Change:
    kind: str
    #: None for the tree as a whole.
    id: str | None
    name: str
    edits: tuple[Edit, ...] = ()
    #: Its id in the earlier version, if it was there.
    was: str | None = None

    def to_dict(self) -> ChangeRecord:
        edits = {
            edit.field: EditRecord(before=edit.before, after=edit.after) for edit in self.edits
        }
        return {
            "kind": self.kind,
            "id": self.id,
            "was": self.was,
            "name": self.name,
            "edits": edits,
        }


def compare(before: Ontology, after: Ontology) -> list[Change]:
    """What changed, the weightiest kind first. The versions need not be neighbours."""
    was = {id_: _earlier_id(before, after, id_) for id_ in after.descendants(None)}
    changes = [change for id_ in was if (change := _change(before, after, id_, was))]
    continued = set(was.values())
    changes += [
        Change("retired", id_, before[id_].name, was=id_)
        for id_ in before.descendants(None)
        if id_ not in continued
    ]
    about = [
        Edit(key, getattr(before, key), getattr(after, key)) for key in ("name", "description")
    ]
    if edits := tuple(edit for edit in about if edit.before != edit.after):
        changes.append(Change("wording", None, "The tree as a whole", edits))
    for parent in (None, *filter(before.is_live, after.parents)):
        old, new = before.children(parent), after.children(parent)
        if [id_ for id_ in old if id_ in new] != [id_ for id_ in new if id_ in old]:
            changes.append(Change("order", parent, after[parent].name if parent else "Top level"))
    return sorted(changes, key=lambda change: KINDS.index(change.kind))


def _earlier_id(before: Ontology, after: Ontology, id_: str) -> str | None:
    earlier: str | None = id_
    for _ in after.findings:
        if earlier is None or earlier in before:
            return earlier
        earlier = after[earlier].replaces
    return None


def _shown(tree: Ontology, finding: Finding, field: str) -> str:
    value = getattr(finding, field)
    if field == "parent":
        return tree[value].name if value else "the top level"
    if field == "questions":
        return "\n".join(question_words.lines(value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "; ".join(map(str, value)) if isinstance(value, tuple) else str(value)


def _change(
    before: Ontology, after: Ontology, id_: str, was: dict[str, str | None]
) -> Change | None:
    new, old_id = after[id_], was[id_]
    if old_id is None:
        edits = [Edit(field, "", _shown(after, new, field)) for field in _COMPARED[1:]]
        return Change("added", id_, new.name, tuple(edit for edit in edits if edit.after))
    old = before[old_id]
    moved = old.parent != (new.parent and (was[new.parent] or new.parent))
    edits = [
        Edit(field, _shown(before, old, field), _shown(after, new, field))
        for field in _COMPARED
        if (moved if field == "parent" else getattr(old, field) != getattr(new, field))
    ]
    fits = {
        "meaning": old_id != id_,
        "split": old_id in before.leaves and bool(after.children(id_)),
        "restored": old.retired,
        "questions": bool({q.id for q in new.asked} - {q.id for q in old.asked} - _FLAGS),
        "moved": moved,
        "wording": any(edit.field in _WORDS for edit in edits),
        "settings": bool(edits),
    }
    kind = next((kind for kind in fits if fits[kind]), None)
    return Change(kind, id_, new.name, tuple(edits), old_id) if kind else None
