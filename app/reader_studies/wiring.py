from flask import Flask

from app.core import navigation
from app.core.access import May
from app.core.navigation import Card, Menu, Tab
from app.reader_studies import rating_routes, study_routes


def install(app: Flask) -> None:
    for routes in (study_routes, rating_routes):
        app.register_blueprint(routes.pages)
        app.register_blueprint(routes.api)
    navigation.add(
        app,
        Tab(30, "Rate", "rating.index", May.RATE),
        Tab(76, "Reader studies", "studies.index", May.VIEW_CASES, Menu.RESULTS),
        Card(30, "studies/cards.html", May.RATE, rating_routes.my_studies),
    )
