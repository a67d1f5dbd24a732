"""What changed in the answers and lesions from one release to another."""

from collections import Counter, defaultdict

import polars as pl
from typing_extensions import TypedDict

from app.projects.ontologies import versions
from app.questions import naming
from app.releases import answer_tables
from app.releases.models import Release

_ASKED = ["case", "finding", "question"]
_SAID = r"^(x|y|z|diameter_mm|mask_key|answer_.*)$"


class QuestionChanges(TypedDict):
    """For a question that asks for lesions, it counts those."""

    finding: str
    question: str
    name: str
    added: int
    removed: int
    changed: int


def _answers(release: Release) -> pl.DataFrame:
    masks = answer_tables.stored(release, "private_answer_masks")
    masks = masks.filter(pl.col("reader").is_null(), pl.col("lesion").is_null())
    found = answer_tables.answers_of(release).drop_nulls("answer")
    found = found.filter(pl.col("lesion").is_null(), pl.col("kind").ne_missing("lesions"))
    return found.join(masks, _ASKED, "left").select(*_ASKED, said=pl.coalesce("mask_key", "answer"))


def _lesions(old: Release, new: Release) -> list[pl.DataFrame]:
    """Each release numbers its own lesions, so they are paired as two readers' marks would be."""
    from consensus.marks.matching import match_marks

    pair = [answer_tables.lesions_of(each).drop_nulls("lesion") for each in (old, new)]
    both = pl.concat(
        [each.with_columns(at=at) for at, each in enumerate(pair)], how="diagonal_relaxed"
    )
    asked = both.select(pl.struct(_ASKED).rank("dense")).to_series()
    sizes = both["diameter_mm"].fill_null(0)
    lesion = match_marks(
        asked.to_numpy(), both["at"].to_numpy(), both["x", "y", "z"].to_numpy(), sizes.to_numpy()
    )
    said = pl.struct(pl.col(_SAID)).struct.json_encode()
    both = both.select(*_ASKED, "at", lesion=pl.Series(lesion), said=said)
    return [both.filter(at=at).drop("at") for at in (0, 1)]


def by_question(old: Release, new: Release, shared: pl.Series) -> list[QuestionChanges]:
    """Among the `shared` cases."""
    counts = defaultdict[tuple[str, str], Counter[str]](Counter)
    first, second = pl.col("said"), pl.col("said_right")
    added = pl.when(first.is_null()).then(pl.lit("added"))
    change = added.when(second.is_null()).then(pl.lit("removed")).otherwise(pl.lit("changed"))
    for before, after in ([_answers(old), _answers(new)], _lesions(old, new)):
        rows = before.join(after, before.drop("said").columns, "full", coalesce=True)
        rows = rows.filter(pl.col("case").is_in(shared.implode()), first.ne_missing(second))
        for finding, question, what, number in (
            rows.group_by("finding", "question", change).len().rows()
        ):
            counts[finding, question][what] += number
    return [
        QuestionChanges(
            finding=finding,
            question=question,
            name=naming.title(versions.tree(new.project), finding, question),
            added=each["added"],
            removed=each["removed"],
            changed=each["changed"],
        )
        for (finding, question), each in sorted(counts.items())
    ]
