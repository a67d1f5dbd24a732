"""The case table: report, question, age, sex, site, patient and fields, for cases that are in."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Any

import polars as pl
from sqlalchemy import select

from app.cases import (
    field_columns,
    field_names,
    fields,
    identity,
    matching,
    patients,
    rescrubbing,
    texts,
)
from app.cases.field_columns import Own, UnfitColumnError
from app.cases.field_models import CaseField
from app.cases.field_names import FACTS, KEYS
from app.cases.models import Case, Origin, Series, Status
from app.cases.scrubbing import MAX_AGE
from app.core import db
from app.core.chunks import in_chunks
from app.imaging.headers import modality_named
from app.imaging.notices import Kind, Notice
from app.imaging.study_header import YEARS_IN
from app.projects.models import Project
from radquorum.tables.errors import TableError
from radquorum.tables.header import shown
from radquorum.tables.reader import read_table
from radquorum.tables.spelling import fold
from radquorum.tables.table import Table

MAX_TEXT = 100_000
MAX_SITE = 80
BATCH = 25

SEXES = {
    **dict.fromkeys(("F", "female", "woman", "W"), "F"),
    **dict.fromkeys(("M", "male", "man"), "M"),
    **dict.fromkeys(("O", "other", "X", "D"), "O"),
    **dict.fromkeys(("U", "unknown", "N/A", "NA", "-", "?"), ""),
}

UNMATCHED = "It matches no case. Check its study UID, accession number or file name."
NO_ZEROS = " A spreadsheet may have dropped its leading zeros: format the column as text."
AMBIGUOUS = "It matches more than one case. Give its study UID, or more of its path."
REPEATED = "Another row names the same case with other values, so neither is used. Keep one."
FIXED = "Readers have been given {case}, so its {fields} stayed as they saw it."
TOO_EARLY = "{case} has no images yet, so its texts cannot be scrubbed. Send them again later."
NOT_KEPT = "None of it was kept. {why}"
STRUCK = "Identity was struck from {count:,} of its values."

Row = dict[str, Any]
Said = list[tuple[Kind, str | None]]


@dataclass
class CaseTable:
    name: str
    rows: list[Row]
    """Each has `row`, its number in the file; `keys`, what may name its case; and the columns."""
    #: The columns of the team's own fields, under the fields' names.
    own: Table
    #: The headers of all other columns.
    left_out: list[str]

    @classmethod
    def read(
        cls, source: Path | str | bytes, name: str | None = None, own: Iterable[str] = ()
    ) -> "CaseTable":
        """`own` are the names of the project's fields."""
        wanted, left_out = {fold(each): each for each in own}, []

        def also(header: str) -> str | None:
            if not (kept := wanted.get(fold(field_names.name_of(header)))):
                left_out.append(shown(header))
            return kept

        # Elsewhere "name" may mean the case, but here it would be a patient's.
        columns, aliases = [*KEYS, *FACTS], {"patient_name": ["name"]}
        table = read_table(source, optional=columns, aliases=aliases, also=also, name=name)
        keys = [key for key in KEYS if key in table]
        if not keys:
            raise TableError(
                f"{table.name} has no column that names each row's case. Add one called "
                "study_uid, accession, file or case."
            )
        frame = pl.DataFrame([table.text(column, required=False) for column in columns])
        for column, most in (("report", MAX_TEXT), ("question", MAX_TEXT), ("site", MAX_SITE)):
            table.refuse(frame[column].str.len_chars() > most, column, f"is over {most:,} long.")
        # An age may carry its unit, as in DICOM's 045Y, or stand for a range, as in 90+.
        age = frame["age"].str.extract_groups(r"(?i)^>?=? ?(.*?\d) ?\+? ?(?:([ymwd])[a-z/. ]*)?$")
        number, unit = age.struct.unnest()
        bare = pl.DataFrame({"age": number.fill_null(frame["age"])})
        years = Table(table.name, bare, table.rows).numbers("age", low=0, required=False)
        years *= unit.str.to_uppercase().replace_strict(YEARS_IN, default=1.0)
        years += frame["age"].str.contains(r"^> ?\d").cast(pl.Int8)
        table.refuse(years > 130, "age", "is not an age in years.")
        frame = frame.with_columns(
            row=table.rows,
            keys=table.frame.select(pl.concat_list(keys).list.drop_nulls()).to_series(),
            age=(years + 1e-9).floor().clip(0, MAX_AGE).cast(pl.Int64),
            sex=table.choices("sex", SEXES, required=False),
            date=table.dates("date", required=False),
        )
        theirs = table.frame.select(each for each in wanted.values() if each in table)
        return cls(table.name, frame.to_dicts(), Table(table.name, theirs, table.rows), left_out)

    @classmethod
    def of(cls, project: Project, source: Path | str | bytes, name: str | None) -> "CaseTable":
        return cls.read(source, name, [each.name for each in fields.of(project)])


