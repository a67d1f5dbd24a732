"""Which groups of findings have been answered as a whole. Such a group cannot be regrouped."""

from collections.abc import Collection

from sqlalchemy import Text, select, type_coerce

from app.core import db
from app.core.columns import later_table
from app.projects.models import Project
from app.projects.ontologies import versions


def _in_tables(project: Project, groups: set[str]) -> set[str]:
    session, asked, reads = db.session(), later_table("asked_sets").c, later_table("reads").c
    found: set[str] = set()
    for asked_id, findings in session.execute(select(asked.id, asked.findings)).all():
        if named := groups.intersection(findings) - found:
            used = select(reads.id).where(
                reads.project_id == project.id, reads.asked_id == asked_id
            )
            found |= named if session.scalar(used.limit(1)) else set()
    return found


def _is_decided_alone(project: Project, group: str) -> bool:
    rulings = later_table("rulings").c
    mentions = type_coerce(rulings.present, Text).contains(group, autoescape=True)
    decided = select(rulings.present).where(rulings.project_id == project.id, mentions)
    below = set(versions.tree(project).descendants(group, retired=True))
    return any(
        group in ids and below.isdisjoint(ids) for ids in db.session().scalars(decided).all()
    )


def among(project: Project, groups: Collection[str]) -> set[str]:
    """Those that were once leaves, that an imported table asked about, or that an adjudicator
    named without a kind."""
    trees = (versions.tree(project, number + 1) for number in range(project.ontology_version))
    found = set(groups).intersection(id_ for tree in trees for id_ in tree.leaves)
    found |= _in_tables(project, set(groups) - found)
    return found | {group for group in set(groups) - found if _is_decided_alone(project, group)}
