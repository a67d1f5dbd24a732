"""The copies of the database that an upgrade and a restore leave in the data folder.

An erasure deletes those that hold its patient.
"""

import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import sqlalchemy as sa

from app.cases.models import Case, Origin, Status
from app.core import db, schema
from app.core.installation import current
from app.erasure import rows
from app.releases import leftovers
from app.releases.models import Release


def _opened() -> Iterator[tuple[Path, sa.Connection]]:
    """Each copy's file or folder, and its database."""
    home = current().config.home
    for path in sorted(
        [*home.glob("before-upgrade-*.db"), *home.glob("before-restore-*/*.sqlite")]
    ):
        with schema.engine_of(path).connect() as connection:
            yield path if path.parent == home else path.parent, connection


def _is_in_use(project_id: int, name: str, study_hash: str | None) -> bool:
    """A copy may give the patient a study that has since turned out to be someone else's."""
    same = (Case.name == name) | Origin.study_hash.in_([study_hash])
    query = sa.select(Case).outerjoin(Origin).where(same, Case.project_id == project_id)
    return bool(db.count(query.where(Case.status != Status.ERASED)))


def holding(
    project_id: int, names: Collection[str], study_hashes: Collection[str]
) -> dict[Path, set[str]]:
    """The copies that have any of these cases, each with the keys of the cases' objects there."""
    theirs = Case.name.in_(names) | Origin.study_hash.in_(study_hashes)
    query = sa.select(Case.patient_id).outerjoin(Origin).where(theirs)
    query = query.where(Case.project_id == project_id, Case.status != Status.ERASED)
    found = {}
    for path, connection in _opened():
        try:
            if patient_ids := connection.scalars(query).all():
                studies = sa.select(Case.id, Case.name, Origin.study_hash).outerjoin(Origin)
                listed = connection.execute(studies.where(Case.patient_id.in_(patient_ids))).all()
                case_ids = [
                    id_ for id_, name, study in listed if not _is_in_use(project_id, name, study)
                ]
                (metadata := sa.MetaData()).reflect(connection)
                found[path] = rows.objects_of(connection, case_ids, metadata)
        except sa.exc.DatabaseError:
            found[path] = set()  # It is damaged, so it restores nothing and may hold anyone.
    return found


def delete(path: Path) -> None:
    with suppress(FileNotFoundError):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def release_files() -> set[str]:
    """The keys that the copies' releases name, which undoing a restore would need."""
    keys = set()
    for _, connection in _opened():
        with suppress(sa.exc.DatabaseError):
            keys |= leftovers.keys_of(connection.scalars(sa.select(Release.files)))
    return keys
