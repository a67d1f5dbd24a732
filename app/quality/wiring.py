from flask import Flask

from app.core import navigation
from app.core.access import May
from app.core.navigation import Card, Tab
from app.quality import api, own_pages
from app.quality.dashboard import pages


def install(app: Flask) -> None:
    for blueprint in (api.api, own_pages.pages, pages.pages):
        app.register_blueprint(blueprint)
    navigation.add(
        app,
        Tab(16, "My work", "own_work.index", May.LABEL),
        Tab(30, "Dashboard", "dashboard.progress", May.VIEW_ANSWERS),
        Card(30, "quality/dashboard_card.html", May.VIEW_ANSWERS, pages.card),
    )
