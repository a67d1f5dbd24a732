"""The end of a programme: a decided test set, a model's scores, and a study that is nearly over."""

from pathlib import Path

import numpy as np
import polars as pl
from sqlalchemy import insert, select

from app.accounts import credentials, users
from app.accounts.models import Kind
from app.cases.models import Case
from app.core import db
from app.core.access import Role
from app.core.columns import now
from app.decisions import decisions
from app.decisions.models import Verdict
from app.projects import members, projects
from app.reader_studies import rating, studies
from app.reader_studies.models import Arm, Enrolment, Rating, StudyCase
from app.releases import releases
from app.releases.models import ChosenCase
from app.scoring.models import CaseSummary
from app.work.models import Assignment, Purpose, State, Task
from benchmarks.programme import LEAVES, PROJECT, Programme
from benchmarks.timing import Row

NAME, READERS, UNRATED = "final", 32, 50


def _decide_test_set() -> None:
    project = projects.find(PROJECT)
    adjudicator = members.find(project, Role.ADJUDICATOR)
    chosen = select(Case, CaseSummary.positives).join(ChosenCase).join(CaseSummary)
    for case, positives in db.session().execute(chosen).all():
        verdicts = {id_: Verdict.PRESENT if id_ in positives else Verdict.ABSENT for id_ in LEAVES}
        decisions.record(case, adjudicator, verdicts)


def _write_scores(path: Path) -> None:
    rows = db.session().execute(select(Case.name, CaseSummary.positives).join(CaseSummary)).all()
    column = {leaf: at for at, leaf in enumerate(LEAVES)}
    odds = np.random.default_rng(3).normal(-4, 1.5, (len(rows), len(LEAVES)))
    for at, (_, positives) in enumerate(rows):
        odds[at, [column[id_] for id_ in positives if id_ in column]] += 5
    frame = pl.from_numpy(1 / (1 + np.exp(-odds)), LEAVES, orient="row")
    frame.insert_column(0, pl.Series("case", [name for name, _ in rows]))
    frame.write_csv(path, float_precision=4)


def _rate(enrolment: Enrolment, tasks: dict[str, dict[int, int]], positives: dict) -> None:
    rng, session = np.random.default_rng(enrolment.id), db.session()
    shared = {"member_id": enrolment.member_id, "purpose": Purpose.STUDY, "ontology_version": 1}
    shared |= {"state": State.SUBMITTED, "closed_at": now()}
    for arm, left in zip(enrolment.arms, (0, UNRATED), strict=True):
        places = [{"case_id": case, "task_id": task} for case, task in tasks[arm].items()][left:]
        made = insert(Assignment).returning(Assignment.id, Assignment.case_id)
        rows = [
            {"assignment_id": id_, "enrolment_id": enrolment.id, "case_id": case, "arm": arm}
            | {"seconds": rng.lognormal(5, 0.3), "scores": _scores(rng, positives[case])}
            for id_, case in session.execute(made, [shared | each for each in places])
        ]
        session.execute(insert(Rating), rows)


def _scores(rng: np.random.Generator, positives: tuple[str, ...]) -> dict[str, int]:
    seen = [id_ for id_ in positives if id_.startswith("leaf") and rng.random() < 0.8]
    return {id_: int(rng.integers(2, 8)) for id_ in (*seen, LEAVES[rng.integers(len(LEAVES))])}


def _run_study() -> list[str]:
    """Gives the readers' tokens."""
    project = projects.find(PROJECT)
    study, tokens = studies.find(project, NAME), []
    with db.writing() as session:
        cases = select(CaseSummary.case_id, CaseSummary.positives)
        cases = cases.join(StudyCase, StudyCase.case_id == CaseSummary.case_id)
        positives = dict(session.execute(cases).all())
        made = select(Task.case_id, Task.id).filter_by(study_id=study.id)
        tasks = {arm: dict(session.execute(made.filter_by(kind=arm.kind)).all()) for arm in Arm}
        others = (users.add(f"study-reader-{number}") for number in range(1, READERS))
        for user in (users.named(Role.STUDY_READER), *others):
            enrolment = studies.enrol(study, members.add(project, user, Role.STUDY_READER))
            rating.finish_training(enrolment)
            session.flush()
            _rate(enrolment, tasks, positives)
            tokens.append(credentials.issue(user, Kind.TOKEN))
    return tokens


def measure(programme: Programme, folder: Path) -> tuple[list[Row], list[str]]:
    """After a test set has been chosen. Gives the study readers' tokens too."""
    with programme.open().app_context():
        _decide_test_set()
        _write_scores(folder / "scores.csv")
    programme.run("export", PROJECT, folder / "decided")
    with programme.open().app_context():
        release = ("--release", releases.everything(projects.find(PROJECT))[0].name)
    named = PROJECT, NAME
    costs = {
        "model import": programme.run("model", "import", *named, folder / "scores.csv"),
        "model evaluate": programme.run("model", "evaluate", *named, *release),
        "study create": programme.run(
            "study", "create", *named, *release, "--model", NAME, "--washout-days", "0"
        ),
    }
    with programme.open().app_context():
        tokens = _run_study()
    costs["study analyse"] = programme.run("study", "analyse", *named)
    rows = [
        Row(f"{what}{part}", figure, unit)
        for what, cost in costs.items()
        for part, figure, unit in (("", cost.wall, "s"), (": memory", cost.peak_mb, "MB"))
    ]
    return rows, tokens
