"""Markup in every field that a person types stays text, on every page of the demo."""

import re
from dataclasses import replace
from html import unescape

import pytest
from playwright.sync_api import expect
from sqlalchemy import String, func, update

from app.core import db
from app.core.columns import Base
from app.demo import steps
from app.projects.ontologies import versions
from ontology import Ontology

HOSTILE = """ '"><b id=hostile>{{7*7}}</b>"""
TYPED = re.compile(
    "note|comment|report|question|site|scanner|description|qualifications|exception|label|reason"
    "|signed_off_by|.*_note"
)
WORKBENCHES = {
    "labeller": ["read", "localise"],
    "adjudicator": ["adjudication/contested"],
}


@pytest.fixture
def demo(app):
    demo = steps.populate()
    tree = versions.tree(demo.project)
    findings = [
        replace(
            each,
            name=each.name + HOSTILE,
            definition=each.definition + HOSTILE,
            synonyms=(*each.synonyms, each.id + HOSTILE),
        )
        for each in tree.findings
    ]
    versions.publish(demo.project, Ontology(tree.name + HOSTILE, findings))
    with db.writing() as session:
        for table in Base.metadata.sorted_tables:
            for column in table.columns:
                if type(column.type) is String and TYPED.fullmatch(column.name):
                    session.execute(
                        update(table).values({column: func.coalesce(column, "") + HOSTILE})
                    )
    return demo


def crawl(app, client, seen):
    """One page of each kind that the client can reach by links, unless it is in `seen`."""
    waiting, routes = ["/projects/demo"], app.url_map.bind("")
    while waiting:
        response = client.get(path := waiting.pop(), follow_redirects=True)
        assert response.status_code == 200, path
        if response.mimetype == "text/html":
            yield path, response.text
            for link in map(unescape, re.findall(r'(?:href|src)="(/[^"#]*)', response.text)):
                if (endpoint := routes.match(link.partition("?")[0])[0]) not in seen:
                    seen.add(endpoint)
                    waiting.append(link)


def test_markup_stays_text(app, world, demo, visit):
    seen, showing = set(), 0
    for member in demo.logins.values():
        for path, page in crawl(app, world.client(member), seen):
            assert "<b id=hostile" not in page, path
            showing += "&lt;b id=hostile&gt;{{7*7}}" in page
    assert showing > 10

    for role, paths in WORKBENCHES.items():
        for path in paths:
            page = visit(demo.logins[role], f"/projects/demo/{path}")
            expect(page.locator("body")).to_contain_text("<b id=hostile>")
            expect(page.locator("#hostile")).to_have_count(0)
            page.close()
