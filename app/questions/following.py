"""Bringing cases' targets into line with their scores, decisions and answers."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Insert, Integer, Select, bindparam, insert, select
from sqlalchemy.orm import InstrumentedAttribute

from app.cases import cases
from app.cases.models import Case, Patient, Split, Status, Use
from app.core import audit, bulk, db, events, jobs
from app.core.chunks import in_chunks
from app.core.columns import later_table
from app.core.turns import Turns
from app.decisions import decisions
from app.decisions.models import Ruling
from app.projects.models import Project
from app.projects.ontologies import versions
from app.questions import asking, context, rounds
from app.questions.models import FIXED, Answer, Outcome, Stage, Target
from app.questions.rounds import Known, Round
from app.scoring import summaries
from app.scoring.models import CaseSummary
from ontology import Ontology

FUSE = "localisation.fuse"
#: In the trail and the feed: some of a case's questions have their final answers.
ANSWERED = "case.answered"
TEST_SPLITS = (Split.TEST, Split.EXTERNAL)
_BATCH = 100

Pair = tuple[int, str]


def _among(case_id: InstrumentedAttribute[int]) -> ColumnElement[bool]:
    """Without the range, PostgreSQL reads the whole table for a batch of a thousand."""
    listed = case_id.in_(bindparam("cases", expanding=True))
    return case_id.between(bindparam("first"), bindparam("last")) & listed


_LISTED = (
    select(
        *(Target.case_id, Target.finding, Target.id, Target.round),
        *(getattr(Target, name) for name in Round._fields),
        *(Outcome.member_id.label("settled_by"), Outcome.answers, Outcome.contents),
        *(Outcome.disputed, Outcome.reasons),
    )
    .outerjoin(Target.outcome)
    .where(_among(Target.case_id), Target.round >= 0)
)
_COUNTED = select(
    Answer.case_id, Answer.finding, Answer.id, Answer.target_id, Answer.member_id, Answer.questions
).where(_among(Answer.case_id), Answer.counted)
_SCORED = (
    select(
        *(Case.id, Case.status, Case.use),
        select(Patient.split).where(Patient.id == Case.patient_id).scalar_subquery(),
        *(CaseSummary.positives, CaseSummary.is_complete, Ruling.present),
    )
    .join(CaseSummary, CaseSummary.case_id == Case.id)
    .outerjoin(Ruling, Ruling.case_id == Case.id)
    .where(_among(Case.id), Case.primary_series_id.is_not(None))
)


@dataclass(frozen=True)
class Finished:
    """Readers have agreed on a target's answers, or an adjudicator has given them."""

    target: Target


class Change(NamedTuple):
    pair: Pair
    #: The row as it is, or None for a new target.
    target: Any
    round: int
    #: None if it should go.
    wanted: Round | None


def _rows(query: Select[*tuple[Any, ...]], ids: Collection[int]) -> Sequence[Any]:
    db.session().flush()
    values = {"cases": list(ids), "first": min(ids), "last": max(ids)}
    return db.session().connection().execute(query, values).all()


def _by_pair(query: Select[*tuple[Any, ...]], ids: Collection[int]) -> dict[Pair, list[Any]]:
    found = defaultdict[Pair, list[Any]](list)
    for row in sorted(_rows(query, ids) if ids else (), key=lambda row: row.id):
        found[row.case_id, row.finding].append(row)
    return found


def _positives(tree: Ontology, case_ids: Collection[int]) -> dict[Pair, bool]:
    """Whether each positive (case, finding) that has questions is a test case's."""
    found, asked = {}, cache(partial(asking.asked, tree))
    for case_id, status, use, split, positives, complete, present in _rows(_SCORED, case_ids):
        if status == Status.READY and use == Use.LIVE:
            decided = tree.present(id_ for id_ in present if id_ in tree) if present else ()
            for id_ in positives:
                if asked(id_) and (complete or id_ in decided):
                    found[case_id, id_] = split in TEST_SPLITS
    return found


def _known(project: Project, case_ids: Collection[int]) -> Iterator[tuple[Pair, Known]]:
    """What few cases have is looked up only for those."""
    tree = versions.tree(project)
    asked = cache(partial(asking.asked, tree))
    positives, have = _positives(tree, case_ids), _by_pair(_LISTED, case_ids)
    answered = {case for (case, _), rows in have.items() if any(r.stage in FIXED for r in rows)}
    written = {(case, id_) for case, id_ in positives if tree[id_].questions}
    answers = _by_pair(_COUNTED, answered | {case for case, _ in written})
    named = {case for case, id_ in written if any(each.series for each in asked(id_))}
    series = context.shown_series(named) if named else {}
    in_full = later_table("full_cases").c.case_id
    unsure = answered.intersection(case for case, _ in written)
    tested = set(db.session().scalars(select(in_full).where(in_full.in_(unsure))) if unsure else ())
    for pair in positives | have:
        (case_id, finding), targets = pair, have.get(pair, ())
        lacking = [
            each.id
            for each in asked(finding)
            if each.series and context.series_named(each.series, series.get(case_id, ())) is None
        ]
        is_decided = any("not-seen" in (each.reasons or ()) for each in targets) and (
            finding in decisions.verdicts(tree, db.session().get(Ruling, case_id))
        )
        known = Known(asked(finding), positives.get(pair), targets, answers.get(pair, ()), lacking)
        yield pair, known._replace(is_decided=is_decided, is_in_full=case_id in tested)


