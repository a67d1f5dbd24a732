from flask import Flask

from app.core import jobs, navigation
from app.core.access import May
from app.core.navigation import Card, Tab
from app.decisions import decisions
from app.projects import settings
from app.projects.models import Member, Project
from app.qualification import (
    api,
    assessment,
    curator_pages,
    extra_reads,
    feedback,
    gold,
    keys,
    labeller_pages,
    mixing,
    practice,
    rescoring,
)
from app.qualification.dashboard import pages as dashboard_pages
from app.qualification.settings import ExtraReadSettings, GoldSettings
from app.reading import examples, panels, reads
from app.scoring import summaries
from app.work import leases
from app.work.models import Task


def _next_task(member: Member) -> Task | None:
    """Gold stands in only for a whole live case, so it is never all that is left."""
    live = mixing.choose(member)
    return live if live is None or live.topic else gold.offer(member) or live


def _follow_settings(project: Project, section: settings.Section) -> None:
    if isinstance(section, GoldSettings) and section.replenish:
        jobs.submit_once(gold.REPLENISH, project.id)
    has_budget = ExtraReadSettings.of(project).budget > 0
    if isinstance(section, ExtraReadSettings) or (
        isinstance(section, panels.PanelSettings) and has_budget
    ):
        jobs.submit_once(extra_reads.REVIEW, project.id)


def install(app: Flask) -> None:
    sources = app.extensions["reading_sources"]
    sources[sources.index(panels.first_in_line)] = _next_task
    app.extensions["reading_feedback"].append(practice.feedback)
    app.extensions["answer_keys"].append(rescoring.answer_keys)
    # Each takes a project, and gives more columns for the readers: {column: {member id: value}}.
    app.extensions["reader_measures"] = []
    for blueprint in (api.api, labeller_pages.pages, curator_pages.pages, dashboard_pages.pages):
        app.register_blueprint(blueprint)
    navigation.add(
        app,
        Tab(14, "Qualify", "qualify.overview", May.LABEL),
        Tab(16, "My work", "qualify.own_work", May.LABEL),
        Tab(30, "Dashboard", "dashboard.progress", May.VIEW_ANSWERS),
        Tab(47, "Training", "training.index", May.CURATE),
        Card(5, "qualification/gate_card.html", May.LABEL, labeller_pages.gate_card),
        Card(30, "qualification/dashboard_card.html", May.VIEW_ANSWERS, dashboard_pages.card),
        Card(45, "qualification/training_card.html", May.CURATE, curator_pages.card),
    )
    reads.submitted.connect(feedback.refuse_informed_amendment)
    reads.submitted.connect(rescoring.follow_read)
    leases.skipped.connect(assessment.follow_skip)
    examples.attaching.connect(keys.refuse_example)
    keys.changed.connect(rescoring.follow_key)
    decisions.decided.connect(gold.follow_decision)
    summaries.weighed.connect(extra_reads.weigh)
    settings.changed.connect(_follow_settings)
