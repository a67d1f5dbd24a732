from flask import Flask

from app.viewing import api


def install(app: Flask) -> None:
    app.register_blueprint(api.api)