def _review(project: Project, case_ids: Collection[int]) -> Iterator[Change]:
    """Every target that these cases have or should have."""
    panels = cache(partial(asking.panels, project))
    for pair, known in _known(project, case_ids):
        last = max((each.round for each in known.targets), default=-1)
        for target, wanted in rounds.of(known, panels()):
            last += target is None
            yield Change(pair, target, target.round if target else last, wanted)


def _differs(change: Change) -> bool:
    return change.target is None or rounds.as_round(change.target) != change.wanted


def misaligned(project: Project, case_ids: Collection[int]) -> set[int]:
    """Of these cases, those that `follow` would change."""
    return {each.pair[0] for each in _review(project, case_ids) if _differs(each)}


@cache
def _listing(_is_sqlite: bool) -> Insert:
    values = bulk.unpacked(Target, ("case_id", "finding", "round", *Round._fields))
    values["project_id"] = bindparam("project", type_=Integer)
    return insert(Target).from_select(list(values), select(*values.values()))


def _packed(change: Change) -> list[Any]:
    fields = (";".join(each) if isinstance(each, tuple) else each for each in change.wanted or ())
    return [*change.pair, change.round, *fields]


def follow(project: Project, case_ids: Collection[int]) -> None:
    with db.writing() as session:
        db.require_held(Case, case_ids)
        found = list(_review(project, case_ids))
        changes = list(filter(_differs, found))
        if new := [_packed(each) for each in changes if each.target is None]:
            values = bulk.pack(new) | {"project": project.id}
            session.connection().execute(_listing(db.is_sqlite()), values)
        for change in changes:
            if change.target is not None:
                _apply(session.get_one(Target, change.target.id), change.wanted)
        stages = (each.wanted.stage for each in found if each.wanted and each.wanted.is_positive)
        if Stage.FUSING in stages:
            jobs.submit_once(FUSE, project.id)
        if changed := {c.pair[0] for c in changes if c.wanted and c.wanted.stage in FIXED}:
            cases.note_changes(project.id, changed)


def note_finished(target: Target) -> None:
    audit.record(ANSWERED, target.case.name, target.project_id)
    events.announce(Finished(target))


def _apply(target: Target, wanted: Round | None) -> None:
    if wanted is None:
        return db.session().delete(target)
    if wanted.is_positive and wanted.stage == Stage.FINISHED != target.stage:
        note_finished(target)
    for name, value in wanted._asdict().items():
        setattr(target, name, value)
    return None


def moved(project: Project) -> list[int]:
    """The cases whose positives are not those that their targets say. `_positives` has the rule."""
    import polars as pl

    from app.core.frames import frame

    tree = versions.tree(project)
    settled = select(CaseSummary.case_id, CaseSummary.positives.label("finding")).join(Case)
    settled = settled.where(summaries.all_of(project), CaseSummary.is_complete)
    settled = settled.where(Case.status == Status.READY, Case.use == Use.LIVE)
    wanted = frame(settled.where(Case.primary_series_id.is_not(None)))
    wanted = wanted.with_columns(pl.col("finding").str.split(";")).explode("finding")
    # Of a case that is still being read, only what is decided counts.
    unsettled = select(Ruling.case_id).filter_by(project_id=project.id)
    unsettled = unsettled.join(CaseSummary, CaseSummary.case_id == Ruling.case_id)
    ids = db.session().scalars(unsettled.where(~CaseSummary.is_complete)).all()
    decided = [pair for some in in_chunks(ids, 1000) for pair in _positives(tree, some)]
    listed = select(Target.case_id, Target.finding).where(Target.project_id + 0 == project.id)
    known = frame(listed.where(Target.is_positive)).unique()
    pairs = pl.concat([wanted.filter(pl.col("finding").is_in(asking.findings(tree))), known])
    pairs = pl.concat([pairs, pl.DataFrame(decided, pairs.schema, orient="row")])
    return sorted(set(pairs.filter(pairs.is_unique())["case_id"]))


def catch_up(project: Project) -> None:
    """Follow every case after a refit. Few of them need a write."""
    turns = Turns()
    for case_ids in turns.batches(moved(project), _BATCH):
        turns.side_by_side(partial(follow, project, case_ids), {Case: case_ids})
