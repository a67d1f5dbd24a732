from flask import Flask

from app.adjudication import api, pages, reviews, settling, testing
from app.adjudication.settings import AdjudicationSettings
from app.core import navigation
from app.core.access import May, Role
from app.core.navigation import Card, Tab
from app.decisions import decisions
from app.localisation import answers
from app.projects import members, settings
from app.projects.models import Member, Project
from app.projects.ontologies import versions


def _follow_settings(project: Project, section: settings.Section) -> None:
    if isinstance(section, AdjudicationSettings):
        settling.release_waiting(project)


def _follow_role(member: Member, role: Role) -> None:
    if role == Role.ADJUDICATOR:
        settling.release_waiting(member.project)


def install(app: Flask) -> None:
    app.register_blueprint(api.api)
    app.register_blueprint(pages.pages)
    navigation.add(
        app,
        Tab(40, "Adjudication", "adjudication.overview", May.FOLLOW_ADJUDICATION),
        Card(40, "adjudication/card.html", May.FOLLOW_ADJUDICATION, pages.card),
    )
    decisions.decided.connect(reviews.drop_overtaken)
    answers.not_seen.connect(reviews.follow_not_seen)
    members.role_removed.connect(_follow_role)
    settings.changed.connect(_follow_settings)
    versions.published.connect(testing.follow_ontology)
