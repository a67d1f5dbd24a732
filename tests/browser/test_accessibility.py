"""Every page passes axe-core with no serious finding. The pages are found, so new ones join."""

import re
from html import unescape
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect

from app.accounts import users
from app.core.access import Role
from app.demo import steps
from app.projects import members

AXE = Path(__file__).parents[2] / "app/frontend/node_modules/axe-core/axe.min.js"
CHECK = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"], preload: false });
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 120)}`);
}"""
IS_TOO_WIDE = "document.documentElement.scrollWidth > innerWidth"
PHONE, DESKTOP = {"width": 390, "height": 800}, {"width": 1400, "height": 900}


def pages_of(app, client, seen):
    """One page of each kind that the client can open, by a plain address or by links."""
    routes = app.url_map.bind("")
    plain = (rule for rule in app.url_map.iter_rules() if rule.arguments <= {"project"})
    waiting = [rule.rule.replace("<project>", "demo") for rule in plain if "GET" in rule.methods]
    for path in waiting:
        address = urlsplit(path)
        kind = routes.match(address.path)[0], re.findall(r"\b(?:view|show)=(\w+)", address.query)
        if repr(kind) in seen or address.path.startswith(("/api", "/assets")):
            continue
        response = client.get(path)
        assert response.status_code < 500, path
        if response.status_code == 200:
            seen.add(repr(kind))
            if b"<html" in response.data[:200]:
                yield path
                waiting += map(unescape, re.findall(r'<a [^>]*href="(/[^"#]*)', response.text))
                queries = re.findall(r'<a [^>]*href="(\?[^"#]*)', response.text)
                waiting += (address.path + unescape(query) for query in queries)


def faults_of(page):
    expect(page.locator("[data-part]")).to_have_count(0)
    if is_workbench := page.locator(".workbench").count():
        page.locator("canvas, .reading-empty, .no-images").filter(visible=True).first.wait_for()
    page.evaluate(AXE.read_text())
    faults = page.evaluate(CHECK)
    if not is_workbench:
        page.set_viewport_size(PHONE)
        faults += ["wider than a phone"] * page.evaluate(IS_TOO_WIDE)
        page.set_viewport_size(DESKTOP)
    return faults


def test_no_page_has_a_serious_finding(app, world, visit):
    demo = steps.populate()
    root = members.add(demo.project, users.add("an-administrator", admin=True), Role.ANALYST)
    seen, faults = set(), {}
    # The manager is first, since a page shows them the most.
    for member in [*reversed(demo.logins.values()), root]:
        page = visit(member, "/projects/demo")
        faults[f"{member.name}'s home"] = faults_of(page)
        for path in pages_of(app, world.client(member), seen):
            page.goto(path)
            faults[path] = faults_of(page)
        page.close()
    page = visit(root, world.pages)  # A new project's checklist.
    faults[world.pages] = faults_of(page)
    page.goto("/no-such-page")
    faults["/no-such-page"] = faults_of(page)
    assert {path: found for path, found in faults.items() if found} == {}
    assert len(faults) > 50
