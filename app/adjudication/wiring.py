from flask import Flask

from app.adjudication import api, pages, settlement_api
from app.core import navigation
from app.core.access import May
from app.core.navigation import Card, Tab


def install(app: Flask) -> None:
    app.register_blueprint(api.api)
    app.register_blueprint(settlement_api.api)
    app.register_blueprint(pages.pages)
    navigation.add(
        app,
        Tab(40, "Adjudication", "adjudication.overview", May.FOLLOW_ADJUDICATION),
        Card(40, "adjudication/card.html", May.FOLLOW_ADJUDICATION, pages.card),
    )
