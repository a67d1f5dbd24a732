from flask import Flask

from app.core import navigation
from app.core.access import May
from app.core.navigation import Tab
from app.operations import job_routes, monitoring, oidc, reserve


def install(app: Flask) -> None:
    monitoring.install(app)
    oidc.install(app)
    app.register_blueprint(job_routes.pages)
    app.register_blueprint(job_routes.api)
    navigation.add(app, Tab(93, "Jobs", "jobs.index", May.MANAGE))
    reserve.keep(app.extensions["installation"].config.home)
