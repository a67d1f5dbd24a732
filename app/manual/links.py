"""Which part of the manual each page links to as its Help."""

from flask import request, url_for

#: By a page's endpoint or, for all the others of its blueprint, by that.
TOPICS = {
    "accounts": "access.md#accounts",
    "accounts.account": "access.md#the-api",
    "adjudication": "adjudication.md",
    "adjudication.decision_list": "adjudication.md#decisions",
    "adjudication.mine": "adjudication.md#decisions",
    "adjudication.screen": "adjudication.md#the-screen",
    "answer_gate": "quality-of-answers.md",
    "assistance": "assistance.md#training-on-a-release",
    "cases": "import.md",
    "cases.show": "search.md",
    "dashboard": "quality.md#the-dashboard",
    "dashboard.batch_list": "quality.md#batches",
    "dashboard.questions": "quality-of-answers.md",
    "duplicates": "erasure.md#possible-duplicates",
    "erasure": "erasure.md#erasing-a-withdrawn-patient",
    "evaluation": "evaluation.md",
    "evaluation.model_page": "assistance.md",
    "examples": "ontology.md",
    "fields": "fields.md",
    "home": "home.md",
    "jobs": "jobs.md",
    "localisation": "masks.md",
    "localisation.localise": "answering.md#afterwards",
    "notices": "notices.md",
    "obstacles": "home.md#what-is-stuck",
    "oidc": "deployment.md#openid-connect",
    "ontology": "ontology.md",
    "ontology_editor": "ontology.md#changing-the-tree",
    "question_editor": "ontology.md#its-questions",
    "own_work": "how-to/labeller.md#see-how-you-are-doing",
    "projects": "how-to/manager.md",
    "projects.api_docs": "access.md#the-api",
    "projects.home": "home.md",
    "projects.index": "ontology.md#templates",
    "projects.installation_trail": "access.md#the-audit-trail",
    "projects.people": "access.md#accounts",
    "projects.person": "access.md#accounts",
    "projects.settings_page": "settings.md",
    "projects.trail": "access.md#the-audit-trail",
    "proposal": "home.md#the-first-teaching-cases",
    "qualify": "how-to/labeller.md#qualify",
    "rating": "reader-studies.md#rating",
    "reading": "reading.md#for-managers",
    "reading.read": "reading.md",
    "releases": "releases.md",
    "releases.reserve": "releases.md#splits",
    "releases.test_set": "releases.md#splits",
    "rereads": "ontology.md#changing-the-tree",
    "scoring": "consensus.md#in-a-project",
    "scoring.import_page": "consensus.md#import-earlier-reads",
    "search": "search.md",
    "studies": "reader-studies.md",
    "threads": "speaking-up.md",
    "training": "quality.md#teaching-cases",
    "training.covered": "quality.md#what-the-keys-cover",
    "words": "identity.md#reviewing-what-remains",
}


def topic(endpoint: str) -> str | None:
    return TOPICS.get(endpoint) or TOPICS.get(endpoint.partition(".")[0])


def help_url() -> str:
    name, _, anchor = (topic(request.endpoint or "") or "").partition("#")
    return (
        url_for("manual.show", name=name, _anchor=anchor or None)
        if name
        else url_for("manual.index")
    )
