"""Keys as a table: `case`, `findings`, and optionally `use` and `note`."""

from pathlib import Path
from typing import IO, Any

from sqlalchemy.orm import joinedload

from app.cases.matching import match_cases
from app.cases.models import Case
from app.core import db
from app.core.chunks import in_chunks
from app.projects.models import Project
from app.projects.ontologies import versions
from app.qualification import keys, sightings
from app.qualification.models import Key
from app.work.models import Purpose
from radquorum.errors import InputError

COLUMNS = ("case", "use", "findings", "note")
MOST_ROWS = 5000
CASE_ALIASES = ["case_id", "study", "accession", "accession_number", "study_uid", "file", "name"]
_ALIASES = {
    "case": CASE_ALIASES,
    "findings": ["answer", "answers", "labels", "positives"],
    "use": ["purpose", "set", "kind", "stage"],
    "note": ["notes", "teaching_note", "teaching_notes"],
}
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

    table = read_table(
        source, required=["case", "findings"], optional=["use", "note"], aliases=_ALIASES, name=name
    )
    if len(table) > MOST_ROWS:
        raise InputError(f"{table.name} has {len(table):,} rows; the most is {MOST_ROWS:,}.")
    tree, names = versions.tree(project), table.text("case")
    matched = match_cases(project, names)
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
        earlier = db.session().get(Key, matched[value])
        purpose = named_use or use or (earlier.purpose if earlier else None)
        if len(note or "") > keys.LONGEST_NOTE:
            raise table.error(index, "note", f"is longer than {keys.LONGEST_NOTE:,} characters.")
        try:
            if purpose is None:
                raise InputError(
                    "It has no use. Add a column 'use' that holds practice, assessment or gold, "
                    "or choose one for the whole table (--use)."
                )
            keys.require_curatable(db.session().get_one(Case, matched[value]), Purpose(purpose))
            given = [each for each in findings if each.casefold() not in _NOTHING]
            note = (note or "") if "note" in table else None
            checked[matched[value]] = Purpose(purpose), keys.leaves_named(tree, given), note
        except InputError as error:
            raise InputError(f"{table.name}, row {table.rows[index]}: {error}") from error
    if user_id is not None:
        sightings.record(user_id, list(checked))
    for rows in in_chunks(checked.items(), _ROWS_A_TURN):
        with db.writing() as session:
            for case_id, values in rows:
                keys.curate(session.get_one(Case, case_id), *values)
    return len(checked)


def records(project: Project, user_id: int | None = None) -> list[dict[str, Any]]:
    """The keys in use, in the shape that `read` takes."""
    query = keys.listed(project).where(~Key.is_retired, Key.asked_id.is_not(None))
    query = query.join(Key.case).join(Case.patient).where(sightings.OUTSIDE_TEST_SET)
    found = db.session().scalars(query.options(joinedload(Key.case).load_only(Case.name))).all()
    listed = [keys.as_record(key) for key in found]
    if user_id is not None:
        sightings.record(user_id, [key.case_id for key in found])
    return listed
