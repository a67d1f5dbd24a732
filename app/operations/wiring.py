from flask import Flask

from app.core import navigation
from app.core.access import May
from app.core.navigation import Banner, Tab
from app.operations import job_notices, job_routes, monitoring, oidc, reserve


def install(app: Flask) -> None:
    monitoring.install(app)
    oidc.install(app)
    app.register_blueprint(job_routes.pages)
    app.register_blueprint(job_routes.api)
    navigation.add(
        app,
        Tab(93, "Jobs", "jobs.index", May.MANAGE),
        Banner(50, "operations/notices.html", May.VIEW_CASES, job_notices.banner),
    )
    app.jinja_env.globals["note_shown"] = job_notices.note_shown
    reserve.keep(app.extensions["installation"].config.home)
