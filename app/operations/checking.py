"""Verifies the database against the store, each case's work against its facts, and erasures."""

import hashlib
import io
import logging
import zipfile
import zlib
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import timedelta
from functools import partial
from itertools import pairwise
from typing import Any

import zstandard
from sqlalchemy import select

from app.cases.models import Series
from app.core import audit, db, jobs, outages
from app.core.columns import now
from app.core.installation import current
from app.core.models import Job, JobState
from app.core.storage import Store
from app.erasure import erasing, tombstones, verifying
from app.imaging.masks.mask import Mask, ProbabilityMap
from app.operations import archive, references
from app.operations.rows import Progress
from app.projects.models import Project
from app.questions import following
from app.reading import rereads
from app.releases.models import Download, Release
from app.scoring import runs
from app.workflow import aligning
from radquorum.errors import InputError

#: An object is written before its row, so a young one may yet be named.
PRUNED_AFTER = timedelta(days=1)
_ZIPS = ("analyses/", "models/")
_MASKS = ("masks/", "model-masks/")
#: Only these are ever pruned, in case the store's folder or bucket holds something else too.
_OURS = (*_MASKS, "series/", "releases/", "downloads/", "uploads/", *_ZIPS)
_SERIES_AT_ONCE = 500
_ALIGNING = (aligning.JOB, rereads.JOB, runs.KIND)

log = logging.getLogger(__name__)

#: Whether an object's bytes are right. Raising a decoder's error is also a no.
Test = Callable[[bytes], bool]


def _database_faults() -> list[str]:
    """PostgreSQL holds its constraints at all times, and has its own tools for its pages."""
    if not db.is_sqlite():
        return []
    run = db.session().connection().exec_driver_sql
    faults = [line for line in run("PRAGMA integrity_check(20)").scalars() if line != "ok"]
    broken = {(table, parent) for table, _, parent, _ in run("PRAGMA foreign_key_check")}
    return faults + [f"Rows of {table} name rows that {parent} lacks." for table, parent in broken]


def _is_series(offsets: list[int], data: bytes) -> bool:
    """Each slice is a zstd frame that ends in its checksum."""
    view, unpack = memoryview(data), zstandard.ZstdDecompressor().decompress
    return all(unpack(view[start:end]) for start, end in pairwise(offsets))


def _is_release_file(sha256: str, data: bytes) -> bool:
    digest = hashlib.sha256()
    for chunk in zstandard.ZstdDecompressor().read_to_iter(data):
        digest.update(chunk)
    return digest.hexdigest() == sha256


def _is_mask(data: bytes) -> bool:
    """Masks and probability maps share a folder, and either fails to decode if a byte changes."""
    for kind in (Mask, ProbabilityMap):
        with suppress(ValueError, InputError):
            kind.decode(data)
            return True
    return False


def _is_zip(data: bytes) -> bool:
    with suppress(zipfile.BadZipFile, zlib.error), zipfile.ZipFile(io.BytesIO(data)) as packed:
        return packed.testzip() is None
    return False


def _failing(store: Store, tests: dict[str, Test], progress: Progress) -> set[str]:
    def passes(key: str) -> bool:
        try:
            return tests[key](store.get(key))
        except (zstandard.ZstdError, FileNotFoundError):
            return False

    results = archive.in_threads(passes, tests, progress, "Reading objects")
    return {key for key, passed in results if not passed}


def damaged_in(store: Store, sizes: dict[str, int], quick: bool, progress: Progress) -> set[str]:
    """Of the objects with these sizes, those that are not what the database describes."""
    session, found, last, done = db.session(), set[str](), 0, 0
    tests: dict[str, Test] = {key: _is_mask for key in sizes if key.startswith(_MASKS)}
    tests |= {key: _is_zip for key in sizes if key.startswith(_ZIPS)}
    for files in session.scalars(select(Release.files)):
        wanted = (file for file in files.values() if file["key"] in sizes)
        tests |= {file["key"]: partial(_is_release_file, file["sha256"]) for file in wanted}
    for key, size in session.execute(select(Download.key, Download.size)):
        found |= {key} if sizes.get(key) != size else set()
    # In pages, so that hours of reading hold no transaction open.
    page = select(Series.id, Series.key, Series.index["offsets"]).order_by(Series.id)
    while batch := session.execute(page.where(Series.id > last).limit(_SERIES_AT_ONCE)).all():
        session.rollback()
        offsets = {key: ends for _, key, ends in batch if key in sizes}
        found |= {key for key, ends in offsets.items() if sizes[key] != ends[-1]}
        if not quick:
            series: dict[str, Test] = {k: partial(_is_series, ends) for k, ends in offsets.items()}
            found |= _failing(store, series, lambda *_: None)
        last, done = batch[-1].id, done + len(offsets)
        progress(done, len(sizes), "Checking series")
    session.rollback()
    return (found if quick else found | _failing(store, tests, progress)) & sizes.keys()


