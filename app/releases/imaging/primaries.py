"""Write cases' primary series as NIfTI, apart from any release."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import select

from app.cases import identity
from app.cases.models import Case, Status
from app.core import audit, db
from app.core.chunks import in_chunks
from app.projects.models import Project
from app.questions.models import StoredMask
from app.releases.imaging.images import Face, Outgoing, on_every_core
from radquorum.errors import InputError
from radquorum.tables.atomic import replacing


class Written(NamedTuple):
    case: str
    face: Face | None = None
    fault: str | None = None


def primaries(project: Project, statuses: Collection[Status]) -> list[tuple[str, int]]:
    """The name and primary series of each case that has images."""
    query = select(Case.name, Case.primary_series_id).filter_by(project_id=project.id)
    rows = db.session().execute(query.where(Case.status.in_(statuses)).order_by(Case.id))
    return [(name, series_id) for name, series_id in rows if series_id]


def _mask_keys(series_ids: Collection[int]) -> dict[int | None, list[str]]:
    """Of every mask that anyone has given on these series."""
    keys: dict[int | None, list[str]] = defaultdict(list)
    query = select(StoredMask.series_id, StoredMask.key).filter_by(is_map=False)
    for series_id, key in db.session().execute(query.where(StoredMask.series_id.in_(series_ids))):
        keys[series_id].append(key)
    return keys


def write_image(series_id: int, path: Path) -> None:
    Outgoing(series_id, _mask_keys([series_id])[series_id], keep_faces=False).write_nifti(path)


def write_images(
    project: Project, wanted: Sequence[tuple[str, int]], folder: Path, keep_faces: str | None
) -> Iterator[Written]:
    """Write `folder/CASE.nii.gz`, each whole or not at all. `keep_faces` is a manager's reason."""
    folder.mkdir(parents=True, exist_ok=True)
    keep_faces = identity.scrub_in_project(project.id, keep_faces)
    audit.record(
        "images.exported", project.name, project.id, cases=len(wanted), keep_faces=keep_faces
    )

    def tasks() -> Iterator[tuple[str, int, list[str]]]:
        for chunk in in_chunks(wanted, 100):
            keys = _mask_keys([series_id for _, series_id in chunk])
            yield from ((name, series_id, keys[series_id]) for name, series_id in chunk)

    def write(task: tuple[str, int, list[str]]) -> Written:
        name, series_id, mask_keys = task
        try:
            outgoing = Outgoing(series_id, mask_keys, keep_faces=bool(keep_faces))
            with replacing(folder / f"{name}.nii.gz") as draft:
                return Written(name, outgoing.write_nifti(draft))
        except FileNotFoundError:
            missing = "Its images or masks are missing from the store. Restore them from a backup."
            return Written(name, fault=missing)
        except InputError as error:
            return Written(name, fault=str(error))

    return on_every_core(write, tasks())
