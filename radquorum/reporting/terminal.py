"""Tables and progress in a terminal."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table
from rich.text import Text

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text("" if cell is None else str(cell)) for cell in row))
    console = Console()
    console.width = console.width if console.is_terminal else 1000
    console.print(table)


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int | None, str], None]]:
    """Takes (done, total, stage) and draws on standard error. Off a terminal, a line a stage."""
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
