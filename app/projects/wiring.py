from flask import Flask

from app.core import navigation
from app.core.access import May
from app.core.navigation import Menu, Tab
from app.projects import api, guard, pages


def install(app: Flask) -> None:
    guard.install(app)
    app.register_blueprint(pages.pages)
    app.register_blueprint(api.api)
    navigation.add(
        app,
        Tab(21, "People", "projects.people", May.MANAGE, Menu.READERS),
        Tab(92, "Settings", "projects.settings_page", May.MANAGE),
        Tab(94, "Audit trail", "projects.trail", May.MANAGE),
    )
