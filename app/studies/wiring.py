from flask import Flask

from app.cases import cases
from app.core import navigation
from app.core.access import May
from app.core.navigation import Card, Tab
from app.studies import analyses, evaluation_routes, rating_routes, study_routes


def install(app: Flask) -> None:
    for routes in (evaluation_routes, study_routes, rating_routes):
        app.register_blueprint(routes.pages)
        app.register_blueprint(routes.api)
    cases.erasing.connect(analyses.forget_cases)
    navigation.add(
        app,
        Tab(30, "Rate", "rating.index", May.RATE),
        Tab(74, "Evaluation", "evaluation.index", May.EVALUATE_MODELS),
        Tab(76, "Studies", "studies.index", May.VIEW_CASES),
        Card(30, "studies/cards.html", May.RATE, rating_routes.my_studies),
    )
