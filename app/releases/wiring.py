from datetime import timedelta

from flask import Flask

from app.core import jobs, navigation
from app.core.access import May
from app.core.navigation import Tab
from app.releases import api, downloads, freeze, image_routes, pages


def install(app: Flask) -> None:
    app.register_blueprint(pages.pages)
    app.register_blueprint(api.api)
    app.register_blueprint(image_routes.api)
    navigation.add(
        app,
        Tab(70, "Releases", "releases.index", May.EXPORT),
        Tab(69, "Test set", "releases.test_set", May.EXPORT),
    )
    jobs.handler("freeze")(freeze.run_job)
    jobs.every(app, timedelta(hours=1), downloads.discard_old)
