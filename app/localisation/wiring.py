from flask import Flask

from app.cases import cases
from app.core import jobs, navigation
from app.core.access import May
from app.core.navigation import Card, Tab
from app.localisation import answers, api, fusing, pages, queue, results, targets, work_api
from app.projects.ontologies import versions
from app.qualification import exclusion
from app.scoring import runs, summaries
from app.work import leases


def install(app: Flask) -> None:
    for blueprint in (api.api, work_api.api, pages.pages):
        app.register_blueprint(blueprint)
    navigation.add(
        app,
        Tab(12, "Localise", "localisation.localise", May.LABEL),
        Tab(32, "Settle masks", "localisation.settle", May.ADJUDICATE),
        Tab(45, "Masks", "localisation.overview", May.VIEW_ANSWERS),
        Card(11, "localisation/localise_card.html", May.LABEL, pages.localise_card),
        Card(32, "localisation/settle_card.html", May.ADJUDICATE, pages.settle_card),
    )
    jobs.handler(targets.FUSE)(fusing.run)
    app.extensions.setdefault("reader_measures", []).append(results.reader_measures)
    summaries.scored.connect(targets.follow_scores)
    runs.refitted.connect(targets.catch_up)
    cases.changed.connect(targets.follow_case)
    versions.published.connect(targets.follow_ontology)
    exclusion.changed.connect(answers.follow_member)
    leases.skipped.connect(queue.skip_siblings)
