"""A trained model's folder in the store. Nothing in it names a case."""

import secrets
import shutil
import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path

from sqlalchemy import select

from app.core import audit, db
from app.core.errors import ConflictError
from app.core.installation import current
from app.predictions.models import Model, Training
from app.releases.models import Release
from radquorum.model import folder


def put(trained: Path, scratch: Path) -> str:
    """Gives the key. The out-of-fold scores are left out: they are rows, which an erasure finds."""
    names = [folder.DESCRIPTION, folder.THRESHOLDS, folder.CARD, folder.CURVES]
    names += [folder.weights_name(each.fold) for each in folder.describe(trained).folds]
    with zipfile.ZipFile(packed := scratch / "weights.zip", "w") as archive:
        for name in names:
            archive.write(trained / name, name)
    current().store.put(key := f"models/{secrets.token_hex(16)}", packed)
    return key


def unpack(training: Training, scratch: Path) -> Path:
    assert training.key
    try:
        with (packed := scratch / "weights.zip").open("wb") as file:
            file.writelines(current().store.stream(training.key))
        shutil.unpack_archive(packed, scratch / "model")
    except (FileNotFoundError, shutil.ReadError, zipfile.BadZipFile) as error:
        raise ConflictError(
            f"The weights of {training.model.name} are damaged or missing in the store. "
            "Restore them from a backup."
        ) from error
    return scratch / "model"


def training_cases(release: Release) -> int:
    return int(release.summary["splits"].get("train", 0))


def erased_since(training: Training) -> int:
    """How many of the cases that its weights learnt from have been erased."""
    release = db.session().get_one(Release, training.release_id)
    return training.cases - training_cases(release) if training.key else 0


def learnt_from_erased(project_id: int, releases: Collection[str]) -> list[str]:
    """The names of these releases' models whose weights have learnt from an erased patient."""
    query = select(Training).join(Release).filter_by(project_id=project_id)
    found = db.session().scalars(query.where(Release.name.in_(releases))).all()
    return [one.model.name for one in found if erased_since(one)]


def download(model: Model) -> Iterator[bytes]:
    """A zip of the folder that `radquorum predict` takes."""
    if model.training is None or model.training.key is None:
        raise ConflictError(f"{model.name} has no weights here. Train a model on a release.")
    if erased_since(model.training):
        raise ConflictError(
            f"{model.name} learnt from a patient who has since been erased, so its weights no "
            "longer leave the platform. Train a new model on the release, which now lacks them."
        )
    audit.record("model.downloaded", model.name, model.project_id)
    return current().store.stream(model.training.key)
