"""A model's masks on one case, to set beside the reference."""

from sqlalchemy import select
from typing_extensions import TypedDict

from app.cases.models import Case
from app.core import audit, db
from app.core.api import Input
from app.core.installation import current
from app.imaging.masks.mask import Mask
from app.predictions import outputs
from app.predictions.models import Model, ModelMask
from app.projects.ontologies import versions


class ModelMaskQuery(Input):
    model: str | None = None
    """By default, the newest that has a mask here."""
    finding: str | None = None
    """By default, all."""


class ShownModelMask(TypedDict):
    finding: str
    name: str
    series: int
    runs: list[int]


class ModelMasks(TypedDict):
    """`models` are those with a mask here, newest first. `masks` are those of `model`."""

    models: list[str]
    model: str | None
    masks: list[ShownModelMask]


def of(case: Case, wanted: ModelMaskQuery) -> ModelMasks:
    query = select(Model.name, ModelMask).join(Model).where(ModelMask.case_id == case.id)
    if wanted.finding:
        query = query.where(ModelMask.finding == wanted.finding)
    query = query.where(Model.is_complete).order_by(Model.id.desc(), ModelMask.finding)
    rows = db.session().execute(query).all()
    models = list(dict.fromkeys(name for name, _ in rows))
    model = outputs.find(case.project, wanted.model).name if wanted.model else None
    model = model or next(iter(models), None)
    names = {finding.id: finding.name for finding in versions.tree(case.project).findings}
    masks: list[ShownModelMask] = [
        {
            "finding": mask.finding,
            "name": names.get(mask.finding, mask.finding),
            "series": mask.series_id,
            "runs": Mask.decode(current().store.get(mask.key)).runs.tolist(),
        }
        for name, mask in rows
        if name == model
    ]
    if masks:
        audit.record("masks.viewed", case.name, case.project_id, model=model)
    return {"models": models, "model": model, "masks": masks}
