from flask import Flask

from app.core import jobs, navigation
from app.core.access import May
from app.core.navigation import Card, Tab
from app.questions import api, following, fusing, pages, work_api


def install(app: Flask) -> None:
    for blueprint in (api.api, work_api.api, pages.pages):
        app.register_blueprint(blueprint)
    jobs.handler(following.FUSE)(fusing.run)
    navigation.add(
        app,
        Tab(12, "Localise", "localisation.localise", May.LABEL),
        Tab(45, "Masks", "localisation.overview", May.VIEW_ANSWERS),
        Card(11, "localisation/localise_card.html", May.LABEL, pages.localise_card),
    )
