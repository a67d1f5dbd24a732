"""Hits, misses and overcalls, and the rates that follow from them."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, Protocol, Self

from typing_extensions import TypedDict

from ontology import Ontology


class Marked(Protocol):
    @property
    def hit(self) -> tuple[str, ...]: ...
    @property
    def missed(self) -> tuple[str, ...]: ...
    @property
    def overcalled(self) -> tuple[str, ...]: ...
    @property
    def cleared(self) -> int: ...


class Comparison(NamedTuple):
    hit: tuple[str, ...]
    missed: tuple[str, ...]
    overcalled: tuple[str, ...]
    cleared: int


class Marking(TypedDict):
    hit: Sequence[str]
    missed: Sequence[str]
    overcalled: Sequence[str]


class Weakness(TypedDict):
    finding: str
    name: str
    hit: int
    missed: int
    overcalled: int


def compare(
    ticked: Collection[str],
    asked: Collection[str],
    present: Collection[str],
    answered: Collection[str],
) -> Comparison:
    """Only findings that the reader was asked, and that the answer covers, count."""
    common = set(asked).intersection(answered)
    said, true = common.intersection(ticked), common.intersection(present)
    hit, missed, overcalled = (
        tuple(sorted(part)) for part in (said & true, true - said, said - true)
    )
    return Comparison(hit, missed, overcalled, len(common) - len(said | true))


def named(mark: Marked) -> Marking:
    return {"hit": mark.hit, "missed": mark.missed, "overcalled": mark.overcalled}


def share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


@dataclass(frozen=True)
class Tally:
    """Counts over all findings together, so its rates are micro-averages. None is undefined."""

    hit: int = 0
    missed: int = 0
    overcalled: int = 0
    cleared: int = 0

    @classmethod
    def of(cls, marks: Sequence[Marked]) -> Self:
        return cls(
            sum(len(mark.hit) for mark in marks),
            sum(len(mark.missed) for mark in marks),
            sum(len(mark.overcalled) for mark in marks),
            sum(mark.cleared for mark in marks),
        )

    @property
    def f1(self) -> float | None:
        return share(2 * self.hit, 2 * self.hit + self.missed + self.overcalled)

    @property
    def precision(self) -> float | None:
        return share(self.hit, self.hit + self.overcalled)

    @property
    def recall(self) -> float | None:
        return share(self.hit, self.hit + self.missed)

    @property
    def specificity(self) -> float | None:
        return share(self.cleared, self.cleared + self.overcalled)

    def beats(self, threshold: float) -> bool:
        """Whether F1 is strictly above it, with no rounding either way."""
        return 2 * self.hit > Fraction(str(threshold)) * (
            2 * self.hit + self.missed + self.overcalled
        )


def by_finding(marks: Iterable[Marked]) -> dict[str, Tally]:
    hit, missed, overcalled = Counter[str](), Counter[str](), Counter[str]()
    for mark in marks:
        hit.update(mark.hit)
        missed.update(mark.missed)
        overcalled.update(mark.overcalled)
    return {id_: Tally(hit[id_], missed[id_], overcalled[id_]) for id_ in hit | missed | overcalled}


def weakest(tree: Ontology, marks: Iterable[Marked], number: int = 5) -> list[Weakness]:
    """The findings with the most errors, the more critical first among equals."""
    wrong = [(id_, each) for id_, each in by_finding(marks).items() if each.f1 != 1]
    wrong.sort(key=lambda row: (-row[1].missed - row[1].overcalled, -tree.weight(row[0]), row[0]))
    return [
        {
            "finding": id_,
            "name": tree[id_].name,
            "hit": each.hit,
            "missed": each.missed,
            "overcalled": each.overcalled,
        }
        for id_, each in wrong[:number]
    ]
