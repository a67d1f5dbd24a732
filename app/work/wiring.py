from datetime import timedelta

from flask import Flask

from app.core import jobs
from app.work import leases, routes


def install(app: Flask) -> None:
    app.register_blueprint(routes.api)
    jobs.every(app, timedelta(minutes=1), leases.lapse_expired)
