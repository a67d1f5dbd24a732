"""From one version to the next, so that every old answer still means what it meant.

An id is never dropped, and never changes its meaning. A finding that is to mean something else
is retired, and a successor with a new id takes its place. So it is with a finding's questions,
each of which is named `FINDING/QUESTION` here.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from ontology.finding import Finding
from ontology.question import Question
from ontology.tree import Ontology

WORDING, MEANING = "wording", "meaning"


class Succession(NamedTuple):
    tree: Ontology
    #: Findings and questions with a new definition, until someone says whether it means the same.
    undecided: tuple[str, ...]
    #: Why a finding or a question must have a successor, whatever was said.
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
            successors[id_] = _new_id(id_, taken)
    undecided = [
        id_
        for id_ in kept
        if id_ not in (*kinds, *forced, *current.parents)
        and current[id_].definition.split() != proposed[id_].definition.split()
    ]
    findings: list[Finding] = []
    for finding in proposed.findings:
        if finding.id in successors:
            findings.append(replace(finding, id=successors[finding.id], replaces=finding.id))
            findings.append(replace(current[finding.id], retired=True))
        elif finding.id in current and not finding.retired:
            questions = _succeed_questions(current[finding.id], finding, kinds, undecided, forced)
            findings.append(replace(finding, questions=tuple(questions)))
        else:
            findings.append(finding)
    tree = proposed.with_findings(
        replace(each, parent=successors.get(each.parent or "", each.parent)) for each in findings
    )
    return Succession(tree, tuple(undecided), forced)


def _stem(id_: str) -> str:
    return re.sub(r"_v\d+$", "", id_)[:72]


def _new_id(id_: str, taken: set[str]) -> str:
    new = next(new for n in count(2) if (new := f"{_stem(id_)}_v{n}").casefold() not in taken)
    taken.add(new.casefold())
    return new


def _succeed_questions(
    current: Finding,
    proposed: Finding,
    kinds: Mapping[str, str],
    undecided: list[str],
    forced: dict[str, str],
) -> Iterator[Question]:
    """The questions to publish. It adds to `undecided` and `forced`."""
    published = {question.id.casefold(): question for question in current.questions}
    given = {question.id.casefold() for question in proposed.questions}
    taken, ids = {*published, *given}, dict[str, str]()
    for question in (each for each in proposed.questions if not each.retired):
        question = replace(question, depends_on=ids.get(question.depends_on or ""))
        id_, name = question.id, f"{current.id}/{question.id}"
        if earlier := published.get(id_.casefold()):
            # A file that is imported twice still has the id that its first import replaced.
            heirs = (
                each
                for each in current.asked
                if _stem(each.id) == _stem(earlier.id) and each.id.casefold() not in given
            )
            same = next((q for q in (*heirs, earlier) if question.is_answered_by(q)), None)
            if same is None:
                forced[name] = "Its earlier answers do not say what it now asks."
            elif name not in kinds and _is_redefined(same, question):
                undecided.append(name)
            id_ = same.id if same and kinds.get(name) != MEANING else _new_id(id_, taken)
        ids[question.id] = id_
        given.add(id_.casefold())
        yield replace(question, id=id_)
    yield from (replace(q, retired=True) for q in current.questions if q.id not in ids.values())


def _is_redefined(earlier: Question, question: Question) -> bool:
    before = {each.id: each for each in earlier.questions}
    return earlier.definition.split() != question.definition.split() or any(
        _is_redefined(before[each.id], each) for each in question.questions
    )


def _regrouped(current: Ontology, proposed: Ontology) -> set[str]:
    """The published findings that gain or lose a published descendant."""
    return {
        group
        for finding in current.findings
        for group in set(current.ancestors(finding.id)) ^ set(proposed.ancestors(finding.id))
        if group in current and proposed.is_live(group)
    }
