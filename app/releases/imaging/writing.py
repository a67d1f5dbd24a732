"""A release's images and masks in each format, a few cases at a time."""

import shutil
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from flask import current_app

from app.cases import cases
from app.cases.images import THREADS
from app.cases.models import Series
from app.core import db
from app.core.chunks import in_chunks
from app.core.errors import ConflictError
from app.core.storage import sync
from app.imaging.nifti import write_nifti
from app.localisation import objects
from app.releases import files
from app.releases.imaging import contents, dicom_seg, monai, nifti, nnunet
from app.releases.imaging.contents import Scan
from app.releases.models import Release
from radquorum.errors import InputError


class _Export:
    def __init__(
        self, release: Release, root: Path, formats: Collection[str], source_uids: bool
    ) -> None:
        self.root, self.source_uids = root, source_uids
        self.formats = {*formats, *([nifti.FOLDER] if monai.FOLDER in formats else [])}
        self.contents = contents.load(release)
        if not self.contents.scans:
            raise ConflictError(
                f"No case of the release {release.name} has images. Export it without formats."
            )
        self.nnunet = nnunet.DataSet(root, self.contents) if nnunet.FOLDER in formats else None

    def wants(self, scan: Scan) -> bool:
        return bool(
            nifti.FOLDER in self.formats
            or (self.nnunet and scan.gap is None)
            or (dicom_seg.FOLDER in self.formats and scan.drawings)
        )

    def write_case(self, scan: Scan, series: Series) -> None:
        root, geometry, images = self.root, objects.geometry_of(series), []
        if nifti.FOLDER in self.formats:
            images.append(root / nifti.FOLDER / nifti.image_path(scan))
            nifti.write_masks(root, scan, geometry)
        if monai.FOLDER in self.formats:
            monai.write_empty(root, self.contents, scan, geometry)
        if self.nnunet and scan.gap is None:
            images.append(self.nnunet.image_path(scan))
            self.nnunet.write_labels(scan, geometry)
        if dicom_seg.FOLDER in self.formats and scan.drawings:
            dicom_seg.write_case(root, self.contents, scan, series, source_uids=self.source_uids)
        for number, path in enumerate(images):
            path.parent.mkdir(parents=True, exist_ok=True)
            if number:
                shutil.copyfile(images[0], path)
            else:
                write_nifti(cases.volume_of(series), path)

    def write_indexes(self) -> None:
        if nifti.FOLDER in self.formats:
            nifti.write_index(self.root, self.contents)
        if monai.FOLDER in self.formats:
            monai.write_lists(self.root, self.contents)
        if self.nnunet:
            self.nnunet.write_index()
        if dicom_seg.FOLDER in self.formats:
            dicom_seg.write_index(self.root, self.contents)


def _seal(folder: Path, progress: Callable[[int, int | None, str], object]) -> None:
    """Flush every file to disk, and list its checksum."""
    paths, lines = sorted(folder.rglob("*")), []
    for done, path in enumerate(paths):
        progress(done, len(paths), "Listing checksums")
        sync(path)
        if path.is_file():
            lines.append(f"{files.sha256(path)}  {path.relative_to(folder).as_posix()}\n")
    (folder / files.CHECKSUMS).write_text("".join(lines))
    sync(folder / files.CHECKSUMS)
    sync(folder)


def write_formats(
    release: Release,
    folder: Path,
    formats: Collection[str],
    *,
    source_uids: bool,
    progress: Callable[[int, int | None, str], object],
) -> None:
    """Each format goes into a folder of its own name."""
    export, context = _Export(release, folder, formats, source_uids), current_app.app_context

    def write(scan: Scan) -> None:
        cannot = f"The images or masks of {scan.case} cannot be exported."
        with context():
            if (series := db.session().get(Series, scan.series_id)) is None:
                raise ConflictError(f"{scan.case} was erased during the export. Export again.")
            try:
                export.write_case(scan, series)
            except FileNotFoundError as error:
                remedy = "They are missing from the store: restore them from a backup."
                raise ConflictError(f"{cannot} {remedy}") from error
            except InputError as error:
                raise ConflictError(f"{cannot} {error}") from error

    wanted, done = list(filter(export.wants, export.contents.scans)), 0
    with ThreadPoolExecutor(THREADS) as pool:
        for chunk in in_chunks(wanted, 8 * THREADS):
            for _ in pool.map(write, chunk):
                done += 1
                progress(done, len(wanted), "Writing images and masks")
    export.write_indexes()
    for name in sorted(export.formats):
        _seal(folder / name, progress)
