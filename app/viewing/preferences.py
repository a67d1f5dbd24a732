"""A reader's own layout, panel width and windows."""

from pydantic import Field
from typing_extensions import TypedDict

from app.accounts.models import User
from app.core import db
from app.core.api import Input
from app.viewing.models import Layout, Preferences
from app.viewing.settings import LIMIT_HU, LONGEST_NAME, NamedWindow
from radquorum.errors import InputError

MOST_OWN_WINDOWS = 20


class OwnViewing(TypedDict):
    layout: Layout
    panel_width: int | None
    windows: list[NamedWindow]


class NewWindow(Input):
    name: str = Field(max_length=LONGEST_NAME, pattern=r"\S")
    width: float = Field(ge=1, le=LIMIT_HU)
    centre: float = Field(ge=-LIMIT_HU, le=LIMIT_HU)


class ViewingChange(Input):
    """What is left out stays as it is, so that a page which is out of date undoes nothing."""

    layout: Layout | None = None
    panel_width: int | None = Field(None, ge=200, le=4000)
    """In CSS pixels. Null gives back the page's own."""
    add_window: NewWindow | None = None
    """It replaces one of the same name."""
    remove_window: str | None = None
    """Its name."""


def _stored(user: User) -> Preferences:
    found = db.session().get(Preferences, user.id)
    return found or Preferences(user_id=user.id, layout=Layout.SINGLE, windows=[])


def of(user: User) -> OwnViewing:
    stored = _stored(user)
    return {"layout": stored.layout, "panel_width": stored.panel_width, "windows": stored.windows}


def change(user: User, wanted: ViewingChange) -> OwnViewing:
    with db.writing() as session:
        session.add(stored := _stored(user))
        stored.layout = wanted.layout or stored.layout
        if "panel_width" in wanted.model_fields_set:
            stored.panel_width = wanted.panel_width
        windows = {each["name"]: each for each in stored.windows}
        windows.pop(wanted.remove_window, None)
        if new := wanted.add_window:
            windows[new.name.strip()] = new.model_dump() | {"name": new.name.strip()}
        if len(windows) > MOST_OWN_WINDOWS:
            raise InputError(f"You have {MOST_OWN_WINDOWS} windows of your own. Remove one first.")
        stored.windows = list(windows.values())
    return of(user)
