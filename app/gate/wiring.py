from flask import Flask

from app.core import navigation
from app.core.access import May
from app.core.navigation import Card, Tab
from app.gate import api, curator_pages, examples_routes, labeller_pages
from app.gate.answers import routes


def install(app: Flask) -> None:
    for blueprint in (
        *(api.api, labeller_pages.pages, curator_pages.pages),
        *(examples_routes.api, examples_routes.pages, routes.api, routes.pages),
    ):
        app.register_blueprint(blueprint)
    navigation.add(
        app,
        Tab(14, "Qualify", "qualify.overview", May.LABEL),
        Tab(47, "Teaching cases", "training.index", May.CURATE),
        Card(5, "gate/gate_card.html", May.LABEL, labeller_pages.gate_card),
        Card(45, "gate/training_card.html", May.CURATE, curator_pages.card),
    )
