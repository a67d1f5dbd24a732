from flask import Flask

from app.analyses import analyses, kinds, routes
from app.core import navigation
from app.core.access import May
from app.core.navigation import Tab


def install(app: Flask) -> None:
    app.register_blueprint(routes.pages)
    app.register_blueprint(routes.api)
    app.add_template_global(kinds.find, "kind_of_analysis")
    app.add_template_global(analyses.latest_of, "latest_analysis_of")
    navigation.add(app, Tab(74, "Evaluation", "evaluation.index", May.EVALUATE_MODELS))
