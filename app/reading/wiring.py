from flask import Flask

from app.core import navigation
from app.core.access import May
from app.core.navigation import Card, Menu, Tab
from app.reading import api, pages, rereads_routes


def install(app: Flask) -> None:
    for blueprint in (api.api, pages.pages, rereads_routes.api, rereads_routes.pages):
        app.register_blueprint(blueprint)
    navigation.add(
        app,
        Tab(10, "Read", "reading.read", May.LABEL),
        Tab(86, "Flags", "reading.flag_list", May.MANAGE, Menu.CASES),
        Card(10, "reading/read_card.html", May.LABEL, pages.read_card),
        Card(12, "reading/flag_card.html", May.MANAGE, pages.flag_card),
    )
