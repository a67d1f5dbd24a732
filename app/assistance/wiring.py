from datetime import timedelta

from flask import Flask

from app.assistance import api, checkpoints, pages, predicting
from app.core import jobs


def install(app: Flask) -> None:
    app.register_blueprint(pages.pages)
    app.register_blueprint(api.api)
    jobs.every(app, timedelta(minutes=1), checkpoints.sweep)
    jobs.every(app, timedelta(minutes=1), predicting.keep_ahead_everywhere)
