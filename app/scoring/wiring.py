from datetime import timedelta

from flask import Flask

from app.core import jobs, navigation
from app.core.access import May
from app.scoring import routes, runs


def install(app: Flask) -> None:
    app.register_blueprint(routes.pages)
    app.register_blueprint(routes.api)
    navigation.add(app, navigation.Tab(40, "Consensus", "scoring.overview", May.VIEW_ANSWERS))
    jobs.every(app, timedelta(seconds=5), runs.refit_where_due)
