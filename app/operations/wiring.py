from flask import Flask

from app.core import jobs
from app.operations import health, monitoring, oidc


def install(app: Flask) -> None:
    monitoring.install(app)
    oidc.install(app)
    jobs.every(app, health.SIGN_EVERY, health.sign)
