"""A manager's review of what remains in a project's texts: striking, keeping and withholding."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import Field
from sqlalchemy import Integer, Select, cast, delete, func, select
from typing_extensions import TypedDict

from app.cases import identity, rescrubbing, texts
from app.cases.models import Case
from app.cases.text_models import RareWord, WithheldText
from app.core import audit, db, jobs
from app.core.api import (
    Input,
)
from app.core.chunks import in_chunks
from app.projects.models import Project
from radquorum.errors import InputError

MAX_WORDS, MAX_LETTERS = 1000, 60
#: Characters on each side of a word in its excerpt.
EXCERPT = 45


class WordsChange(Input):
    strike: list[str] = Field([], description="Words to take out of every text, now and later.")
    keep: list[str] = Field([], description="Words that are no names.")
    unkeep: list[str] = Field([], description="Words to take off the kept list.")
    clear_scripts: list[str] = Field(
        [], description="Scripts whose withheld texts you know to hold no names."
    )


class RareWordRecord(TypedDict):
    word: str
    cases: int
    case: str
    excerpt: tuple[str, str, str]


class WordCounts(TypedDict):
    struck: int
    kept: int
    unkept: int
    cleared: int


class WordsState(TypedDict):
    kept: list[str]
    withheld_by_script: dict[str, int]
    scrubbing: bool


def rare(project: Project) -> Select[*tuple[Any, ...]]:
    """Words with capitals first, since names have them; then those of the fewest cases."""
    cases, has_capital = func.count(), func.max(cast(RareWord.has_capital, Integer))
    return (
        select(RareWord.word, cases.label("cases"), func.min(RareWord.case_id).label("case_id"))
        .filter_by(project_id=project.id)
        .group_by(RareWord.word)
        .order_by(has_capital.desc(), cases, RareWord.word)
    )


def with_excerpts(rows: Sequence[Any]) -> list[RareWordRecord]:
    """Each of `rare`'s rows, with the word as one case has it, between what is around it."""
    records: list[RareWordRecord] = []
    for chunk in in_chunks(rows, 500):
        query = select(Case).where(Case.id.in_([row.case_id for row in chunk]))
        cases = {case.id: case for case in db.session().scalars(query)}
        stored = texts.Texts(list(cases.values()))
        shown = {case.id: texts.guard(case) for case in cases.values()}
        for row in chunk:
            case = cases[row.case_id]
            text = " ".join(" ".join(map(shown[case.id], stored.shown(case).values())).split())
            if found := re.search(rf"(?<![^\W\d_]){re.escape(row.word)}(?![^\W\d_])", text, re.I):
                start, end = found.span()
                around = text[max(0, start - EXCERPT) : start], found[0], text[end : end + EXCERPT]
            else:
                around = "", row.word, ""
            records.append(
                {"word": row.word, "cases": row.cases, "case": case.name, "excerpt": around}
            )
    return records


def withheld(project: Project) -> Select[*tuple[Any, ...]]:
    """The cases that have a text that could not be checked."""
    return (
        select(Case.name.label("case"), WithheldText.script, func.count().label("texts"))
        .join(WithheldText)
        .where(Case.project_id == project.id)
        .group_by(Case.id, Case.name, WithheldText.script)
        .order_by(Case.id, WithheldText.script)
    )


def withheld_by_script(project: Project) -> dict[str, int]:
    query = (
        select(WithheldText.script, func.count(WithheldText.case_id.distinct()))
        .where(WithheldText.case_id == Case.id, Case.project_id == project.id)
        .group_by(WithheldText.script)
        .order_by(WithheldText.script)
    )
    return {script: count for script, count in db.session().execute(query)}  # noqa: C416


def _listed(given: Iterable[str]) -> set[str]:
    words = {word for each in given for word in re.split(r"[\s,;\0]+", each.lower()) if word}
    if len(words) > MAX_WORDS or any(len(word) > MAX_LETTERS for word in words):
        raise InputError(f"Give up to {MAX_WORDS:,} words, of up to {MAX_LETTERS} letters each.")
    return words


def change(
    project: Project,
    *,
    strike: Iterable[str] = (),
    keep: Iterable[str] = (),
    unkeep: Iterable[str] = (),
    clear_scripts: Iterable[str] = (),
) -> WordCounts:
    """All or none. Only a struck word's keyed hash is stored. Texts obey at once as they are
    shown, and a job then brings the stored ones into line."""
    scrubber = identity.scrubber()
    struck, kept, unkept = _listed(strike), _listed(keep), _listed(unkeep)
    cleared = {script.capitalize() for script in _listed(clear_scripts)}
    if struck & kept:
        raise InputError("A word cannot be both struck and kept. Choose one for each.")
    if not all(scrubber.marks(names=[word]) for word in struck):
        raise InputError("A word to strike needs two characters or more, and cannot be a title.")
    if not (struck or kept or unkept or cleared):
        raise InputError("Choose or type some words first.")
    with db.writing() as session:
        words = identity.words_of(project.id)
        session.add(words)
        unknown = cleared - withheld_by_script(project).keys()
        if not scrubber.script_marks(unknown) <= set(words.marks):
            raise InputError(f"No text is withheld for being in {' or '.join(sorted(unknown))}.")
        marks = set(words.marks) - scrubber.marks(names=kept)
        marks |= scrubber.marks(names=struck) | scrubber.script_marks(cleared)
        if marks - set(words.marks) or unkept.intersection(words.kept):
            words.revision += 1
            jobs.submit_once(rescrubbing.JOB, project.id)
        words.marks = tuple(sorted(marks))
        words.kept = tuple(sorted(kept.union(words.kept) - struck - unkept))
        settled = delete(RareWord).filter_by(project_id=project.id)
        session.execute(settled.where(RareWord.word.in_(struck | kept)))
        sizes = WordCounts(
            struck=len(struck), kept=len(kept), unkept=len(unkept), cleared=len(cleared)
        )
        audit.record("words.changed", project.name, project.id, **sizes, scripts=sorted(cleared))
    return sizes


def state(project: Project) -> WordsState:
    words = identity.words_of(project.id)
    return {
        "kept": list(words.kept),
        "withheld_by_script": withheld_by_script(project),
        "scrubbing": not words.is_applied,
    }
