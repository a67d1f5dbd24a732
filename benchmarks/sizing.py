"""What a study and a read cost to keep, and so what a full programme needs.

The figures are those that docs/deployment.md works from. CPU times leave out a command's start.
"""

import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

import requests
from sqlalchemy import select

from app.cases.models import Series
from app.core import audit, db
from app.core.installation import current
from app.imaging.phantom import make_phantom
from app.projects.ontologies import versions
from app.reading import reads
from app.work import leases, tasks
from app.work.models import Kind
from benchmarks.programme import Programme
from benchmarks.reading_site import head_series
from benchmarks.timing import REFERENCE_DATA, Row, print_table
from tests.dicom_files import write_series
from tests.world import World

STUDIES, READS, SLICES = 215_000, 850_000, 200
SMALL, LARGE, READERS = 20, 3, 20


def database_bytes(programme: Programme) -> int:
    with closing(sqlite3.connect(programme.folder / "home" / "radquorum.db")) as connection:
        query = "SELECT sum(pgsize - unused) FROM dbstat"
        return connection.execute(query).fetchone()[0]


def store_bytes(programme: Programme) -> int:
    return sum(path.stat().st_size for path in programme.folder.glob("home/store/series/*/*"))


def write(folder: Path, volume, number: int) -> Path:
    for each in range(number):
        volume.pixels[0, 0, 0] = each
        write_series(folder / str(each), volume, PatientID=f"{folder.name}{each}")
    return folder


def per_read(programme: Programme) -> float:
    """With its assignment, its entries in the trail and its share of the case's scores."""
    with programme.open().app_context():
        world = World(None, name="reading")
        cases = [world.case() for _ in range(SMALL)]
        members = [world.member("labeller") for _ in range(READERS)]
        leaves, before = versions.tree(world.project).leaves, database_bytes(programme)
        for at, case in enumerate(cases):
            for member in members:
                with db.writing():
                    audit.record("case.viewed", case.name, world.project.id)
                    reads.submit(
                        leases.claim(tasks.of(case, Kind.PANEL), member, by_manager=True),
                        leaves[at : at + 3],
                    )
        current().engine.dispose()
    return (database_bytes(programme) - before) / (SMALL * READERS)


def serving_mb(programme: Programme) -> float:
    with programme.serve("--processes", "4") as (port, server):
        while not requests.get(f"http://127.0.0.1:{port}/health").json()["worker"]:
            time.sleep(0.2)
        everyone = (server, *server.children(recursive=True))
        return sum(each.memory_full_info().pss for each in everyone) / 1e6


def main(folder: Path) -> None:
    site = Programme(folder)
    site.run("project", "create", "head")
    start = site.run("cases", "head").cpu
    scanned = REFERENCE_DATA / "images" / "ge_head_tilt_unequal"
    site.run("import", "head", scanned)
    with site.open().app_context():
        slices = sum(
            len(each["offsets"]) - 1 for each in db.session().scalars(select(Series.index))
        )
    per_slice, before = store_bytes(site) / slices, database_bytes(site)
    thin = make_phantom(0, shape=(SLICES, 16, 16)).volume
    site.run("import", "head", write(folder / "small", thin, SMALL))
    per_study = (database_bytes(site) - before) / SMALL
    imported = site.run("import", "head", write(folder / "large", head_series(SLICES), LARGE))
    gigabytes, read = store_bytes(site) / 1e9, per_read(site)
    backup, check = site.run("backup", folder / "backup"), site.run("check")
    import_cpu = (imported.cpu - start) / LARGE
    rows = [
        Row("Store, for a 512 × 512 slice of a real head CT", per_slice / 1e3, "kB"),
        Row(f"Database, for a study of {SLICES} slices", per_study / 1e3, "kB"),
        Row("Database, for a read", read / 1e3, "kB"),
        Row("Import of such a study", import_cpu, "CPU s"),
        Row("Import, its largest process", imported.peak_mb, "MB"),
        Row("Backup, for a GB", (backup.cpu - start) / gigabytes, "CPU s"),
        Row("Check, for a GB", (check.cpu - start) / gigabytes, "CPU s"),
        Row("Four web processes and a worker, at rest", serving_mb(site), "MB"),
        Row("Full scale: store", STUDIES * SLICES * per_slice / 1e12, "TB"),
        Row("Full scale: database", (STUDIES * per_study + READS * read) / 1e9, "GB"),
        Row("Full scale: import", STUDIES * import_cpu / 3600, "CPU hours"),
    ]
    print_table("Sizing", rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
