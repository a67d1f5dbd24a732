"""Finding and describing releases."""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

from sqlalchemy import select
from typing_extensions import TypedDict

from app.core import db, jobs
from app.core.api import (
    Moment,
)
from app.core.errors import ConflictError, NotFoundError
from app.projects.models import Project
from app.releases import files
from app.releases.models import Release
from radquorum.errors import InputError

#: Of the exported folder.
FORMAT_VERSION = 1

_NAME = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9._ -]{0,62}[A-Za-z0-9])?")


class ErasureMark(TypedDict):
    at: Moment
    cases: list[str]


class ReleaseRecord(TypedDict):
    name: str
    frozen_at: Moment
    frozen_by: str
    ontology_version: int
    splits: dict[str, int]
    left_out: dict[str, int]
    patients: int
    cases_with_no_known_patient: int
    cases_with_another_s_pixels: int
    labels: int
    labels_decided: int
    labels_contested: int
    erasures: list[ErasureMark]


def everything(project: Project) -> Sequence[Release]:
    """Newest first."""
    query = select(Release).filter_by(project_id=project.id).order_by(Release.id.desc())
    return db.session().scalars(query).all()


def find(project: Project, name: str) -> Release:
    known = {release.name.lower(): release for release in everything(project)}
    if name.strip().lower() not in known:
        names = ", ".join(release.name for release in known.values()) or "none yet"
        raise NotFoundError(
            f"{project} has no release {name[:100]!r} (it has {names}).",
            hint="`radquorum release freeze` makes one.",
        )
    return known[name.strip().lower()]


def free_name(project: Project, name: str | None) -> str:
    """The name, if a new release can have it. By default the next of r1, r2 and so on."""
    taken = {release.name.lower() for release in everything(project)}
    if not (name := (name or "").strip()):
        return next(f"r{number}" for number in count(len(taken) + 1) if f"r{number}" not in taken)
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{name[:100]!r} cannot be a release's name. Use up to 64 plain letters, digits, "
            "spaces and . _ -, starting and ending with a letter or digit."
        )
    if name.lower() in taken:
        raise ConflictError(f"The release {name} exists, and never changes. Choose another name.")
    return name


def checksums(entries: Mapping[str, files.Entry]) -> dict[str, dict[str, Any]]:
    return {
        name: {"sha256": entry["sha256"], "bytes": entry["bytes"]}
        for name, entry in entries.items()
        if not name.startswith(files.PRIVATE)
    }


def seal(
    run: jobs.Run, entries: Mapping[str, files.Entry], facts: Mapping[str, Any]
) -> dict[str, files.Entry]:
    """The entries, with a new manifest of them and a list that `sha256sum -c` can check."""
    sealed = {
        name: entry
        for name, entry in sorted(entries.items())
        if name not in (files.MANIFEST, files.CHECKSUMS)
    }
    listed = checksums(sealed)
    manifest = {**facts, "files": listed}
    sealed[files.MANIFEST] = files.store_text(run, json.dumps(manifest, indent=1) + "\n")
    sums = (f"{sealed[name]['sha256']}  {name}\n" for name in (*listed, files.MANIFEST))
    return sealed | {files.CHECKSUMS: files.store_text(run, "".join(sums))}


def as_record(release: Release) -> ReleaseRecord:
    summary = release.summary
    return {
        "name": release.name,
        "frozen_at": release.created_at.isoformat("T", "seconds"),
        "frozen_by": release.created_by,
        "ontology_version": release.ontology_version,
        "splits": summary["splits"],
        "left_out": summary["left_out"],
        "patients": summary["patients"],
        "cases_with_no_known_patient": summary["cases_with_no_known_patient"],
        "cases_with_another_s_pixels": summary["cases_with_another_s_pixels"],
        "labels": summary["labels"],
        "labels_decided": summary["labels_decided"],
        "labels_contested": summary["labels_contested"],
        "erasures": release.erasures,
    }
