"""Write cases' primary series as NIfTI."""

import os
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sqlalchemy import select

from app.cases.models import Case, Series, Status
from app.core import audit, db
from app.core.chunks import in_chunks
from app.core.installation import current
from app.imaging.errors import ImageError
from app.imaging.nifti import write_nifti
from app.imaging.stored import SeriesIndex, decode_series
from app.projects.models import Project
from radquorum.tables.atomic import replacing

THREADS = min(os.cpu_count() or 1, 8)


def primaries(project: Project, statuses: Collection[Status]) -> list[tuple[str, int]]:
    """The name and primary series of each case that has images."""
    query = select(Case.name, Case.primary_series_id).filter_by(project_id=project.id)
    rows = db.session().execute(query.where(Case.status.in_(statuses)).order_by(Case.id))
    return [(name, series_id) for name, series_id in rows if series_id]


def write_images(
    project: Project, wanted: list[tuple[str, int]], folder: Path
) -> Iterator[tuple[str, str | None]]:
    """Write `folder/CASE.nii.gz`, each whole or not at all. Yields each case, with any fault."""
    store = current().store
    folder.mkdir(parents=True, exist_ok=True)
    audit.record("images.exported", project.name, project.id, cases=len(wanted))

    def write(name: str, key: str, index: SeriesIndex) -> tuple[str, str | None]:
        try:
            try:
                volume = decode_series(store.get(key), index)
            except FileNotFoundError:
                return name, "Its images are missing from the store. Restore them from a backup."
            with replacing(folder / f"{name}.nii.gz") as draft:
                write_nifti(volume, draft)
        except ImageError as error:
            return name, str(error)
        return name, None

    with ThreadPoolExecutor(THREADS) as pool:
        for chunk in in_chunks(wanted, 8 * THREADS):
            found = [(name, db.session().get_one(Series, id_)) for name, id_ in chunk]
            tasks = [(name, each.key, SeriesIndex.from_dict(each.index)) for name, each in found]
            yield from pool.map(lambda task: write(*task), tasks)
