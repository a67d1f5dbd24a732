"""Many masks at once, from a table of `case,finding,reader,file` and perhaps `label` and `side`."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from app.cases.matching import candidates
from app.projects.models import Project
from app.questions import importing, plans
from app.questions.models import Laterality
from consensus.masks.segments import as_label
from radquorum.errors import InputError
from radquorum.evaluation.analyses import Progress, quiet
from radquorum.evaluation.scores import SIDE_SPELLINGS
from radquorum.tables.reader import read_table
from radquorum.tables.table import Table

_ALIASES = {
    "file": ("mask", "mask file", "mask path", "segmentation"),
    "label": ("segment", "label value", "value"),
}


def import_table(
    project: Project, path: Path, progress: Progress = quiet
) -> Iterator[dict[str, Any]]:
    """A record for each row. One that cannot be imported has an `error`, and the rest go on."""
    required = ["case", "finding", "reader", "file"]
    table = read_table(path, required, ["label", "side"], aliases=_ALIASES)
    columns = [table.text(column) for column in required]
    columns += [table.present("label", required=False)]
    columns += [table.choices("side", SIDE_SPELLINGS, required=False)]
    _refuse_repeats(project, table)
    for done, (row, *cells) in enumerate(zip(table.rows, *columns, strict=True)):
        case, finding, reader, file, label, side = cells
        progress(done, len(table), "Importing masks")
        try:
            record: Mapping[str, object] = importing.import_file(
                importing.find_case(project, case),
                finding,
                reader,
                _find_file(file, path.parent),
                side=Laterality(side) if side else None,
                label=as_label(label),
            )
        except InputError as error:
            record = {"case": case, "finding": finding, "reader": reader, "error": str(error)}
        yield {"row": row, **record}


def _find_file(name: str, folder: Path) -> Path:
    """From the table's folder, or else from the current one."""
    path = Path(name.replace("\\", "/"))
    for each in (folder / path, path):
        with suppress(OSError, ValueError):
            if each.is_file():
                return each
    raise InputError(f"There is no file {name[:200]!r}. Give its path from the table's folder.")


def _refuse_repeats(project: Project, table: Table) -> None:
    """A second row for one answer would amend the first, under whichever names they go by."""
    cases, findings = candidates(project, table.text("case")), {}
    for name in table.text("finding").unique():
        with suppress(InputError):
            findings[name] = plans.resolve(project, name)
    first: dict[tuple[object, ...], int] = {}
    for row, cells in table.records():
        case, finding, reader = (str(cells[name]) for name in ("case", "finding", "reader"))
        answer = *cases.get(case, [case]), findings.get(finding, finding), reader.casefold()
        if first.setdefault(answer, row) != row:
            raise InputError(
                f"{table.name}, rows {first[answer]} and {row} are one reader's mask of one "
                "finding on one case. Keep one."
            )
