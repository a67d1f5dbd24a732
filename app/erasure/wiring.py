from datetime import timedelta

from flask import Flask

from app.core import jobs, navigation
from app.core.access import May
from app.core.navigation import Menu, Tab
from app.erasure import erasing, routes


def install(app: Flask) -> None:
    app.register_blueprint(routes.pages)
    app.register_blueprint(routes.api)
    navigation.add(app, Tab(89, "Erase a patient", "erasure.index", May.MANAGE, Menu.CASES))
    jobs.every(app, timedelta(minutes=5), erasing.resume)
