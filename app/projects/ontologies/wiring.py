from flask import Flask

from app.projects.ontologies import routes


def install(app: Flask) -> None:
    app.register_blueprint(routes.api)
