"""Recording decisions, and what follows from them up and down the tree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from typing_extensions import TypedDict

from app.cases.models import Case
from app.core import audit, db, events
from app.core.errors import ConflictError
from app.decisions.models import Basis, Decision, Ruling, Verdict
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from ontology import Ontology
from radquorum.errors import InputError


@dataclass(frozen=True)
class Decided:
    case: Case


#: A verdict on a child overtakes these earlier ones on its parent.
OVERTAKEN = {
    Verdict.PRESENT: (Verdict.ABSENT, Verdict.INDETERMINATE),
    Verdict.INDETERMINATE: (Verdict.ABSENT,),
    Verdict.ABSENT: (),
}


def _named(ruling: Ruling | None) -> dict[str, Verdict]:
    return {finding: kind for kind in Verdict for finding in getattr(ruling, kind, ())}


def _with_parents(tree: Ontology, named: Mapping[str, Verdict]) -> dict[str, Verdict]:
    def those(*kinds: Verdict) -> list[str]:
        return [finding for finding, kind in named.items() if kind in kinds and finding in tree]

    unsure = those(Verdict.INDETERMINATE) and those(Verdict.INDETERMINATE, Verdict.ABSENT)
    return (
        dict.fromkeys(tree.answered(unsure) if unsure else (), Verdict.INDETERMINATE)
        | dict.fromkeys(tree.answered(those(Verdict.ABSENT)), Verdict.ABSENT)
        | dict.fromkeys(tree.present(those(Verdict.PRESENT)), Verdict.PRESENT)
    )


def verdicts(tree: Ontology, ruling: Ruling | None) -> dict[str, Verdict]:
    """Every decided finding. A parent is present if any child is, absent if all are, and
    indeterminate if all are decided and neither holds."""
    return _with_parents(tree, _named(ruling)) if ruling else {}


def implied(tree: Ontology, named: Mapping[str, Verdict]) -> dict[str, Verdict]:
    """What these verdicts come to by themselves."""
    return _with_parents(tree, revised(tree, {}, named))


def preview(case: Case, tree: Ontology, named: Mapping[str, Verdict]) -> dict[str, Verdict]:
    """What `of_case` would give after this decision. Refuses what `record` would refuse."""
    return _with_parents(tree, revised(tree, _named(db.session().get(Ruling, case.id)), named))


def is_complete(tree: Ontology, ruling: Ruling | None) -> bool:
    """Whether every leaf is present, absent or indeterminate."""
    return not set(tree.leaves).difference(*(getattr(ruling, kind, ()) for kind in Verdict))


def of_case(case: Case) -> dict[str, Verdict]:
    return verdicts(versions.tree(case.project), db.session().get(Ruling, case.id))


def of_project(project: Project) -> dict[int, dict[str, Verdict]]:
    """By the case's row id."""
    tree, query = versions.tree(project), select(Ruling).filter_by(project_id=project.id)
    return {each.case_id: verdicts(tree, each) for each in db.session().scalars(query)}


def history(case: Case) -> Sequence[Decision]:
    query = select(Decision).filter_by(case_id=case.id).order_by(Decision.id)
    return db.session().scalars(query).all()


class DecisionRecord(TypedDict):
    adjudicator: str
    verdicts: dict[str, Verdict]
    basis: Basis
    note: str
    ontology_version: int
    at: datetime


def as_record(decision: Decision) -> DecisionRecord:
    return {
        "adjudicator": decision.member.pseudonym,
        "verdicts": decision.verdicts,
        "basis": decision.basis,
        "note": decision.note,
        "ontology_version": decision.ontology_version,
        "at": decision.created_at,
    }


def revised(
    tree: Ontology, before: Mapping[str, Verdict], named: Mapping[str, Verdict]
) -> dict[str, Verdict]:
    """A ruling's contents after a decision. Refuses one that would contradict itself."""
    after = dict(before)
    for finding, verdict in named.items():
        if finding not in tree:
            raise InputError(f"{finding[:100]!r} is not a finding of {tree.name}. Use an id.")
        for above in tree.ancestors(finding):
            if after.get(above) in OVERTAKEN[verdict]:
                del after[above]
    after |= named
    for finding, verdict in named.items():
        if verdict != Verdict.PRESENT:
            _require_nothing_below(tree, after, finding, verdict)
    for finding, verdict in named.items():
        if verdict == Verdict.ABSENT and tree.children(finding):
            below = tree.descendants(finding)
            after = {id_: kind for id_, kind in after.items() if id_ not in (finding, *below)}
            after |= dict.fromkeys(tree.leaves_under(finding), Verdict.ABSENT)
    for finding, verdict in after.items():
        if verdict == Verdict.ABSENT or finding not in tree or not tree.children(finding):
            continue
        if all(after.get(leaf) == Verdict.ABSENT for leaf in tree.leaves_under(finding)):
            raise ConflictError(
                f"{tree[finding].name} cannot be {verdict} while every kind of it is absent. "
                "Name the kind, leave one indeterminate, or decide that it is absent too."
            )
    return after


def _require_nothing_below(
    tree: Ontology, after: Mapping[str, Verdict], finding: str, verdict: Verdict
) -> None:
    for child in tree.descendants(finding, retired=True):
        if after.get(child, Verdict.ABSENT) not in (Verdict.ABSENT, verdict):
            raise ConflictError(
                f"{tree[finding].name} cannot be {verdict} while {tree[child].name} is "
                f"{after[child]}. Decide both together."
            )


def record(
    case: Case,
    adjudicator: Member,
    named: Mapping[str, Verdict],
    *,
    basis: Basis = Basis.STUDY,
    note: str = "",
    ontology_version: int | None = None,
) -> Decision:
    """Append a decision. It covers only the findings that it names, and what follows."""
    if not named:
        raise InputError("A decision names at least one finding.")
    with db.writing() as session:
        version = ontology_version or case.project.ontology_version
        ruling = session.get(Ruling, case.id)
        after = revised(versions.tree(case.project, version), _named(ruling), named)
        ruling = ruling or Ruling(case_id=case.id, project_id=case.project_id)
        for kind in Verdict:
            setattr(ruling, kind, tuple(sorted(id_ for id_ in after if after[id_] == kind)))
        decision = Decision(project_id=case.project_id, case_id=case.id, member=adjudicator)
        decision.ontology_version, decision.verdicts = version, dict(named)
        decision.basis, decision.note = basis, note
        session.add_all([ruling, decision])
        audit.record("case.decided", case.name, case.project_id)
        session.flush()
        events.announce(Decided(case))
    return decision