def _named() -> dict[str, str]:
    with db.snapshot() as session:
        return references.named_in(session.connection())


def record_if_possible(action: str, objects: int) -> None:
    """For work that is done, and is most needed when a full disk leaves no room for the trail."""
    try:
        audit.record(action, "installation", objects=objects)
    except Exception as error:
        if outages.cause(error) != outages.DISK:
            raise
        log.warning("The audit trail lacks %s. %s", action, outages.DISK)


def _prune(unused: Collection[str]) -> list[str]:
    store, pruned = current().store, []
    for key in unused:
        with suppress(FileNotFoundError):
            if key.startswith(_OURS) and now() - store.written_at(key) > PRUNED_AFTER:
                store.delete(key)
                pruned.append(key)
    record_if_possible("store.pruned", len(pruned))
    return pruned


def _misaligned(mend: bool, progress: Progress) -> list[dict[str, str]]:
    """The cases whose work is not what their facts call for. One that only waits for a job, or
    changes meanwhile, is no fault."""
    found = []
    for project in db.session().scalars(select(Project).order_by(Project.id)).all():
        if mend:
            aligning.align_all(project, progress)
            jobs.submit_once(following.FUSE, project.id)
        names = set(aligning.out_of_line(project, progress))
        unfinished = Job.state.in_((JobState.QUEUED, JobState.RUNNING))
        busy = (
            select(Job).filter_by(project_id=project.id).where(unfinished, Job.kind.in_(_ALIGNING))
        )
        if names and not db.count(busy):
            lasting = sorted(names.intersection(aligning.out_of_line(project, progress)))
            found += [{"project": project.name, "case": name} for name in lasting]
    return found


def _not_erased(mend: bool, progress: Progress) -> list[dict[str, str]]:
    found = []
    for project in db.session().scalars(select(Project).order_by(Project.id)).all():
        progress(0, None, "Checking erasures")
        if mend and (erasing.due(project.id) or verifying.faults(project)):
            jobs.run_here(erasing.JOB, project.id, progress, again=True)
        found += [{"project": project.name, "fault": fault} for fault in verifying.faults(project)]
    return found


def check(*, quick: bool, prune: bool, mend: bool = False, progress: Progress) -> dict[str, Any]:
    """Work goes on meanwhile, so only what is named both before and after counts as a fault."""
    progress(0, None, "Checking the database")
    faults, before = _database_faults(), _named()
    progress(0, None, "Listing the store")
    sizes = dict(current().store.sizes())
    present = {key: sizes[key] for key in before.keys() & sizes}
    damaged = damaged_in(current().store, present, quick, progress)
    after = _named()
    throughout = before.keys() & after.keys()
    problems = dict.fromkeys(throughout - sizes.keys(), "missing")
    problems |= dict.fromkeys(throughout & damaged, "damaged")
    unused = {
        key
        for key in sizes.keys() - before - after.keys()
        if not key.startswith((references.STAGING, f"{tombstones.FOLDER}/"))
    }
    is_sound = not (faults or problems)
    # With objects missing, this may be the wrong store, or the wrong database.
    pruned = _prune(unused) if prune and is_sound and throughout else []
    unused = unused.difference(pruned)
    not_erased = [] if faults else _not_erased(mend and is_sound, progress)
    misaligned = [] if faults else _misaligned(mend, progress)
    return {
        "ok": is_sound and not (misaligned or not_erased),
        "erasures": not_erased,
        "misaligned": misaligned,
        "objects": len(before),
        "database": faults,
        "problems": [
            {"key": key, "problem": problem, "table": before[key]}
            for key, problem in sorted(problems.items())
        ],
        "unused": len(unused),
        "unused_bytes": sum(sizes[key] for key in unused),
        "pruned": len(pruned),
    }
