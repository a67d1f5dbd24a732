from datetime import timedelta

from flask import Flask

from app.cases import api, duplicate_routes, field_routes, import_api, pages, uploads, word_routes
from app.core import jobs, navigation
from app.core.access import May
from app.core.navigation import Card, Menu, Tab


def install(app: Flask) -> None:
    app.request_class = uploads.StagingRequest
    app.config["MAX_FORM_PARTS"] = uploads.MAX_REQUEST_FILES + 1
    app.register_blueprint(api.api)
    app.register_blueprint(import_api.api)
    app.register_blueprint(pages.pages)
    word_routes.install(app)
    field_routes.install(app)
    app.register_blueprint(duplicate_routes.api)
    app.register_blueprint(duplicate_routes.pages)
    navigation.add(
        app,
        Tab(22, "Import", "cases.imports", May.MANAGE, Menu.CASES),
        Tab(86, "Possible duplicates", "duplicates.index", May.MANAGE, Menu.CASES),
        Card(20, "cases/held_card.html", May.MANAGE, pages.held_card),
    )
    jobs.every(app, timedelta(minutes=10), uploads.sweep)
