"""The analyses that a page or the API can start: each one's options, its files and its work."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

from pydantic import Field

from app.core.errors import NotFoundError
from app.core.forms import Form
from app.imaging.notices import Notice
from app.imaging.sources import Opener, find_sources
from app.predictions import outputs, uploads
from app.projects.models import Project
from app.reader_studies import studies
from app.releases import releases
from radquorum.errors import InputError
from radquorum.evaluation import analyses
from radquorum.evaluation.analyses import Progress

if TYPE_CHECKING:
    from radquorum.evaluation.output import Output

Files = Mapping[str, list[Path]]


class Slot(NamedTuple):
    """A file field of a form."""

    label: str
    hint: str
    required: bool = False
    many: bool = False


class Kind(Form):
    """`names` are the fields that choose a model, release or study, which a page offers itself."""

    slots: ClassVar[dict[str, Slot]] = {}
    names: ClassVar[tuple[str, ...]] = ()

    def subjects(self, project: Project) -> list[Any]:
        finders = {"model": outputs.find, "release": releases.find, "study": studies.find}
        return [finders[name](project, getattr(self, name)) for name in self.names]  # type: ignore[operator]

    def options(self, files: Files) -> dict[str, Any]:
        given = {name: paths[0] for name, paths in files.items()}
        return self.model_dump(exclude=set(self.names)) | given

    def run(self, project: Project, files: Files, progress: Progress) -> "Output":
        output: Output = getattr(analyses, self.key)(**self.options(files), progress=progress)
        return output

    def controls(self) -> list[dict[str, Any]]:
        offered = (*self.names, "finding")
        return [control for control in super().controls() if control["name"] not in offered]


def _share(default: float, title: str) -> Any:
    return Field(default, gt=0, lt=1, title=title)


_FINDINGS = Slot(
    "Findings", "finding, with published_auc, criticality, training_cases or threshold"
)
_RATINGS = "reader, case, arm, score, truth, and perhaps finding, patient and seconds; or .imrmc"
_ARMS = Field(None, title="Arms", description="A,B for A minus B. Default: alphabetical.")
_FOLD = Field(None, title="Validation fold", description="The fold that the model held out.")


class _ReaderOptions(Kind):
    method: Literal["ustat", "orh", "mle"] = Field(
        "ustat", title="Method", description="The FDA's U-statistic, or Obuchowski–Rockette–Hillis."
    )
    covariance: Literal["jackknife", "delong", "unbiased"] = Field(
        "jackknife", title="Covariance", description="For orh."
    )
    bootstrap: int = Field(1000, ge=0, le=10_000, title="Bootstrap samples")
    seed: int = Field(0, ge=0, title="Seed")
    positive_from: float | None = Field(
        None, title="Lowest positive score", description="Default: 4, for ratings from 1 to 7."
    )
    auc_margin: float = _share(0.05, "Margin for AUC")
    mcc_margin: float = _share(0.1, "Margin for MCC")


class _LesionOptions(Kind):
    match: Literal["overlap", "iou"] = Field(
        "overlap", title="Matching", description="Any shared voxel, or one to one by IoU."
    )
    iou: float = Field(0.1, gt=0, le=1, title="Least intersection over union")


class Readers(_ReaderOptions):
    key = "readers"
    heading = "Reader study"
    slots: ClassVar = {
        "ratings": Slot("Ratings", _RATINGS, True),
        "model": Slot("A model's scores", "To compare with the second arm"),
        "thresholds": Slot("The model's thresholds", "finding, threshold"),
    }

    arms: str | None = _ARMS


class Scores(Kind):
    key = "model"
    heading = "Model"
    slots: ClassVar = {
        "scores": Slot(
            "Scores", "case, finding, score; or case and a column for each finding", True
        ),
        "truth": Slot("Truth", "In the same shape, unless the scores have a truth column"),
        "cases": Slot("Cases", "case, with split, fold, patient, site, scanner, age or sex"),
        "validation": Slot("Validation scores", "Unless a split marks them"),
        "findings": _FINDINGS,
        "rival": Slot("Another model's scores", "For DeLong's paired test"),
    }

    validation_fold: str | None = _FOLD


class Lesions(_LesionOptions):
    key = "lesions"
    heading = "Lesions"
    slots: ClassVar = {
        "truth": Slot("True masks", "Mask files named for their cases, or a zip", True, True),
        "predicted": Slot("Predictions", "Masks or probability maps, named alike", True, True),
    }

    threshold: float = Field(0.5, ge=0, lt=1, title="Threshold for probability maps")

    def run(self, project: Project, files: Files, progress: Progress) -> "Output":
        sides = {side: _unpacked(paths) for side, paths in files.items()}
        return analyses.lesions(**self.options({}), **sides, progress=progress)


def _unpacked(paths: list[Path]) -> Path:
    """The mask files, out of their zips, in a folder beside the uploads; or the only one."""
    from radquorum.evaluation.lesions.files import case_of
    from radquorum.voxels.reader import DATA_ENDINGS

    if len(paths) == 1 and case_of(paths[0]):
        return paths[0]
    folder = Path(tempfile.mkdtemp(dir=paths[0].parent))
    places: dict[Path, Path] = {}
    with Opener() as opener:
        for found in find_sources(uploads.as_sources(paths)):
            if isinstance(found, Notice):
                raise InputError(f"{found.name}: {found.message}")
            name = Path(found.name)
            if case_of(name) or name.name.lower().endswith(DATA_ENDINGS):
                # A header's data file stays beside it, and two files of one name stay apart.
                if name.parent not in places or (places[name.parent] / name.name).exists():
                    places[name.parent] = Path(tempfile.mkdtemp(dir=folder))
                target = places[name.parent] / name.name
                with opener.open(found) as source, target.open("wb") as file:
                    shutil.copyfileobj(source, file)
    return folder


class Pool(Kind):
    key = "pool"
    heading = "Pooling"
    slots: ClassVar = {"studies": Slot("2×2 tables", "study, tp, fp, fn, tn; at least four", True)}

    by: str | None = Field(None, title="Column of subgroups")


class Size(Kind):
    key = "size"
    heading = "Study size"
    slots: ClassVar = {"pilot": Slot("A pilot's ratings", _RATINGS, True)}

    effect: float = _share(0.05, "Difference in AUC to find")
    power: float = _share(0.8, "Power")
    alpha: float = _share(0.05, "Significance level")
    readers: int | None = Field(
        None, ge=2, le=1000, title="Readers", description="Default: several numbers."
    )
    cases: int | None = Field(None, ge=4, le=10**6, title="Cases", description="Gives their power.")
    arms: str | None = _ARMS

    def options(self, files: Files) -> dict[str, Any]:
        return super().options(files) | {"readers": [self.readers] if self.readers else []}


class Coverage(Kind):
    key = "coverage"
    heading = "Coverage by simulation"

    readers: int = Field(10, ge=2, le=100, title="Readers")
    negatives: int = Field(50, ge=2, le=5000, title="Negative cases")
    positives: int = Field(50, ge=2, le=5000, title="Positive cases")
    trials: int = Field(500, ge=10, le=2000, title="Simulated studies")
    seed: int = Field(0, ge=0, title="Seed")


class ReleaseScores(Kind):
    key = "release-model"
    heading = "Model against a release"
    slots: ClassVar = {"findings": _FINDINGS}
    names = ("model", "release")

    model: str = Field("", title="Model")
    release: str = Field("", title="Release")
    validation_fold: str | None = _FOLD

    def run(self, project: Project, files: Files, progress: Progress) -> "Output":
        from app.analyses.judging import judge_scores

        return judge_scores(*self.subjects(project), **self.options(files), progress=progress)


class ReleaseLesions(_LesionOptions):
    key = "release-lesions"
    heading = "Masks against a release"
    names = ("model", "release")

    model: str = Field("", title="Model")
    release: str = Field("", title="Release")
    finding: str = Field("", title="Finding")
    no_mask_is_empty: bool = Field(
        False,
        title="A scored case with no mask has no lesion",
        description="Otherwise it is left out.",
    )

    def run(self, project: Project, files: Files, progress: Progress) -> "Output":
        from app.analyses.judging import judge_masks

        return judge_masks(*self.subjects(project), **self.options(files), progress=progress)


class StudyRatings(_ReaderOptions):
    key = "study"
    heading = "Reader study"
    names = ("study",)

    study: str = Field("", title="Study")

    def run(self, project: Project, files: Files, progress: Progress) -> "Output":
        from app.reader_studies.results import analyse

        return analyse(*self.subjects(project), **self.options(files), progress=progress)


ON_FILES = (Readers, Scores, Lesions, Pool, Size, Coverage)
KINDS = {kind.key: kind for kind in (*ON_FILES, ReleaseScores, ReleaseLesions, StudyRatings)}


def find(key: str) -> type[Kind]:
    if key not in KINDS:
        raise NotFoundError(f"There is no analysis {key[:40]!r}. There are: {', '.join(KINDS)}.")
    return KINDS[key]
