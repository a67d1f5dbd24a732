"""The parent rule: how findings that contain one another are voted on, decided and scored."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np

from consensus.names import distinct, look_up, positions
from consensus.reads import Reads, Truth, distinct_rows, order_ticks
from radquorum.errors import InputError

if TYPE_CHECKING:
    from ontology import Ontology


class Hierarchy:
    """`parents` maps a finding to its parent. Both must be among `findings`.

    A tick of a `retired` finding still counts for its parent, but nobody need be asked about it.
    """

    def __init__(
        self,
        findings: Sequence[str],
        parents: Mapping[str, str | None],
        retired: Collection[str] = (),
    ) -> None:
        self.findings = list(findings)
        column = positions(findings)
        links = {child: parent for child, parent in parents.items() if parent is not None}
        # The extra item lets the parent of "no finding", -1, be "no finding" too.
        self._parent = np.full(len(findings) + 1, -1, np.int32)
        self._parent[look_up(links, column)] = look_up(links.values(), column)
        # below[a, b]: b is a, or a descendant of a.
        self._below = np.eye(len(findings), dtype=bool)
        ancestor = self._parent[:-1]
        while (child := np.flatnonzero(ancestor >= 0)).size:
            if (looped := child[ancestor[child] == child]).size:
                raise InputError(f"{findings[looped[0]]} is its own ancestor. Mend the parents.")
            self._below[ancestor[child], child] = True
            ancestor = self._parent[ancestor]
        self._levels = self._families(np.ones(len(findings), bool))
        self._live_levels = self._families(np.array([name not in retired for name in findings]))
        self._whole: dict[bytes, np.ndarray] = {}

    @classmethod
    def from_ontology(cls, tree: "Ontology", among: Collection[str] | None = None) -> Self:
        """The tree's findings in its order, and then the retired ones.

        With `among`, only the families of those: their ancestors, and the ancestors' children.
        """
        findings = tree.findings
        if among is not None:
            above = {each for id_ in among for each in tree.ancestors(id_)}
            named = above.union(among)
            findings = tuple(
                f for f in findings if f.id in named or (f.parent in above and not f.retired)
            )
        retired = [finding.id for finding in findings if finding.retired]
        live = [finding.id for finding in findings if not finding.retired]
        return cls([*live, *retired], {f.id: f.parent for f in findings}, set(retired))

    def _families(self, among: np.ndarray) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each level, the deepest first: its parents, their children, and where each starts."""
        depth, levels = self._below.sum(0), []
        for level in range(depth.max(initial=0), 1, -1):
            children = np.flatnonzero(among & (depth == level))
            children = children[np.argsort(self._parent[children], kind="stable")]
            parents, starts = np.unique(self._parent[children], return_index=True)
            levels.append((parents, children, starts))
        return levels

    def most_specific(self, chosen: np.ndarray) -> np.ndarray:
        """Of the findings in a mask, those with no descendant in it."""
        return chosen & ((self._below & chosen).sum(1) == 1)

    def add_parent_votes(self, reads: Reads) -> Reads:
        """A read ticks a parent by ticking any child, and denies it only if asked all of them.

        A read that was asked only some children still denies the ticks of the case's other reads
        if it was asked every one of those. Without that, one stray tick would be unopposed.
        """
        read, finding = [reads.tick_read], [reads.tick_finding]
        while (has_parent := (parent := self._parent[finding[-1]]) >= 0).any():
            read.append(read[-1][has_parent])
            finding.append(parent[has_parent])
        ticks = order_ticks(np.concatenate(read), np.concatenate(finding), len(self.findings))
        whole = self.with_whole_parents(reads.asked_sets)
        voted = replace(reads, asked_sets=whole, tick_read=ticks[0], tick_finding=ticks[1])
        partial = reads.asked_sets.copy()
        if not whole.all():
            self.lift(partial)
        partial &= ~whole
        if not partial.any():
            return voted
        asked = whole[reads.asked]
        for parent in np.flatnonzero(partial.any(0)):
            family = np.flatnonzero(self._below[parent])
            within = self._below[parent, reads.tick_finding]
            ticked = np.zeros((len(reads.cases), len(family)), bool)
            ticked[
                reads.case[reads.tick_read[within]],
                np.searchsorted(family, reads.tick_finding[within]),
            ] = True
            rows = np.flatnonzero(partial[reads.asked, parent])
            unseen = ticked[reads.case[rows]] & ~whole[:, family][reads.asked[rows]]
            asked[rows, parent] = ~unseen.any(1)
        asked[ticks] = True
        sets, which = distinct_rows(asked)
        return replace(voted, asked=which, asked_sets=sets)

    def with_whole_parents(self, asked_sets: np.ndarray) -> np.ndarray:
        """Add to each (set, finding) row the parents all of whose children it has."""
        key = asked_sets.tobytes()
        if (whole := self._whole.get(key)) is None:
            whole = asked_sets.copy()
            for parents, children, starts in self._live_levels:
                whole[:, parents] |= np.logical_and.reduceat(whole[:, children], starts, axis=1)
            self._whole = {key: whole}
        return whole

    def imply(self, truth: Truth, cases: Sequence[object]) -> Truth:
        """Present makes ancestors present and absent makes descendants absent."""
        size = len(self.findings)
        implied = []
        for value, reach in ((True, self._below.T), (False, self._below)):
            chosen = truth.present == value
            case, finding = truth.case[chosen].astype(np.int64), truth.finding[chosen]
            many = (reach.sum(1) > 1)[finding]
            row, reached = np.nonzero(reach[finding[many]])
            cells = [case * size + finding, case[many][row] * size + reached]
            implied.append(distinct(np.concatenate(cells)))
        if (both := np.intersect1d(implied[0], implied[1], assume_unique=True)).size:
            raise InputError(
                f"In case {cases[both[0] // size]}, the known answers make "
                f"{self.findings[both[0] % size]} both present and absent. "
                "A finding cannot be present under an absent parent: correct one of them."
            )
        case, finding = np.divmod(np.concatenate(implied), size)
        return Truth(case, finding, np.arange(len(case)) < len(implied[0]))

    def lift(self, scores: np.ndarray) -> None:
        """Raise each parent in (case, finding) `scores` to its highest child, in place."""
        for parents, children, starts in self._levels:
            highest = np.fmax.reduceat(scores[:, children], starts, axis=1)
            scores[:, parents] = np.fmax(scores[:, parents], highest)

    def highest_child(self, scores: np.ndarray) -> np.ndarray:
        """Each finding's highest live child in (case, finding) `scores`; NaN if it has none."""
        highest = np.full_like(scores, np.nan)
        for parents, children, starts in self._live_levels:
            highest[:, parents] = np.fmax.reduceat(scores[:, children], starts, axis=1)
        return highest
