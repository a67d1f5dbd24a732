import csv
from itertools import count

import pytest

from app.decisions import decisions
from app.decisions.models import Verdict
from ontology import parse_yaml
from tests.world import World

TREE = """
name: Small
findings:
  - id: bleed
    name: Bleed
    children:
      - {id: subdural, name: Subdural}
      - {id: epidural, name: Epidural}
  - {id: fracture, name: Fracture}
"""


class Team(World):
    """Three labellers and an adjudicator, on a tree of three leaves."""

    def __init__(self, app, cli, folder):
        super().__init__(app, parse_yaml(TREE))
        self.labellers = [self.member("labeller") for _ in range(3)]
        self.adjudicator = self.member("adjudicator")
        self._cli, self._folders = cli, (folder / f"export-{number}" for number in count())

    def agreed(self, *findings, **fields):
        return self.answered([findings] * 3, **fields)

    def answered(self, answers, **fields):
        case = self.case(**fields)
        for labeller, findings in zip(self.labellers, answers, strict=False):
            self.read(labeller, case, findings)
        return case

    def decide(self, case, **verdicts):
        named = {finding: Verdict(verdict) for finding, verdict in verdicts.items()}
        decisions.record(case, self.adjudicator, named)

    def decide_in_full(self, case, *present):
        leaves = ("subdural", "epidural", "fracture")
        self.decide(case, **{id_: "present" if id_ in present else "absent" for id_ in leaves})

    def export(self, *options):
        folder = next(self._folders)
        self._cli("export", "head", folder, *options)
        return Export(folder)


class Export:
    """An exported folder, read with the standard library."""

    def __init__(self, folder):
        self.folder = folder

    def rows(self, table):
        with (self.folder / f"{table}.csv").open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def __getitem__(self, table):
        return {row["case"]: row for row in self.rows(table)}

    def column(self, table, name):
        return {case: row[name] for case, row in self[table].items()}

    def contents(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir()}


@pytest.fixture
def team(app, cli, tmp_path):
    return Team(app, cli, tmp_path)
