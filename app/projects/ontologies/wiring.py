from flask import Flask

from app.core import navigation
from app.core.access import May
from app.core.navigation import Card, Tab
from app.projects.ontologies import api, editor, pages, question_editor


def install(app: Flask) -> None:
    for blueprint in (api.api, pages.pages, editor.pages, question_editor.pages):
        app.register_blueprint(blueprint)
    navigation.add(
        app,
        Tab(78, "Findings", "ontology.browse", May.VIEW_PROJECT),
        Card(1, "ontology/news_card.html", May.LABEL, pages.news),
        Card(80, "ontology/manager_card.html", May.MANAGE, pages.to_do),
    )
