"""A released project, a model's files, and short ways through a reader study."""

from datetime import timedelta

import pytest
from sqlalchemy import select

from app.core import db, jobs
from app.decisions import decisions
from app.decisions.models import Verdict
from app.imaging.geometry import Geometry
from app.imaging.masks.nifti import write_nifti_mask
from app.imaging.volume import Volume
from app.predictions.mask_files import geometry_of, primary_series
from app.releases import testset
from app.work.models import Assignment
from ontology import parse_yaml
from tests.localising import SHAPE, block, brain
from tests.world import World

TREE = """
name: Small
findings:
  - id: bleed
    name: Bleed
    children:
      - {id: subdural, name: Subdural haematoma, definition: A crescent., side: true, mask: true}
      - {id: epidural, name: Epidural haematoma}
  - {id: fracture, name: Skull fracture}
"""
LEAVES = ("subdural", "epidural", "fracture")


class Lab(World):
    """`tested` and `trained` are released cases, of which the even ones have a subdural."""

    def __init__(self, app, cli, folder, tested=4):
        super().__init__(app, parse_yaml(TREE))
        self.cli, self.folder = cli, folder
        self.adjudicator, self.manager = self.member("adjudicator"), self.member("manager")
        self.labellers = [self.member("labeller") for _ in range(3)]
        self.tested = [self._read(number) for number in range(tested)]
        testset.choose(self.project, testset.Wanted(minimum_size=tested))
        self.trained = [self._read(number) for number in range(2)]
        for number, case in enumerate(self.tested):
            verdicts = dict.fromkeys(LEAVES, Verdict.ABSENT)
            present = {} if number % 2 else {"subdural": Verdict.PRESENT}
            decisions.record(case, self.adjudicator, verdicts | present)
        self.release("r1")

    def _read(self, number):
        pixels = brain().pixels
        pixels[0, 0, 1] = next(self._numbers)
        volume = Volume(pixels, Geometry.stack(SHAPE, gaps=4, centre=(60, 0, 0)))
        texts = {"question": "A fall.", "report": "The report's secret."}
        case = self.case(volume, age=50 + number, sex="FM"[number % 2], site="North", **texts)
        for labeller in self.labellers:
            self.read(labeller, case, [] if number % 2 else ["subdural"])
        return case

    def release(self, name):
        jobs.run_here("freeze", self.project.id, name=name)

    def table(self, header, rows, name="scores.csv"):
        lines = [header, *(",".join(map(str, row)) for row in rows)]
        (self.folder / name).write_text("\n".join(lines) + "\n")
        return self.folder / name

    def scores(self):
        """Right on every case but the third. Validation cases put the threshold at 0.7."""
        values = zip([*self.trained, *self.tested], [0.7, 0.2, 0.9, 0.1, 0.3, 0.4], strict=False)
        rows = [(case.name, "subdural", score, "L" * (score > 0.5)) for case, score in values]
        return self.table("case,finding,score,side", rows)

    def mask(self, case, mask=None):
        path = self.folder / "masks" / case.name / "subdural.nii.gz"
        path.parent.mkdir(parents=True, exist_ok=True)
        write_nifti_mask(
            block() if mask is None else mask, geometry_of(primary_series(case.id)), path
        )
        return path

    def model(self):
        self.cli("model", "import", "head", "net", self.scores(), self.mask(self.tested[0]))

    def study(self, *options, readers=1, name="trial"):
        members = [self.member("study-reader") for _ in range(readers)]
        named = [word for member in members for word in ("--reader", member.name)]
        self.cli("study", "create", "head", name, "--release=r1", "--model=net", *named, *options)
        return members

    def take(self, client, study="trial"):
        return client.post(f"{self.api}/rate/{study}/next")

    def rate_arm(self, client, ratings=lambda task: {}, study="trial"):
        """Every task of the next arm, in the order in which they came."""
        client.post(f"{self.api}/rate/{study}/training")
        tasks = []
        for _ in self.tested:
            tasks.append(task := self.take(client, study).json)
            response = rate(client, task, ratings(task))
            assert response.status_code == 200, response.json
        return tasks

    def pass_days(self, days):
        with db.writing() as session:
            for assignment in session.scalars(select(Assignment)):
                assignment.created_at -= timedelta(days=days)
                if assignment.closed_at:
                    assignment.closed_at -= timedelta(days=days)


def rate(client, task, ratings, **more):
    url = f"/api/v1/assignments/{task['assignment']}/rating"
    return client.put(url, json={"ratings": ratings, **more})


@pytest.fixture
def lab(app, cli, tmp_path):
    return Lab(app, cli, tmp_path)