@dataclass
class Progress:
    """A step of `apply`."""

    rows: int
    notices: list[Notice] = field(default_factory=list)
    case_ids: list[int] = field(default_factory=list)
    #: The fields that the table fills. Only the first step has them.
    fields: list[str] = field(default_factory=list)


def row_name(table: CaseTable, row: Row) -> str:
    return f"{table.name}, row {row['row']}"


def _column_name(table: CaseTable, name: str) -> str:
    return f"{table.name}, column {name}"


def keep_columns(
    project: Project, columns: Iterable[str], source: Path | str | bytes, name: str | None = None
) -> None:
    """As `fields.keep`, but only if this table has each column, and its values can be kept."""
    known = {fold(each.name): each for each in fields.of(project)}
    chosen = [
        known.get(fold(each)) or CaseField(id=0, project_id=project.id, name=each)
        for each in field_names.accepted(columns)
    ]
    table = CaseTable.read(source, name, [each.name for each in chosen])
    for each in chosen:
        if each.name not in table.own:
            others = ", ".join(table.left_out[:20]) or "none"
            why = f"{table.name} has no such column. Its other columns: {others}."
            raise field_names.refused(each.name, why)
        try:
            field_columns.read(each, table.own)
        except UnfitColumnError as error:
            raise field_names.refused(each.name, str(error)) from error
    fields.keep(project, [each.name for each in chosen])


def _own_columns(project: Project, table: CaseTable) -> tuple[list[Own], list[Notice]]:
    """Give each row `own`: its value for each of the fields that are returned."""
    kept, columns, notices = [], [], []
    for each in (each for each in fields.of(project) if each.name in table.own):
        try:
            kind, values = field_columns.read(each, table.own)
        except UnfitColumnError as error:
            why = NOT_KEPT.format(why=error)
            notices.append(Notice("failed", _column_name(table, each.name), why))
        else:
            kept.append(Own(each.id, each.name, kind))
            columns.append(values)
    for row, *own in zip(table.rows, *columns, strict=True):
        row["own"] = own
    return kept, notices


def _one_patient(ids: list[int]) -> bool:
    query = select(Case.patient_id).where(Case.id.in_(ids[:100]))
    return len(set(db.session().scalars(query))) == 1


def _match(project: Project, table: CaseTable) -> tuple[list[tuple[int, Row]], list[Notice]]:
    found = matching.candidates(project, (key for row in table.rows for key in row["keys"]))
    pairs: dict[tuple[int, tuple[Any, ...]], Row] = {}
    notices = []
    for row in table.rows:
        options = [found[key] for key in row["keys"] if key in found]
        ids = sorted(set(options[0]).intersection(*options)) if options else []
        # One request, and one report, can cover two studies.
        shared = len(ids) > 1 and matching.is_accession(project, row["keys"]) and _one_patient(ids)
        if len(ids) == 1 or shared:
            values = (*(row[name] for name in FACTS), *row["own"])
            pairs |= {(case_id, values): row for case_id in ids}
        elif options:
            notices.append(Notice("failed", row_name(table, row), AMBIGUOUS))
        else:
            hint = NO_ZEROS if any(key.isdigit() and key[0] != "0" for key in row["keys"]) else ""
            notices.append(Notice("unmatched", row_name(table, row), UNMATCHED + hint))
    counts = Counter(case_id for case_id, _ in pairs)
    notices += [
        Notice("failed", row_name(table, row), REPEATED)
        for (case_id, _), row in pairs.items()
        if counts[case_id] > 1
    ]
    return [(case_id, row) for (case_id, _), row in pairs.items() if counts[case_id] == 1], notices


def _sites(project: Project, table: CaseTable) -> dict[str, str]:
    """What to call each site: its pseudonym if the headers name it, or else its first spelling."""
    sites = {}
    in_use = select(Case.site).filter_by(project_id=project.id).distinct()
    spellings = {identity.plain(site): site for site in db.session().scalars(in_use) if site}
    for site in dict.fromkeys(row["site"] for row in table.rows if row["site"]):
        pseudonym = identity.site_pseudonym(project.id, site)
        named = db.session().scalar(
            select(Origin.case_id).filter_by(institution=pseudonym).limit(1)
        )
        spelling = spellings.setdefault(identity.plain(site), site.replace("\0", ""))
        sites[site] = pseudonym if named else spelling
    return sites


