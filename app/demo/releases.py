"""A test set, decided from the phantoms' truth, and a first release."""

from sqlalchemy import select

from app.accounts import users
from app.cases.models import Case
from app.core import db, jobs
from app.core.access import Role
from app.decisions import decisions
from app.decisions.models import Verdict
from app.demo import reading
from app.demo.adjudication import give_second_opinions
from app.demo.sample import Demo
from app.projects import members
from app.projects.ontologies import versions
from app.releases import testset
from app.releases.models import ChosenCase
from app.scoring import runs

WANTED = testset.Wanted(minimum_size=10, random_cases=3, positives=2)
#: Test cases that are left for the adjudicator's login.
UNDECIDED = 3


def populate(demo: Demo) -> None:
    name = "simulated-adjudicator"
    adjudicator = members.add(demo.project, users.named(name) or users.add(name), Role.ADJUDICATOR)
    testset.choose(demo.project, WANTED)
    leaves = versions.tree(demo.project).leaves
    chosen = db.session().scalars(select(Case).join(ChosenCase)).all()
    give_second_opinions(demo, [case.id for case in chosen])
    for case in chosen:
        truth = dict.fromkeys(demo.phantoms[case.id].findings, Verdict.PRESENT)
        decisions.record(case, adjudicator, dict.fromkeys(leaves, Verdict.ABSENT) | truth)
    jobs.run_here("freeze", demo.project.id, name="first")
    _top_up(demo, len(chosen))


def _top_up(demo: Demo, size: int) -> None:
    """With new patients, as the release has put all the others into training."""
    for _ in range(UNDECIDED):
        reading.read(demo, demo.add_case(demo.some_findings()), 3)
    runs.refit(demo.project)
    testset.choose(demo.project, WANTED.model_copy(update={"minimum_size": size + UNDECIDED}))
