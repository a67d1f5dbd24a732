"""Choosing the smallest test set that is large enough, and topping it up."""

from datetime import timedelta
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import ConfigDict, Field, model_validator
from sqlalchemy import Select, func, insert, select
from typing_extensions import TypedDict

from app.adjudication import testing
from app.cases.cases import still_there
from app.cases.models import Case, Patient, Split
from app.core import audit, db, jobs
from app.core.api import Input
from app.core.columns import now
from app.core.errors import ConflictError
from app.projects.models import Project
from app.projects.ontologies import versions
from app.questions import targets
from app.releases import cohort, labels, splits
from app.releases.cover import smallest_cover
from app.releases.models import ChosenCase, TestSet
from app.releases.settings import SplitSettings
from radquorum.wording import counted

#: Its patient has since been joined to one who is in training, so it is no test case any more.
_IS_TRAINED_ON = Patient.split.is_not_distinct_from(Split.TRAINING)


class Wanted(Input):
    model_config = ConfigDict(from_attributes=True)

    minimum_size: int = Field(0, ge=0, le=1_000_000, description="The fewest cases in all.")
    random_cases: int = Field(0, ge=0, le=1_000_000, description="The random stratum's size.")
    positives: int = Field(0, ge=0, le=1_000_000, description="For each finding.")

    @model_validator(mode="after")
    def _asks_for_some(self) -> Self:
        if not (self.minimum_size or self.random_cases or self.positives):
            raise ValueError("Ask for a minimum size, some random cases or some positives.")
        return self


class TestSetStatus(TypedDict):
    cases: int
    adjudicated: int
    wanted: dict[str, int] | None
    too_rare: dict[str, int]
    spoilt: list[str]
    held_out_too_late: int
    reserved: int


def _pick(
    positive: NDArray[np.bool_],
    is_reserved: NDArray[np.bool_],
    names: list[str],
    have: NDArray[np.int64],
    chosen: pl.DataFrame,
    wanted: Wanted,
    rng: np.random.Generator,
) -> dict[int, tuple[bool, str]]:
    """For each row of `positive` (candidate, finding) to add: whether it is random, and why.

    Reserved patients are drawn on first, since the others could be trained on.
    """
    order = rng.permutation(len(positive))
    order = order[np.argsort(~is_reserved[order], kind="stable")]
    drawn = order[: max(wanted.random_cases - int(chosen["is_random"].sum()), 0)]
    picks = dict.fromkeys(drawn.tolist(), (True, "Drawn at random"))
    rest = order[len(drawn) :]
    have = have + positive[drawn].sum(axis=0)
    for among in filter(len, (rest[is_reserved[rest]], rest[~is_reserved[rest]])):
        supply = positive[among].sum(axis=0)
        short = np.clip(wanted.positives - have, 0, supply)
        rarest_first = np.argsort(supply, kind="stable")
        cover = among[smallest_cover(positive[among], short, rng)]
        for row in cover.tolist():
            needed = rarest_first[(positive[row] & (short > 0))[rarest_first]]
            picks[row] = (False, "Positive for " + "; ".join(names[each] for each in needed))
        have = have + positive[cover].sum(axis=0)
    room = max(wanted.minimum_size - len(chosen) - len(picks), 0)
    for row in rest[~np.isin(rest, list(picks))][:room].tolist():
        picks[row] = (False, "Drawn to reach the minimum size")
    return picks


