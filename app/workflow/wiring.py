from flask import Flask

from app.core import navigation
from app.core.access import May
from app.core.navigation import Tab
from app.workflow import answering, feed, reading, routes


def install(app: Flask) -> None:
    for blueprint in (answering.api, feed.api, reading.api, routes.api, routes.pages):
        app.register_blueprint(blueprint)
    navigation.add(app, Tab(85, "What is stuck", "obstacles.index", May.MANAGE_ANSWERS))
