from flask import Flask
from sqlalchemy import func, select

from app.cases import cases
from app.cases.models import Case
from app.core import navigation
from app.core.access import May
from app.core.navigation import Card, Tab
from app.projects import settings
from app.reading import api, examples_routes, pages, panels, rereads_routes
from app.reading.models import Read


def install(app: Flask) -> None:
    app.extensions["reading_sources"] = [panels.first_in_line]
    # Each takes a read that has just been stored, and gives what to teach from it, or None.
    app.extensions["reading_feedback"] = []
    app.extensions["count_reads"] = (
        select(func.count(Read.member_id.distinct()))
        .where(Read.case_id == Case.id, Read.counted)
        .scalar_subquery()
    )
    app.register_blueprint(api.api)
    app.register_blueprint(pages.pages)
    navigation.add(
        app,
        Tab(10, "Read", "reading.read", May.LABEL),
        Tab(86, "Flags", "reading.flag_list", May.MANAGE),
        Card(10, "reading/read_card.html", May.LABEL, pages.read_card),
        Card(12, "reading/flag_card.html", May.MANAGE, pages.flag_card),
    )
    examples_routes.install(app)
    rereads_routes.install(app)
    cases.changed.connect(panels.follow_case)
    settings.changed.connect(panels.follow_settings)
