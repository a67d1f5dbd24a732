"""What the platform's commands share: the open data folder, --json, progress and tables."""

import json
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from functools import wraps
from typing import Any

import click

from app.core import outages
from radquorum.reporting.terminal import json_option, print_table, progress_bar

__all__ = [
    "json_option",
    "on_platform",
    "print_json",
    "print_records",
    "print_table",
    "progress_bar",
]


def on_platform(command: Callable[..., None]) -> Callable[..., None]:
    """Run a command's function with the data folder open. It goes directly above `def`."""

    @wraps(command)
    def run(*args: Any, **kwargs: Any) -> None:
        with outages.explained(), click.get_current_context().find_root().obj().app_context():
            command(*args, **kwargs)

    return run


def _as_text(value: object) -> str:
    return value.isoformat() if isinstance(value, date) else str(value)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, default=_as_text, allow_nan=False))


def print_records(records: Sequence[Mapping[str, Any]], as_json: bool, when_empty: str) -> None:
    if as_json:
        print_json(records)
    elif records:
        print_table(list(records[0]), (list(record.values()) for record in records))
    else:
        click.echo(when_empty)
