"""Masks that are finished, masks in dispute, and masks that wait for the labeller's login."""

import numpy as np
from scipy import ndimage

from app.core import db
from app.demo.sample import Demo
from app.imaging.masks.mask import Mask
from app.projects.ontologies import versions
from app.questions import answers, fusing, targets
from app.questions.models import Laterality, Target
from app.work import leases

FINISHED, DISPUTED, WAITING = 7, 2, 3


def _paint(demo: Demo, target: Target, readers: int, *, stray: bool = False) -> None:
    phantom = demo.phantoms[target.case_id]
    truth, side = phantom.masks[target.finding], Laterality(phantom.sides[target.finding])
    soft = ndimage.gaussian_filter(truth.astype(np.float32), (0, 0.8, 0.8))
    for turn, number in enumerate(demo.rng.permutation(len(demo.crowd))[:readers]):
        voxels = soft > demo.rng.uniform(0.3, 0.55) * soft.max()
        if stray and turn == 0:
            slices, rows, columns = truth.shape
            voxels[
                slices // 2, rows // 2 - 20 : rows // 2 - 14, columns // 2 - 3 : columns // 2 + 3
            ] = True
        with db.writing():
            assignment = leases.claim(targets.task_of(target), demo.crowd[number].member)
        given = {"side": side, "mask": Mask.from_array(voxels)}
        answers.submit(
            assignment,
            target,
            answers={id_: each for id_, each in given.items() if id_ in target.questions},
            confirmed=True,
            active_seconds=demo.rng.lognormal(5.5, 0.3),
        )


def populate(demo: Demo) -> None:
    tree = versions.tree(demo.project)
    found = (
        targets.find(case.id, finding)
        for case in demo.read_cases
        for finding in demo.phantoms[case.id].findings
        if tree[finding].mask
    )
    planted = [target for target in found if target and target.is_positive]
    for number, target in enumerate(planted[: DISPUTED + WAITING + FINISHED]):
        waits = DISPUTED <= number < DISPUTED + WAITING
        _paint(demo, target, 2 if waits else 3, stray=number < DISPUTED)
    fusing.fuse_waiting(demo.project)
