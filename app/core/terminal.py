"""What the platform's commands share: the open data folder, --json, progress and tables."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import Any

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table
from rich.text import Text

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def on_platform(command: Callable[..., None]) -> Callable[..., None]:
    """Run a command's function with the data folder open. It goes directly above `def`."""

    @wraps(command)
    def run(*args: Any, **kwargs: Any) -> None:
        with click.get_current_context().find_root().obj().app_context():
            command(*args, **kwargs)

    return run


def print_json(value: object) -> None:
    click.echo(json.dumps(value, default=str, allow_nan=False))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text("" if cell is None else str(cell)) for cell in row))
    console = Console()
    console.width = console.width if console.is_terminal else 1000
    console.print(table)


def print_records(records: Sequence[dict[str, Any]], as_json: bool, when_empty: str) -> None:
    if as_json:
        print_json(records)
    elif records:
        print_table(list(records[0]), (list(record.values()) for record in records))
    else:
        click.echo(when_empty)


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int | None, str], None]]:
    """A watcher for `jobs.run_here`, drawn on standard error. Off a terminal, a line a stage."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=None)

        def watch(done: int, total: int | None, stage: str) -> None:
            if not console.is_terminal and stage and stage != bar.tasks[0].description:
                click.echo(f"{stage}…", err=True)
            bar.update(task, completed=done, total=total, description=stage)

        yield watch
