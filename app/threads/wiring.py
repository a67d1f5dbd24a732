from datetime import timedelta
from functools import partial

from flask import Flask

from app.core import jobs, navigation
from app.core.access import May
from app.core.navigation import Card, Menu, Panel, Tab
from app.threads import api, pages, threads
from app.threads.models import Topic


def install(app: Flask) -> None:
    app.register_blueprint(api.api)
    app.register_blueprint(pages.pages)
    navigation.add(
        app,
        Tab(48, "Threads", "threads.index", May.VIEW_PROJECT, Menu.READERS),
        Panel(0, "threads/card.html", May.MANAGE, partial(pages.card, topic=Topic.URGENT)),
        Card(13, "threads/card.html", May.CURATE, partial(pages.card, topic=Topic.QUESTION)),
    )
    jobs.every(app, timedelta(minutes=10), threads.remind)
