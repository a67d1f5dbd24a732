"""Edits to a tree. Each gives a new tree, or says which rule it would break."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from ontology.fields import OntologyError, id_from
from ontology.finding import Finding
from ontology.tree import Ontology


def add(tree: Ontology, entry: Mapping[str, Any]) -> tuple[Ontology, str]:
    """The tree with a new last child of the entry's parent, and its id."""
    name = entry.get("name")
    if not isinstance(name, str) or not name.strip():
        raise OntologyError("Give the finding a name.")
    finding = Finding.from_dict({**entry, "id": entry.get("id") or id_from(name)})
    return tree.with_findings([*tree.findings, finding]), finding.id


def update(tree: Ontology, id_: str, values: Mapping[str, Any]) -> Ontology:
    """Change some fields. A new `parent` moves the finding, with all that is below it."""
    if values.get("id", id_) != id_:
        raise OntologyError("An id never changes. Change the name instead.")
    if not str(values.get("name", id_) or "").strip():
        raise OntologyError("Give the finding a name.")
    changed = Finding.from_dict(tree[id_].to_dict() | dict(values))
    return tree.with_findings(changed if each.id == id_ else each for each in tree.findings)


def split(tree: Ontology, id_: str, names: Iterable[str]) -> Ontology:
    """Turn a leaf into a parent of these kinds, which start with its criticality and questions."""
    kinds = [name for name in names if name.strip()]
    if id_ not in tree.leaves:
        raise OntologyError(f"{tree[id_].name} is not a leaf. Add findings under it instead.")
    if not 2 <= len(kinds) <= 50:
        raise OntologyError("Name from 2 to 50 kinds, which together cover the whole finding.")
    shared = {field: getattr(tree[id_], field) for field in ("criticality", "side", "mask")}
    shared["questions"] = [each.to_dict() for each in tree[id_].questions if not each.retired]
    for name in kinds:
        tree, _ = add(tree, shared | {"name": name, "parent": id_})
    return tree


def retire(tree: Ontology, id_: str) -> Ontology:
    """Stop asking about a finding and all below it."""
    return _set_retired(tree, {id_, *tree.descendants(id_)}, True)


def restore(tree: Ontology, id_: str) -> Ontology:
    """Ask again about a retired finding and all below it, except those that have a successor."""
    replaced = {finding.replaces: finding for finding in tree.findings}
    if id_ in replaced:
        raise OntologyError(f"'{replaced[id_].id}' has taken its place. Edit that one instead.")
    below = set(tree.descendants(id_, retired=True)).difference(replaced)
    return _set_retired(tree, {id_, *tree.ancestors(id_), *below}, False)


def retire_emptied(tree: Ontology, groups: Collection[str]) -> Ontology:
    """Retire those of `groups` that have no child left, which readers would otherwise be asked."""
    while emptied := set(groups).intersection(tree.leaves):
        tree = _set_retired(tree, emptied, True)
    return tree


def _set_retired(tree: Ontology, ids: Collection[str], retired: bool) -> Ontology:
    return tree.with_findings(
        replace(each, retired=retired) if each.id in ids else each for each in tree.findings
    )
