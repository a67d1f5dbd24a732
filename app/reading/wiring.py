from flask import Flask

from app.cases import cases
from app.projects import settings
from app.reading import api, panels


def install(app: Flask) -> None:
    app.extensions["reading_sources"] = [panels.first_in_line]
    app.register_blueprint(api.api)
    cases.changed.connect(panels.follow_case)
    settings.changed.connect(panels.follow_settings)
