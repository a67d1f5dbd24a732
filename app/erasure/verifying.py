"""Looks for whatever should be gone of a project's erased patients."""

from contextlib import suppress

from sqlalchemy import select

from app.cases.mentions import Mentions
from app.cases.models import Case, Status
from app.core import db
from app.core.chunks import in_chunks
from app.core.errors import ConflictError
from app.core.installation import current
from app.erasure import copies, erasing, rewriting, rows, tombstones
from app.projects.models import Project
from app.releases import releases


def _faults(project: Project) -> list[str]:
    session = db.session()
    session.expire_all()
    query = select(Case.id, Case.name).filter_by(project_id=project.id, status=Status.ERASED)
    if not (erased := dict(session.execute(query).all())):
        return []
    found = []
    if due := erasing.due(project.id):
        found.append(f"Erasures that are not finished: {len(due):,}.")
    tables = {table for some in in_chunks(erased, 500) for table in rows.remaining(some)}
    found += [f"The table {table} has rows of an erased case." for table in sorted(tables)]
    for release in releases.everything(project):
        with suppress(ConflictError):  # A damaged file is reported as that.
            if names := rewriting.described_in(release, erased.values()):
                found.append(f"The release {release.name} has the erased case {names[0]}.")
            elif rewriting.is_miscounted(release):
                found.append(f"The totals of the release {release.name} count an erased case.")
    if any(Mentions(project.id, list(erased)).notices()):
        found.append("An import's report names an erased patient's files.")
    stones = tombstones.in_database(session.connection(), Case.project_id == project.id)
    hashes = [each for stone in stones for each in stone.study_hashes]
    held = copies.holding(project.id, list(erased.values()), hashes)
    found += [f"{path.name} holds an erased patient." for path in held]
    if {stone.key for stone in stones} - dict(current().store.sizes(tombstones.FOLDER)).keys():
        found.append("The store lacks the record of an erasure, which a restore would need.")
    return found


def faults(project: Project) -> list[str]:
    """What an erasure that is under way has yet to do is no fault."""
    found = _faults(project)
    if not found or erasing.is_under_way(project.id):
        return []
    return [fault for fault in _faults(project) if fault in found]
