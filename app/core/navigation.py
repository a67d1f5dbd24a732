"""Where each step hangs its pages: tabs in the top bar, and cards on a project's home page."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from flask import Flask, current_app

from app.core.access import May


@dataclass(frozen=True)
class Tab:
    order: int
    label: str
    endpoint: str
    permission: May

    @property
    def is_in_menu(self) -> bool:
        """The last tabs are for running the project, and fold into one menu."""
        return self.order >= 85


@dataclass(frozen=True)
class Card:
    order: int
    template: str
    permission: May
    #: Takes the project, and gives the template's variables, or None to show nothing.
    context: Callable[[Any], dict[str, Any] | None]


def add(app: Flask, *entries: Tab | Card) -> None:
    registered = app.extensions.setdefault("navigation", [])
    registered.extend(entries)
    registered.sort(key=lambda entry: entry.order)


def tabs() -> list[Tab]:
    return [entry for entry in current_app.extensions["navigation"] if isinstance(entry, Tab)]


def cards() -> list[Card]:
    return [entry for entry in current_app.extensions["navigation"] if isinstance(entry, Card)]
