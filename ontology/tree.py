"""A checked, immutable tree of findings."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from typing import Any

from typing_extensions import TypedDict

from ontology.fields import OntologyError, refuse_unknown
from ontology.finding import Finding, FindingRecord
from ontology.yaml_text import dump

MOST_FINDINGS = 5000
MOST_LEVELS = 12


def _key(text: str) -> str:
    return " ".join(text.replace("_", " ").split()).casefold()


def _run_together(key: str) -> str:
    """With no space or hyphen between letters. Beside a digit they matter: C1-2 is not C12."""
    return re.sub(r"(?<=[^\W\d])[ -]+(?=[^\W\d])", "", key)


class TreeRecord(TypedDict):
    name: str
    description: str
    findings: list[FindingRecord]


class Ontology:
    """Readers are asked the `leaves`; the `parents` follow from them.

    A retired finding stays in `findings`, so that old reads keep their meaning. Everything
    that lists ids leaves it out, unless asked with `retired=True`.
    """

    def __init__(
        self,
        name: str,
        findings: Iterable[Finding],
        description: str = "",
        *,
        places: Sequence[str] = (),
    ) -> None:
        """`places` says where each finding was written ("line 7"), for errors."""
        self.name, self.description = name, description
        given = list(findings)
        if len(given) > MOST_FINDINGS:
            raise OntologyError(
                f"There are {len(given):,} findings; the most is {MOST_FINDINGS:,}."
            )
        self._by_id = {finding.id: finding for finding in given}
        self._children: dict[str | None, list[str]] = {id_: [] for id_ in (None, *self._by_id)}
        seen: dict[tuple[str, str], Finding] = {}
        for index, finding in enumerate(given):
            if fault := self._fault(finding, seen):
                raise _located(finding.id, places[index] if places else "", fault)
            self._children[finding.parent].append(finding.id)
        self.findings = tuple(self._by_id[id_] for id_ in self.descendants(None, retired=True))
        live = self.descendants(None)
        self.leaves = tuple(id_ for id_ in live if not self.children(id_))
        self.parents = tuple(id_ for id_ in live if self.children(id_))
        if not self.leaves:
            raise OntologyError("There is no finding to ask about. Add at least one.")

    def _fault(self, finding: Finding, seen: dict[tuple[str, str], Finding]) -> str | None:
        # Letter case is ignored wherever people type a finding, so it cannot tell two apart.
        if other := seen.get(("id", _key(finding.id))):
            return f"The id is already used by '{other.name}'. Give each finding its own."
        seen["id", _key(finding.id)] = finding
        if not finding.retired:
            if other := seen.get(("name", _key(finding.name))):
                return f"'{other.id}' has the same name. Readers must be able to tell them apart."
            seen["name", _key(finding.name)] = finding
        for field, id_ in (("parent", finding.parent), ("replaces", finding.replaces)):
            if id_ is not None and id_ not in self:
                return f"'{field}' names '{id_}', which is not an id.{_suggest(id_, self._by_id)}"
        if finding.replaces and (
            finding.replaces == finding.id or not self[finding.replaces].retired
        ):
            return f"It replaces '{finding.replaces}', which must be another, retired finding."
        if finding.parent and self[finding.parent].retired and not finding.retired:
            return f"Its parent '{finding.parent}' is retired. Retire it too, or move it."
        above = finding.parent
        for _ in range(MOST_LEVELS):
            if above is None or above not in self:
                return None
            if above == finding.id:
                return "It is its own ancestor. Give it another parent."
            above = self[above].parent
        return f"Its parents form a loop, or go more than {MOST_LEVELS} levels deep."

    def __getitem__(self, id_: str) -> Finding:
        return self._by_id[id_]

    def __contains__(self, id_: object) -> bool:
        return id_ in self._by_id

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ontology) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash(self.findings)

    def __repr__(self) -> str:
        return f"<Ontology {self.name!r}: {len(self.leaves)} leaves, {len(self.parents)} parents>"

    def get(self, id_: str) -> Finding | None:
        return self._by_id.get(id_)

    def is_live(self, id_: str) -> bool:
        return id_ in self and not self[id_].retired

    def with_findings(self, findings: Iterable[Finding]) -> "Ontology":
        return Ontology(self.name, findings, self.description)

    def children(self, id_: str | None, *, retired: bool = False) -> tuple[str, ...]:
        """The findings directly under one; under None, the roots."""
        return tuple(child for child in self._children[id_] if retired or not self[child].retired)

    def ancestors(self, id_: str) -> tuple[str, ...]:
        """Nearest first."""
        parent = self[id_].parent
        return () if parent is None else (parent, *self.ancestors(parent))

    def descendants(self, id_: str | None, *, retired: bool = False) -> tuple[str, ...]:
        return tuple(
            below
            for child in self.children(id_, retired=retired)
            for below in (child, *self.descendants(child, retired=retired))
        )

    def leaves_under(self, id_: str) -> tuple[str, ...]:
        """The asked leaves at or below a finding: a leaf gives itself."""
        return tuple(
            below
            for below in (id_, *self.descendants(id_))
            if not self[below].retired and not self.children(below)
        )

    def weight(self, id_: str) -> float:
        """What an error costs: 1, 2, 4, 8 or 16 by criticality. A parent takes its worst leaf's."""
        return 2.0 ** (max(self[leaf].criticality for leaf in self.leaves_under(id_) or [id_]) - 1)

    def answered(self, asked: Collection[str]) -> frozenset[str]:
        """The findings that are absent when a reader who was asked these ticks nothing.

        `asked` may come from any version. A parent is answered if it was asked while it was
        still a leaf, or if all its children are answered.
        """
        answered = {id_ for id_ in asked if id_ in self}
        for parent in reversed(self.parents):
            if answered.issuperset(self.children(parent)):
                answered.add(parent)
        return frozenset(answered)

    def present(self, ticked: Iterable[str]) -> frozenset[str]:
        """The ticked findings, retired or not, with all their ancestors."""
        return frozenset(each for id_ in ticked for each in (id_, *self.ancestors(id_)))

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        """By spelling. An id beats a name, a name a synonym, and live beats retired."""
        spellings = {_key(id_): [id_] for id_ in self._by_id}
        for retired in (False, True):
            for by_name in (True, False):
                tier: dict[str, list[str]] = {}
                for finding in self.findings:
                    if finding.retired == retired:
                        for key in set(map(_key, [finding.name] if by_name else finding.synonyms)):
                            tier.setdefault(key, []).append(finding.id)
                spellings = tier | spellings
        return spellings

    @cached_property
    def _joined_spellings(self) -> dict[str, list[str]]:
        joined: dict[str, list[str]] = {}
        for key, ids in self._spellings.items():
            known = joined.setdefault(_run_together(key), [])
            known += [id_ for id_ in ids if id_ not in known]
        return joined

    def resolve(self, text: str) -> str:
        """The id of the finding with this id, name or synonym, in any letter case and spacing."""
        key = _key(text)
        matches = self._spellings.get(key) or self._joined_spellings.get(_run_together(key), [])
        if len(matches) == 1:
            (match,) = matches
            # A name that has had two meanings cannot say which of them an old table intends.
            if self[match].retired and text.strip().casefold() != match.casefold():
                matches = [match, *self._named_like(text)]
            if len(matches) == 1:
                return match
        if matches:
            raise OntologyError(f"'{text}' could be {' or '.join(matches)}. Use the id.")
        near = [each for each in map(_key, self._by_id) if each.startswith(f"{key} ")]
        near += get_close_matches(key[:200], self._spellings, n=6, cutoff=0.7)
        ids = list(dict.fromkeys(id_ for key in near for id_ in self._spellings[key]))[:3]
        remedy = f"Did you mean {' or '.join(ids)}?" if ids else "Use an id, name or synonym."
        raise OntologyError(f"'{text[:200]}' is not a finding of {self.name}. {remedy}")

    def _named_like(self, text: str) -> list[str]:
        key = _run_together(_key(text))
        return [f.id for f in self.findings if not f.retired and _run_together(_key(f.name)) == key]

    def to_dict(self) -> TreeRecord:
        return {
            "name": self.name,
            "description": self.description,
            "findings": [finding.to_dict() for finding in self.findings],
        }

    @classmethod
    def from_dict(cls, document: Any) -> "Ontology":
        """Entries may name their `parent`, or be nested under its `children`."""
        if isinstance(document, list):
            document = {"findings": document}
        if not isinstance(document, Mapping) or "findings" not in document:
            raise OntologyError("An ontology has a 'name' and a list of 'findings'.")
        # `version` is the platform's to give; the API's answer can still be imported as it is.
        refuse_unknown(document, ("name", "description", "findings", "version"))
        name, description = document.get("name") or "Findings", document.get("description") or ""
        for field, text, limit in (("name", name, 200), ("description", description, 5000)):
            if not isinstance(text, str) or len(text) > limit:
                raise OntologyError(f"The tree's {field} must be text of up to {limit} characters.")
        found: list[tuple[Finding, str]] = []
        _flatten(document["findings"], None, found, 1)
        findings, places = [f for f, _ in found], [place for _, place in found]
        return cls(name.strip(), findings, description.strip(), places=places)

    def to_yaml(self) -> str:
        defaults = dict(Finding("", "", criticality=0).to_dict())

        def nested(id_: str) -> dict[str, Any]:
            entry = dict(self[id_].to_entry(), parent=None)
            entry = {key: value for key, value in entry.items() if value != defaults[key]}
            children = [nested(child) for child in self._children[id_]]
            return entry | ({"children": children} if children else {})

        return dump(dict(self.to_dict(), findings=[nested(id_) for id_ in self._children[None]]))


