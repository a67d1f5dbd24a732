"""A simulated programme inside a real installation, with accounts, images and work waiting."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import psutil
from sqlalchemy import func, insert, literal, select, update

from app.accounts import credentials, users
from app.accounts.models import Kind
from app.cases import cases as case_rules
from app.cases.models import Case, Patient, Series, Status
from app.core import db
from app.core.access import Role
from app.factory import create_app
from app.imaging.phantom import make_phantom
from app.projects import members, projects
from app.projects.models import Gate
from app.reading.models import Read
from app.work.models import Assignment, Task
from benchmarks.timing import RADQUORUM, ROOT, Cost, time_process
from benchmarks.workload import FINDINGS, simulate
from config import Config
from ontology import Finding, Ontology

PROJECT, PARENTS = "scale", 22
LEAVES = [f"leaf_{number}" for number in range(FINDINGS)]
#: The unread cases have a series as long as a real one, since `next` sends its index.
UNREAD, SLICES = 2000, 200


@dataclass(frozen=True)
class Programme:
    folder: Path
    database_url: str = ""
    #: Seconds for the refit that followed giving every case its images, if built in this run.
    full_rewrite: float | None = None
    #: The checkout that serves it.
    source: Path = ROOT

    @property
    def settings(self) -> dict[str, str]:
        home = str(self.folder / "home")
        return {"RADQUORUM_HOME": home, "RADQUORUM_DATABASE_URL": self.database_url}

    @property
    def tokens(self) -> dict[str, list[str]]:
        """API tokens, by role."""
        return json.loads((self.folder / "tokens.json").read_text())

    def run(self, *arguments: str | Path) -> Cost:
        return time_process([*RADQUORUM, *arguments], env=self.settings)

    def open(self):
        return create_app(Config.from_environment(self.settings))

    def reads(self) -> int:
        with self.open().app_context():
            return db.count(select(Read))

    def overfilled(self) -> int:
        """Tasks with more people seated than they have places."""
        with self.open().app_context():
            answers = select(func.count()).where(
                Assignment.task_id == Task.id, Assignment.place.is_not(None)
            )
            return db.count(select(Task).where(answers.scalar_subquery() > Task.wanted))

    @contextmanager
    def serve(self, *options: str) -> Iterator[tuple[int, psutil.Process]]:
        command = [*RADQUORUM, "serve", "--port", "0", *options]
        environment = os.environ | self.settings | {"PYTHONPATH": str(self.source)}
        where = {"cwd": self.source, "env": environment}
        with subprocess.Popen(command, stdout=subprocess.PIPE, **where) as server:
            try:
                yield int(server.stdout.readline().split(b":")[-1]), psutil.Process(server.pid)
            finally:
                server.terminate()


def cpu_seconds(server: psutil.Process) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in (server, *server.children(recursive=True)))


def tree() -> Ontology:
    parents = [Finding(f"group_{number}", f"Group {number}") for number in range(PARENTS)]
    leaves = [
        Finding(
            id_,
            f"Leaf {at}",
            parents[at % PARENTS].id,
            criticality=1 + at % 5,
            side=at % 4 == 0,
            mask=at % 8 == 0,
        )
        for at, id_ in enumerate(LEAVES)
    ]
    return Ontology("Simulated", [*parents, *leaves])


def import_reads(programme: Programme, cases: int) -> Cost:
    work, folder = simulate(cases, seed=11), programme.folder
    replace(work, reads=replace(work.reads, findings=LEAVES)).table().write_csv(
        folder / "reads.csv"
    )
    (folder / "tree.yaml").write_text(tree().to_yaml())
    programme.run("project", "create", PROJECT, "--ontology", folder / "tree.yaml")
    return programme.run("import-reads", PROJECT, folder / "reads.csv", "--asked", "all")


def give_images(project, template: Case, unread: bool) -> None:
    """Every case without images gets a series row that points at the template's object."""
    session = db.session()
    series = session.get_one(Series, template.primary_series_id)
    bare = (Case.project_id == project.id) & Case.primary_series_id.is_(None)
    fields = ("description", "modality", "key", "index")
    values = (literal(getattr(series, name), getattr(Series, name).type) for name in fields)
    session.execute(
        insert(Series).from_select(["case_id", *fields], select(Case.id, *values).where(bare))
    )
    if unread:
        new = select(Case.project_id, Case.id, literal("panel"), literal(3), literal(True))
        columns = ["project_id", "case_id", "kind", "wanted", "is_open"]
        session.execute(insert(Task).from_select(columns, new.where(bare)))
    # Without the sum, PostgreSQL walks the primary key for each case.
    own = select(func.min(Series.id + 0)).where(Series.case_id == Case.id).scalar_subquery()
    described = {
        "age": 20 + Case.id % 70,
        "sex": "F",
        "site": "Synthetic",
        "report": "Synthetic. " * 80,
    }
    change = (
        update(Case).where(bare).values(status=Status.READY, primary_series_id=own, **described)
    )
    session.connection().execute(change)


def _bring_to_life(programme: Programme) -> None:
    project = projects.find(PROJECT)
    tokens: dict[str, list[str]] = {role: [] for role in Role}
    short, long = (make_phantom(0, shape=(n, 32, 32)).volume for n in (4, SLICES))
    with db.writing() as session:
        for member in members.everyone(project):
            member.user, member.imported_name = users.add(member.name), None
            member.roles = member.roles_held = (Role.LABELLER,)
            member.gate = Gate.WAIVED
            tokens[Role.LABELLER].append(credentials.issue(member.user, Kind.TOKEN))
        for role in set(Role) - {Role.LABELLER}:
            member = members.add(project, users.add(role), role)
            tokens[role].append(credentials.issue(member.user, Kind.TOKEN))
        session.connection().execute(update(Read).values(is_imported=False, active_seconds=90))
        give_images(project, case_rules.add(project, short), unread=False)
        session.connection().execute(update(Task).values(is_open=True))
        names = [f"unread-{number}" for number in range(UNREAD)]
        ids = session.scalars(
            insert(Patient).returning(Patient.id),
            [{"project_id": project.id, "name": n} for n in names],
        )
        rows = [
            {"project_id": project.id, "patient_id": id_, "name": name, "status": Status.READY}
            for id_, name in zip(ids.all(), names, strict=True)
        ]
        session.execute(insert(Case), rows)
        give_images(project, case_rules.add(project, long), unread=True)
    (programme.folder / "tokens.json").write_text(json.dumps(tokens))


def build(folder: Path, cases: int, database_url: str = "") -> Programme:
    """`cases` read in full, and 2,000 unread. A folder that holds one already is used as it is."""
    programme = Programme(folder, database_url)
    if not (folder / "tokens.json").exists():
        began = time.perf_counter()
        folder.mkdir(parents=True, exist_ok=True)
        import_reads(programme, cases)
        with programme.open().app_context():
            _bring_to_life(programme)
        programme = replace(programme, full_rewrite=programme.run("consensus", PROJECT).wall)
        print(f"Built {cases:,} cases in {time.perf_counter() - began:.0f} s", file=sys.stderr)
    return programme


def some_findings(rng: np.random.Generator) -> list[str]:
    return [LEAVES[at] for at in rng.choice(FINDINGS, rng.poisson(3), replace=False)]
