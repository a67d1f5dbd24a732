from flask import Flask

from app.core import navigation
from app.core.access import May
from app.core.navigation import Panel
from app.gate import proposal_pages
from app.home import pages


def install(app: Flask) -> None:
    app.register_blueprint(pages.pages)
    app.register_blueprint(proposal_pages.pages)
    navigation.add(
        app,
        Panel(10, "home/checklist.html", May.MANAGE, pages.steps),
        Panel(20, "home/picture.html", May.VIEW_ANSWERS, pages.picture),
    )
