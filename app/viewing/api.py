from flask import g
from typing_extensions import TypedDict

from app.core.access import May, allow
from app.core.api import Operations
from app.projects.models import Project
from app.viewing import preferences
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
