"""Training a model on a release, as a job. Its results arrive as a model of the project."""

import time
from contextlib import suppress
from pathlib import Path

from sqlalchemy import select

from app.assistance import checkpoints, child, predicting, weights
from app.core import audit, db, jobs, working_files
from app.core.errors import ConflictError, about
from app.core.installation import current
from app.core.models import Job
from app.imaging.sources import Source
from app.predictions import importing, outputs
from app.predictions.models import Model, Training
from app.projects.models import Project
from app.releases import export, releases, truth
from app.releases.files import ErasedMeanwhileError
from app.releases.models import Release
from radquorum.model import folder, options
from radquorum.reporting.canvas import Plot

JOB = outputs.TRAIN
_CURVES_EVERY = 5


def prepare(project: Project, name: str, release_name: str, chosen: options.Training) -> Model:
    """Make the model, unfinished. If it was begun in just this way before, it is that one."""
    with about("name"):
        name = outputs.checked_name(name, "model")
    release = releases.find(project, release_name)
    given = chosen.model_dump(include=set(options.Training.model_fields))
    if not weights.training_cases(release):
        raise ConflictError(f"{release.name} has no training case. Read more, and freeze again.")
    child.require_runner()
    with db.writing() as session, about("name"):
        if model := outputs.named(project, name):
            begun = model.training and (model.training.release_id, model.training.options)
            if model.is_complete or begun != (release.id, given):
                raise ConflictError(f"There is a model {model.name} already. Choose another name.")
            return model
        training = Training(release_id=release.id, options=given)
        model = Model(project=project, name=name, findings=(), training=training)
        session.add(model)
        session.flush()
        audit.record("model.begun", name, project.id, release=release.name)
    return model


def submit(model: Model) -> Job:
    """Queue its training, or resume it. If that is under way, it is that job."""
    child.require_runner()
    with db.writing():
        if model.is_complete or model.training is None:
            raise ConflictError(f"{model.name} has no unfinished training to resume.")
        job = outputs.latest_job(model, JOB)
        if job is None or job.is_finished:
            job = jobs.submit(JOB, model.project_id, model=model.id)
    return job


@jobs.handler(JOB)
def _train(run: jobs.Run) -> outputs.ModelRecord:
    model = predicting.model_of(run)
    training = db.session().get_one(Training, model.id)
    release = db.session().get_one(Release, training.release_id)
    while training.key is None:
        with working_files.folder_for(run) as scratch, suppress(ErasedMeanwhileError):
            _learn(run, training, release, scratch)
        db.session().expire_all()
        checkpoints.sweep()
    if not model.is_complete:
        predicting.predict(run, model, truth.test_cases(release, external=True))
        with db.writing():
            model.is_complete = True
            audit.record("model.trained", model.name, model.project_id, release=release.name)
    return outputs.as_record(model)


def _learn(run: jobs.Run, training: Training, release: Release, scratch: Path) -> None:
    erasures, cases, shown_at = release.erasures, weights.training_cases(release), 0.0

    def require_same_patients() -> None:
        if db.session().scalar(select(Release.erasures).filter_by(id=release.id)) != erasures:
            raise ErasedMeanwhileError

    def watch(done: int, total: int | None, stage: str) -> None:
        nonlocal shown_at
        run.progress(done, total, stage)
        if time.monotonic() > shown_at + _CURVES_EVERY:
            shown_at = time.monotonic()
            require_same_patients()
            _keep_curves(training, out)

    export.write(release, given := scratch / "export", ["nifti"], progress=run.progress)
    out = checkpoints.folder_for(training, erasures, given)
    words = ["train", given, "--out", out, "--cache", scratch / "cache", *_flags(training)]
    try:
        child.run(words, out / folder.PROGRESS, watch)
        _keep_curves(training, out)
        description, card = folder.describe(out), (out / folder.CARD).read_text(encoding="utf-8")
        if any(fold.cases for fold in description.folds):  # Time may have run out before any.
            scores = [Source(folder.OUT_OF_FOLD, str(out / folder.OUT_OF_FOLD))]
            importing.store(training.model, importing.gather(release.project, scores), run.progress)
        key = weights.put(out, scratch)
    except Exception:
        require_same_patients()  # An erasure takes the folder away.
        raise
    try:
        with db.writing():
            training.key, training.cases, training.card = key, cases, card
            training.description = description.model_dump(mode="json")
    except jobs.SupersededError:
        current().store.delete(key)
        raise


def _flags(training: Training) -> list[str]:
    return [
        f"--{'' if value else 'no-'}{name}" if isinstance(value, bool) else f"--{name}={value}"
        for name, value in training.options.items()
        if value is not None
    ]


def _keep_curves(training: Training, out: Path) -> None:
    with suppress(FileNotFoundError):
        if (svg := (out / folder.CURVES_PLOT).read_text(encoding="utf-8")) != training.curves:
            with db.writing():
                training.curves = svg


def curves_of(training: Training) -> Plot | None:
    caption = "Each head's loss, fold after fold. Lower is better."
    return Plot(training.curves, caption).darkened() if training.curves else None
