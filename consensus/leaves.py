"""A table of positives whose readers were asked every leaf of a tree."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from consensus.columns import Resolver
from consensus.reads import Reads, distinct_rows
from consensus.tables import findings_reads, shape_of
from radquorum.tables.table import Table

if TYPE_CHECKING:
    from ontology import Ontology


def reads_of_every_leaf(table: Table, tree: "Ontology", resolve: Resolver) -> Reads:
    """A read may name a parent, such as a subdural haematoma, and none of its kinds. One of
    those is then present, so the read denies none of them: they count as not asked."""
    if shape_of(table) != "reads":
        return findings_reads(table, resolve)
    leaves = len(tree.leaves)
    parents = [id_ for id_ in tree.descendants(None) if id_ not in tree.leaves]
    reads = findings_reads(table, resolve, [*tree.leaves, *parents])
    on_parent = reads.tick_finding >= leaves
    named, rows = np.unique(reads.tick_finding[on_parent]), np.unique(reads.tick_read[on_parent])
    columns = np.append(np.arange(leaves), named)
    findings = [reads.findings[at] for at in columns]
    tick_finding = np.searchsorted(columns, reads.tick_finding).astype(np.int32)
    # The first row is for the reads that name no parent.
    row = np.zeros(len(reads.case), np.int32)
    row[rows] = np.arange(1, len(rows) + 1)
    ticked = np.zeros((len(rows) + 1, len(findings)), bool)
    ticked[row[reads.tick_read], tick_finding] = True
    ticked[0] = False
    asked = ticked | (columns < leaves)
    for parent in range(leaves, len(findings)):
        below = np.isin(findings, tree.descendants(findings[parent]))
        asked[np.ix_(ticked[:, parent] & ~ticked[:, below].any(1), below)] = False
    sets, which = distinct_rows(asked)
    return replace(
        reads, findings=findings, tick_finding=tick_finding, asked=which[row], asked_sets=sets
    )
