"""`radquorum backup`, `restore` and `check`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from flask import Flask
from rich.filesize import decimal

from app.core import outages
from app.core.keys import KEY_FILE
from app.core.terminal import json_option, on_platform, print_json, print_records, progress_bar
from app.operations import backups, checking, reserve, restoring
from app.operations.archive import Archive
from config import Config

_FOLDER = click.Path(file_okay=False, path_type=Path)
_SHOWN = 50


def _report(result: dict[str, Any], as_json: bool, text: str) -> None:
    if as_json:
        print_json(result)
    else:
        click.echo(text)


def _require_installation() -> None:
    """A scheduled command that lacks its settings would otherwise succeed on a new, empty one."""
    config = Config.from_environment()
    if not (config.home / KEY_FILE).exists():
        raise click.ClickException(
            f"There is no installation in {config.home}: it has no {KEY_FILE}. Set RADQUORUM_HOME, "
            "or copy the key there from a backup or another machine."
        )
    reserve.give_up_if_full(config.home)
    file = config.database_url.removeprefix("sqlite:///")
    if file != config.database_url and not Path(file).exists():
        raise click.ClickException(
            f"There is no database at {file}. Set RADQUORUM_DATABASE_URL, or restore a backup."
        )


@click.command()
@click.argument("folder", type=_FOLDER)
@json_option
def backup(folder: Path, as_json: bool) -> None:
    """Copy the database, the store and the key to FOLDER, while the server runs.

    Given an earlier backup, it copies only what is new. Guard the folder as you do the server.
    """
    _require_installation()
    on_platform(_back_up)(folder, as_json)


def _back_up(folder: Path, as_json: bool) -> None:
    with progress_bar() as progress:
        result = backups.make(folder, progress)
    text = "{folder} holds the key, the database and {objects:,} objects ({copied:,} new)"
    _report(result, as_json, f"{text.format_map(result)}: {decimal(result['bytes'])}.")
    if missing := result["missing"]:
        raise click.ClickException(
            f"The backup lacks {len(missing):,} of the objects, lost or damaged in the store. "
            "Run `radquorum check`."
        )


@click.command()
@click.argument("folder", type=_FOLDER)
@click.option("--replace", is_flag=True, help="Undo all work since the backup was made.")
@click.option("--objects-only", is_flag=True, help="Only put back lost or damaged objects.")
@click.option(
    "--erasures-only",
    is_flag=True,
    help="Only repeat the erasures that FOLDER, a later backup or an old data folder, records.",
)
@json_option
@click.pass_obj
def restore(
    load: Callable[[], Flask],
    folder: Path,
    replace: bool,
    objects_only: bool,
    erasures_only: bool,
    as_json: bool,
) -> None:
    """Bring the backup in FOLDER into the data folder, database and store that the settings name.

    They need not be of the kind that it came from. Running servers and workers carry on with it.
    """
    if replace + objects_only + erasures_only > 1:
        raise click.UsageError("Give only one of --replace, --objects-only and --erasures-only.")
    with outages.explained(), progress_bar() as progress:
        if objects_only:
            _require_installation()
            with load().app_context():
                result = restoring.mend_store(folder, progress)
            text = f"Put back {result['copied']:,} of {result['objects']:,} objects."
        elif erasures_only:
            _require_installation()
            with load().app_context():
                result = restoring.erase_again(folder, progress)
            text = f"Patients erased again: {len(result['erased_again']):,}."
        else:
            home = Config.from_environment().home
            result = restoring.restore(folder, home, load, replace=replace, progress=progress)
            text = f"Restored the key, the database and {result['objects']:,} objects."
            if result["replaced"]:
                text += f" To undo that, restore {result['replaced']}."
            if erased := result["erased_again"]:
                text += f" Erased again, as they were after the backup: {', '.join(erased)}."
            if moment := result["erasures_unknown_after"]:
                text += (
                    f"\nIt cannot know whether {'other ' * bool(erased)}patients were erased after "
                    f"{moment}. If a later backup or the old data folder survives, run `radquorum "
                    "restore THAT --erasures-only`. Otherwise repeat those erasures."
                )
    _report(result, as_json, text)


@click.command()
@click.option("--quick", is_flag=True, help="Compare names and sizes, and read no object.")
@click.option("--prune", is_flag=True, help="Delete objects over a day old that nothing names.")
@click.option("--mend", is_flag=True, help="Give each case its due tasks, and finish erasures.")
@click.option("--backup", "folder", type=_FOLDER, help="Verify this backup instead.")
@json_option
def check(quick: bool, prune: bool, mend: bool, folder: Path | None, as_json: bool) -> None:
    """Verify the database, tasks and erasures, and that every object is in the store and sound."""
    if folder is None:
        _require_installation()
        on_platform(_check_installation)(quick, prune, mend, as_json)
        return
    if quick or prune or mend:
        raise click.UsageError("--quick, --prune and --mend do not apply to a backup.")
    with progress_bar() as progress:
        faults = Archive.verified(folder).faults(progress)
    text = "\n".join(faults[:_SHOWN]) or "The backup is sound."
    _report({"ok": not faults, "problems": faults}, as_json, text)
    if faults:
        raise click.ClickException(
            f"{len(faults):,} of its objects are missing or damaged. Back up to a new folder."
        )


def _check_installation(quick: bool, prune: bool, mend: bool, as_json: bool) -> None:
    with progress_bar() as progress:
        result = checking.check(quick=quick, prune=prune, mend=mend, progress=progress)
    lines = [*result["database"], f"Checked the database and {result['objects']:,} objects."]
    if result["pruned"]:
        lines.append(f"Deleted {result['pruned']:,} unused objects.")
    if result["unused"]:
        lines.append(
            f"{result['unused']:,} objects ({decimal(result['unused_bytes'])}) are unused, as "
            "interrupted work leaves them. --prune deletes those over a day old."
        )
    _report(result, as_json, "\n".join(lines))
    if result["database"]:
        raise click.ClickException("The database is damaged. Restore a backup into a new folder.")
    if result["erasures"] and not result["problems"]:
        faults = (f"{each['project']}: {each['fault']}" for each in result["erasures"][:_SHOWN])
        raise click.ClickException("\n".join([*faults, "`radquorum check --mend` erases again."]))
    if result["misaligned"]:
        named = ", ".join(each["case"] for each in result["misaligned"][:_SHOWN])
        raise click.ClickException(
            f"{len(result['misaligned']):,} cases do not have the tasks that they should: {named}. "
            "`radquorum check --mend` puts that right."
        )
    if not as_json:
        print_records(result["problems"][:_SHOWN], False, "Nothing is missing or damaged.")
    if result["problems"]:
        raise click.ClickException(
            f"{len(result['problems']):,} objects are missing or damaged. "
            "`radquorum restore --objects-only BACKUP` puts them back."
        )
