from flask import Flask

from app.manual import links, routes


def install(app: Flask) -> None:
    app.register_blueprint(routes.pages)
    app.jinja_env.globals["help_url"] = links.help_url
