from datetime import timedelta

from flask import Flask
from sqlalchemy import literal

from app.cases import import_job, rules, uploads  # noqa: F401
from app.core import jobs
from app.projects import settings


def install(app: Flask) -> None:
    app.request_class = uploads.StagingRequest
    app.config["MAX_FORM_PARTS"] = uploads.MAX_REQUEST_FILES + 10
    app.extensions.setdefault("count_reads", literal(0))
    settings.changed.connect(rules.follow_settings)
    jobs.every(app, timedelta(minutes=10), uploads.sweep)
