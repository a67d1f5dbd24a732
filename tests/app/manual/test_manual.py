import posixpath
import re
from html import unescape

import pytest

from app.manual import links, rendering


@pytest.fixture
def database():
    return "sqlite"


def exists(target):
    name, _, anchor = target.partition("#")
    return name in rendering.files() and (not anchor or anchor in rendering.page(name).headings)


def test_every_page_links_to_a_part_of_the_manual_that_exists(app):
    pages = {
        rule.endpoint
        for rule in app.url_map.iter_rules()
        if "GET" in rule.methods and rule.rule.startswith("/projects/")
    }
    assert [endpoint for endpoint in sorted(pages) if not links.topic(endpoint)] == []
    assert [target for target in links.TOPICS.values() if not exists(target)] == []
    assert links.TOPICS.keys() - {*app.view_functions, *app.blueprints} == set()


def test_every_link_within_the_manual_leads_somewhere():
    broken, followed = [], 0
    for name in (name for name in rendering.files() if name.endswith(".md")):
        for link in re.findall(r'(?:href|src)="(?!\w+:)(.*?)"', rendering.page(name).html):
            path, mark, anchor = unescape(link).partition("#")
            path = (
                posixpath.normpath(posixpath.join(posixpath.dirname(name), path)) if path else name
            )
            followed += 1
            if not exists(path + mark + anchor):
                broken.append((name, link))
    assert (broken, followed > 20) == ([], True)


def test_html_stays_text_but_for_a_key():
    page = rendering.render(
        "# A `b`, c\n\n<script>x</script> <kbd>N</kbd> [l](javascript:x)\n# A b c\n|a|\n|-:|\n|1|"
    )
    assert re.findall('<script|javascript:x"|style=', page.html) == []
    assert "<kbd>N</kbd>" in page.html
    assert list(page.headings) == ["a-b-c", "a-b-c-1"]


def test_help_opens_the_page_s_own_part(world):
    client = world.client(world.member("manager"))
    address = re.search(r'href="([^"]*)"[^>]*>Help', client.get(f"{world.pages}/audit").text)[1]
    assert address == "/manual/access.md#the-audit-trail"
    assert 'id="the-audit-trail"' in client.get(address).text
    assert client.get("/manual/").status_code == 200
    assert client.get("/manual/../pyproject.toml").status_code == 404
