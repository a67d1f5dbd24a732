"""A project's reads and marks as data frames, which every part of the dashboard starts from."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse
from sqlalchemy import select

from app.core.frames import frame
from app.gate import marks
from app.gate.models import Mark
from app.projects.models import Member, Project
from app.reading.models import AnswerKey, Read
from app.scoring import scores
from app.scoring.scores import Scores
from app.scoring.votes import Layout
from app.work.models import Purpose
from consensus import Reads

COUNTS = ("hit", "missed", "overcalled", "cleared")
_BLOCK = 16_384


@dataclass(frozen=True)
class History:
    #: Every first revision: member_id, case_id, purpose, created_at, is_imported, and so on.
    reads: pl.DataFrame
    #: Votes against the labels, and gold reads against their keys: member_id, created_at, `COUNTS`.
    labelled: pl.DataFrame
    gold: pl.DataFrame
    scores: Scores
    #: (finding, finding): reads that overcalled the first and missed the second.
    swaps: np.ndarray
    #: (finding,): the same as sums over reads, of overcalls and of misses.
    overcalls: np.ndarray
    misses: np.ndarray

    @classmethod
    def of(cls, project: Project) -> Self:
        """Call it inside `db.snapshot()`."""
        columns = select(
            Read.member_id,
            Read.case_id,
            Read.purpose,
            Read.created_at,
            Read.is_imported,
            Read.active_seconds,
            Read.share_viewed,
        )
        reads = frame(columns.where(Read.project_id == project.id, Read.revision == 1))
        votes, decided, indeterminate = scores.gather(project)
        scored = scores.compute(project, None, votes, decided, indeterminate)
        counts, over, missed = _compare(project, votes, scored)
        pairs = ["member_id", "case_id"]
        times = reads.filter(purpose=Purpose.LIVE).group_by(pairs).agg(pl.min("created_at"))
        return cls(
            reads,
            counts.join(times, on=pairs).sort("created_at", "case_id"),
            _gold(project),
            scored,
            (over.T @ missed).toarray(),
            over.sum(0),
            missed.sum(0),
        )


def _compare(
    project: Project, votes: Reads, scored: Scores
) -> tuple[pl.DataFrame, sparse.csr_array, sparse.csr_array]:
    """Each vote's counts over leaves, and (read, finding) matrices of overcalls and misses."""
    width, number = len(scored.findings), len(votes.case)
    asked = votes.asked_sets[:, :width] & np.isin(scored.findings, Layout.of(project).tree.leaves)
    live = votes.tick_finding < width
    tick_read, tick_finding = votes.tick_read[live], votes.tick_finding[live]
    counts = np.zeros((len(COUNTS), number), np.int32)
    empty = sparse.csr_array((0, width), dtype=np.int32)
    over, missed = [empty], [empty]
    for first in range(0, number, _BLOCK):
        block = slice(first, first + _BLOCK)
        score, counted = scored.score[votes.case[block]], asked[votes.asked[block]]
        ticked = np.zeros(score.shape, bool)
        ticks = slice(*np.searchsorted(tick_read, [first, first + _BLOCK]))
        ticked[tick_read[ticks] - first, tick_finding[ticks]] = True
        present = counted & (score > scores.POSITIVE_ABOVE)
        absent = counted & (score <= scores.POSITIVE_ABOVE)
        kinds = present & ticked, present & ~ticked, absent & ticked, absent & ~ticked
        counts[:, block] = [np.count_nonzero(kind, axis=1) for kind in kinds]
        for found, kind in ((missed, kinds[1]), (over, kinds[2])):
            where = np.divmod(np.flatnonzero(kind), width)
            found.append(sparse.csr_array((np.ones(len(where[0]), np.int32), where), score.shape))
    who = {
        "member_id": np.array(votes.readers, np.int64)[votes.reader],
        "case_id": np.array(votes.cases, np.int64)[votes.case],
    }
    table = pl.DataFrame(who | dict(zip(COUNTS, counts, strict=True)))
    return table, sparse.vstack(over, "csr"), sparse.vstack(missed, "csr")


def _gold(project: Project) -> pl.DataFrame:
    query = marks.in_force(Purpose.GOLD).join(Member, Member.id == Mark.member_id)
    marked = query.where(
        Member.project_id == project.id, AnswerKey.disputed == ()
    ).with_only_columns(
        Mark.member_id, Mark.created_at, Mark.hit, Mark.missed, Mark.overcalled, Mark.cleared
    )
    named = pl.col(COUNTS[:3])
    return frame(marked).reverse().with_columns(named.str.count_matches(";") + (named != ""))
