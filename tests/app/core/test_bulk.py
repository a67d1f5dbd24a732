from sqlalchemy import select

from app.cases.models import Alias, Case, Patient, Status
from app.core import bulk, db

NAMES = ['a "quoted" \\ name', "Zoë 𝄞", "007", "[1]", "null", "'); DROP TABLE cases; --", ""]


def test_rows_keep_their_values_and_take_the_shared_ones_and_the_defaults(world):
    shared = {"project_id": world.project.id}
    rows = [(name,) for name in NAMES]
    made = dict(bulk.insert_rows(Patient, ["name"], rows, returning=["name", "id"], **shared))
    rows = [(name, made[name], None if name else 1 / 3, bool(name)) for name in NAMES]
    columns = "name", "patient_id", "thickness", "contrast"
    bulk.insert_rows(Case, columns, rows, status=Status.NO_IMAGES, **shared)
    cases = db.session().scalars(select(Case).order_by(Case.id)).all()
    assert [tuple(getattr(case, column) for column in columns) for case in cases] == rows
    assert {(case.status, case.report, case.created_at is None) for case in cases} == {
        (Status.NO_IMAGES, "", False)
    }
    keys = [-(2**63), 2**63 - 1]
    bulk.insert_rows(Alias, ["hash"], zip(keys), case_id=cases[0].id)
    assert sorted(db.session().scalars(select(Alias.hash))) == keys
    assert bulk.insert_rows(Alias, ["hash"], [], returning=["hash"], case_id=cases[0].id) == []
