"""Planning the questions, and their results, in the JSON API."""

import io
import tempfile
from pathlib import Path

from flask import Response, g, send_file

from app.cases import cases
from app.core import audit
from app.core.access import May, allow
from app.core.api import Input, Operations
from app.core.errors import NotFoundError
from app.core.paging import Listed, Paged
from app.projects import members
from app.projects.models import Project
from app.questions import forms, importing, objects, plans, results, settling, showing, targets
from app.questions.models import Stage, Target
from app.work import disclosures

api = Operations("masks", __name__)


class MaskQuery(Paged):
    finding: str | None = None
    stage: Stage | None = None


class MaskResults(Listed):
    results: list[results.TargetRecord]


class ReaderMasks(results.MaskAgreement):
    reader: str


class MasksOnSeries(results.Overlaid):
    series: int


class Asked(Input):
    question: str | None = None
    """Of a finding that has several rounds of questions. By default, the one with its mask."""


def find_target(project: Project, case: str, finding: str, question: str | None = None) -> Target:
    target = targets.find(cases.find(project, case).id, finding, question)
    if target is None or target.stage == Stage.WAITING:
        raise NotFoundError("Nobody has answered about this finding on this case.")
    return target


@api.get("/projects/<project>/masks")
@allow(May.VIEW_ANSWERS)
def overview(project: Project) -> plans.MaskProgress:
    """Each finding's cap, priority, progress and projected hours."""
    return plans.overview(project)


@api.patch("/projects/<project>/masks/plans/<finding>")
@allow(May.MANAGE)
def plan(project: Project, finding: str, body: forms.MaskPlan) -> None:
    """Set a finding's cap, its priority, or both."""
    plans.change(project, finding, body.model_dump(exclude_unset=True))


@api.get("/projects/<project>/masks/results")
@allow(May.VIEW_ANSWERS)
def listing(project: Project, query: MaskQuery) -> MaskResults:
    """The localisations that have been given to anyone, newest first."""
    page = query.of(results.started(project, query.finding, query.stage))
    disclosures.record(g.user.id, {target.case_id for target in page.rows})
    return {"results": results.records(page.rows), "has_next": page.has_next}


@api.get("/projects/<project>/masks/agreement")
@allow(May.VIEW_ANSWERS)
def agreement(project: Project) -> list[ReaderMasks]:
    """How well each reader's masks and sides agree with the others'."""
    found = results.agreement(project)
    return [
        {"reader": each.pseudonym, **found[each.id]}
        for each in members.everyone(project)
        if each.id in found
    ]


@api.post("/projects/<project>/masks/import", status=201)
@allow(May.MANAGE_ANSWERS, max_bytes=importing.MAX_FILE_BYTES)
def import_mask(project: Project, form: forms.MaskImport) -> importing.ImportedMask:
    """Store a mask file as a reader's answer."""
    return forms.import_mask(project, form)


@api.get("/projects/<project>/cases/<case>/masks")
@allow(May.VIEW_ANSWERS)
def of_case(project: Project, case: str) -> list[results.TargetRecord]:
    """A case's sides and masks, with readers' sensitivities, Dice and surface distances."""
    found = disclosures.viewed(project, case, "masks.viewed")
    return results.records(targets.of_case(found.id))


@api.get("/projects/<project>/cases/<case>/answers")
@allow(May.VIEW_ANSWERS)
def answers_of_case(project: Project, case: str) -> list[showing.FinalAnswers]:
    """A case's answers of every kind, by finding: each reader's, and those that stand."""
    return showing.of_case(disclosures.viewed(project, case, "masks.viewed"))


@api.get("/projects/<project>/cases/<case>/masks/<finding>")
@allow(May.VIEW_ANSWERS)
def overlaid(project: Project, case: str, finding: str) -> MasksOnSeries:
    """One finding's masks as runs, and the series that they lie on."""
    target = find_target(project, case, finding)
    disclosures.viewed(project, case, "masks.viewed")
    return {"series": target.series.id, **results.overlaid(target, results.current_outcome(target))}


@api.get(
    "/projects/<project>/cases/<case>/masks/<finding>/<name>.nii.gz", gives=["application/gzip"]
)
@allow(May.VIEW_ANSWERS)
def download(project: Project, case: str, finding: str, name: str) -> Response:
    """The `fused` mask, the `probability` map or a reader's mask, on the exported image's grid."""
    from app.imaging.masks.nifti import write_nifti_mask  # nibabel is slow to load.

    target = find_target(project, case, finding)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "mask.nii.gz"
        write_nifti_mask(results.mask_named(target, name), objects.geometry_of(target.series), path)
        data = io.BytesIO(path.read_bytes())
    audit.record("masks.downloaded", case, project.id)
    return send_file(data, "application/gzip", True, f"{case}_{finding}_{name}.nii.gz")


@api.post("/projects/<project>/cases/<case>/masks/<finding>/dispute")
@allow(May.MANAGE_ANSWERS)
def reopen(project: Project, case: str, finding: str, query: Asked) -> None:
    """Send finished answers to an adjudicator."""
    settling.reopen(find_target(project, case, finding, query.question))
