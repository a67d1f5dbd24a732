"""Where each step hangs its pages: tabs in the top bar, cards on a project's home page, and
banners above every page of a project."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, TypeVar

from flask import Flask, current_app, render_template
from markupsafe import Markup

from app.core.access import May


class Menu(StrEnum):
    """The top bar's entries, in the order of the work."""

    WORK = "Your work"
    CASES = "Cases"
    READERS = "Readers"
    LABELS = "Labels"
    RESULTS = "Results"
    PROJECT = "Project"


_USUAL_MENU = {
    May.LABEL: Menu.WORK,
    May.ADJUDICATE: Menu.WORK,
    May.RATE: Menu.WORK,
    May.VIEW_CASES: Menu.CASES,
    May.CURATE: Menu.READERS,
    May.EXPORT: Menu.RESULTS,
    May.EVALUATE_MODELS: Menu.RESULTS,
    May.MANAGE: Menu.PROJECT,
}


@dataclass(frozen=True)
class Tab:
    order: int
    label: str
    endpoint: str
    permission: May
    #: Without one, it goes where its permission usually does, and otherwise under Labels.
    menu: Menu | None = None


@dataclass(frozen=True)
class _Part:
    order: int
    template: str
    permission: May
    #: Takes the project, and gives the template's variables, or None to show nothing.
    context: Callable[[Any], dict[str, Any] | None]


class Card(_Part):
    """An `<article>` on a project's home page: someone's own work, or what waits for them."""


class Panel(_Part):
    """A part of a project's home page that takes its whole width, above the cards."""


class Banner(_Part):
    """A notice above each of a project's pages, so its `context` must be quick."""


_Entry = TypeVar("_Entry", bound=Tab | _Part)
Check = Callable[[May], bool]


def add(app: Flask, *entries: Tab | _Part) -> None:
    registered = app.extensions.setdefault("navigation", [])
    registered.extend(entries)
    registered.sort(key=lambda entry: entry.order)


def _open(kind: type[_Entry], may: Check) -> list[_Entry]:
    registered = current_app.extensions["navigation"]
    return [entry for entry in registered if isinstance(entry, kind) and may(entry.permission)]


def entries(may: Check) -> dict[str, list[Tab]]:
    """The top bar: each entry's label and tabs. Someone with few tabs gets no menus."""
    tabs = _open(Tab, may)
    if len(tabs) <= len(Menu):
        return {tab.label: [tab] for tab in tabs}
    menus: dict[str, list[Tab]] = {menu: [] for menu in Menu}
    for tab in tabs:
        menus[tab.menu or _USUAL_MENU.get(tab.permission, Menu.LABELS)].append(tab)
    return {label: within for label, within in menus.items() if within}


def rendered(kind: type[_Part], project: Any, may: Check) -> list[Markup]:
    return [
        Markup(render_template(part.template, **context))
        for part in _open(kind, may)
        if (context := part.context(project)) is not None
    ]
