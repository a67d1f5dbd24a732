"""The manual, served by the product."""

from flask import render_template, send_file
from flask.typing import ResponseReturnValue

from app.core.access import May, allow
from app.core.errors import NotFoundError
from app.core.web import page_blueprint
from app.manual import rendering

pages = page_blueprint("manual", __name__)


@pages.get("/manual/")
@allow(May.ANYONE)
def index() -> ResponseReturnValue:
    return show("index.md")


@pages.get("/manual/<path:name>")
@allow(May.ANYONE)
def show(name: str) -> ResponseReturnValue:
    """A page keeps its file's name, so that the links between files work as they are written."""
    if name not in rendering.files():
        raise NotFoundError("The manual has no such page.")
    if not name.endswith(".md"):
        return send_file(rendering.files()[name])
    return render_template("manual/page.html", page=rendering.page(name))
