"""The CPU time and bytes of importing the 140-slice phantom from a folder, beside dcm2niix.

A further series costs the difference between importing several patients' copies and importing one,
worker processes included. The peer is measured in the same way.
"""

import json
import tempfile
import zipfile
from pathlib import Path

import click
import pydicom
from pydicom.uid import generate_uid

from benchmarks.peers import peer_python
from benchmarks.timing import RADQUORUM, REFERENCE_DATA, Row, print_table, time_process

PHANTOM = REFERENCE_DATA / "images" / "philips_phantom_thin" / "series.zip"


def write_copies(folder: Path, count: int) -> int:
    """A subfolder for each patient. Gives the bytes of one copy's raw pixels."""
    with zipfile.ZipFile(PHANTOM) as archive:
        slices = {name: pydicom.dcmread(archive.open(name)) for name in archive.namelist()}
    for number in range(count):
        (copy := folder / str(number)).mkdir(parents=True)
        study, series = generate_uid(), generate_uid()
        for name, dataset in slices.items():
            dataset.PatientID = dataset.AccessionNumber = f"BENCH{number}"
            dataset.StudyInstanceUID, dataset.SeriesInstanceUID = study, series
            dataset.SOPInstanceUID = generate_uid()
            dataset.save_as(copy / name)
    return sum(len(dataset.PixelData) for dataset in slices.values())


def ours(source: Path, count: int) -> tuple[float, float]:
    """CPU seconds for all of `source`, and the bytes stored for each series."""
    with tempfile.TemporaryDirectory() as home:
        env = {"RADQUORUM_HOME": home, "RADQUORUM_DATABASE_URL": "", "RADQUORUM_STORAGE_URL": ""}
        time_process([*RADQUORUM, "project", "create", "head"], env=env)
        cost = time_process([*RADQUORUM, "import", "head", source, "--json"], env=env)
        assert json.loads(cost.output)["statuses"] == {"ready": count}
        return cost.cpu, bytes_in(Path(home, "store")) / count


def theirs(source: Path, count: int) -> tuple[float, float]:
    program = peer_python("dcm2niix", "dcm2niix==1.0.20260724").with_name("dcm2niix")
    with tempfile.TemporaryDirectory() as out:
        cost = time_process([program, "-z", "y", "-f", "%i", "-o", out, source])
        assert len(list(Path(out).glob("*.nii.gz"))) == count
        return cost.cpu, bytes_in(Path(out)) / count


def bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


@click.command()
@click.option("--series", default=9, show_default=True, type=click.IntRange(2))
def main(series: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        raw = write_copies(folder, series)
        (first, stored), (every, _) = ours(folder / "0", 1), ours(folder, series)
        (peer_first, peer_stored), (peer_every, _) = theirs(folder / "0", 1), theirs(folder, series)
    further, peer = (every - first) / (series - 1), (peer_every - peer_first) / (series - 1)
    share, peer_share = 100 * stored / raw, 100 * peer_stored / raw
    rows = [
        Row("CPU for each further series", further, "s", peer, "4 times less", 4 * further <= peer),
        Row("CPU for the first, with start-up", first, "s", peer_first),
        Row("Bytes stored and sent, of raw", share, "%", peer_share, "a third", 3 * stored <= raw),
    ]
    print_table("Importing the 140-slice phantom", rows, peer="dcm2niix -z y")


if __name__ == "__main__":
    main()
