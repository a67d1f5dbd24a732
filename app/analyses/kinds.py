"""The analyses that a page or the API can start: each one's name and its work."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from app.core.errors import NotFoundError
from app.core.forms import Form
from app.imaging.notices import Notice
from app.imaging.sources import Opener, find_sources
from app.predictions import outputs, uploads
from app.projects.models import Project
from app.projects.ontologies import versions
from app.reader_studies import studies
from app.releases import releases
from radquorum.errors import InputError
from radquorum.evaluation import analyses, options
from radquorum.evaluation.analyses import Progress

if TYPE_CHECKING:
    from radquorum.evaluation.output import Output

Files = Mapping[str, list[Path]]


class Kind(Form, options.Options):
    """`names` are the fields that choose a model, release or study, which a page offers itself."""

    names: ClassVar[tuple[str, ...]] = ()

    def subjects(self, project: Project) -> list[Any]:
        finders = {"model": outputs.find, "release": releases.find, "study": studies.find}
        return [finders[name](project, getattr(self, name)) for name in self.names]  # type: ignore[operator]

    def described(self, project: Project) -> list[str]:
        """What it is of, in words."""
        return [one.name for one in self.subjects(project)]

    def unusual_options(self) -> list[str]:
        """These tell it from another analysis of the same things."""
        return [
            title if value is True else f"{title}: {value}"
            for name, field in type(self).model_fields.items()
            if field.title and name not in self.slots
            if (value := getattr(self, name)) != field.default
            for title in [field.title[0].lower() + field.title[1:]]
        ]

    def run(self, project: Project, files: Files, progress: Progress) -> "Output":
        output: Output = getattr(analyses, self.slug)(self, **_single(files), progress=progress)
        return output

    def controls(self) -> list[dict[str, Any]]:
        offered = (*self.names, "finding") if self.names else ()
        return [control for control in super().controls() if control["name"] not in offered]


def _single(files: Files) -> dict[str, Path]:
    return {name: paths[0] for name, paths in files.items()}


class Readers(options.Readers, Kind):
    """Compare the arms of a reader study."""

    slug = "readers"
    heading = "Reader study"


class Scores(options.Scores, Kind):
    """Judge a model's scores against the truth."""

    slug = "model"
    heading = "Model"


class Lesions(options.Lesions, Kind):
    """Match predicted lesions to true ones."""

    slug = "lesions"
    heading = "Lesions"

    def run(self, project: Project, files: Files, progress: Progress) -> "Output":
        sides = {side: _unpacked(paths) for side, paths in files.items()}
        return analyses.lesions(self, **sides, progress=progress)


def _unpacked(paths: list[Path]) -> Path:
    """The mask files, out of their zips, in a folder beside the uploads; or the only file."""
    from radquorum.evaluation.lesions.files import case_of
    from radquorum.evaluation.lesions.tables import is_table
    from radquorum.voxels.reader import DATA_ENDINGS

    if len(paths) == 1 and (case_of(paths[0]) or is_table(paths[0])):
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


class Answers(options.Answers, Kind):
    """Judge a model's sides, choices, grades and numbers."""

    slug = "answers"
    heading = "Sides, grades and numbers"


class Pool(options.Pool, Kind):
    """Pool the 2×2 tables of sites or studies."""

    slug = "pool"
    heading = "Pooling"


class Size(options.Size, Kind):
    """Size a reader study from a pilot's ratings."""

    slug = "size"
    heading = "Study size"


class Coverage(options.Coverage, Kind):
    """Check the 95% intervals' coverage by simulation."""

    slug = "coverage"
    heading = "Coverage by simulation"


class _OnRelease(Kind):
    names = ("model", "release")

    model: str
    release: str = Field(description="Its labels are the truth.")


class ReleaseScores(options.Judging, _OnRelease):
    """Judge an imported model's scores on a release's test set."""

    slug = "release-model"
    heading = "Model against a release"

    def run(self, project: Project, files: Files, progress: Progress) -> "Output":
        from app.analyses.judging import judge_scores

        model, release = self.subjects(project)
        return judge_scores(model, release, self, _single(files).get("findings"), progress)


class ReleaseLesions(options.Matching, _OnRelease):
    """Match an imported model's masks or marks of one finding to a release's."""

    slug = "release-lesions"
    heading = "Lesions against a release"

    finding: str = Field(description="The finding whose lesions are matched.")
    no_mask_is_empty: bool = Field(
        False,
        title="A scored case with no mask has no lesion",
        description="Otherwise it is left out.",
    )

    def described(self, project: Project) -> list[str]:
        model, release = self.subjects(project)
        tree = versions.tree(project, release.ontology_version)
        return [model.name, release.name, tree[tree.resolve(self.finding)].name]

    def run(self, project: Project, files: Files, progress: Progress) -> "Output":
        from app.analyses.judging import judge_masks
        from app.analyses.judging_answers import has_marks, judge_marks

        model, release = self.subjects(project)
        finding = versions.tree(project, release.ontology_version).resolve(self.finding)
        rule = options.Lesions(**self.model_dump(include=set(options.Matching.model_fields)))
        judge = judge_marks if has_marks(model, release, finding) else judge_masks
        return judge(model, release, finding, rule, self.no_mask_is_empty, progress)


class ReleaseAnswers(_OnRelease):
    """Judge an imported model's sides, choices, grades and numbers on a release's test set."""

    slug = "release-answers"
    heading = "Answers against a release"

    def run(self, project: Project, files: Files, progress: Progress) -> "Output":
        from app.analyses.judging_answers import judge_answers

        return judge_answers(*self.subjects(project))


class StudyRatings(options.Comparison, Kind):
    """Compare the arms of a study that was read here."""

    slug = "study"
    heading = "Reader study"
    names = ("study",)

    study: str

    def run(self, project: Project, files: Files, progress: Progress) -> "Output":
        from app.reader_studies.results import analyse

        return analyse(studies.find(project, self.study), self, progress)


ON_FILES = (Readers, Scores, Lesions, Answers, Pool, Size, Coverage)
KINDS = {
    kind.slug: kind
    for kind in (*ON_FILES, ReleaseScores, ReleaseLesions, ReleaseAnswers, StudyRatings)
}


def find(key: str) -> type[Kind]:
    if key not in KINDS:
        raise NotFoundError(f"There is no analysis {key[:40]!r}. There are: {', '.join(KINDS)}.")
    return KINDS[key]
