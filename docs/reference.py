"""Writes the manual's pages of commands and of settings from the code: `make reference`."""

import inspect
import re
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from app import cli, factory
from app.projects.settings import SECTIONS

FOLDER = Path(__file__).parent

_COMMANDS = """# Commands

This page lists every command with its options, as `--help` does. It is generated from the code.

A command that names a project works on the installation that `RADQUORUM_HOME` points to, and can
run while the server does. Words in capitals stand for your own values, and square brackets mark
what you may leave out."""

_SETTINGS = """# Settings

Settings are a project's rules, such as how many people read each case. This page lists them all,
and is generated from the code. The server's own settings are
[environment variables](deployment.md#settings).

A manager changes them under **Project → Settings**, or with a command. An empty value turns off a
rule that can be left unset. A project's [template](ontology.md#templates) may start it with other
values than the defaults below.

```sh
radquorum project settings head                  # shows them all
radquorum project settings head panel.reads=5 inclusion.min_age=
```"""

_BOUNDS = {
    "minimum": "at least",
    "exclusiveMinimum": "above",
    "maximum": "at most",
    "exclusiveMaximum": "below",
}
_TYPES = {
    "boolean": "`true` or `false`",
    "integer": "A whole number",
    "number": "A number",
    "string": "Text",
}


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    cells = ([" ".join(cell.split()).replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def _prose(text: str) -> str:
    """Help that was written for a terminal, in which a star or a `<` is only itself."""
    return re.sub(r"(`[^`]*`)|([*<])", lambda found: found[1] or f"\\{found[2]}", text)


def _paragraphs(command: click.Command) -> Iterator[str]:
    for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
        # Click keeps the lines of a paragraph that begins with \b.
        kept = paragraph.removeprefix("\b\n")
        yield _prose(paragraph) if kept == paragraph else f"```\n{kept}\n```"


def commands(context: click.Context | None = None) -> Iterator[click.Context]:
    """Every command beneath this one, each group before its own."""
    context = context or click.Context(cli.main, info_name="radquorum")
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            command = group.get_command(context, name)
            assert command is not None
            yield (inner := click.Context(command, context, name))
            yield from commands(inner)


def _option(option: click.Option, context: click.Context) -> tuple[str, str]:
    words, _ = option.get_help_record(context) or ("", "")
    extra = option.get_help_extra(context)
    sentences = [
        _prose(re.sub(r"\[default: (.*)\]", r"Default: \1.", option.help or "")),
        "Required." if "required" in extra else "",
        f"Default: `{extra['default']}`." if "default" in extra else "",
        f"Range: `{extra['range']}`." if "range" in extra else "",
    ]
    return f"`{words.removesuffix(' RANGE')}`", " ".join(sentences)


def _command(context: click.Context) -> Iterator[str]:
    command, name = context.command, context.command_path.removeprefix("radquorum ")
    yield f"{'#' * (1 + len(name.split()))} {name}"
    yield from _paragraphs(command)
    if isinstance(command, click.Group):
        return
    options = [
        each for each in command.params if isinstance(each, click.Option) and not each.hidden
    ]
    usage = command.collect_usage_pieces(context)[0 if options else 1 :]
    yield f"```\n{' '.join([context.command_path, *usage])}\n```"
    if options:
        yield _table(("Option", "Meaning"), (_option(each, context) for each in options))


def _allowed(control: dict[str, Any]) -> str:
    if "enum" in control:
        return ", ".join(f"`{choice}`" for choice in control["enum"])
    bounds = [f"{words} {control[key]:,.10g}" for key, words in _BOUNDS.items() if key in control]
    return ", ".join(filter(None, [_TYPES[control["type"]], " and ".join(bounds)]))


def _default(value: object) -> str:
    if value is None:
        return "Not set"
    return f"`{str(value).lower() if isinstance(value, bool) else value}`"


def _sections() -> Iterator[str]:
    for step in factory.STEPS:  # Each declares its section as it is imported.
        import_module(f"app.{step}.wiring")
    for section in sorted(SECTIONS.values(), key=lambda each: each.heading):
        yield f"## {section.heading}"
        rows = (
            (
                f"`{section.slug}.{control['name']}`",
                _prose(f"{control['title']}. {control['description']}"),
                _allowed(control),
                _default(control.get("default")),
            )
            for control in section().controls()
        )
        yield _table(("Setting", "Meaning", "Takes", "Default"), rows)


def pages() -> dict[str, str]:
    """The text of each generated page, by its file's name."""
    parts = {
        "commands.md": [_COMMANDS, *(part for each in commands() for part in _command(each))],
        "settings.md": [_SETTINGS, *_sections()],
    }
    return {name: "\n\n".join(filter(None, page)) + "\n" for name, page in parts.items()}


if __name__ == "__main__":
    for name, text in pages().items():
        (FOLDER / name).write_text(text, encoding="utf-8")
