"""An erasure may commit between any two steps of an import of reads."""

from contextlib import nullcontext
from functools import partial

import pytest
from sqlalchemy import func, select

from app.cases import matching, patients
from app.cases.models import Case, Status
from app.core import db
from app.core.columns import Base
from app.reading.models import Read
from app.scoring import importing, rewriting, runs
from radquorum.errors import InputError
from tests.app.erasure.test_erasure import before_first, erase_aside

STEPS = {
    "matching": (matching, "ensure_cases"),
    "making cases": (matching, "Turns"),
    "storing": (importing, "Turns"),
    "fitting": (runs, "fit_findings"),
    "summarising": (rewriting, "rewrite"),
}


@pytest.mark.parametrize("step", STEPS)
def test_nothing_is_added_for_the_erased_patient(app, world, monkeypatch, step):
    gone, kept = world.case(), world.case()
    with db.writing():
        patients.assign(gone, "MRN1001", "")
    named = [f"{kept.name},", f"{gone.name},", "new-1,MRN1001"]
    rows = [f"{case},{reader},SDH\n" for case in named for reader in ("ann", "bob", "cy")]
    table = "".join(["case,patient,reader,findings\n", *rows]).encode()
    before_first(monkeypatch, *STEPS[step], partial(erase_aside, app, gone))

    is_refused = step in ("matching", "making cases")
    with pytest.raises(InputError, match="was erased") if is_refused else nullcontext():
        importing.import_reads(world.project, table, name="reads.csv", asked="all")

    assert db.session().scalars(select(Read.case_id)).all() == ([] if is_refused else [kept.id] * 3)
    theirs = dict(
        db.session().execute(select(Case.id, Case.status).where(Case.id != kept.id)).all()
    )
    assert set(theirs.values()) == {Status.ERASED}
    for each in Base.metadata.sorted_tables:
        if "case_id" in each.c and each.name not in ("origins", "aliases"):
            left = select(func.count()).where(each.c.case_id.in_(theirs))
            assert db.session().scalar(left) == 0, each.name
