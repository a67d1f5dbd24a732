"""From one version to the next, so that every old answer still means what it meant.

An id is never dropped, and never changes its meaning. A finding that is to mean something else
is retired, and a successor with a new id takes its place.
"""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from ontology.finding import Finding
from ontology.tree import Ontology

WORDING, MEANING = "wording", "meaning"


class Succession(NamedTuple):
    tree: Ontology
    #: Findings with a new definition, of which nobody has said whether it means the same.
    undecided: tuple[str, ...]
    #: Why a finding must have a successor, whatever was said.
    forced: dict[str, str]


def keep_ids(current: Ontology, proposed: Ontology) -> Ontology:
    """`proposed`, with each published finding that it omits or retires kept as it was, retired."""
    kept = []
    for finding in proposed.findings:
        if finding.id in current and finding.retired:
            kept.append(replace(current[finding.id], retired=True, parent=finding.parent))
        elif finding.id in current:
            kept.append(replace(finding, replaces=current[finding.id].replaces))
        else:
            kept.append(finding)
    kept += [replace(each, retired=True) for each in current.findings if each.id not in proposed]
    return proposed.with_findings(
        replace(each, replaces=None) if proposed.is_live(each.replaces or "") else each
        for each in kept
    )


def succeed(
    current: Ontology,
    proposed: Ontology,
    kinds: Mapping[str, str] | None = None,
    answered: Callable[[Collection[str]], Collection[str]] = lambda groups: (),
) -> Succession:
    """The version to publish. `kinds` says whether each edit is of `WORDING` or of `MEANING`.

    `answered` picks out, from some groups, those that anyone has answered as a whole.
    """
    proposed, kinds = keep_ids(current, proposed), kinds or {}
    kept = [id_ for id_ in proposed.descendants(None) if id_ in current]
    forced = dict.fromkeys(
        answered(regrouped) if (regrouped := _regrouped(current, proposed)) else (),
        "Findings moved into or out of it, and it has been answered as a whole.",
    ) | dict.fromkeys(
        set(current.parents).intersection(proposed.leaves),
        "It was a group, and readers will now be asked about it as a whole.",
    )
    successors: dict[str, str] = {}
    taken = {finding.id.casefold() for finding in proposed.findings}
    for id_ in kept:
        if id_ in forced or kinds.get(id_) == MEANING:
            stem = re.sub(r"_v\d+$", "", id_)[:72]
            new = next(new for n in count(2) if (new := f"{stem}_v{n}").casefold() not in taken)
            successors[id_] = new
            taken.add(new.casefold())
    undecided = tuple(
        id_
        for id_ in kept
        if id_ not in (*kinds, *forced, *current.parents)
        and current[id_].definition.split() != proposed[id_].definition.split()
    )
    findings: list[Finding] = []
    for finding in proposed.findings:
        if finding.id in successors:
            findings.append(replace(finding, id=successors[finding.id], replaces=finding.id))
            findings.append(replace(current[finding.id], retired=True))
        else:
            findings.append(finding)
    tree = proposed.with_findings(
        replace(each, parent=successors.get(each.parent or "", each.parent)) for each in findings
    )
    return Succession(tree, undecided, forced)


def _regrouped(current: Ontology, proposed: Ontology) -> set[str]:
    """The published findings that gain or lose a published descendant."""
    return {
        group
        for finding in current.findings
        for group in set(current.ancestors(finding.id)) ^ set(proposed.ancestors(finding.id))
        if group in current and proposed.is_live(group)
    }
