"""Short ways to import generated studies and to look at what came in."""

import csv
import json

from sqlalchemy import select

from app.cases import material
from app.cases.models import Case
from app.core import db
from tests.dicom_files import small_volume, write_series


class Desk:
    def __init__(self, world, cli, folder):
        self.world, self.cli, self.folder = world, cli, folder
        self._seed = 0

    def study(self, name, shape=(4, 8, 8), geometry=None, **fields):
        """A series in the folder `name`. Its accession number, and so its study, is the name's."""
        self._seed += 1
        fields = {"AccessionNumber": f"ACC-{name.partition('/')[0]}", **fields}
        volume = small_volume(self._seed, shape, **(geometry or {}))
        return write_series(self.folder / "export" / name, volume, **fields)

    def table(self, *rows):
        with (path := self.folder / "cases.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)
        return path

    def run(self, *arguments, status=0):
        """Imports the arguments, or else everything. Gives the summary."""
        arguments = arguments or [self.folder / "export"]
        result = self.cli("import", "head", *arguments, "--json", status=status)
        return json.loads(result.stdout)

    def listed(self, *options):
        return json.loads(self.cli("cases", "head", "--json", *options).stdout)

    def case(self, source):
        (found,) = self.listed("--find", source)
        return db.session().scalar(select(Case).filter_by(name=found["id"]))

    def shown(self, source, view=material.View.FROZEN):
        return material.describe(self.case(source), view, str)

    def set(self, *changes):
        self.cli("project", "settings", "head", *changes)


def said(summary, kind):
    return {n["name"]: n["message"] for n in summary["notices"] if n["kind"] == kind}
