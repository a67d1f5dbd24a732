from datetime import timedelta

from flask import Flask

from app.accounts import mail, notices
from app.core import jobs
from app.notices import routes


def install(app: Flask) -> None:
    app.register_blueprint(routes.api)
    app.register_blueprint(routes.pages)
    app.jinja_env.globals.update(bell=routes.bell, is_mail_on=mail.is_on)
    jobs.every(app, timedelta(seconds=5), mail.sweep)
    jobs.every(app, timedelta(hours=6), notices.sweep)
