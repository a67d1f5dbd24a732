"""A simulated model, and a reader study that simulated readers have finished."""

import numpy as np
import polars as pl

from app.accounts import users
from app.cases.models import Case
from app.core import db
from app.core.access import Role
from app.demo.sample import Demo
from app.imaging.masks.mask import Mask
from app.imaging.phantom import FINDINGS
from app.predictions import importing, mask_files, outputs
from app.predictions.models import Model
from app.projects import members
from app.reader_studies import rating, studies
from app.reader_studies.models import Arm, Enrolment, Rating
from radquorum.tables.table import Table

MODEL, READERS = "simulated-model", 3
#: How far a present finding's score lies above an absent one's, in standard deviations.
_SKILL = {Arm.UNAIDED: 2.0, Arm.AIDED: 3.0}


def _model(demo: Demo) -> Model:
    cases = [db.session().get_one(Case, case_id) for case_id in demo.phantoms]
    rows = []
    for case in cases:
        sides = demo.phantoms[case.id].sides
        for finding in FINDINGS:
            odds = np.exp(demo.rng.normal(1.5 if finding in sides else -2.5, 1.5))
            rows.append((case.name, finding, f"{odds / (1 + odds):.3f}", sides.get(finding)))
    frame = pl.DataFrame(
        rows, dict.fromkeys(("case", "finding", "score", "side"), pl.String), orient="row"
    )
    importing.import_output(
        demo.project, MODEL, [Table(MODEL, frame, pl.int_range(len(rows), eager=True))]
    )
    model = outputs.find(demo.project, MODEL)
    for case in cases:
        for finding, voxels in demo.phantoms[case.id].masks.items():
            mask = Mask.from_array(np.roll(voxels, 1, axis=2))
            mask_files.keep(model, mask_files.primary_series(case.id), finding, mask)
    return model


def _rate_everything(demo: Demo, enrolment: Enrolment) -> None:
    rating.finish_training(enrolment)
    for arm in enrolment.arms:
        for assignment in rating.next_for(enrolment, len(demo.phantoms))[0]:
            truth = demo.phantoms[assignment.case_id].findings
            scores = {
                finding: int(
                    np.clip(demo.rng.normal(1 + 2 * _SKILL[arm] * (finding in truth), 2), 1, 7)
                )
                for finding in enrolment.study.findings
            }
            rating.submit(assignment, scores, None)
            db.session().get_one(Rating, assignment.id).seconds = demo.rng.lognormal(5, 0.3)


def populate(demo: Demo) -> None:
    design = {"name": "pilot", "release": "first", "model": _model(demo).name}
    study = studies.create(
        demo.project,
        studies.Design.model_validate(design | {"washout_days": 0, "findings": FINDINGS}),
    )
    studies.enrol(study, demo.logins[Role.STUDY_READER])
    for number in range(1, READERS + 1):
        user = users.add(f"simulated-study-reader-{number}")
        with db.writing():
            member = members.add(demo.project, user, Role.STUDY_READER)
            _rate_everything(demo, studies.enrol(study, member))
