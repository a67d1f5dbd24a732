"""Writing NIfTI with `radquorum images`, beside dcm2niix; and its memory as the cases grow.

A further series costs the difference between writing several patients' copies and writing one. The
peer is measured in the same way. It starts from the DICOM files, and masks no face.
"""

import json
import os
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import pydicom
from pydicom.uid import ExplicitVRLittleEndian, generate_uid

from benchmarks.importing import PHANTOM, bytes_in
from benchmarks.peers import peer_python
from benchmarks.timing import RADQUORUM, REFERENCE_DATA, Cost, Row, print_table, time_process

TILTED = REFERENCE_DATA / "images" / "ge_head_tilt_unequal"
ADD_TINY_CASES = """
import sys
import numpy as np
from app.cases import cases
from app.core import db
from app.factory import create_app
from app.imaging.geometry import Geometry
from app.imaging.volume import Volume
from app.projects import projects

with create_app().app_context(), db.writing():
    project, rng = projects.find("head"), np.random.default_rng(0)
    for _ in range(int(sys.argv[1])):
        pixels = rng.integers(-1000, 1000, (8, 32, 32), np.int16)
        cases.add(project, Volume(pixels, Geometry.stack(pixels.shape)))
"""


@contextmanager
def new_project() -> Iterator[dict[str, str]]:
    with tempfile.TemporaryDirectory() as home:
        env = {"RADQUORUM_HOME": home, "RADQUORUM_DATABASE_URL": "", "RADQUORUM_STORAGE_URL": ""}
        time_process([*RADQUORUM, "project", "create", "head"], env=env)
        yield env


def write_copies(slices: list[pydicom.Dataset], folder: Path, count: int) -> None:
    """Uncompressed, which is quickest for the peer, in a subfolder for each patient."""
    for number in range(count):
        (copy := folder / str(number)).mkdir()
        study, series = generate_uid(), generate_uid()
        for at, dataset in enumerate(slices):
            dataset.PatientID = dataset.AccessionNumber = f"BENCH{number}"
            dataset.StudyInstanceUID, dataset.SeriesInstanceUID = study, series
            dataset.SOPInstanceUID = generate_uid()
            dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
            dataset.save_as(copy / f"{at}.dcm")


def images(env: dict[str, str], count: int) -> tuple[Cost, float]:
    """What writing all the project's images costs, and the MB of each."""
    with tempfile.TemporaryDirectory() as out:
        cost = time_process([*RADQUORUM, "images", "head", out, "--json"], env=env)
        assert json.loads(cost.output)["written"] == count
        return cost, bytes_in(Path(out)) / count / 1e6


def theirs(source: Path) -> tuple[Cost, float]:
    program = peer_python("dcm2niix", "dcm2niix==1.0.20260724").with_name("dcm2niix")
    with tempfile.TemporaryDirectory() as out:
        cost = time_process([program, "-z", "y", "-f", "%i", "-o", out, source])
        return cost, bytes_in(Path(out)) / 1e6


def speed(name: str, slices: list[pydicom.Dataset], count: int) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder, new_project() as env:
        write_copies(slices, Path(folder), count)
        time_process([*RADQUORUM, "import", "head", Path(folder, "0")], env=env)
        images(env, 1)  # The first run of all also compiles Python's byte code.
        (first, size), (peer_first, peer_size) = images(env, 1), theirs(Path(folder, "0"))
        time_process([*RADQUORUM, "import", "head", folder], env=env)
        (every, _), (peer_every, _) = images(env, count), theirs(Path(folder))
    further, peer = (
        (many.cpu - one.cpu) / (count - 1)
        for one, many in ((first, every), (peer_first, peer_every))
    )
    busy = (every.cpu - first.cpu) / (every.wall - first.wall)
    return [
        Row(f"{name}: CPU, each further series", further, "s", peer, "half", 2 * further <= peer),
        Row(f"{name}: CPU, the first, with start-up", first.cpu, "s", peer_first.cpu),
        Row(f"{name}: cores at work, of {os.cpu_count()}", busy),
        Row(f"{name}: files", size, "MB", peer_size),
    ]


def memory() -> list[Row]:
    peaks, present = [], 0
    with new_project() as env:
        for count in (20, 2000):
            time_process([sys.executable, "-c", ADD_TINY_CASES, str(count - present)], env=env)
            peaks.append(images(env, present := count)[0].peak_mb or 0)
    few, many = peaks
    return [
        Row("Peak memory, 20 tiny cases", few, "MB"),
        Row("Peak memory, 2,000 tiny cases", many, "MB", None, "within a tenth", many < 1.1 * few),
    ]


@click.command()
@click.option("--series", default=7, show_default=True, type=click.IntRange(2))
@click.option("--only", type=click.Choice(["phantom", "tilted", "memory"]))
def main(series: int, only: str | None) -> None:
    rows = []
    if only in (None, "phantom"):
        with zipfile.ZipFile(PHANTOM) as archive:
            slices = [pydicom.dcmread(archive.open(name)) for name in archive.namelist()]
        rows += speed("140-slice phantom", slices, series)
    if only in (None, "tilted"):
        rows += speed("Tilted head", list(map(pydicom.dcmread, TILTED.glob("*.dcm"))), series)
    if only in (None, "memory"):
        rows += memory()
    print_table("Exporting NIfTI", rows, peer="dcm2niix -z y")


if __name__ == "__main__":
    main()