def apply(project: Project, table: CaseTable) -> Iterator[Progress]:
    """Give each case its row, in short transactions. An empty cell changes nothing."""
    own, refused = _own_columns(project, table)
    pairs, notices = _match(project, table)
    yield Progress(len(table.rows) - len(pairs), refused + notices, [], [each.name for each in own])
    sites, struck = _sites(project, table), Counter[str]()
    for chunk in in_chunks(pairs, BATCH):
        step = Progress(len(chunk), case_ids=[case_id for case_id, _ in chunk])
        with db.writing() as session:
            query = select(Case).where(Case.id.in_(step.case_ids), Case.status != Status.ERASED)
            found = {case.id: case for case in session.scalars(query)}
            rows = {found[case_id]: row for case_id, row in chunk if case_id in found}
            said = {case: _set_facts(case, row, sites) for case, row in rows.items()}
            stored, changes = texts.Texts(list(rows)), {}
            current = [field_columns.settle(each) for each in own]
            for case, row in rows.items():
                changes[case], more = _new_texts(case, row, stored)
                for each, value in compress(zip(own, row["own"], strict=True), current):
                    if value is not None:
                        struck[each.name] += not stored.set_value(
                            case, each.id, value, changes[case]
                        )
                step.notices += [
                    Notice(kind, row_name(table, row), message)
                    for kind, message in [*said[case], *more]
                    if message
                ]
            stored.store(changes)
        yield step
    notes = (
        Notice("note", _column_name(table, name), STRUCK.format(count=count))
        for name, count in (+struck).items()
    )
    yield Progress(0, list(notes))


def _set_facts(case: Case, row: Row, sites: dict[str, str]) -> Said:
    codes = [key for key in row["keys"] if key != case.name] + [row["patient"] or ""]
    identity.add_marks(case, identity.scrubber().marks(codes=codes))
    warning = patients.assign(case, row["patient"] or "", row["site"] or "")
    if names := identity.scrubber().marks(patients=[row["patient_name"] or ""]):
        rescrubbing.learn(case, names)
    case.site = sites.get(row["site"], case.site)
    case.sex = row["sex"] or case.sex
    if row["age"] is not None:
        case.age = row["age"]
    if row["date"] and case.day is None:
        case.day = identity.shifted_day(row["date"], case.patient)
    late = _set_modality(case, modality_named(row["modality"] or ""))
    return [("note" if warning == patients.OTHER_SITE else "failed", warning), ("failed", late)]


def _set_modality(case: Case, modality: str | None) -> str | None:
    """Only for a NIfTI file, which cannot say what it is."""
    if modality in (None, case.modality) or not case.primary_series_id:
        return None
    series = db.session().get_one(Series, case.primary_series_id)
    if series.source or not series.traits:
        return None
    if _has_been_shown(case):
        return FIXED.format(case=case.name, fields="modality")
    case.modality = series.modality = str(modality)
    series.traits = series.traits | {"rank": series.traits["rank"] | {"modality": modality}}
    series.traits["hounsfield"] = modality == "CT" and not series.traits["window"]
    return None


def _new_texts(case: Case, row: Row, stored: texts.Texts) -> tuple[dict[str, texts.Checked], Said]:
    old, given = stored.rescrubbed(case), [name for name in texts.FIELDS if row[name]]
    if given and not case.primary_series_id:
        return old, [("failed", TOO_EARLY.format(case=case.name))]
    new = {name: stored.checked(case, row[name]) for name in given}
    # A blank can be filled for adjudicators, since readers keep the view that they had.
    fixed = [name for name in given if old[name].text not in ("", new[name].text)]
    if fixed and _has_been_shown(case):
        said: Said = [("failed", FIXED.format(case=case.name, fields=" and ".join(fixed)))]
        return old | {name: new[name] for name in given if name not in fixed}, said
    return old | new, [
        ("failed", texts.WITHHELD.format(case=case.name, field=name, script=checked.script))
        for name, checked in new.items()
        if checked.script
    ]


def _has_been_shown(case: Case) -> bool:
    return any(
        study.frozen
        and (study is case or any(e["case"] == case.id for e in study.frozen["related"]))
        for study in patients.cases_of(case.patient_id)
    )
