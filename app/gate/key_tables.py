"""Keys as a table: `case`, `findings`, and optionally `use` and `note`."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO

from sqlalchemy import select
from sqlalchemy.orm import joinedload

from app.cases import splits
from app.cases.matching import match_cases
from app.cases.models import Case
from app.core import db
from app.core.chunks import in_chunks
from app.gate import keys
from app.projects.models import Project
from app.projects.ontologies import versions
from app.reading.models import AnswerKey
from app.work import disclosures
from app.work.models import Purpose
from radquorum.errors import InputError

COLUMNS = ("case", "use", "findings", "note")
MOST_ROWS = 5000
_USES = {use.value: use.value for use in keys.USES} | {"practise": "practice"}
_NOTHING = ("none", "no findings")
_ROWS_A_TURN = 10


def read(
    project: Project,
    source: Path | IO[bytes],
    name: str | None = None,
    *,
    use: Purpose | None = None,
    user_id: int | None = None,
) -> int:
    """Add or correct a key for each row, once every row has been checked. Returns how many.

    `use` is for rows that give none. `user_id` is whoever has thereby seen the answers.
    """
    from radquorum.tables.reader import read_table

    table = read_table(source, required=["case", "findings"], optional=["use", "note"], name=name)
    if len(table) > MOST_ROWS:
        raise InputError(f"{table.name} has {len(table):,} rows; the most is {MOST_ROWS:,}.")
    tree, names = versions.tree(project), table.text("case")
    matched = match_cases(project, names)
    _refuse_test_patients(table.name, names, matched)
    columns = (
        names,
        table.lists("findings"),
        table.choices("use", _USES, required=False),
        table.text("note", required=False),
    )
    checked: dict[int, tuple[Purpose, tuple[str, ...], str | None]] = {}
    for index, (value, findings, named_use, note) in enumerate(zip(*columns, strict=True)):
        if value not in matched:
            raise table.error(index, "case", f"is not a case of {project}. Import it first.")
        if matched[value] in checked:
            raise table.error(index, "case", "has an earlier row too. Keep one of them.")
        earlier = db.session().get(AnswerKey, matched[value])
        purpose = named_use or use or (earlier.purpose if earlier else None)
        if len(note or "") > keys.LONGEST_NOTE:
            raise table.error(index, "note", f"is longer than {keys.LONGEST_NOTE:,} characters.")
        try:
            if purpose is None:
                raise InputError(
                    "It has no use. Add a column 'use' that holds practice, assessment or gold, "
                    "or choose one for the whole table."
                )
            keys.require_curatable(db.session().get_one(Case, matched[value]), Purpose(purpose))
            given = [each for each in findings if each.casefold() not in _NOTHING]
            note = (note or "") if "note" in table else None
            checked[matched[value]] = Purpose(purpose), keys.leaves_named(tree, given), note
        except InputError as error:
            raise InputError(f"{table.name}, row {table.rows[index]}: {error}") from error
    if user_id is not None:
        disclosures.record(user_id, list(checked))
    for rows in in_chunks(checked.items(), _ROWS_A_TURN):
        with db.writing() as session:
            for case_id, values in rows:
                keys.curate(session.get_one(Case, case_id), *values)
    return len(checked)


def _refuse_test_patients(table: str, names: Iterable[str], matched: Mapping[str, int]) -> None:
    """All at once, since a reserve takes a share of any table."""
    query = select(Case.id).join(Case.patient).where(~splits.OUTSIDE_TEST_SET)
    kept = set(db.session().scalars(query.where(Case.id.in_(matched.values()))))
    if refused := [name for name in names if matched.get(name) in kept]:
        raise InputError(
            f"{table} names {len(refused):,} of the cases whose patients are reserved or chosen "
            f"for testing, and no labeller may meet their answers. Remove these rows: "
            f"{', '.join(refused)}. The Test set page lists everyone who is reserved."
        )


def records(project: Project, user_id: int | None = None) -> list[keys.KeyRecord]:
    """The keys in use, in the shape that `read` takes."""
    query = keys.listed(project).where(~AnswerKey.is_retired, AnswerKey.asked_id.is_not(None))
    query = query.join(AnswerKey.case).join(Case.patient).where(splits.OUTSIDE_TEST_SET)
    found = (
        db.session().scalars(query.options(joinedload(AnswerKey.case).load_only(Case.name))).all()
    )
    listed = [keys.as_record(key) for key in found]
    if user_id is not None:
        disclosures.record(user_id, [key.case_id for key in found])
    return listed
