"""What the manual says is in the product really is."""

import html
import re

import click

from app.factory import STEPS
from app.manual import rendering
from config import Config
from docs import reference
from tests.conftest import ROOT

PAGES = {name: path.read_text() for name, path in rendering.files().items() if name.endswith(".md")}
FRONT = {name: (ROOT / name).read_text() for name in ("README.md", "CONTRIBUTING.md")}


def test_the_generated_pages_are_current():
    stale = [name for name, text in reference.pages().items() if PAGES[name] != text]
    assert not stale, "Run `make reference`."


def test_every_option_says_what_it_is_for():
    silent = [
        f"{context.command_path} {option.opts[0]}"
        for context in reference.commands()
        for option in context.command.params
        if isinstance(option, click.Option) and not option.hidden
        if not re.match(r"(?!Default)\w", option.help or "")
    ]
    assert silent == []


def test_every_variable_of_the_environment_is_described():
    asked = set()

    class Watched(dict):
        def get(self, name, default):
            asked.add(name)
            return super().get(name, default)

    provider = {
        f"RADQUORUM_OIDC_{name}": "http://x" for name in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")
    }
    Config.from_environment(Watched(provider))
    names = {name.removeprefix("RADQUORUM_") for name in asked}
    assert {"HOME", "OIDC_NAME"} <= names
    assert {name for name in names if f"{name}`" not in PAGES["deployment.md"]} == set()


def test_the_contents_list_every_page():
    listed = set(re.findall(r"\]\(([^)#]+)", PAGES["index.md"]))
    assert PAGES.keys() - listed == {"index.md"}


def test_every_command_and_option_that_is_named_exists():
    known = {context.command_path: context.command for context in reference.commands()}
    unknown, checked = [], 0
    for name, text in (PAGES | FRONT).items():
        code = "\n".join(re.findall(r"<code[^>]*>(.*?)</code>", rendering.render(text).html, re.S))
        for line in re.findall(r"(?<![\w/=-])radquorum [a-z][^#\n]*", code.replace("\\\n", "")):
            path, *words = html.unescape(line).split()
            while words and re.fullmatch("[a-z][a-z-]*", words[0]):
                path += f" {words.pop(0)}"
                if not isinstance(known.get(path), click.Group):
                    break
            named = set(re.findall(r"--[a-z][a-z-]*", " ".join(words))) - {"--help"}
            checked += 1
            if path not in known or named - {
                flag for each in known[path].params for flag in (*each.opts, *each.secondary_opts)
            }:
                unknown.append((name, line))
    assert (unknown, checked > 200) == ([], True)


def test_what_the_guides_put_in_bold_is_on_the_screen():
    steps = [f"app/{step}/**/*" for step in ("core", "frontend/src", *STEPS)]
    sources = [path for each in (*steps, "radquorum/**/*") for path in ROOT.glob(each)]
    sources = [path for path in sources if path.suffix in (".html", ".py", ".ts")]
    screen = "\n".join(path.read_text() for path in sources)
    guides = [name for name in PAGES if name.startswith(("how-to/", "tutorial", "problems"))]
    labels = {
        label
        for name in guides
        for bold in re.findall(r"\*\*(.+?)\.?\*\*", " ".join(PAGES[name].split()))
        for label in bold.split(" → ")
    }
    missing = {each for each in labels if not re.search(rf'[">]{re.escape(each)}\.?["<]', screen)}
    assert (missing, len(labels) > 50) == (set(), True)


def test_the_links_of_the_readme_lead_somewhere():
    links = [link for text in FRONT.values() for link in re.findall(r"\]\((.*?)\)", text)]
    assert links
    for name, _, anchor in (link.partition("#") for link in links):
        assert (ROOT / name).is_file(), name
        assert not anchor or anchor in rendering.render((ROOT / name).read_text()).headings, anchor
