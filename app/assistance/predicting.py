"""Running a model that was trained here on a project's cases, as a job."""

import json
import tempfile
from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from datetime import timedelta
from functools import partial
from pathlib import Path

from sqlalchemy import Exists, Select, exists, select
from typing_extensions import TypedDict

from app.assistance import child, evidence, weights
from app.cases import splits
from app.cases.models import Case, Status
from app.core import audit, db, jobs, working_files
from app.core.chunks import in_chunks
from app.core.columns import now
from app.core.errors import ConflictError, NotFoundError
from app.core.models import Job, JobState
from app.imaging.sources import Source
from app.predictions import importing, outputs
from app.predictions.matcher import Receipt
from app.predictions.models import Model, PredictedCase, Training
from app.predictions.settings import picked_model
from app.projects.models import Project
from app.questions import proposals
from app.releases import files
from app.releases.imaging.images import Outgoing, on_every_core
from app.releases.models import Release
from app.search import results
from app.search.askers import Asker
from app.search.options import Search
from radquorum.errors import InputError

JOB = outputs.PREDICT
#: Images wait on the disk for their turn, and each turn pays for starting PyTorch.
_CASES_A_TURN = 200
_REST_AFTER_FAILURE = timedelta(hours=1)


class Predicted(TypedDict):
    cases: int
    masks: int
    #: They had been predicted before, have no images that may be used, or are fixed by a study.
    passed_over: int
    #: The cause, by case.
    refused: dict[str, str]
    #: Masks that the model drew and that could not be kept, each with the cause.
    masks_left_out: list[str]


def model_of(run: jobs.Run) -> Model:
    if (model := db.session().get(Model, run.arguments["model"])) is None:
        raise NotFoundError("The model was removed meanwhile.")
    return model


def arguments(model: Model, search: Search) -> dict[str, object]:
    """For the job. Refuses a model that cannot be run."""
    if model.training is None:
        raise ConflictError(
            f"{model.name} was imported, so its weights are not here. Run it elsewhere, and "
            "import what it gives.",
            hint="`radquorum images` writes the files to run it on.",
        )
    child.require_runner()
    return {"model": model.id, "search": search.model_dump(mode="json", exclude_unset=True)}


def submit(model: Model, search: Search) -> Job:
    if not len(results.find(model.project, search, Asker.of_request())):
        raise ConflictError("The search finds no case. Widen it.")
    return jobs.submit(JOB, model.project_id, **arguments(model, search))


@jobs.handler(JOB)
def _predict(run: jobs.Run) -> Predicted:
    model, search = model_of(run), run.arguments.get("search")
    if search is None:
        return predict(run, model, db.session().scalars(_awaited(model)).all())
    found = results.find(model.project, Search.model_validate(search), Asker())
    return predict(run, model, found.case_ids.tolist())


def _has_tried(model: Model) -> Exists:
    return exists().where(PredictedCase.model_id == model.id, PredictedCase.case_id == Case.id)


def _to_do(model: Model, case_ids: Collection[int]) -> list[tuple[int, str, int]]:
    """Each case's id, name and primary series."""
    query = select(Case.id, Case.name, Case.primary_series_id).filter_by(status=Status.READY)
    query = query.where(~_has_tried(model).where(~PredictedCase.was_refused))
    if model.shown_in:
        query = query.join(Case.patient).where(splits.OUTSIDE_TEST_SET)
    return [
        (id_, name, series_id)
        for some in in_chunks(case_ids, 5000)
        for id_, name, series_id in db.session().execute(query.where(Case.id.in_(some)))
        if series_id
    ]


