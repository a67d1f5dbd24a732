from datetime import timedelta

from flask import Flask

from app.cases import cases
from app.core import jobs, navigation
from app.core.access import May
from app.decisions import decisions
from app.projects import settings
from app.projects.models import Project
from app.projects.ontologies import versions
from app.reading import reads
from app.reading.panels import PanelSettings
from app.scoring import routes, runs, summaries
from app.scoring.parameters import ConsensusSettings


def _follow_settings(project: Project, section: settings.Section) -> None:
    if isinstance(section, ConsensusSettings | PanelSettings):
        _follow_project(project)


def _follow_project(project: Project, **_: object) -> None:
    if runs.latest(project) or runs.is_behind(project, None):
        runs.refit_soon(project)


def install(app: Flask) -> None:
    app.extensions["answer_keys"] = []
    app.register_blueprint(routes.pages)
    app.register_blueprint(routes.api)
    navigation.add(app, navigation.Tab(40, "Consensus", "scoring.overview", May.VIEW_ANSWERS))
    reads.submitted.connect(summaries.follow_read)
    decisions.decided.connect(summaries.update)
    cases.changed.connect(summaries.follow_case)
    settings.changed.connect(_follow_settings)
    versions.published.connect(_follow_project)
    jobs.every(app, timedelta(seconds=5), runs.refit_where_due)