def _flatten(
    entries: Any, parent: str | None, found: list[tuple[Finding, str]], level: int
) -> None:
    where = f"The children of '{parent}'" if parent else "The findings"
    if not isinstance(entries, list | tuple) or not all(isinstance(e, Mapping) for e in entries):
        raise OntologyError(f"{where} must be a list of entries that each start with '- id:'.")
    if level > MOST_LEVELS:
        raise OntologyError(f"{where} are more than {MOST_LEVELS} levels deep.")
    for entry in entries:
        place = getattr(entry, "place", "")
        own = {key: value for key, value in entry.items() if key not in ("children", "examples")}
        try:
            if parent and own.setdefault("parent", parent) != parent:
                raise OntologyError(f"It is nested under '{parent}' but names another parent.")
            finding = Finding.from_dict(own)
        except OntologyError as error:
            # A file is searched by id, while a page shows only names.
            label = own.get("id" if place else "name") or own.get("name") or own.get("id")
            raise _located(label, place, str(error)) from error
        found.append((finding, place))
        if entry.get("children"):
            _flatten(entry["children"], finding.id, found, level + 1)


def _located(label: object, place: str, fault: str) -> OntologyError:
    subject = f"Finding '{label[:80]}'" if isinstance(label, str) else "A finding"
    return OntologyError(f"{subject}, {place}: {fault}" if place else f"{subject}: {fault}")


def _suggest(text: str, ids: Iterable[str]) -> str:
    near = get_close_matches(text, ids, n=1)
    return f" Did you mean '{near[0]}'?" if near else ""
