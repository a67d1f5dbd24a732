from datetime import timedelta

from flask import Flask

from app.core import jobs, navigation
from app.core.access import May
from app.core.navigation import Tab
from app.search import api, labels, pages


def install(app: Flask) -> None:
    app.register_blueprint(api.api)
    app.register_blueprint(pages.pages)
    navigation.add(app, Tab(20, "All cases", "search.index", May.VIEW_CASES))
    jobs.every(app, timedelta(seconds=5), labels.store_where_due)
