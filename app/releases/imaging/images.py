"""A series' pixels on their way out of the platform. Every export gets them here."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple, TypeVar

from flask import current_app
from sqlalchemy.orm import Session, undefer

from app.cases import cases
from app.cases.models import Series
from app.core.errors import ConflictError
from app.core.installation import current
from app.imaging.faces import Marks, mask_face
from app.imaging.masks.mask import union
from app.imaging.nifti_writer import write_nifti
from app.imaging.resampling import resample_mask, resample_volume
from app.imaging.volume import Volume
from app.questions import objects

Item = TypeVar("Item")
Result = TypeVar("Result")

MASKED_NOTE = "Face masked by radquorum"


class Face(StrEnum):
    MASKED = "masked"
    NOT_FOUND = "none found"
    #: By a manager's choice, nothing was looked for.
    KEPT = "kept"


class Image(NamedTuple):
    volume: Volume
    face: Face


class Outgoing:
    """One series, with the keys of the masks under which no voxel may change."""

    def __init__(self, series_id: int, mask_keys: Iterable[str], *, keep_faces: bool) -> None:
        # A session of its own, so that no connection is held while the pixels are worked on.
        with Session(current().engine) as session:
            series = session.get(Series, series_id, options=[undefer(Series.source)])
        if series is None:
            raise ConflictError("It was erased during the export.")
        if series.doubt:
            raise ConflictError("Its series is held. A manager must look at it and release it.")
        self.series, self.mask_keys, self.keep_faces = series, list(mask_keys), keep_faces

    def as_acquired(self) -> Image:
        return self._image(cases.volume_of(self.series), self._marked)

    def write_nifti(self, path: Path) -> Face:
        """The face is masked after resampling, which would blend it into what must not change."""

        def marked() -> Marks | None:
            found = self._marked()
            return (
                found if found is None else resample_mask(found, objects.geometry_of(self.series))
            )

        volume, face = self._image(resample_volume(cases.volume_of(self.series)), marked)
        write_nifti(volume, path, MASKED_NOTE if face == Face.MASKED else "")
        return face

    def _marked(self) -> Marks | None:
        return union(map(objects.mask_at, self.mask_keys)).to_array() if self.mask_keys else None

    def _image(self, volume: Volume, marked: Callable[[], Marks | None]) -> Image:
        if self.keep_faces:
            return Image(volume, Face.KEPT)
        hounsfield = (self.series.traits or {}).get("hounsfield", self.series.modality == "CT")
        masked = mask_face(volume, hounsfield=hounsfield, kept=marked)
        return Image(masked, Face.MASKED) if masked else Image(volume, Face.NOT_FOUND)


def on_every_core(
    work: Callable[[Item], Result], items: Iterable[Item]
) -> Generator[Result, None, None]:
    """The results in order. `items` is drawn on only as the work gets to it."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    context, running = current_app.app_context, deque[Future[Result]]()

    def run(item: Item) -> Result:
        with context():
            return work(item)

    pool = ThreadPoolExecutor(cores)
    try:
        for item in items:
            running.append(pool.submit(run, item))
            if len(running) > 4 * (cores or 1):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
