from flask import Flask

from app.accounts import routes, sessions


def install(app: Flask) -> None:
    sessions.install(app)
    app.register_blueprint(routes.pages)
    app.register_blueprint(routes.api)
