from datetime import timedelta

from flask import Flask

from app.core import jobs
from app.erasure import erasing, routes


def install(app: Flask) -> None:
    app.register_blueprint(routes.pages)
    app.register_blueprint(routes.api)
    jobs.every(app, timedelta(minutes=5), erasing.resume)