def predict(run: jobs.Run, model: Model, case_ids: Collection[int]) -> Predicted:
    """Each turn is stored as it ends, so a second run does only what the first did not."""
    to_do, done, masks, refused = _to_do(model, case_ids), 0, 0, dict[str, str]()
    left_out: list[str] = []

    def watch(before: int, more: int, *_: object) -> None:
        run.progress(before + more, len(to_do), "Predicting")

    with working_files.folder_for(run) as scratch:
        training = db.session().get_one(Training, model.id)
        trained, learnt = weights.unpack(training, scratch), _learnt(training)
        for some in in_chunks(to_do, _CASES_A_TURN):
            with tempfile.TemporaryDirectory(dir=scratch) as turn:
                images, out, progress = (Path(turn, name) for name in ("in", "out", "progress"))
                faults = _write_images(some, images, partial(watch, done, 0))
                if len(faults) < len(some):
                    words = ["predict", trained, images, "--out", out, "--progress", progress]
                    answer = json.loads(child.run(words, progress, partial(watch, done)))
                    faults |= {each["case"]: each["reason"] for each in answer["refused"]}
                done += len(some)
                if len(faults) < len(some):
                    receipt = _store(model, out, learnt, partial(watch, done, 0))
                    masks += receipt.masks
                    left_out += receipt.refused_files
            _note(model, [id_ for id_, *_ in some], faults)
            refused |= faults
    if done:
        audit.record("model.predicted", model.name, model.project_id)
    return {
        "cases": done - len(refused),
        "masks": masks,
        "passed_over": len(case_ids) - done,
        "refused": refused,
        "masks_left_out": left_out,
    }


def _learnt(training: Training) -> set[int]:
    release = db.session().get_one(Release, training.release_id)
    cases = files.table(release, "cases", ["case", "split"]).filter(split="train")
    return set(cases.join(files.table(release, "links"), on="case")["case_id"])


def _write_images(
    cases: Sequence[tuple[int, str, int]], folder: Path, watch: Callable[[], object]
) -> dict[str, str]:
    """As an export writes them, which is how the model met images. Gives the faults, by case.

    But masking a face spares no reader's mask here, or the image would show the model its answer.
    """

    def write(case: tuple[int, str, int]) -> dict[str, str]:
        _, name, series_id = case
        try:
            Outgoing(series_id, (), keep_faces=False).write_nifti(folder / f"{name}.nii.gz")
        except FileNotFoundError:
            return {name: "Its images are missing from the store. Restore them from a backup."}
        except InputError as error:
            return {name: str(error)}
        return {}

    folder.mkdir()
    faults: dict[str, str] = {}
    with closing(on_every_core(write, cases)) as written:
        for fault in written:
            faults |= fault
            watch()
    return faults


def _store(model: Model, folder: Path, learnt: set[int], watch: Callable[..., None]) -> Receipt:
    """A case that the model learnt from gets masks and no score. It keeps its out-of-fold one,
    since thresholds and label errors would be wrong on scores that had seen their labels."""
    output = importing.gather(model.project, [Source(folder.name, str(folder))])
    importing.store(model, output.without_scores_of(learnt), watch)
    return output.matcher.receipt


def _note(model: Model, case_ids: Collection[int], refused: Collection[str]) -> None:
    left = select(Case.id, Case.name).where(Case.id.in_(case_ids), Case.status != Status.ERASED)
    with db.writing() as session:
        for id_, name in session.execute(left).all():
            session.merge(
                PredictedCase(model_id=model.id, case_id=id_, was_refused=name in refused)
            )


def _awaited(model: Model) -> Select[int]:
    """The cases that wait for a mask which the model could propose."""
    wanted = Case.id.in_(proposals.awaited(model.project)), ~_has_tried(model)
    return evidence.untested(model.project).where(*wanted)


def keep_ahead(project: Project) -> None:
    """Have the picked model predict the cases that have come to need masks, before readers do."""
    model = picked_model(project)
    if model and model.training and db.session().scalar(_awaited(model).limit(1)):
        with db.writing():
            last = outputs.latest_job(model, JOB)
            if last is None or _may_follow(last):
                jobs.submit(JOB, project.id, model=model.id)


def keep_ahead_everywhere() -> None:
    for project in db.session().scalars(select(Project)).all():
        keep_ahead(project)


def _may_follow(last: Job) -> bool:
    if last.state == JobState.FAILED:
        return last.finished_at is None or last.finished_at < now() - _REST_AFTER_FAILURE
    return last.state == JobState.DONE