def choose(project: Project, wanted: Wanted) -> dict[str, Any]:
    """Add the fewest cases that bring the test set up to what is wanted. None is ever removed."""
    with db.snapshot():
        cases = cohort.load(project)
        decided = testing.decided_in_full(project)
        usable = cohort.with_splits(cases, decided).filter(pl.col("fault").is_null())
        chosen = usable.filter("chosen")
        candidates = usable.filter(
            ~pl.col("chosen") & ~pl.col("taught") & pl.col("same_pixels_as").is_null(),
            pl.col("due").is_null() | (pl.col("due") == Split.TEST.value),
        )
        found, tree = labels.of_project(project), versions.tree(project)
        have = found.of(chosen["case_id"]).positive.sum(axis=0)
        positive = found.positive[found.rows(candidates["case_id"])]
        rng = np.random.default_rng([SplitSettings.of(project).seed, len(chosen)])
    if len(chosen) + len(candidates) < max(wanted.minimum_size, wanted.random_cases, 1):
        raise ConflictError(
            f"Only {counted(len(chosen) + len(candidates), 'case')} can be in the test set. A test "
            "case is read in full, and its patient has never been released for training or used "
            "to teach labellers. Ask for fewer, or read more cases."
        )
    names, is_reserved = (
        [tree[each].name for each in found.findings],
        candidates["due"].is_not_null(),
    )
    picks = _pick(positive, is_reserved.to_numpy(), names, have, chosen, wanted, rng)
    added = candidates[list(picks)]
    total = have + positive[list(picks)].sum(axis=0)
    with db.writing() as session:
        splits.place(cases.join(added, "group", how="semi")["patient_id"], Split.TEST)
        if _chosen_count(project) != cases["chosen"].sum():
            raise ConflictError("Test cases were chosen at the same time. Try again.")
        kept = set(still_there(added["case_id"]))
        rows = [
            {"case_id": case_id, "project_id": project.id, "is_random": random, "reason": reason}
            for case_id, (random, reason) in zip(added["case_id"], picks.values(), strict=True)
            if case_id in kept
        ]
        if rows:
            session.execute(insert(ChosenCase), rows)
        pairs = zip(found.findings, total.tolist(), strict=True)
        too_rare = {finding: number for finding, number in pairs if number < wanted.positives}
        session.merge(
            TestSet(project_id=project.id, too_rare=too_rare, chosen_at=now(), **dict(wanted))
        )
        audit.record("test-set.chosen", f"{len(rows)} cases", project.id, **dict(wanted))
    targets.follow_splits(project)
    testing.queue_in_full(project, [*chosen["case_id"], *added["case_id"]])
    return {"added": len(rows), **status(project)}


def _chosen_count(project: Project) -> int:
    query = select(func.count()).where(ChosenCase.project_id == project.id)
    return db.session().scalars(query).one()


def _chosen(project: Project, *columns: Any) -> Select[Any]:
    query = select(*columns).select_from(ChosenCase).join(Case).join(Case.patient)
    return query.where(ChosenCase.project_id == project.id)


def _chosen_ids(project: Project) -> list[int]:
    return list(db.session().scalars(_chosen(project, Case.id).where(~_IS_TRAINED_ON)))


def status(project: Project) -> TestSetStatus:
    test_set, chosen = db.session().get(TestSet, project.id), _chosen_ids(project)
    return {
        "cases": len(chosen),
        "adjudicated": len(testing.decided_in_full(project).intersection(chosen)) if chosen else 0,
        "wanted": dict(Wanted.model_validate(test_set)) if test_set else None,
        "too_rare": test_set.too_rare if test_set else {},
        "spoilt": list(db.session().scalars(_chosen(project, Case.name).where(_IS_TRAINED_ON))),
        "held_out_too_late": splits.too_late(project),
        "reserved": db.count(splits.reserved(project)),
    }


def chosen_cases(project: Project) -> Any:
    query = _chosen(project, Case.name.label("case"), ChosenCase.reason, ChosenCase.chosen_at)
    return query.where(~_IS_TRAINED_ON).order_by(ChosenCase.chosen_at.desc(), Case.id)


@jobs.handler("choose-test-set")
def _choose(run: jobs.Run) -> dict[str, Any]:
    run.progress(0, None, "Choosing test cases")
    return choose(db.session().get_one(Project, run.project_id), Wanted(**run.arguments))


@jobs.handler("top-up-test-set")
def _top_up(run: jobs.Run) -> dict[str, Any] | None:
    project = db.session().get_one(Project, run.project_id)
    test_set = db.session().get_one(TestSet, project.id)
    found = labels.of_cases(project, _chosen_ids(project))
    have = zip(found.findings, found.positive.sum(axis=0).tolist(), strict=True)
    if any(number < test_set.too_rare.get(finding, test_set.positives) for finding, number in have):
        return choose(project, Wanted.model_validate(test_set))
    return None


def follow_decision(case: Case) -> None:
    if db.session().get(ChosenCase, case.id):
        jobs.submit_once("top-up-test-set", case.project_id, timedelta(seconds=30))
