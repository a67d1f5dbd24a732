"""A release's images and masks in each format, a few cases at a time."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import closing
from pathlib import Path

import polars as pl

from app.core.errors import ConflictError
from app.core.storage import sync
from app.questions import objects
from app.releases import files
from app.releases.imaging import answer_masks, contents, dicom_seg, monai, nifti, nnunet
from app.releases.imaging.contents import Scan
from app.releases.imaging.images import Face, Outgoing, on_every_core
from app.releases.withheld import Copy
from radquorum.errors import InputError
from radquorum.tables.writer import write_table


class _Export:
    def __init__(self, copy: Copy, root: Path, formats: Collection[str], source_uids: bool) -> None:
        self.root, self.source_uids = root, source_uids
        self.formats = {*formats, *([nifti.FOLDER] if monai.FOLDER in formats else [])}
        self.contents = contents.load(copy.release, copy.withheld)
        if not self.contents.scans:
            raise ConflictError(
                f"No case of the release {copy.release.name} has images that may be exported. "
                "Export it without formats."
            )
        self.nnunet = nnunet.DataSet(root, self.contents) if nnunet.FOLDER in formats else None

    def wants(self, scan: Scan) -> bool:
        return bool(
            nifti.FOLDER in self.formats
            or (self.nnunet and scan.gap is None)
            or (dicom_seg.FOLDER in self.formats and scan.mask_keys)
        )

    def write_case(self, scan: Scan, outgoing: Outgoing) -> dict[str, Face]:
        """Gives what became of the face, for each format that now has the image."""
        root, geometry = self.root, objects.geometry_of(outgoing.series)
        images: dict[str, Path] = {}
        faces: dict[str, Face] = {}
        if nifti.FOLDER in self.formats:
            images[nifti.FOLDER] = root / nifti.FOLDER / nifti.image_path(scan)
            nifti.write_masks(root, scan, geometry)
            answer_masks.write_case(root, scan, outgoing)
        if monai.FOLDER in self.formats:
            monai.write_empty(root, self.contents, scan, geometry)
        if self.nnunet and scan.gap is None:
            images[nnunet.FOLDER] = self.nnunet.image_path(scan)
            self.nnunet.write_labels(scan, geometry)
        if images:
            first, *copies = images.values()
            first.parent.mkdir(parents=True, exist_ok=True)
            faces = dict.fromkeys(images, outgoing.write_nifti(first))
            for path in copies:
                path.parent.mkdir(exist_ok=True)
                shutil.copyfile(first, path)
        if dicom_seg.FOLDER in self.formats and scan.mask_keys:
            uids = self.source_uids
            if face := dicom_seg.write_case(root, self.contents, scan, outgoing, source_uids=uids):
                faces[dicom_seg.FOLDER] = face
        return faces

    def write_indexes(self) -> None:
        if nifti.FOLDER in self.formats:
            nifti.write_index(self.root, self.contents)
            answer_masks.write_index(self.root, self.contents)
        if monai.FOLDER in self.formats:
            monai.write_lists(self.root, self.contents)
        if self.nnunet:
            self.nnunet.write_index()
        if dicom_seg.FOLDER in self.formats:
            dicom_seg.write_index(self.root, self.contents)


def _seal(folder: Path, progress: Callable[[int, int | None, str], object]) -> None:
    """Flush every file to disk, and list its checksum."""

    def line(name: str) -> str:
        sync(path := folder / name)
        return f"{files.sha256(path)}  {name}\n" if path.is_file() else ""

    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))
    with (folder / files.CHECKSUMS).open("w") as file:
        for done, text in enumerate(on_every_core(line, names), 1):
            file.write(text)
            progress(done, len(names), "Listing checksums")
    sync(folder / files.CHECKSUMS)
    sync(folder)


def write_formats(
    copy: Copy,
    folder: Path,
    formats: Collection[str],
    *,
    source_uids: bool,
    keep_faces: bool,
    progress: Callable[[int, int | None, str], object],
) -> int:
    """Each format goes into a folder of its own name. Gives the number of faces masked."""
    export = _Export(copy, folder, formats, source_uids)
    wanted = list(filter(export.wants, export.contents.scans))

    def write(scan: Scan) -> dict[str, Face]:
        cannot = f"The images or masks of {scan.case} cannot be exported."
        try:
            outgoing = Outgoing(scan.series_id, scan.mask_keys, keep_faces=keep_faces)
            return export.write_case(scan, outgoing)
        except FileNotFoundError as error:
            remedy = "They are missing from the store: restore them from a backup."
            raise ConflictError(f"{cannot} {remedy}") from error
        except InputError as error:
            raise ConflictError(f"{cannot} {error}") from error

    rows, masked = defaultdict(list), 0
    with closing(on_every_core(write, wanted)) as results:
        for done, faces in enumerate(results):
            for name, face in faces.items():
                rows[name].append((wanted[done].case, face.value))
            masked += Face.MASKED in faces.values()
            progress(done + 1, len(wanted), "Writing images and masks")
    export.write_indexes()
    for name, listed in rows.items():
        write_table(
            pl.DataFrame(listed, ["case", "face"], orient="row"), folder / name / "faces.csv"
        )
    for name in sorted(export.formats):
        _seal(folder / name, progress)
    return masked
