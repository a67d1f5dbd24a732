from flask import g
from typing_extensions import TypedDict

from app.cases import cases
from app.core.access import May, allow
from app.core.api import Operations
from app.projects.models import Project
from app.viewing import model_masks, preferences
from app.viewing.model_masks import ModelMaskQuery, ModelMasks
from app.viewing.preferences import OwnViewing, ViewingChange
from app.viewing.settings import NamedWindow, ViewingSettings

api = Operations("viewing", __name__)


class Viewing(TypedDict):
    windows: list[NamedWindow]
    own: OwnViewing


@api.get("/projects/<project>/viewing")
@allow(May.VIEW_PROJECT)
def show(project: Project) -> Viewing:
    """The project's windows, and your own windows, layout and panel width."""
    return {"windows": ViewingSettings.of(project).listed, "own": preferences.of(g.user)}


@api.patch("/me/viewing")
@allow(May.SIGNED_IN)
def change(body: ViewingChange) -> OwnViewing:
    """Change your own windows, layout or panel width, for all projects."""
    return preferences.change(g.user, body)


@api.get("/projects/<project>/cases/<case>/model-masks")
@allow(May.EVALUATE_MODELS)
def masks_of_model(project: Project, case: str, query: ModelMaskQuery) -> ModelMasks:
    """One model's masks on a case, as runs, and the models that have any there."""
    return model_masks.of(cases.find(project, case), query)
