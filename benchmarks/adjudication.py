"""How few decisions the contested queue needs to find half of the errors among disagreements.

A simulated crowd's reads are imported and fitted by the platform. An adjudicator who knows the
truth then takes cases from the real queue and answers every row that each asks. The peer is an
unordered list of the leaves on which readers disagree: half of it holds half of its errors.
The first row of each pair counts leaves on both sides. The second adds the queue's decisions on
parents, with no credit for the errors that they find.

With the default 600 cases, sampling moves a ratio by about 0.1; `--cases N` adjudicates more.
`--seed N` draws another crowd. `--weighted` gives the findings mixed criticalities, and counts each
error at its weight, as the queue then does.
"""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context

import click
import numpy as np

from app.accounts import users
from app.adjudication import opinions, queues, reviews
from app.adjudication.models import Queue
from app.cases import cases
from app.core.access import Role
from app.decisions.models import Verdict
from app.factory import create_app
from app.projects import members, projects
from app.projects.models import Project
from app.projects.ontologies import versions
from app.scoring import importing, scores
from benchmarks.timing import Row, print_table
from benchmarks.workload import FINDINGS, Workload, simulate
from config import Config
from ontology import Finding, Ontology
from tests.dicom_files import small_volume

#: The fit learns from all the cases. Only those with images come before the adjudicator.
FITTED, PARENTS = 5000, 22
TARGETS = {False: 2.5, True: 2.2}


def _tree(weighted: bool) -> Ontology:
    parents = [Finding(f"group_{number}", f"Group {number}") for number in range(PARENTS)]
    leaves = [
        Finding(f"leaf_{n}", f"Leaf {n}", parents[n % PARENTS].id, criticality=1 + n % 5 * weighted)
        for n in range(FINDINGS)
    ]
    return Ontology("Simulated", [*parents, *leaves])


def _load(work: Workload, tree: Ontology, size: int) -> tuple[Project, dict[int, frozenset[str]]]:
    """The project, and what is truly present in each case that has images."""
    leaves = [f"leaf_{number}" for number in range(FINDINGS)]
    project, truth = projects.create("simulated", tree), {}
    for number, name in enumerate(work.reads.cases[:size]):
        case = cases.add(project, small_volume(number), name=name)
        truth[case.id] = tree.present(leaves[at] for at in np.flatnonzero(work.truth[number]))
    table = replace(work, reads=replace(work.reads, findings=leaves)).table()
    importing.import_reads(project, table.write_csv().encode(), name="reads.csv", asked="all")
    return project, truth


def _disagreements(
    project: Project, truth: dict[int, frozenset[str]]
) -> dict[tuple[int, str], float]:
    """The weight of each one's error, which is 0 where the label is right."""
    tree, found = versions.tree(project), scores.of_cases(project, truth)
    leaves = set(tree.leaves)
    return {
        (case_id, id_): tree.weight(id_) * (each.positive != (id_ in truth[case_id]))
        for at, case_id in enumerate(found.case_ids)
        for id_, each in found.row(at).items()
        if id_ in leaves and 0 < each.ticks < each.votes
    }


def _decisions_to_half(
    project: Project, truth: dict[int, frozenset[str]], errors: dict[tuple[int, str], float]
) -> list[str]:
    judge = members.add(project, users.add("adjudicator"), Role.ADJUDICATOR)
    left, decided = sum(errors.values()) / 2, []
    while left > 0:
        (assignment,) = queues.next_for(judge, Queue.CONTESTED)
        case_id = assignment.case_id
        verdicts = {
            each: Verdict.PRESENT if each in truth[case_id] else Verdict.ABSENT
            for each in reviews.asked(reviews.of(assignment), versions.tree(project), {})
        }
        opinions.submit(assignment, opinions.Verdicts(verdicts=verdicts))
        left -= sum(errors.get((case_id, each), 0) for each in verdicts)
        decided += verdicts
    return decided


def measure(correlated: bool, size: int, weighted: bool, seed: int) -> list[Row]:
    work, tree = simulate(FITTED, correlated=correlated, gate=0.5, seed=seed), _tree(weighted)
    with (
        tempfile.TemporaryDirectory() as home,
        create_app(Config.from_environment({"RADQUORUM_HOME": home})).app_context(),
    ):
        project, truth = _load(work, tree, size)
        errors = _disagreements(project, truth)
        decided = _decisions_to_half(project, truth, errors)
    unordered, target = len(errors) / 2, TARGETS[correlated]
    counts = {
        f"{'Correlated' if correlated else 'Independent'}: "
        f"{np.count_nonzero(list(errors.values())):,} errors in {len(errors):,} disagreements": sum(
            each in tree.leaves for each in decided
        ),
        "  with the decisions on parents charged to the queue alone": len(decided),
    }
    return [
        Row(label, count, "", unordered, f"{target} ×", unordered / count >= target)
        for label, count in counts.items()
    ]


@click.command(help=__doc__)
@click.option("--cases", "size", default=600, type=click.IntRange(100, FITTED))
@click.option("--seed", default=0)
@click.option("--weighted", is_flag=True)
def main(size: int, seed: int, weighted: bool) -> None:
    with ProcessPoolExecutor(len(TARGETS), get_context("spawn")) as pool:
        pairs = pool.map(partial(measure, size=size, weighted=weighted, seed=seed), TARGETS)
        rows = [row for pair in pairs for row in pair]
    print_table("Decisions to find half of the errors", rows, peer="Unordered list")


if __name__ == "__main__":
    main()
