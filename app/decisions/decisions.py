"""Recording decisions, and what follows from them up and down the tree."""

from collections.abc import Mapping

from blinker import Signal
from sqlalchemy import select

from app.cases.models import Case
from app.core import audit, db
from app.core.errors import ConflictError
from app.decisions.models import Basis, Decision, Standing, Verdict
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from ontology import Ontology
from tabular.errors import InputError

#: Sent with the case, inside the transaction that records a decision on it.
decided = Signal()


def verdicts(tree: Ontology, standing: Standing | None) -> dict[str, Verdict]:
    """Every decided finding. A parent is present if any child is, and absent if all are."""
    if standing is None:
        return {}
    return (
        dict.fromkeys(standing.indeterminate, Verdict.INDETERMINATE)
        | dict.fromkeys(tree.answered(standing.absent), Verdict.ABSENT)
        | dict.fromkeys(tree.present(standing.present), Verdict.PRESENT)
    )


def of_case(case: Case) -> dict[str, Verdict]:
    return verdicts(versions.tree(case.project), db.session().get(Standing, case.id))


def of_project(project: Project) -> dict[int, dict[str, Verdict]]:
    """By the case's row id."""
    tree, query = versions.tree(project), select(Standing).filter_by(project_id=project.id)
    return {each.case_id: verdicts(tree, each) for each in db.session().scalars(query)}


def revised(
    tree: Ontology, before: Mapping[str, Verdict], named: Mapping[str, Verdict]
) -> dict[str, Verdict]:
    """A standing's contents after a decision. Refuses one that would contradict itself."""
    after = dict(before) | dict(named)
    for finding, verdict in named.items():
        if finding not in tree:
            raise InputError(f"{finding[:100]!r} is not a finding of {tree.name}.")
        if verdict == Verdict.ABSENT and (below := tree.descendants(finding)):
            for child in below:
                if after.get(child, Verdict.ABSENT) != Verdict.ABSENT:
                    raise ConflictError(
                        f"{tree[finding].name} cannot be absent while {tree[child].name} is "
                        f"{after[child]}. Decide both together."
                    )
            after |= dict.fromkeys(tree.leaves_under(finding), Verdict.ABSENT)
    for finding, verdict in named.items():
        if verdict == Verdict.ABSENT and tree.children(finding):
            del after[finding]  # Its leaves say so.
    for finding, verdict in after.items():
        leaves = tree.leaves_under(finding) if finding in tree and tree.children(finding) else ()
        if verdict == Verdict.PRESENT and {after.get(leaf) for leaf in leaves} == {Verdict.ABSENT}:
            raise ConflictError(
                f"{tree[finding].name} cannot be present while every kind of it is absent. "
                "Name the kind, or leave one indeterminate."
            )
    return after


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
        standing = session.get(Standing, case.id)
        before = {id_: kind for kind in Verdict for id_ in getattr(standing, kind, ())}
        after = revised(versions.tree(case.project, version), before, named)
        standing = standing or Standing(case_id=case.id, project_id=case.project_id)
        for kind in Verdict:
            setattr(standing, kind, tuple(sorted(id_ for id_ in after if after[id_] == kind)))
        decision = Decision(project_id=case.project_id, case_id=case.id, member=adjudicator)
        decision.ontology_version, decision.verdicts = version, dict(named)
        decision.basis, decision.note = basis, note
        session.add_all([standing, decision])
        audit.record("case.decided", case.name, case.project_id)
        session.flush()
        decided.send(case)
    return decision
