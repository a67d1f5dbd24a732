"""The folders from which unfinished training resumes, on the machine that did it."""

import hashlib
import shutil
from pathlib import Path

from sqlalchemy import select

from app.core import db
from app.core.installation import current
from app.predictions.models import Training
from app.releases import files
from app.releases.models import Release


def _root() -> Path:
    return current().config.home / "checkpoints"


def _name(training: Training, erasures: list[object]) -> str:
    return f"{training.model_id}-{len(erasures)}"


def folder_for(training: Training, erasures: list[object], export: Path) -> Path:
    """A run resumes only on the very same export. One that has lost a case starts afresh."""
    given = (export / files.MANIFEST).read_bytes() + repr(training.options).encode()
    folder = _root() / _name(training, erasures) / hashlib.sha256(given).hexdigest()[:16]
    for other in set(folder.parent.glob("*")) - {folder}:
        shutil.rmtree(other, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def sweep() -> None:
    """Delete those of models that are finished or removed, or whose release has had an erasure."""
    found = list(_root().glob("*"))
    unfinished = select(Training, Release.erasures).join(Release).where(Training.key.is_(None))
    wanted = {_name(*row) for row in db.session().execute(unfinished)} if found else set()
    for folder in found:
        if folder.name not in wanted:
            shutil.rmtree(folder, ignore_errors=True)
