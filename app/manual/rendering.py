"""The manual's Markdown files, as HTML."""

import re
from collections import Counter
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt
from markupsafe import Markup

#: A wheel carries the manual inside this package, and a checkout has it at its top.
_PACKED = Path(__file__).with_name("docs")
FOLDER = _PACKED if _PACKED.is_dir() else Path(__file__).parents[2] / "docs"

_KEY = re.compile(r"&lt;kbd&gt;([^<]*?)&lt;/kbd&gt;")


class Page(NamedTuple):
    title: str
    html: Markup
    #: Each heading's anchor, with its level and its words.
    headings: dict[str, tuple[int, str]]


@cache
def files() -> dict[str, Path]:
    """By their address within the manual."""
    found = sorted(path for path in FOLDER.rglob("*") if path.suffix in (".md", ".png"))
    return {path.relative_to(FOLDER).as_posix(): path for path in found}


def render(text: str) -> Page:
    """HTML in the text stays text, except a bare `<kbd>`. Anchors are those that GitHub makes."""
    markdown = MarkdownIt("js-default")
    tokens, headings, uses = markdown.parse(text), {}, Counter[str]()
    for token, following in pairwise(tokens):
        if token.attrs.pop("style", None) == "text-align:right":  # The site allows no such styles.
            token.attrSet("class", "number")
        if token.type == "heading_open":
            words = "".join(part.content for part in following.children or ())
            slug = re.sub(r"[^\w\- ]", "", words.lower()).replace(" ", "-")
            token.attrSet("id", anchor := f"{slug}-{uses[slug]}" if uses[slug] else slug)
            headings[anchor] = int(token.tag[1]), words
            uses[slug] += 1
    html = markdown.renderer.render(tokens, markdown.options, {})
    html = _KEY.sub(r"<kbd>\1</kbd>", html).replace("<pre>", '<pre tabindex="0">')
    return Page(next((words for _, words in headings.values()), ""), Markup(html), headings)


@cache
def page(name: str) -> Page:
    return render(files()[name].read_text(encoding="utf-8"))
