"""Whether a project's labels improve as decisions come, through the real queues.

A team's reads are imported. In each round an adjudicator who knows the truth takes contested cases,
and audit cases if there is an audit, and then the consensus is refitted. Like a person, they also
put right whatever else they see is wrong in a contested case, which biases those decisions further.

A decision mends its own label, so that is left out: the figure is the errors among the labels that
are still undecided, as a share of the first fit's errors on those same labels.
"""

import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import click
import numpy as np

from app.accounts import users
from app.adjudication import auditing, opinions, queues, reviews
from app.adjudication.models import Queue
from app.adjudication.settings import AdjudicationSettings
from app.cases import cases
from app.core.access import Role
from app.decisions.models import Verdict
from app.factory import create_app
from app.projects import members, projects
from app.projects.models import Member, Project
from app.scoring import importing, runs, scores
from benchmarks.consensus_teams import draw_team
from benchmarks.marking import findings_truth
from benchmarks.timing import REFERENCE_DATA, Row, print_table
from benchmarks.workload import as_table, simulate
from config import Config
from consensus import Reads, aggregate
from ontology import Finding, Ontology
from tests.dicom_files import small_volume

CASES, ROUNDS, IN_A_ROUND = 500, 5, 25


def load(reads: Reads, truth: np.ndarray) -> tuple[Project, dict[int, np.ndarray]]:
    """A project with these reads of cases that have images, and each case's truth by its row id."""
    leaves = [f"leaf_{number}" for number in range(len(reads.findings))]
    project = projects.create("simulated", Ontology("Flat", [Finding(id_, id_) for id_ in leaves]))
    names = [f"case-{number}" for number in range(len(truth))]
    ids = [cases.add(project, small_volume(at), name=name).id for at, name in enumerate(names)]
    table = as_table(replace(reads, cases=names, findings=leaves))
    importing.import_reads(project, table.write_csv().encode(), name="reads.csv", asked="all")
    return project, dict(zip(ids, truth, strict=True))


def adjudicate(judge: Member, queue: Queue, truth: dict[int, np.ndarray]) -> None:
    """Decide the queue's next case, if it has one."""
    for assignment in queues.next_for(judge, queue):
        now, present = scores.of_case(assignment.case), truth[assignment.case_id]
        answered = np.ones(len(present), bool)
        if queue == Queue.AUDIT:
            auditing.answer(assignment, np.compress(present, now.findings).tolist())
        else:
            wrong = (now.score[0] > scores.POSITIVE_ABOVE) != present
            answered = wrong | np.isin(now.findings, reviews.of(assignment).findings)
        verdicts = {
            now.findings[at]: Verdict.PRESENT if present[at] else Verdict.ABSENT
            for at in np.flatnonzero(answered)
        }
        opinions.submit(assignment, opinions.Verdicts(verdicts=verdicts))


def rounds(
    project: Project, truth: dict[int, np.ndarray], taken: dict[Queue, int]
) -> Iterator[tuple[float, int]]:
    """Each round's figure, and how many of all the labels are then wrong."""
    AdjudicationSettings.change(project, {"audit_share": 1})
    judge = members.add(project, users.add("adjudicator"), Role.ADJUDICATOR)
    present = np.array(list(truth.values()))
    at_first = (scores.of_cases(project, truth).score > scores.POSITIVE_ABOVE) != present
    while True:
        for queue, number in taken.items():
            for _ in range(number):
                adjudicate(judge, queue, truth)
        runs.refit(project)
        now = scores.of_cases(project, truth)
        wrong = (now.score > scores.POSITIVE_ABOVE) != present
        yield wrong.sum() / at_first[~now.decided].sum(), int(wrong.sum())


def teams(seed: int) -> Iterator[tuple[str, Reads, np.ndarray]]:
    if (folder := REFERENCE_DATA / "votes" / "chexpert3").exists():
        reads = aggregate(folder / "votes.csv", "majority").votes
        yield "chexpert3", reads, findings_truth(folder, reads.cases, reads.findings)
    team = draw_team("One careless", CASES, 20, seed)
    yield "Independent team", team.reads, team.truth
    crowd = simulate(CASES, 48, 20, correlated=True, seed=seed)
    yield "Correlated crowd", crowd.reads, crowd.truth


@click.command(help=__doc__)
@click.option("--seed", default=1000)
@click.option("--team", default="", help="Only the teams whose names begin with this.")
def main(seed: int, team: str) -> None:
    rows = []
    for name, reads, truth in (each for each in teams(seed) if each[0].startswith(team)):
        for audited in (IN_A_ROUND, 0):
            with (
                tempfile.TemporaryDirectory() as home,
                create_app(Config.from_environment({"RADQUORUM_HOME": home})).app_context(),
            ):
                taken = {Queue.AUDIT: audited, Queue.CONTESTED: IN_A_ROUND}
                shares, wrong = zip(
                    *islice(rounds(*load(reads, truth), taken), ROUNDS), strict=True
                )
            course = ", ".join(f"{share:.3f}" for share in shares)
            work = f"{name}, {'with' if audited else 'no'} audit: {course}; wrong in all {wrong}"
            print(work, file=sys.stderr)
            rows.append(Row(work, shares[-1], "×", None, "never above 1", max(shares) <= 1))
    print_table("Errors among undecided labels, round by round", rows)


if __name__ == "__main__":
    main()
