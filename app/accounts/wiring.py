from flask import Flask

from app.accounts import routes, sessions, users


def install(app: Flask) -> None:
    sessions.install(app)
    app.jinja_env.filters["account_state"] = users.state
    app.register_blueprint(routes.pages)
    app.register_blueprint(routes.api)
