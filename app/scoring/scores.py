"""Scores, worked out when they are wanted from a run's parameters, the reads and the decisions."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from math import isnan

import numpy as np
from sqlalchemy import bindparam, select

from app.cases.models import Case
from app.core import db
from app.decisions.models import Ruling
from app.projects.models import Project
from app.reading.models import Read
from app.scoring import parameters, votes
from app.scoring.models import ConsensusRun
from app.scoring.votes import Answers, Layout
from consensus import Reads
from consensus.model import arrange
from consensus.threads import in_threads

POSITIVE_ABOVE = 0.5
#: A positive parent with no positive child is short of an answer, however sure its own score.
_UNEXPLAINED_DOUBT = 0.25

_OF_CASE = votes.VOTES.where(Read.case_id == bindparam("case"))


@dataclass(frozen=True)
class FindingScore:
    score: float | None
    votes: int
    ticks: int
    decided: bool
    contested: bool
    error: float

    @property
    def positive(self) -> bool:
        return self.score is not None and self.score > POSITIVE_ABOVE


@dataclass(frozen=True)
class Scores:
    """Arrays are (case, finding), but for `weights` and each case's number of `reads`."""

    #: 0 before the first run.
    run_id: int
    case_ids: Sequence[int]
    findings: Sequence[str]
    weights: np.ndarray
    reads: np.ndarray
    #: 0 or 1 if decided. NaN if nobody was asked, or it was decided to be indeterminate.
    score: np.ndarray
    #: How many reads were asked, and how many of them ticked.
    votes: np.ndarray
    ticks: np.ndarray
    decided: np.ndarray
    #: Undecided, and the reads disagree with each other or with the score. A parent is contested
    #: only where its children do not explain it: none was asked, or it is positive and none is.
    contested: np.ndarray
    #: The chance that the label is wrong, times its weight. 0 for a parent that is explained.
    errors: np.ndarray
    #: For each parent's column, those of its descendants.
    below: Mapping[int, np.ndarray]

    def urgency(self, block: slice = slice(None)) -> np.ndarray:
        """The errors of contested findings, which rank them for an adjudicator, and otherwise -1.

        A parent has none while a finding below it is contested: deciding that may explain it.
        """
        contested = self.contested[block]
        urgency = np.where(contested, self.errors[block], -1)
        for column in self.below.keys() & np.flatnonzero(contested.any(0)).tolist():
            urgency[contested[:, column] & contested[:, self.below[column]].any(1), column] = 0
        return urgency

    def row(self, index: int = 0) -> dict[str, FindingScore]:
        arrays = self.score, self.votes, self.ticks, self.decided, self.contested, self.errors
        columns = zip(self.findings, *(array[index].tolist() for array in arrays), strict=True)
        return {
            finding: FindingScore(None if isnan(score) else score, *rest)
            for finding, score, *rest in columns
        }


def of_case(case: Case, *, decided: bool = True) -> Scores:
    """One row. With `decided` off, what the reads alone come to."""
    layout = Layout.of(case.project)
    ruling = db.session().get(Ruling, case.id) if decided else None
    reads = layout.reads(_OF_CASE, [case.id], case=case.id)
    return compute(case.project, None, reads, *layout.decided([ruling] if ruling else []))


def of_cases(project: Project, case_ids: Collection[int]) -> Scores:
    """For up to a few thousand cases."""
    layout = Layout.of(project)
    rulings = db.session().scalars(select(Ruling).where(Ruling.case_id.in_(case_ids)))
    decided = layout.decided(rulings)
    reads = layout.reads(votes.VOTES.where(Read.case_id.in_(case_ids)), case_ids)
    return compute(project, None, reads, *decided)


def of_project(project: Project, run: ConsensusRun | None = None) -> Scores:
    """Every case with a vote or a decision. Call it inside `db.snapshot()`."""
    return compute(project, run, *gather(project))


def gather(project: Project, also: Collection[int] = ()) -> tuple[Reads, Answers, Answers]:
    """The project's votes, what is decided, and what is indeterminate."""
    layout = Layout.of(project)
    rulings = db.session().scalars(select(Ruling).filter_by(project_id=project.id))
    known, open_ = layout.decided(rulings)
    reads = layout.reads(votes.VOTES.where(Read.project_id == project.id), [*also, *known])
    return reads, known, open_


def compute(
    project: Project,
    run: ConsensusRun | None,
    reads: Reads,
    known: Answers,
    indeterminate: Answers,
    layout: Layout | None = None,
) -> Scores:
    """Score `reads` with a run, by default the latest."""
    layout, run_id = layout or Layout.of(project), run.id if run else parameters.latest_id(project)
    model, hierarchy = parameters.model_of(project, run_id), layout.hierarchy
    panels = arrange(reads, model.method, hierarchy)
    truth = hierarchy.imply(votes.truth_of(known, reads), reads.cases) if known else None
    score = model.score(reads, hierarchy=hierarchy, truth=truth, panels=panels)
    decided = np.zeros(score.shape, bool)
    if truth:
        decided[truth.case, truth.finding] = True
    if indeterminate:
        blank = votes.truth_of(indeterminate, reads)
        score[blank.case, blank.finding], decided[blank.case, blank.finding] = np.nan, True
    live = np.s_[:, : len(layout.findings)]
    shape = score[live].shape
    count_type = np.int8 if np.diff(panels.read_starts).max(initial=0) < 128 else np.int32
    scores = Scores(
        run_id,
        reads.cases,
        layout.findings,
        layout.weights,
        reads.panel_sizes(),
        score[live],
        np.empty(shape, count_type),
        np.empty(shape, count_type),
        decided[live],
        np.empty(shape, bool),
        np.empty(shape, np.float32),
        layout.below,
    )

    def fill(block: slice) -> None:
        asked, ticked = (each[live] for each in panels.tally(block))
        scores.votes[block], scores.ticks[block] = asked, ticked
        _weigh(scores, block, hierarchy.highest_child(score[block])[live])

    list(in_threads(fill, list(panels.blocks())))
    return scores


def _weigh(scores: Scores, block: slice, highest_child: np.ndarray) -> None:
    score, ticks = scores.score[block], scores.ticks[block]
    positive = score > POSITIVE_ABOVE
    open_ = ~scores.decided[block] & ~np.isnan(score)
    own = open_ & np.isnan(highest_child)
    unexplained = open_ & positive & (highest_child <= POSITIVE_ABOVE)
    unanimous = ticks == scores.votes[block] * positive
    scores.contested[block] = unexplained | (own & ~unanimous)
    doubt = np.fmin(score, 1 - score)
    doubt = np.fmax(doubt * (own | unexplained), np.float32(_UNEXPLAINED_DOUBT) * unexplained)
    scores.errors[block] = doubt * scores.weights
