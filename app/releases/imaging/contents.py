"""The cases of a release that have images, and what is known of each one's masks."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import polars as pl
from sqlalchemy import select

from app.cases.models import Case, Series, Status
from app.core.frames import frame
from app.releases import answer_tables, files
from app.releases.models import Release
from ontology import Ontology


@dataclass(frozen=True, slots=True)
class Drawing:
    """The keys of one finding's finished mask, its probability map and its readers' masks."""

    mask: str
    probability: str | None
    readers: dict[str, str] = field(default_factory=dict)


class AnswerMask(NamedTuple):
    """The mask of one lesion, or of a question other than the finding's plain mask."""

    finding: str
    question: str
    lesion: int | None
    #: None for the finished one.
    reader: str | None
    series_id: int
    mask_key: str


@dataclass(frozen=True, slots=True)
class Scan:
    case: str
    patient: str
    sex: str | None
    split: str
    fold: int | None
    series_id: int
    in_hounsfield: bool
    drawings: Mapping[str, Drawing]
    gap: str | None
    """Why what lies outside its masks cannot be called background, if it cannot."""
    answer_masks: Sequence[AnswerMask] = ()

    @property
    def on_primary(self) -> list[AnswerMask]:
        return [mask for mask in self.answer_masks if mask.series_id == self.series_id]

    @property
    def mask_keys(self) -> list[str]:
        drawn = (k for each in self.drawings.values() for k in (each.mask, *each.readers.values()))
        return [*drawn, *(mask.mask_key for mask in self.on_primary)]


@dataclass(frozen=True)
class Contents:
    project: str
    release: str
    frozen_at: datetime
    tree: Ontology
    scans: Sequence[Scan]
    drawn: Sequence[str]
    """The findings that have a finished mask anywhere in the release, in the tree's order."""
    labels: pl.DataFrame
    """The hard labels, with a row for each scan."""

    @property
    def complete(self) -> list[Scan]:
        """The scans that can teach a model to segment."""
        return [scan for scan in self.scans if scan.gap is None]

    @property
    def gaps(self) -> pl.DataFrame:
        rows = [(scan.case, scan.gap) for scan in self.scans if scan.gap]
        return pl.DataFrame(rows, {"case": pl.String, "reason": pl.String}, orient="row")


def _drawings(release: Release, cases: pl.DataFrame) -> dict[str, dict[str, Drawing]]:
    found: dict[str, dict[str, Drawing]] = defaultdict(dict)
    index = files.table(release, "mask_index").join(
        cases, ["case", "series_id"], "semi", maintain_order="left"
    )
    for row in index.iter_rows(named=True):
        found[row["case"]][row["finding"]] = Drawing(row["mask_key"], row["probability_key"])
    for row in files.table(release, "reader_masks").iter_rows(named=True):
        if drawing := found[row["case"]].get(row["finding"]):
            drawing.readers[row["reader"]] = row["mask_key"]
    return found


def _gaps(
    tree: Ontology,
    labels: pl.DataFrame,
    drawings: Mapping[str, Mapping[str, Drawing]],
    drawn: Sequence[str],
) -> dict[str, str]:
    gaps: dict[str, str] = {}

    def cases(condition: pl.Expr) -> list[str]:
        return labels.select(pl.col("case").filter(condition))["case"].to_list()

    findings = labels.columns[1:]
    for id_ in (each for each in findings if tree[each].mask):
        for case in cases(pl.col(id_) == 1):
            if id_ not in drawings.get(case, ()):
                gaps.setdefault(case, f"{id_} is positive, and has no finished mask")
    # Readers who name three kinds of bleed agree on a bleed, and nobody is asked to draw it.
    for id_ in dict.fromkeys(parent for each in drawn for parent in tree.ancestors(each)):
        kinds = [pl.col(each) == 1 for each in tree.children(id_) if each in findings]
        for case in cases((pl.col(id_) == 1) & ~pl.any_horizontal(kinds).fill_null(False)):
            gaps.setdefault(case, f"{id_} is positive, and its kind is not agreed")
    for id_ in drawn:
        for case in cases(pl.col(id_).is_null()):
            gaps.setdefault(case, f"{id_} has no label")
    return gaps


def load(release: Release, withheld: Collection[str]) -> Contents:
    """A case whose erasure has begun is left out, even if the release still lists it."""
    stored = select(
        Series.id.label("series_id"),
        Series.modality,
        Series.traits["hounsfield"].as_boolean().label("hounsfield"),
    ).join(Series.case)
    stored = stored.where(Case.project_id == release.project_id, Case.status != Status.ERASED)
    in_hounsfield = pl.col("hounsfield").cast(pl.Boolean).fill_null(pl.col("modality") == "CT")
    cases = (
        files.table(release, "cases", ["case", "patient", "sex", "split", "fold"])
        .join(files.table(release, "links", ["case", "series_id"]), "case")
        .join(frame(stored).select("series_id", in_hounsfield=in_hounsfield), "series_id")
        .filter(~pl.col("case").is_in(list(withheld)))
        .sort("case")
    )
    labels = files.table(release, "hard_labels").join(cases, "case", "semi").sort("case")
    tree, drawings = files.ontology(release), _drawings(release, cases)
    finished = set[str]().union(*drawings.values())
    drawn = [id_ for id_ in labels.columns if id_ in finished]
    gaps = _gaps(tree, labels, drawings, drawn)
    others = defaultdict[str, list[AnswerMask]](list)
    for case, *mask in answer_tables.stored(release, "private_answer_masks").iter_rows():
        others[case].append(AnswerMask(*mask))
    scans = [
        Scan(**row, drawings=drawings.get(case, {}), gap=gaps.get(case), answer_masks=others[case])
        for case, row in zip(cases["case"], cases.iter_rows(named=True), strict=True)
    ]
    return Contents(
        release.project.name, release.name, release.created_at, tree, scans, drawn, labels
    )
