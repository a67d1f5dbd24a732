"""Aneurysms, each marked with its artery, size and shape: agreed, in dispute, and still to do."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from app.cases.models import Case, Split, Use
from app.core import db
from app.demo.sample import Demo
from app.gate import keys
from app.imaging.phantom import make_phantom
from app.imaging.volume import Volume
from app.questions import answers, fusing, targets
from app.reading import reads
from app.work import leases, tasks
from app.work.models import Kind, Purpose
from ontology import Ontology, Option, Question, QuestionKind, When, head_ct, templates

ANEURYSM, AGREED = "intracranial_aneurysm", 5
_GRADES = {"faint": 55, "clear": 75, "dense": 110}
_SITES = {"acom": (2, -24, -11), "mca": (-30, -10, -11), "basilar": (0, 10, -19)}
_FALSE = (24, -4, -19)
#: By how many mm each of the crowd overstates a size.
_BIASES = (0, 0.6, -0.4, 0.2, -0.7, 0.5)


class _Sac(NamedTuple):
    artery: str
    centre: np.ndarray
    size: float


def tree() -> Ontology:
    """Head CT, in which an aneurysm is asked about in place of its side and mask."""
    (lesions,) = templates.find("aneurysms").tree["aneurysm"].questions
    grade = Question(
        "density",
        QuestionKind.GRADE,
        "Density",
        "Of the densest sac, against the cortex.",
        When.AFTER,
        tuple(Option(value, value.capitalize()) for value in _GRADES),
    )
    asked = replace(lesions, when=When.AFTER), grade
    asking = replace(head_ct()[ANEURYSM], side=False, mask=False, questions=asked)
    return head_ct().with_findings(asking if f.id == ANEURYSM else f for f in head_ct().findings)


def _planted(demo: Demo, arteries: list[str], grade: str, **fields: Any) -> tuple[Case, list[_Sac]]:
    phantom = make_phantom(number := len(demo.phantoms), shape=(16, 128, 128))
    geometry, pixels = phantom.volume.geometry, phantom.volume.pixels.copy()
    places = geometry.to_patient(np.moveaxis(np.indices(geometry.shape), 0, -1))
    sacs = [
        _Sac(a, geometry.to_patient(geometry.to_index(_SITES[a]).round()), demo.rng.uniform(6, 13))
        for a in arteries
    ]
    mask = np.any([np.linalg.norm(places - s.centre, axis=-1) < s.size / 2 for s in sacs], axis=0)
    pixels[mask] += np.int16(_GRADES[grade] - pixels[mask].mean())
    planted = replace(
        phantom,
        volume=Volume(pixels, geometry),
        findings=(ANEURYSM,),
        sides={ANEURYSM: "midline" if arteries[0] != "mca" else "right"},
        masks={ANEURYSM: mask},
    )
    return demo.add_phantom(planted, patient=f"aneurysm-{number}", **fields), sacs


def _lesion(artery: str, centre: np.ndarray, size: float) -> dict[str, Any]:
    said = {"artery": artery, "size": round(size, 1), "shape": "saccular"}
    return {"points": [centre.tolist()], "answers": said}


def _answer(
    demo: Demo, case: Case, sacs: list[_Sac], grade: str, readers: int, *, stray: bool = False
) -> None:
    panel = demo.rng.permutation(len(demo.crowd))[:3]
    with db.writing():
        for number in panel:
            reads.submit(
                leases.claim(tasks.of(case, Kind.PANEL), demo.crowd[number].member), [ANEURYSM]
            )
    target = targets.find(case.id, ANEURYSM)
    assert target is not None
    for turn, number in enumerate(panel[:readers]):
        lesions = [
            _lesion(
                sac.artery,
                sac.centre + np.append(demo.rng.normal(0, 0.7, 2), 0),
                sac.size + _BIASES[number] + demo.rng.normal(0, 0.3),
            )
            for sac in sacs
        ]
        lesions += [_lesion("pcom", np.array(_FALSE, float), 3)] * (stray and turn == 0)
        with db.writing():
            assignment = leases.claim(targets.task_of(target), demo.crowd[number].member)
        given = {"aneurysms": lesions, "density": grade}
        answers.submit(assignment, target, answers=given, active_seconds=demo.rng.lognormal(4, 0.3))


def populate(demo: Demo) -> None:
    arteries, grades = list(_SITES), list(_GRADES)
    for number in range(AGREED):
        own, grade = (
            [arteries[(number + at) % 3] for at in range(1 + number % 2)],
            grades[number % 3],
        )
        _answer(demo, *_planted(demo, own, grade), grade, 3)
    for readers, stray in ((3, True), (2, False)):
        case, sacs = _planted(demo, ["acom", "mca"], "dense")
        with db.writing():
            case.patient.split = Split.TRAINING  # The test set's disputes are settled for it.
        _answer(demo, case, sacs, "dense", readers, stray=stray)
    fusing.fuse_waiting(demo.project)
    case, sacs = _planted(demo, ["basilar", "mca"], "clear", use=Use.TRAINING)
    right = {"aneurysms": [_lesion(*sac) for sac in sacs], "density": "clear"}
    note = "A phantom. Follow each artery from the middle of the skull base."
    keys.curate(case, Purpose.PRACTICE, [ANEURYSM], note, {ANEURYSM: right})
