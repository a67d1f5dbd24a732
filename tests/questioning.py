"""A tree with every kind of question, and short ways to answer them through the API."""

import numpy as np

from app.imaging.geometry import Geometry
from app.questions import finals
from ontology import Ontology
from tests.localising import SHAPE, Team, block, brain
from tests.world import World, refresh

SHIFT = {"id": "shift", "name": "Shift", "kind": "number", "unit": "mm", "min": 0, "max": 40}
GRADE = {"id": "fisher", "name": "Fisher", "kind": "grade", "options": ["1", "2", "3", "4"]}
CAUSE = {"id": "cause", "name": "Cause", "kind": "choice", "options": ["trauma", "other"]}
SIGNS = {"id": "signs", "name": "Signs", "kind": "choices", "options": ["swirl", "spot", "level"]}
SIGNS |= {"depends_on": "cause", "if_answer": ["trauma"]}
BEST = {"id": "best", "name": "Key slice", "kind": "slice", "tolerance": 4}
ARTERY = {"id": "artery", "name": "Artery", "kind": "choice", "options": ["acom", "mca", "pcom"]}
SACS = {"id": "sacs", "name": "Sacs", "kind": "lesions", "mark": "diameter", "questions": [ARTERY]}
TILTED = Geometry.stack(SHAPE, gaps=[3, 3, 3, 5, 5], tilt_degrees=20, centre=(60, 0, 0))


def tree(**questions):
    """A finding for each keyword, with those questions."""
    findings = [{"id": id_, "name": id_.title(), "questions": q} for id_, q in questions.items()]
    return Ontology.from_dict([*findings, {"id": "fracture", "name": "Fracture"}])


def diameter(index, mm, geometry=TILTED, **answers):
    """A lesion around a voxel, measured along its row."""
    centre, half = geometry.to_patient(index), np.array([mm / 2, 0, 0])
    return {"points": [(centre - half).tolist(), (centre + half).tolist()], "answers": answers}


def runs(*place, **more):
    return block(*place, **more).runs.tolist()


class Answerers(Team):
    def __init__(self, app, ontology=None, world=None):
        super().__init__(world or World(app, ontology, "asked"))

    def case(self, **fields):
        return self.world.case(brain(TILTED), **fields)

    def call(self, number, method, assignment, path, body=None, status=200):
        url = f"/api/v1/assignments/{assignment}/{path}"
        response = self.clients[number].open(url, method=method, json=body)
        assert response.status_code == status, response.text
        return response.get_json(silent=True)

    def open_read(self, number):
        return self.clients[number].post(f"{self.world.api}/next").json["assignment"]

    def read(self, number, **answers):
        """Tick these findings on the reader's next case, with any answers that are not None."""
        assignment = self.open_read(number)
        given = {finding: each for finding, each in answers.items() if each is not None}
        self.call(number, "PUT", assignment, "read", {"findings": [*answers], "answers": given})
        return assignment

    def read_by_all(self, finding, *answers):
        """A new case, on which each reader ticks the finding."""
        case = self.case()
        for number, given in enumerate(answers or [None] * 3):
            self.read(number, **{finding: given})
        self.fuse()
        return case

    def give(self, number, answers, status=200, **body):
        """Answer the one target that the reader is given next."""
        (target,) = self.take(number)["targets"]
        body = {"answers": answers, **body}
        self.call(number, "PUT", target["assignment"], "localisation", body, status)
        return target

    def finals(self, case):
        refresh()
        return {each.question.id: each for each in finals.of_case(case)}

    def values(self, case):
        """By question: its value if it is finished, and otherwise its state."""
        found = self.finals(case).items()
        return {id_: each.value if each.state == "finished" else each.state for id_, each in found}
