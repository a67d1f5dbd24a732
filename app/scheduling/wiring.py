from flask import Flask

from app.scheduling import api


def install(app: Flask) -> None:
    app.register_blueprint(api.api)
